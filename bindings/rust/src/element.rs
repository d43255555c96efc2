use crate::{Code, Error, Result};

/// A Rust type that tensors can hold. It is sealed.
pub trait Element: Copy + sealed::Sealed {
    /// The type as models name it.
    const TYPE: ElementType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! element_types {
    ($($variant:ident $(($rust:ty))? = $number:literal,)*) => {
        /// The type of a tensor's elements.
        ///
        /// Numbers that Rust lacks are given and read as bytes. Those of 4 or 2 bits are packed,
        /// the first in the lowest bits of its byte.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ElementType {$(
            #[doc = concat!("ONNX's type ", $number $(, ", as `", stringify!($rust), "`")?)]
            $variant = $number,
        )*}

        impl ElementType {
            /// Returns the type that `plait.h` gives this number.
            pub(crate) fn from_number(number: i32) -> Result<Self> {
                match number {
                    $($number => Ok(Self::$variant),)*
                    _ => Err(Error::new(
                        Code::Unsupported,
                        format!("ONNX's element type {number} has no type in Rust"),
                    )),
                }
            }
        }

        $($(
            impl sealed::Sealed for $rust {}
            impl Element for $rust {
                const TYPE: ElementType = ElementType::$variant;
            }
        )?)*
    };
}

element_types! {
    Float32(f32) = 1,
    Uint8(u8) = 2,
    Int8(i8) = 3,
    Uint16(u16) = 4,
    Int16(i16) = 5,
    Int32(i32) = 6,
    Int64(i64) = 7,
    String = 8,
    Bool(bool) = 9,
    Float16 = 10,
    Float64(f64) = 11,
    Uint32(u32) = 12,
    Uint64(u64) = 13,
    BFloat16 = 16,
    Float8E4M3FN = 17,
    Float8E4M3FNUZ = 18,
    Float8E5M2 = 19,
    Float8E5M2FNUZ = 20,
    Uint4 = 21,
    Int4 = 22,
    Float4E2M1 = 23,
    Float8E8M0 = 24,
    Uint2 = 25,
    Int2 = 26,
}
