use std::path::Path;
use std::{fmt, ptr};

use crate::error::{c_string, check};
use crate::handle::Handle;
use crate::sys::{self, plait_port, plait_session, plait_status};
use crate::{Error, Options, Port, Result, Tensor, TensorView};

/// A model that is ready to run. One session serves any number of threads at once.
pub struct Session {
    handle: Handle<plait_session>,
    inputs: Vec<Port>,
    outputs: Vec<Port>,
}

impl Session {
    /// Opens a `.onnx` or `.ort` file, which is recognised by its content.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let path = c_string(path.as_ref().as_os_str().as_encoded_bytes())?;
        let (options, mut handle) = (options.to_handle()?, Handle::null());
        // SAFETY: The path ends in a zero, and the last argument is a place for a handle.
        unsafe {
            check(sys::plait_session_open(
                path.as_ptr(),
                options.0,
                &mut handle.0,
            ))
        }?;
        Self::own(handle)
    }

    /// Opens a model in memory. The bytes are copied.
    pub fn from_bytes(model: &[u8], options: &Options) -> Result<Self> {
        let (options, mut handle) = (options.to_handle()?, Handle::null());
        // SAFETY: The pointer goes with its length, and the last argument is a place for a handle.
        unsafe {
            check(sys::plait_session_open_bytes(
                model.as_ptr().cast(),
                model.len(),
                options.0,
                &mut handle.0,
            ))
        }?;
        Self::own(handle)
    }

    fn own(handle: Handle<plait_session>) -> Result<Self> {
        Ok(Self {
            inputs: ports(
                &handle,
                sys::plait_session_input_count,
                sys::plait_session_input,
            )?,
            outputs: ports(
                &handle,
                sys::plait_session_output_count,
                sys::plait_session_output,
            )?,
            handle,
        })
    }

    /// Returns the inputs that a run must be given.
    pub fn inputs(&self) -> &[Port] {
        &self.inputs
    }

    /// Returns the outputs that a run gives.
    pub fn outputs(&self) -> &[Port] {
        &self.outputs
    }

    /// Runs the model on named inputs, which are not copied, and returns its outputs in the order
    /// of [`outputs`](Self::outputs). Shapes may change from run to run.
    pub fn run(&self, inputs: &[(&str, TensorView<'_>)]) -> Result<Vec<Tensor>> {
        let mut names = Vec::with_capacity(inputs.len());
        let mut values = Vec::with_capacity(inputs.len());
        for (name, tensor) in inputs {
            let named = |error: Error| Error::new(error.code(), format!("input {name:?}: {error}"));
            names.push(c_string(name.as_bytes())?);
            values.push(tensor.wrap().map_err(named)?);
        }
        let name_pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let mut outputs: Vec<_> = self.outputs.iter().map(|_| Handle::null()).collect();
        // SAFETY: Each array goes with its length. The run only reads the inputs' memory, which is
        // borrowed for longer than `values` lives.
        unsafe {
            check(sys::plait_session_run(
                self.handle.0,
                ptr::null(),
                name_pointers.as_ptr(),
                values.as_ptr().cast(),
                values.len(),
                ptr::null(),
                outputs.as_mut_ptr().cast(),
                outputs.len(),
            ))
        }?;
        outputs.into_iter().map(Tensor::own).collect()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("inputs", &self.inputs)
            .field("outputs", &self.outputs)
            .finish_non_exhaustive()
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
