use std::ffi::{CStr, OsStr, OsString};
use std::path::Path;

use crate::error::{c_string, check};
use crate::handle::Handle;
use crate::{Result, sys};

/// How to open a session. The settings are checked when it is opened.
#[derive(Clone, Debug, Default)]
pub struct Options {
    settings: Vec<(&'static CStr, OsString)>,
}

impl Options {
    /// Returns the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how many threads compute, the caller's included. The default, 0, is one for each
    /// processor that the process may use.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        self.with(c"threads", threads.to_string())
    }

    /// Sets the folder of an ONNX model's external weights. The default is the model's own folder;
    /// a model that is given as bytes has none.
    #[must_use]
    pub fn weights_dir(self, folder: impl AsRef<Path>) -> Self {
        self.with(c"weights_dir", folder.as_ref())
    }

    fn with(mut self, key: &'static CStr, value: impl AsRef<OsStr>) -> Self {
        self.settings.retain(|(other, _)| *other != key);
        self.settings.push((key, value.as_ref().to_owned()));
        self
    }

    pub(crate) fn to_handle(&self) -> Result<Handle<sys::plait_options>> {
        let mut options = Handle::null();
        // SAFETY: The argument is a place for a handle.
        unsafe { check(sys::plait_options_create(&mut options.0)) }?;
        for (key, value) in &self.settings {
            let value = c_string(value.as_encoded_bytes())?;
            // SAFETY: Both strings end in a zero, and the library copies them.
            unsafe {
                check(sys::plait_options_set(
                    options.0,
                    key.as_ptr(),
                    value.as_ptr(),
                ))
            }?;
        }
        Ok(options)
    }
}
