use std::{fmt, slice};

use crate::error::check;
use crate::handle::Handle;
use crate::{Code, Element, ElementType, Error, Result, Text, sys};

// Shapes cross to and from C without a copy.
const _: () = assert!(size_of::<usize>() == size_of::<i64>());

/// A borrowed, dense, row-major tensor: an input of a run.
#[derive(Clone, Copy)]
pub struct TensorView<'a> {
    element_type: ElementType,
    shape: &'a [usize],
    bytes: &'a [u8],
}

impl<'a> TensorView<'a> {
    /// Borrows elements as a tensor. A run checks that their number fits the shape.
    pub fn new<T: Element>(shape: &'a [usize], elements: &'a [T]) -> Self {
        Self::of(T::TYPE, shape, elements)
    }

    /// Borrows strings as a tensor. A run checks that their number fits the shape.
    pub fn from_strings(shape: &'a [usize], elements: &'a [Text<'a>]) -> Self {
        Self::of(ElementType::String, shape, elements)
    }

    /// Borrows the bytes of elements of any type but `String`. A run checks that they fit the shape.
    pub fn from_bytes(
        element_type: ElementType,
        shape: &'a [usize],
        bytes: &'a [u8],
    ) -> Result<Self> {
        let view = Self::of(element_type, shape, bytes);
        view.numbers().and(Ok(view))
    }

    /// The bytes of strings are pointers, which safe code must neither make nor see.
    fn numbers(self) -> Result<&'a [u8]> {
        if self.element_type == ElementType::String {
            let message = "a tensor of strings has no raw bytes".to_owned();
            return Err(Error::new(Code::InvalidArgument, message));
        }
        Ok(self.bytes)
    }

    fn of<T>(element_type: ElementType, shape: &'a [usize], elements: &'a [T]) -> Self {
        // SAFETY: No element type has padding.
        let bytes =
            unsafe { slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) };
        Self {
            element_type,
            shape,
            bytes,
        }
    }

    /// Returns a value of the borrowed memory, which must not be used once the borrow ends.
    pub(crate) fn wrap(self) -> Result<Handle<sys::plait_value>> {
        let mut value = Handle::null();
        // SAFETY: Each pointer goes with its slice's length.
        unsafe {
            check(sys::plait_value_wrap(
                self.element_type as i32,
                self.shape.as_ptr().cast(),
                self.shape.len(),
                self.bytes.as_ptr().cast(),
                self.bytes.len(),
                &mut value.0,
            ))
        }?;
        Ok(value)
    }
}

impl fmt::Debug for TensorView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}", self.element_type, self.shape)
    }
}

/// An owned, dense, row-major tensor: an output of a run. It may outlive its session.
pub struct Tensor {
    /// Points into `_value`, so it is lent out only for as long as `self` is.
    view: TensorView<'static>,
    _value: Handle<sys::plait_value>,
}

impl Tensor {
    /// Takes a value that a run has allocated.
    pub(crate) fn own(value: Handle<sys::plait_value>) -> Result<Self> {
        let mut tensor = sys::plait_tensor {
            struct_size: size_of::<sys::plait_tensor>(),
            ..Default::default()
        };
        // SAFETY: The struct states its size. A run's output has no null pointer, even if it is
        // empty, and its memory lasts until the value is released.
        let view = unsafe {
            check(sys::plait_value_tensor(value.0, &mut tensor))?;
            TensorView {
                element_type: ElementType::from_number(tensor.r#type)?,
                shape: slice::from_raw_parts(tensor.shape.cast(), tensor.rank),
                bytes: slice::from_raw_parts(tensor.data.cast(), tensor.bytes),
            }
        };
        Ok(Self {
            view,
            _value: value,
        })
    }

    /// Returns the type of the elements.
    pub fn element_type(&self) -> ElementType {
        self.view.element_type
    }

    /// Returns the size of each axis, outermost first.
    pub fn shape(&self) -> &[usize] {
        self.view.shape
    }

    /// Returns the elements, without a copy. It fails unless they are of type `T`.
    pub fn elements<T: Element>(&self) -> Result<&[T]> {
        let bytes = self.bytes_of(T::TYPE)?;
        // A damaged model can hand its own bytes out as bools, and Rust allows only 0 and 1.
        if T::TYPE == ElementType::Bool && bytes.iter().any(|&byte| byte > 1) {
            let message = "the model gave a bool that is neither 0 nor 1".to_owned();
            return Err(Error::new(Code::InvalidModel, message));
        }
        // SAFETY: The bytes are valid elements of T, and a run's output is aligned for its type.
        Ok(unsafe { slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len() / size_of::<T>()) })
    }

    /// Returns the elements, without a copy. It fails unless they are strings.
    pub fn strings(&self) -> Result<&[Text<'_>]> {
        let bytes = self.bytes_of(ElementType::String)?;
        // SAFETY: The bytes are an aligned array of plait_string, which points into the value.
        Ok(
            unsafe {
                slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len() / size_of::<Text>())
            },
        )
    }

    /// Returns the bytes of the elements, without a copy. It fails if they are strings.
    pub fn bytes(&self) -> Result<&[u8]> {
        self.view.numbers()
    }

    fn bytes_of(&self, wanted: ElementType) -> Result<&[u8]> {
        if self.element_type() != wanted {
            let message = format!("the tensor holds {:?}, not {wanted:?}", self.element_type());
            return Err(Error::new(Code::InvalidArgument, message));
        }
        Ok(self.view.bytes)
    }

    /// Borrows the tensor as an input for another run.
    pub fn view(&self) -> TensorView<'_> {
        self.view
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.fmt(f)
    }
}
