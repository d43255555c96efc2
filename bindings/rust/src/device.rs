//! GPUs, and values that lie on them.

use std::ffi::c_void;
use std::ptr;

use crate::error::check;
use crate::ffi::c_string;
use crate::handle::Handle;
use crate::{ElementType, Options, Result, RunOptions, Tensor, TensorView, TensorViewMut, sys};

/// The device that is the host.
pub const CPU: &str = "cpu";

/// To what a GPU's tensor cores may round the factors of matrix products and convolutions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// The range of `f32`, with 10 bits of fraction.
    #[default]
    Tf32,
    /// They are not rounded.
    Float32,
    /// IEEE's 16-bit floats.
    Float16,
}

/// Fails, with the cause, unless a device such as `"cuda"` can be used.
pub fn check_device(device: &str) -> Result<()> {
    let device = c_string(device)?;
    // SAFETY: The name ends in a zero.
    unsafe { check(sys::plait_device_check(device.as_ptr())) }
}

impl Options {
    /// Sets the device: `"cpu"`, the default, `"cuda"`, or such as `"cuda:1"`. Of a list such as
    /// `"cuda,cpu"`, the first that works is taken.
    #[must_use]
    pub fn device(self, device: &str) -> Self {
        self.set("device", device)
    }

    /// Sets the precision of a GPU's products.
    #[must_use]
    pub fn precision(self, precision: Precision) -> Self {
        let name = match precision {
            Precision::Tf32 => "tf32",
            Precision::Float32 => "float32",
            Precision::Float16 => "float16",
        };
        self.set("precision", name)
    }
}

impl RunOptions {
    /// Sets where the outputs of runs lie: `"cpu"`, the default, or the session's GPU.
    pub fn set_output_device(&self, device: &str) -> Result<()> {
        self.set("output_device", device)
    }

    /// Has runs touch values on a device only after the work that is queued on a stream.
    ///
    /// # Safety
    ///
    /// `stream` is a `CUstream` that lasts while runs are asked for with it, or null for the default.
    pub unsafe fn set_stream(&self, stream: *mut c_void) -> Result<()> {
        // SAFETY: The caller promises it.
        unsafe {
            check(sys::plait_run_options_set_stream(
                self.as_ptr().cast_mut(),
                stream,
            ))
        }
    }
}

impl TensorView<'_> {
    /// Copies a tensor of numbers to a device, or to `"cpu"`, after the work that is queued on the
    /// default stream.
    pub fn copy_to(self, device: &str) -> Result<Tensor> {
        let (device, mut wrapped) = (c_string(device)?, None);
        let value = match self.owner {
            Some(owner) => owner.value(),
            None => wrapped.insert(self.wrap()?).0,
        };
        // SAFETY: The name ends in a zero, and the library waits for the copy.
        Tensor::own(unsafe {
            Handle::new(|out| sys::plait_value_copy(value, device.as_ptr(), out))
        }?)
    }
}

impl Tensor {
    /// Makes a tensor of numbers in a device's memory, without a copy.
    ///
    /// # Safety
    ///
    /// `data` is `bytes` of that device's memory, aligned to 16. They last as long as the tensor, its
    /// clones and its runs, and do not change while they are read.
    pub unsafe fn from_device(
        device: &str,
        element_type: ElementType,
        shape: &[usize],
        data: *const c_void,
        bytes: usize,
    ) -> Result<Self> {
        // SAFETY: The memory is only read, and the caller promises the rest.
        let memory = unsafe {
            TensorViewMut::from_device(device, element_type, shape, data.cast_mut(), bytes)
        }?;
        Self::own(memory.view.wrap()?)
    }

    /// Returns where the elements lie: `"cpu"`, or such as `"cuda:0"`. Only the former can be read.
    pub fn device(&self) -> &str {
        self.view().device
    }

    /// Returns the address of the elements, on their [`device`](Self::device).
    pub fn as_ptr(&self) -> *const c_void {
        self.view().data.cast()
    }

    /// Copies a tensor of numbers, as [`TensorView::copy_to`] does.
    pub fn copy_to(&self, device: &str) -> Result<Self> {
        self.view().copy_to(device)
    }
}

impl<'a> TensorViewMut<'a> {
    /// Borrows a device's memory, for an output of numbers.
    ///
    /// # Safety
    ///
    /// `data` is `bytes` of that device's memory, aligned to 16, which nothing else uses during a run.
    pub unsafe fn from_device(
        device: &'a str,
        element_type: ElementType,
        shape: &'a [usize],
        data: *mut c_void,
        bytes: usize,
    ) -> Result<Self> {
        element_type.check_raw()?;
        let mut borrowed = Self::of(
            element_type,
            shape,
            ptr::slice_from_raw_parts_mut(data.cast::<u8>(), bytes),
        );
        borrowed.view.device = device;
        Ok(borrowed)
    }
}
