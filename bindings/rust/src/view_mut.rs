use std::marker::PhantomData;
use std::{fmt, ptr};

use crate::device::CPU;
use crate::{Element, ElementType, Result, TensorView};

/// Borrowed memory that [`Session::run_into`](crate::Session::run_into) writes an output to. It must
/// have the type and the shape of the result.
pub struct TensorViewMut<'a> {
    pub(crate) view: TensorView<'a>,
    /// The elements, if they are bools.
    bools: *mut [u8],
    borrowed: PhantomData<&'a mut [u8]>,
}

// SAFETY: It stands for a `&mut` slice of plain data.
unsafe impl Send for TensorViewMut<'_> {}
// SAFETY: As for Send.
unsafe impl Sync for TensorViewMut<'_> {}

impl<'a> TensorViewMut<'a> {
    /// Borrows elements as a tensor. A run checks that their number fits the shape.
    pub fn new<T: Element>(shape: &'a [usize], elements: &'a mut [T]) -> Self {
        Self::of(T::TYPE, shape, elements)
    }

    /// Borrows the bytes of numbers of any type. A run checks that they fit the shape.
    pub fn from_bytes(
        element_type: ElementType,
        shape: &'a [usize],
        bytes: &'a mut [u8],
    ) -> Result<Self> {
        element_type.check_raw()?;
        Ok(Self::of(element_type, shape, bytes))
    }

    pub(crate) fn of<T>(element_type: ElementType, shape: &'a [usize], elements: *mut [T]) -> Self {
        let bools = usize::from(element_type == ElementType::Bool) * elements.len();
        Self {
            view: TensorView::of(element_type, shape, elements),
            bools: ptr::slice_from_raw_parts_mut(elements.cast(), bools),
            borrowed: PhantomData,
        }
    }

    /// Follows every run: a failed one or a damaged model can leave any bytes, and Rust allows a
    /// bool only 0 and 1.
    pub(crate) fn mend_bools(&mut self) {
        if self.view.device != CPU {
            return;
        }
        // SAFETY: The memory is borrowed, and no run is writing to it.
        for byte in unsafe { &mut *self.bools } {
            *byte = u8::from(*byte != 0);
        }
    }
}

impl fmt::Debug for TensorViewMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.fmt(f)
    }
}
