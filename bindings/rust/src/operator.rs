use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::{fmt, ptr};

use crate::error::check;
use crate::ffi::c_string;
use crate::handle::Handle;
use crate::{Code, Context, ElementType, Error, Result, sys};

type Compute = Box<dyn Fn(&Context) -> Result<()> + Send + Sync>;

/// A custom operator.
pub struct Operator {
    domain: String,
    name: String,
    output_types: Vec<sys::plait_type>,
    compute: AssertUnwindSafe<Compute>,
}

impl Operator {
    pub fn new(domain: &str, name: &str, output_types: &[ElementType], compute: Compute) -> Self {
        Self {
            domain: domain.into(),
            name: name.into(),
            output_types: output_types.iter().map(|&t| t as _).collect(),
            compute: AssertUnwindSafe(compute),
        }
    }

    /// # Safety
    ///
    /// The operator stays where it is until the sessions of these options are released.
    pub unsafe fn add_to(&self, options: &Handle<sys::plait_options>) -> Result<()> {
        let (domain, name) = (c_string(&self.domain)?, c_string(&self.name)?);
        let operator = sys::plait_operator {
            struct_size: size_of::<sys::plait_operator>(),
            domain: domain.as_ptr(),
            name: name.as_ptr(),
            output_types: self.output_types.as_ptr(),
            output_type_count: self.output_types.len(),
            compute: Some(compute),
            user_data: ptr::from_ref(self).cast_mut().cast(),
        };
        // SAFETY: The library copies all but the user data, which the caller keeps.
        unsafe { check(sys::plait_options_add_operator(options.0, &operator)) }
    }
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.domain, self.name)
    }
}

unsafe extern "C" fn compute(
    operator: *mut c_void,
    context: *mut sys::plait_context,
) -> *mut sys::plait_status {
    // SAFETY: `add_to` gave this pointer, and the running session keeps the operator.
    let operator = unsafe { &*operator.cast::<Operator>() };
    let result = caught(|| (operator.compute.0)(&Context(context))).and_then(|result| result);
    result.err().map_or(ptr::null_mut(), Error::into_status)
}

/// Turns a panic into an error, since none may unwind into the library.
pub fn caught<T>(body: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(body)).map_err(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let text = formatted.or(panic.downcast_ref::<&str>().copied());
        let message = format!("the operator panicked: {}", text.unwrap_or("no message"));
        Error::new(Code::RunFailed, message)
    })
}
