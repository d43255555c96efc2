use std::fmt;
use std::marker::PhantomData;

use crate::ffi;

/// An element of a tensor of strings: borrowed bytes, which may hold zeros and need not be UTF-8.
#[derive(Clone, Copy)]
#[repr(C)] // As plait_string.
pub struct Text<'a> {
    data: *const u8,
    len: usize,
    borrowed: PhantomData<&'a [u8]>,
}

impl<'a> Text<'a> {
    /// Borrows a `str`, a `String` or bytes.
    pub fn new(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = text.as_ref();
        Self {
            data: bytes.as_ptr(),
            len: bytes.len(),
            borrowed: PhantomData,
        }
    }

    /// Returns the bytes.
    pub fn as_bytes(self) -> &'a [u8] {
        // SAFETY: They are a slice that is borrowed for 'a, or lie in an output that is.
        unsafe { ffi::slice(self.data, self.len) }
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        String::from_utf8_lossy(self.as_bytes()).fmt(f)
    }
}

// SAFETY: It stands for a `&[u8]`.
unsafe impl Send for Text<'_> {}
// SAFETY: As for Send.
unsafe impl Sync for Text<'_> {}
