use std::ptr;

use crate::error::check;
use crate::{Result, sys};

/// An opaque struct of `plait.h`.
pub trait Kind {
    const RELEASE: unsafe extern "C" fn(*mut Self);
}

macro_rules! kinds {
    ($($kind:ident => $release:ident,)*) => {$(
        impl Kind for sys::$kind {
            const RELEASE: unsafe extern "C" fn(*mut Self) = sys::$release;
        }
    )*};
}

kinds! {
    plait_options => plait_options_release,
    plait_queue => plait_queue_release,
    plait_run_options => plait_run_options_release,
    plait_session => plait_session_release,
    plait_state => plait_state_release,
    plait_value => plait_value_release,
}

/// Owns a handle, or null. A slice of these is an array of handles to C.
#[repr(transparent)]
pub struct Handle<T: Kind>(pub *mut T);

impl<T: Kind> Handle<T> {
    pub fn null() -> Self {
        Self(ptr::null_mut())
    }

    /// Takes the handle that a function of the library stores.
    ///
    /// # Safety
    ///
    /// `create` returns what that function does.
    pub unsafe fn new(create: impl FnOnce(*mut *mut T) -> *mut sys::plait_status) -> Result<Self> {
        let mut handle = Self::null();
        // SAFETY: The caller promises it.
        unsafe { check(create(&mut handle.0)) }?;
        Ok(handle)
    }
}

impl<T: Kind> Drop for Handle<T> {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: Whatever borrows from the handle's object borrows from its owner.
            unsafe { T::RELEASE(self.0) }
        }
    }
}

// SAFETY: The library takes any call on any handle from any thread, at any time.
unsafe impl<T: Kind> Send for Handle<T> {}
// SAFETY: As for Send.
unsafe impl<T: Kind> Sync for Handle<T> {}
