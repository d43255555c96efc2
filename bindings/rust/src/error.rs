use std::ffi::CString;
use std::fmt;

use crate::sys;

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
}

/// A failure. It changes nothing, and the session stays usable.
#[derive(Clone, Debug)]
pub struct Error {
    code: Code,
    message: String,
}

impl Error {
    pub(crate) fn new(code: Code, message: String) -> Self {
        Self { code, message }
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
        let code = match sys::plait_status_code(status) {
            1 => Code::InvalidArgument,
            2 => Code::FileError,
            3 => Code::InvalidModel,
            4 => Code::Unsupported,
            5 => Code::RunFailed,
            6 => Code::OutOfMemory,
            8 => Code::Cancelled,
            9 => Code::DeadlineExceeded,
            _ => Code::Internal,
        };
        let message = sys::string(sys::plait_status_message(status));
        sys::plait_status_release(status);
        Err(Error::new(code, message))
    }
}

/// Returns a path or a name as C takes it.
pub(crate) fn c_string(bytes: &[u8]) -> Result<CString> {
    CString::new(bytes).map_err(|_| {
        let message = format!("{:?} holds a zero byte", String::from_utf8_lossy(bytes));
        Error::new(Code::InvalidArgument, message)
    })
}
