use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, ptr};

use crate::error::check;
use crate::ffi::{c_string, slice, string};
use crate::handle::Handle;
use crate::operator::Operator;
use crate::request::Ports;
use crate::sys::{self, plait_port, plait_session, plait_status};
use crate::{Options, Port, Result};

/// A model that is ready to run. One session serves any number of threads at once.
pub struct Session {
    pub(crate) handle: Handle<plait_session>,
    pub(crate) ports: Arc<Ports>,
    entries: Vec<String>,
    device: String,
    fallback: String,
    /// Dropped after the handle, whose release waits for the runs.
    operators: Vec<Arc<Operator>>,
}

/// The memory of a session, and of the model's other entries, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// That were prepared for the kernels.
    pub weights: usize,
    /// That is held now, for runs and states.
    pub working: usize,
    /// The most that `working` has been.
    pub peak: usize,
}

impl Session {
    /// Opens a model file, whose format is recognised by its content.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let (path, settings) = (c_string(path.as_ref())?, options.to_handle()?);
        // SAFETY: The path ends in a zero.
        let handle =
            unsafe { Handle::new(|out| sys::plait_session_open(path.as_ptr(), settings.0, out)) };
        Self::own(handle?, &options.operators)
    }

    /// Opens a model in memory. The bytes are copied.
    pub fn from_bytes(model: &[u8], options: &Options) -> Result<Self> {
        let (first, settings) = (model.as_ptr().cast(), options.to_handle()?);
        // SAFETY: The pointer goes with its length.
        let handle = unsafe {
            Handle::new(|out| sys::plait_session_open_bytes(first, model.len(), settings.0, out))
        };
        Self::own(handle?, &options.operators)
    }

    fn own(handle: Handle<plait_session>, operators: &[Arc<Operator>]) -> Result<Self> {
        let inputs = ports(
            &handle,
            sys::plait_session_input_count,
            sys::plait_session_input,
        )?;
        let outputs = ports(
            &handle,
            sys::plait_session_output_count,
            sys::plait_session_output,
        )?;
        let (mut device, mut fallback) = (ptr::null(), ptr::null());
        // SAFETY: The library gives two strings, which last as long as the session.
        let (device, fallback) = unsafe {
            check(sys::plait_session_device(
                handle.0,
                &mut device,
                &mut fallback,
            ))?;
            (string(device), string(fallback))
        };
        Ok(Self {
            device,
            fallback,
            ports: Arc::new(Ports { inputs, outputs }),
            entries: entries(&handle)?,
            operators: operators.into(),
            handle,
        })
    }

    /// Returns the inputs that a run must be given.
    pub fn inputs(&self) -> &[Port] {
        &self.ports.inputs
    }

    /// Returns the outputs that a run gives.
    pub fn outputs(&self) -> &[Port] {
        &self.ports.outputs
    }

    /// Returns the names of the model's entries, which LiteRT calls signatures.
    pub fn entries(&self) -> &[String] {
        &self.entries
    }

    /// Returns a session that runs an entry, with the entry's own names and order of inputs and
    /// outputs. It shares this one's weights, threads and states, and may outlive it.
    pub fn entry(&self, name: &str) -> Result<Self> {
        let name = c_string(name)?;
        // SAFETY: The name ends in a zero.
        let handle = unsafe {
            Handle::new(|out| sys::plait_session_entry(self.handle.0, name.as_ptr(), out))
        };
        Self::own(handle?, &self.operators)
    }

    /// Returns the device that the session runs on: `"cpu"`, or such as `"cuda:0"`.
    pub fn device(&self) -> &str {
        &self.device
    }

    /// Returns why the devices that were [listed](Options::device) before that one are not used.
    pub fn device_fallback(&self) -> Option<&str> {
        (!self.fallback.is_empty()).then_some(&self.fallback)
    }

    /// Returns how much memory the session holds.
    pub fn usage(&self) -> Result<Usage> {
        let mut usage = sys::plait_usage {
            struct_size: size_of::<sys::plait_usage>(),
            ..Default::default()
        };
        // SAFETY: The struct states its size.
        unsafe { check(sys::plait_session_usage(self.handle.0, &mut usage)) }?;
        Ok(Usage {
            weights: usage.weights,
            working: usage.working,
            peak: usage.peak,
        })
    }

    /// Frees the working memory that no run is using. Later runs allocate what they need again.
    pub fn trim(&self) -> Result<()> {
        // SAFETY: The library checks the handle.
        unsafe { check(sys::plait_session_trim(self.handle.0)) }
    }

    /// Stops [tracing](Options::trace_prefix), writes the trace as Trace Event JSON, and returns the
    /// file's path. It returns `None` if the session was not tracing.
    pub fn end_trace(&self) -> Result<Option<PathBuf>> {
        let mut path = ptr::null();
        // SAFETY: The library gives a string, which lasts as long as the session.
        let path = unsafe {
            check(sys::plait_session_end_trace(self.handle.0, &mut path))?;
            OsStr::from_bytes(CStr::from_ptr(path).to_bytes())
        };
        Ok((!path.is_empty()).then(|| path.into()))
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("inputs", &self.inputs())
            .field("outputs", &self.outputs())
            .finish_non_exhaustive()
    }
}

/// Writes a model file as a `.plait` file, which behaves as its source does.
///
/// With `prepared`, the file also holds what opening computes on this processor with these options,
/// and so opens at once. `destination` is replaced in one step, and only on success.
pub fn convert(
    source: impl AsRef<Path>,
    destination: impl AsRef<Path>,
    options: &Options,
    prepared: bool,
) -> Result<()> {
    let (source, destination) = (c_string(source.as_ref())?, c_string(destination.as_ref())?);
    let settings = options.to_handle()?;
    // SAFETY: Both paths end in a zero.
    unsafe {
        check(sys::plait_convert(
            source.as_ptr(),
            destination.as_ptr(),
            settings.0,
            prepared,
        ))
    }
}

fn entries(session: &Handle<plait_session>) -> Result<Vec<String>> {
    let (mut names, mut len) = (ptr::null(), 0);
    // SAFETY: The library gives an array of `len` strings, which last as long as the session.
    unsafe {
        check(sys::plait_session_entry_names(
            session.0, &mut names, &mut len,
        ))?;
        Ok(slice(names, len).iter().map(|&name| string(name)).collect())
    }
}

type Count = unsafe extern "C" fn(*const plait_session, *mut usize) -> *mut plait_status;
type Describe =
    unsafe extern "C" fn(*const plait_session, usize, *mut plait_port) -> *mut plait_status;

fn ports(session: &Handle<plait_session>, count: Count, describe: Describe) -> Result<Vec<Port>> {
    let mut len = 0;
    // SAFETY: The last argument is a place for a count.
    unsafe { check(count(session.0, &mut len)) }?;
    (0..len)
        .map(|index| {
            let mut port = plait_port {
                struct_size: size_of::<plait_port>(),
                ..Default::default()
            };
            // SAFETY: The struct states its size, and is copied while the session is borrowed.
            unsafe {
                check(describe(session.0, index, &mut port))?;
                Port::copy_of(&port)
            }
        })
        .collect()
}
