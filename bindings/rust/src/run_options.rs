use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{fmt, ptr};

use crate::error::check;
use crate::ffi::c_string;
use crate::handle::Handle;
use crate::request::Paired;
use crate::{Result, State, sys};

/// Options for runs, of any sessions and any number at once. A run reads them when it is asked for,
/// and after that heeds only their cancel flag.
pub struct RunOptions {
    handle: Handle<sys::plait_run_options>,
    paired_outputs: Mutex<Paired>,
}

impl RunOptions {
    /// Returns the default options.
    pub fn new() -> Result<Self> {
        Ok(Self {
            // SAFETY: The argument is a place for a handle.
            handle: unsafe { Handle::new(|out| sys::plait_run_options_create(out)) }?,
            paired_outputs: Mutex::default(),
        })
    }

    /// Stops each run that has computed for this long, rounded up to a millisecond, with
    /// [`DeadlineExceeded`](crate::Code::DeadlineExceeded). The default is no limit.
    pub fn set_timeout(&self, timeout: Option<Duration>) -> Result<()> {
        const LONGEST: u128 = i64::MAX as u128 / 1_000_000;
        let milliseconds =
            timeout.map_or(0, |t| t.as_nanos().div_ceil(1_000_000).clamp(1, LONGEST));
        self.set("timeout_ms", &milliseconds.to_string())
    }

    /// Sets or clears the cancel flag, from any thread. Once it is set, the runs in progress stop,
    /// and later ones fail until it is cleared, with [`Cancelled`](crate::Code::Cancelled).
    pub fn set_cancelled(&self, cancelled: bool) -> Result<()> {
        // SAFETY: The library checks the handle.
        unsafe {
            check(sys::plait_run_options_set_cancelled(
                self.handle.0,
                cancelled,
            ))
        }
    }

    /// Sets the state that runs use. It serves one run at a time: a second fails, unless a queue
    /// orders them. Once it is dropped, runs fail until another is set.
    pub fn set_state(&self, state: Option<&State>) -> Result<()> {
        match state {
            Some(state) => self.carry(state.handle.0, state.run_options.paired_outputs()),
            None => self.carry(ptr::null_mut(), None),
        }
    }

    /// Sets any option by its name in `plait.h`.
    pub fn set(&self, key: &str, value: &str) -> Result<()> {
        let (key, value) = (c_string(key)?, c_string(value)?);
        // SAFETY: Both strings end in a zero, and the library copies them.
        unsafe {
            check(sys::plait_run_options_set(
                self.handle.0,
                key.as_ptr(),
                value.as_ptr(),
            ))
        }
    }

    pub(crate) fn carry(&self, state: *mut sys::plait_state, outputs: Paired) -> Result<()> {
        let mut paired = self
            .paired_outputs
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        // SAFETY: The library checks the handles.
        unsafe { check(sys::plait_run_options_set_state(self.handle.0, state)) }?;
        *paired = outputs;
        Ok(())
    }

    pub(crate) fn paired_outputs(&self) -> Paired {
        self.paired_outputs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub(crate) fn as_ptr(&self) -> *const sys::plait_run_options {
        self.handle.0
    }
}

impl fmt::Debug for RunOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunOptions").finish_non_exhaustive()
    }
}
