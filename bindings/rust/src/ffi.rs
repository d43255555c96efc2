//! Strings and arrays, on their way to and from C.

use std::ffi::{CStr, CString, OsStr, c_char};

use crate::{Error, Result};

// Shapes cross without a copy.
const _: () = assert!(size_of::<usize>() == size_of::<i64>());

/// Returns a path or a name as C takes it.
pub fn c_string(text: impl AsRef<OsStr>) -> Result<CString> {
    let text = text.as_ref();
    CString::new(text.as_encoded_bytes())
        .map_err(|_| Error::invalid(format!("{text:?} holds a zero byte")))
}

/// Returns a copy of a string of the library's.
///
/// # Safety
///
/// `chars` points to a string that ends in a zero.
pub unsafe fn string(chars: *const c_char) -> String {
    // SAFETY: The caller promises it.
    let chars = unsafe { CStr::from_ptr(chars) };
    chars.to_string_lossy().into_owned()
}

/// Borrows an array of the library's. An empty one may lie anywhere.
///
/// # Safety
///
/// `first` points to `len` items, which last unchanged for `'a`.
pub unsafe fn slice<'a, T>(first: *const T, len: usize) -> &'a [T] {
    if len == 0 {
        return &[];
    }
    // SAFETY: The caller promises it.
    unsafe { std::slice::from_raw_parts(first, len) }
}

/// An array of names. The default is NULL, which stands for all of them in order.
#[derive(Default)]
pub struct Names {
    pointers: Option<Vec<*const c_char>>,
    _strings: Vec<CString>,
}

impl Names {
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Result<Self> {
        let strings = names.map(c_string).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            pointers: Some(strings.iter().map(|name| name.as_ptr()).collect()),
            _strings: strings,
        })
    }

    pub fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ref().map_or(std::ptr::null(), Vec::as_ptr)
    }
}
