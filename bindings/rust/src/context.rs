use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::{Mutex, OnceLock};

use crate::error::check;
use crate::ffi::c_string;
use crate::operator::caught;
use crate::view::describe;
use crate::{Code, Element, ElementType, Error, Result, TensorView, sys};

/// One call of a [custom operator](crate::Options::operator), on one node.
#[derive(Debug)]
pub struct Context(pub(crate) *mut sys::plait_context);

// SAFETY: The library takes calls on a context from any thread.
unsafe impl Sync for Context {}

// Each call that gives mutable memory gives other memory: no output can be made twice.
#[allow(clippy::mut_from_ref)]
impl Context {
    /// Counts the node's inputs, absent ones among them.
    pub fn input_count(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: The last argument is a place for a count.
        unsafe { check(sys::plait_context_input_count(self.0, &mut count)) }.map(|()| count)
    }

    /// Counts the node's outputs.
    pub fn output_count(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: The last argument is a place for a count.
        unsafe { check(sys::plait_context_output_count(self.0, &mut count)) }.map(|()| count)
    }

    /// Returns an input that the node must have.
    pub fn input(&self, index: usize) -> Result<TensorView<'_>> {
        let absent = || Error::new(Code::InvalidModel, format!("input {index} is missing"));
        self.optional_input(index)?.ok_or_else(absent)
    }

    /// Returns an input, unless it is absent.
    pub fn optional_input(&self, index: usize) -> Result<Option<TensorView<'_>>> {
        // SAFETY: What the library describes lasts as long as the context.
        unsafe { describe(|out| sys::plait_context_input(self.0, index, out)).map(present) }
    }

    /// Returns an attribute of the node, unless it is absent.
    ///
    /// Integers are `i64` and floats `f32`, of shape `[]`, or `[n]` for a list. A string is a vector
    /// of `u8`, and a list of strings a matrix whose rows are padded with zeros.
    pub fn attribute(&self, name: &str) -> Result<Option<TensorView<'_>>> {
        let name = c_string(name)?;
        // SAFETY: The name ends in a zero. What the library describes lasts as long as the context.
        unsafe {
            describe(|out| sys::plait_context_attribute(self.0, name.as_ptr(), out)).map(present)
        }
    }

    /// Makes an output, and returns its elements, which start as zeros.
    pub fn output<T: Element>(&self, index: usize, shape: &[usize]) -> Result<&mut [T]> {
        let bytes = self.output_bytes(index, T::TYPE, shape)?;
        // SAFETY: Zeros are an element of every type.
        match unsafe { bytes.align_to_mut() } {
            ([], elements, []) => Ok(elements),
            _ => Err(Error::invalid(format!(
                "the memory for output {index} is not aligned"
            ))),
        }
    }

    /// Makes an output of any numbers of at least 8 bits, and returns its bytes, which start as zeros.
    pub fn output_bytes(
        &self,
        index: usize,
        element_type: ElementType,
        shape: &[usize],
    ) -> Result<&mut [u8]> {
        element_type.check_raw()?;
        let (number, sizes, mut data) = (element_type as _, shape.as_ptr().cast(), ptr::null_mut());
        // SAFETY: The shape goes with its length, and the library gives memory for all of it.
        unsafe {
            check(sys::plait_context_output(
                self.0,
                index,
                number,
                sizes,
                shape.len(),
                &mut data,
            ))?;
            let count = shape
                .iter()
                .fold(1_usize, |count, &size| count.saturating_mul(size));
            let mut bytes = memory::<u8>(data, count * element_type.bits() / 8);
            bytes.cast::<u8>().write_bytes(0, bytes.len());
            Ok(bytes.as_mut())
        }
    }

    /// Returns memory for the rest of this call, which is aligned to 64 bytes.
    pub fn scratch(&self, bytes: usize) -> Result<&mut [MaybeUninit<u8>]> {
        let mut data = ptr::null_mut();
        // SAFETY: The library gives that many bytes, which last as long as the context.
        unsafe {
            check(sys::plait_context_scratch(self.0, bytes, &mut data))?;
            Ok(memory(data, bytes).as_mut())
        }
    }

    /// Calls `body` with each task, such as a number or a chunk of an output, in any order, on this
    /// thread and those of the session's that are free. No task may wait for another. Once the run
    /// is stopped, it skips the rest and fails.
    pub fn parallel<T: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        body: impl Fn(T) + Sync,
    ) -> Result<()> {
        type Step<'a> = &'a (dyn Fn(usize) + Sync);
        unsafe extern "C" fn call(step: *mut c_void, index: usize) {
            // SAFETY: It is the step below, which outlives the loop.
            unsafe { (*step.cast::<Step>())(index) }
        }

        let tasks: Vec<_> = tasks.into_iter().map(|t| Mutex::new(Some(t))).collect();
        let failure = OnceLock::new();
        let mut step: Step = &|index| {
            let task = tasks[index].lock().ok().and_then(|mut task| task.take());
            if let Err(error) = caught(|| task.map(&body)) {
                failure.get_or_init(|| error);
            }
        };
        let step = (&raw mut step).cast();
        // SAFETY: The library waits for the calls, and none of them unwinds.
        unsafe {
            check(sys::plait_context_parallel(
                self.0,
                tasks.len(),
                Some(call),
                step,
            ))
        }?;
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Fails if the run was cancelled or is past its deadline. An operator that takes long calls it
    /// now and then, and returns the failure.
    pub fn check_stop(&self) -> Result<()> {
        // SAFETY: The library checks the handle.
        unsafe { check(sys::plait_context_check_stop(self.0)) }
    }
}

fn present(view: TensorView<'_>) -> Option<TensorView<'_>> {
    (view.element_type() != ElementType::Undefined).then_some(view)
}

/// Memory of no bytes may lie at NULL.
fn memory<T>(data: *mut c_void, len: usize) -> NonNull<[T]> {
    let first = NonNull::new(data.cast()).unwrap_or(NonNull::dangling());
    NonNull::slice_from_raw_parts(first, len)
}
