use std::ptr;

use crate::sys;

/// An opaque struct of `plait.h`.
pub trait Kind {
    const RELEASE: unsafe extern "C" fn(*mut Self);
}

impl Kind for sys::plait_value {
    const RELEASE: unsafe extern "C" fn(*mut Self) = sys::plait_value_release;
}

impl Kind for sys::plait_options {
    const RELEASE: unsafe extern "C" fn(*mut Self) = sys::plait_options_release;
}

impl Kind for sys::plait_session {
    const RELEASE: unsafe extern "C" fn(*mut Self) = sys::plait_session_release;
}

impl Kind for sys::plait_state {
    const RELEASE: unsafe extern "C" fn(*mut Self) = sys::plait_state_release;
}

impl Kind for sys::plait_run_options {
    const RELEASE: unsafe extern "C" fn(*mut Self) = sys::plait_run_options_release;
}

/// Owns a handle, or null. A slice of these is an array of handles to C.
#[repr(transparent)]
pub struct Handle<T: Kind>(pub *mut T);

impl<T: Kind> Handle<T> {
    pub fn null() -> Self {
        Self(ptr::null_mut())
    }
}

impl<T: Kind> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: Whatever borrows from the handle's object borrows from its owner.
        unsafe { T::RELEASE(self.0) }
    }
}

// SAFETY: The library takes any call on any handle from any thread, at any time.
unsafe impl<T: Kind> Send for Handle<T> {}
// SAFETY: As for Send.
unsafe impl<T: Kind> Sync for Handle<T> {}
