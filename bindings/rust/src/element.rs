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
    ($($variant:ident($rust:ty) = $number:literal,)*) => {
        /// The type of a tensor's elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ElementType {$(
            #[doc = concat!("`", stringify!($rust), "`")]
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

        $(
            impl sealed::Sealed for $rust {}
            impl Element for $rust {
                const TYPE: ElementType = ElementType::$variant;
            }
        )*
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
    Bool(bool) = 9,
    Float64(f64) = 11,
    Uint32(u32) = 12,
    Uint64(u64) = 13,
}
