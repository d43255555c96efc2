use std::fmt;

use crate::{ffi, sys};

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A kind of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Code {
    /// A wrong option, name, type or shape.
    InvalidArgument,
    /// A file is missing or cannot be read.
    FileError,
    /// Not a model, or a damaged or inconsistent one.
    InvalidModel,
    /// The model needs something that Plait lacks.
    Unsupported,
    /// A node cannot compute its result from these inputs.
    RunFailed,
    /// The machine cannot give the memory that is needed.
    OutOfMemory,
    /// A fault in Plait or in its installation.
    Internal,
    /// The run was cancelled.
    Cancelled,
    /// The run took longer than it was allowed.
    DeadlineExceeded,
    /// A GPU or its driver is missing, too old, or has failed.
    DeviceError,
}

const CODES: [(Code, sys::plait_code); 10] = [
    (Code::InvalidArgument, sys::PLAIT_INVALID_ARGUMENT),
    (Code::FileError, sys::PLAIT_FILE_ERROR),
    (Code::InvalidModel, sys::PLAIT_INVALID_MODEL),
    (Code::Unsupported, sys::PLAIT_UNSUPPORTED),
    (Code::RunFailed, sys::PLAIT_RUN_FAILED),
    (Code::OutOfMemory, sys::PLAIT_OUT_OF_MEMORY),
    (Code::Internal, sys::PLAIT_INTERNAL),
    (Code::Cancelled, sys::PLAIT_CANCELLED),
    (Code::DeadlineExceeded, sys::PLAIT_DEADLINE_EXCEEDED),
    (Code::DeviceError, sys::PLAIT_DEVICE_ERROR),
];

/// A failure. It changes nothing, and the session stays usable.
#[derive(Clone, Debug)]
pub struct Error {
    code: Code,
    message: String,
}

impl Error {
    /// Makes a failure, for a custom operator to return.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { code, message }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    /// Says what the failure is about.
    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self::new(self.code, format!("{subject}: {self}"))
    }

    pub(crate) fn into_status(self) -> *mut sys::plait_status {
        let known = CODES.iter().find(|(code, _)| *code == self.code);
        let number = known.map_or(sys::PLAIT_INTERNAL, |&(_, number)| number);
        let message = self.message.replace('\0', "\\x00") + "\0";
        // SAFETY: The message ends in a zero, and is copied.
        unsafe { sys::plait_status_create(number, message.as_ptr().cast()) }
    }

    /// Returns the kind of failure.
    pub fn code(&self) -> Code {
        self.code
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns a status into a result, and releases it.
///
/// # Safety
///
/// `status` is what a function of the library has just returned.
pub(crate) unsafe fn check(status: *mut sys::plait_status) -> Result<()> {
    if status.is_null() {
        return Ok(());
    }
    // SAFETY: The status is ours, and its message is copied before it is released.
    unsafe {
        let number = sys::plait_status_code(status);
        let message = ffi::string(sys::plait_status_message(status));
        sys::plait_status_release(status);
        let known = CODES.iter().find(|(_, other)| *other == number);
        Err(Error::new(
            known.map_or(Code::Internal, |&(code, _)| code),
            message,
        ))
    }
}
