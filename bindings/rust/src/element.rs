use crate::{Code, Error, Result, sys};

/// A Rust type that tensors can hold. It is sealed.
pub trait Element: Copy + Send + Sync + 'static + sealed::Sealed {
    /// The type as models name it.
    const TYPE: ElementType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! element {
    ($variant:ident, $rust:ty) => {
        impl sealed::Sealed for $rust {}
        impl Element for $rust {
            const TYPE: ElementType = ElementType::$variant;
        }
    };
}

macro_rules! element_types {
    ($($variant:ident $(($rust:ty))? = $constant:ident, $bits:literal;)*) => {
        /// The type of a tensor's elements, or the kind of a container.
        ///
        /// Numbers that Rust lacks are given and read as bytes. Those of 4 or 2 bits are packed,
        /// the first in the lowest bits of its byte.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ElementType {
            /// That of an output whose type a custom operator picks in each run
            Undefined = 0,
            $(
                #[doc = concat!("`", stringify!($constant), "`" $(, ", as `", stringify!($rust), "`")?)]
                $variant = sys::$constant as isize,
            )*
        }

        impl ElementType {
            /// Returns the type that `plait.h` gives this number.
            pub(crate) fn from_number(number: i32) -> Result<Self> {
                match number {
                    0 => Ok(Self::Undefined),
                    $(sys::$constant => Ok(Self::$variant),)*
                    _ => Err(Error::new(
                        Code::Unsupported,
                        format!("ONNX's element type {number} has no type in Rust"),
                    )),
                }
            }

            /// Returns the size of a number, and 0 for any other type.
            pub(crate) fn bits(self) -> usize {
                match self {
                    Self::Undefined => 0,
                    $(Self::$variant => $bits,)*
                }
            }
        }

        $($(element!($variant, $rust);)?)*
    };
}

element_types! {
    Float32(f32) = PLAIT_FLOAT32, 32;
    Uint8(u8) = PLAIT_UINT8, 8;
    Int8(i8) = PLAIT_INT8, 8;
    Uint16(u16) = PLAIT_UINT16, 16;
    Int16(i16) = PLAIT_INT16, 16;
    Int32(i32) = PLAIT_INT32, 32;
    Int64(i64) = PLAIT_INT64, 64;
    String = PLAIT_STRING, 0;
    Bool(bool) = PLAIT_BOOL, 8;
    Float16 = PLAIT_FLOAT16, 16;
    Float64(f64) = PLAIT_FLOAT64, 64;
    Uint32(u32) = PLAIT_UINT32, 32;
    Uint64(u64) = PLAIT_UINT64, 64;
    BFloat16 = PLAIT_BFLOAT16, 16;
    Float8E4M3FN = PLAIT_FLOAT8E4M3FN, 8;
    Float8E4M3FNUZ = PLAIT_FLOAT8E4M3FNUZ, 8;
    Float8E5M2 = PLAIT_FLOAT8E5M2, 8;
    Float8E5M2FNUZ = PLAIT_FLOAT8E5M2FNUZ, 8;
    Uint4 = PLAIT_UINT4, 4;
    Int4 = PLAIT_INT4, 4;
    Float4E2M1 = PLAIT_FLOAT4E2M1, 4;
    Float8E8M0 = PLAIT_FLOAT8E8M0, 8;
    Uint2 = PLAIT_UINT2, 2;
    Int2 = PLAIT_INT2, 2;
    Sequence = PLAIT_SEQUENCE, 0;
    Map = PLAIT_MAP, 0;
    Optional = PLAIT_OPTIONAL, 0;
}

#[cfg(feature = "half")]
element!(Float16, half::f16);
#[cfg(feature = "half")]
element!(BFloat16, half::bf16);

impl ElementType {
    /// Fails unless the type is a number. The bytes of strings are pointers, which safe code must
    /// neither make nor see.
    pub(crate) fn check_raw(self) -> Result<()> {
        if self.bits() == 0 {
            return Err(Error::invalid(format!("{self:?} has no raw bytes")));
        }
        Ok(())
    }

    pub(crate) fn is_container(self) -> bool {
        matches!(self, Self::Sequence | Self::Map | Self::Optional)
    }
}
