use std::ffi::CStr;
use std::marker::PhantomData;
use std::{fmt, ptr};

use crate::device::CPU;
use crate::error::check;
use crate::ffi::{c_string, slice};
use crate::handle::Handle;
use crate::{Code, Element, ElementType, Error, Result, Tensor, Text, sys};

/// A borrowed, dense, row-major tensor, or a container of them: an input of a run.
#[derive(Clone, Copy)]
pub struct TensorView<'a> {
    element_type: ElementType,
    shape: &'a [usize],
    pub(crate) device: &'a str,
    pub(crate) data: *const u8,
    bytes: usize,
    items: &'a [*const sys::plait_tensor],
    /// The tensor of which this is the whole, and whose value a run can take as it is.
    pub(crate) owner: Option<&'a Tensor>,
    borrowed: PhantomData<&'a [u8]>,
}

// SAFETY: It stands for shared slices of plain data.
unsafe impl Send for TensorView<'_> {}
// SAFETY: As for Send.
unsafe impl Sync for TensorView<'_> {}

impl<'a> TensorView<'a> {
    /// Borrows elements as a tensor. A run checks that their number fits the shape.
    pub fn new<T: Element>(shape: &'a [usize], elements: &'a [T]) -> Self {
        Self::of(T::TYPE, shape, elements)
    }

    /// Borrows strings as a tensor. A run checks that their number fits the shape.
    pub fn from_strings(shape: &'a [usize], elements: &'a [Text<'a>]) -> Self {
        Self::of(ElementType::String, shape, elements)
    }

    /// Borrows the bytes of numbers of any type. A run checks that they fit the shape.
    pub fn from_bytes(
        element_type: ElementType,
        shape: &'a [usize],
        bytes: &'a [u8],
    ) -> Result<Self> {
        element_type.check_raw()?;
        Ok(Self::of(element_type, shape, bytes))
    }

    /// The elements may be left alone or written to through the value that `wrap` makes, as their
    /// pointer allows. They must last for `'a`.
    pub(crate) fn of<T>(
        element_type: ElementType,
        shape: &'a [usize],
        elements: *const [T],
    ) -> Self {
        Self {
            element_type,
            shape,
            device: CPU,
            data: elements.cast(),
            bytes: elements.len() * size_of::<T>(),
            items: &[],
            owner: None,
            borrowed: PhantomData,
        }
    }

    /// # Safety
    ///
    /// The library has filled `tensor`, and all that it leads to lasts for `'a`.
    unsafe fn from_c(tensor: &sys::plait_tensor) -> Result<Self> {
        let element_type = ElementType::from_number(tensor.r#type)?;
        let bytes = ptr::slice_from_raw_parts(tensor.data.cast::<u8>(), tensor.bytes);
        // SAFETY: The caller promises it.
        unsafe {
            Ok(Self {
                device: CStr::from_ptr(tensor.device).to_str().unwrap_or_default(),
                items: slice(tensor.items, tensor.item_count),
                ..Self::of(element_type, slice(tensor.shape.cast(), tensor.rank), bytes)
            })
        }
    }

    /// Returns the type of the elements, or the kind of container.
    pub fn element_type(self) -> ElementType {
        self.element_type
    }

    /// Returns the size of each axis, outermost first. That of a container is `[0]`.
    pub fn shape(self) -> &'a [usize] {
        self.shape
    }

    /// Returns the elements, without a copy. It fails unless they are of type `T`.
    pub fn elements<T: Element>(self) -> Result<&'a [T]> {
        self.expect(T::TYPE)?;
        // A damaged model can hand its own bytes out as bools, and Rust allows only 0 and 1.
        if T::TYPE == ElementType::Bool && self.bytes()?.iter().any(|&byte| byte > 1) {
            return Err(Error::new(Code::InvalidModel, "a bool is neither 0 nor 1"));
        }
        // SAFETY: The bytes are valid elements of T.
        unsafe { self.read() }
    }

    /// Returns the elements, without a copy. It fails unless they are strings.
    pub fn strings(self) -> Result<&'a [Text<'a>]> {
        self.expect(ElementType::String)?;
        // SAFETY: The bytes are an array of plait_string, whose strings last as long as it does.
        unsafe { self.read() }
    }

    /// Returns the bytes of the elements, without a copy. It fails unless they are numbers.
    pub fn bytes(self) -> Result<&'a [u8]> {
        self.element_type.check_raw()?;
        // SAFETY: No number has padding.
        unsafe { self.read() }
    }

    /// Returns what a container holds, without a copy: the items of a sequence, the keys and the
    /// values of a map as two vectors, or the item of an optional, if any. It fails for a tensor.
    pub fn items(self) -> Result<Vec<TensorView<'a>>> {
        if !self.element_type.is_container() {
            return Err(Error::invalid("the tensor is not a container"));
        }
        // SAFETY: The items last as long as their container.
        self.items
            .iter()
            .map(|&item| unsafe { Self::from_c(&*item) })
            .collect()
    }

    fn expect(self, wanted: ElementType) -> Result<()> {
        match self.element_type {
            held if held == wanted => Ok(()),
            held => Err(Error::invalid(format!(
                "the tensor holds {held:?}, not {wanted:?}"
            ))),
        }
    }

    /// # Safety
    ///
    /// The bytes are valid elements of `T`, which may not be aligned.
    unsafe fn read<T>(self) -> Result<&'a [T]> {
        if self.device != CPU {
            let message = format!(
                "the tensor lies on {}: call `copy_to(\"cpu\")`",
                self.device
            );
            return Err(Error::invalid(message));
        }
        let (first, len) = (self.data.cast::<T>(), self.bytes / size_of::<T>());
        if len > 0 && !first.is_aligned() {
            return Err(Error::invalid("the bytes are not aligned for their type"));
        }
        // SAFETY: The caller promises it, and the memory is borrowed for 'a.
        Ok(unsafe { slice(first, len) })
    }

    /// Returns a value of the borrowed memory, which must not be used once the borrow ends.
    pub(crate) fn wrap(self) -> Result<Handle<sys::plait_value>> {
        if self.element_type.is_container() {
            return Err(Error::invalid(
                "a container within another is no value of its own: compose one of its items",
            ));
        }
        let device = (self.device != CPU)
            .then(|| c_string(self.device))
            .transpose()?;
        let (sizes, rank) = (self.shape.as_ptr().cast(), self.shape.len());
        let (number, data, bytes) = (self.element_type as _, self.data.cast(), self.bytes);
        // SAFETY: Each pointer goes with its length.
        unsafe {
            Handle::new(|out| match device {
                None => sys::plait_value_wrap(number, sizes, rank, data, bytes, out),
                Some(on) => {
                    sys::plait_value_wrap_device(on.as_ptr(), number, sizes, rank, data, bytes, out)
                }
            })
        }
    }
}

/// Returns what a function of the library describes.
///
/// # Safety
///
/// `fill` returns what that function does, and what is described lasts for `'a`.
pub(crate) unsafe fn describe<'a>(
    fill: impl FnOnce(*mut sys::plait_tensor) -> *mut sys::plait_status,
) -> Result<TensorView<'a>> {
    let mut tensor = sys::plait_tensor {
        struct_size: size_of::<sys::plait_tensor>(),
        ..Default::default()
    };
    // SAFETY: The caller promises it.
    unsafe {
        check(fill(&mut tensor))?;
        TensorView::from_c(&tensor)
    }
}

impl fmt::Debug for TensorView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.items() {
            Ok(items) => write!(f, "{:?} {items:?}", self.element_type),
            Err(_) => write!(f, "{:?} {:?}", self.element_type, self.shape),
        }
    }
}
