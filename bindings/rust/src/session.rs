use std::path::Path;
use std::{fmt, ptr};

use crate::error::{c_string, check};
use crate::handle::Handle;
use crate::sys::{self, plait_port, plait_run_options, plait_session, plait_status};
use crate::{Error, Options, Port, Result, State, Tensor, TensorView};

/// A model that is ready to run. One session serves any number of threads at once.
pub struct Session {
    handle: Handle<plait_session>,
    inputs: Vec<Port>,
    outputs: Vec<Port>,
    entries: Vec<String>,
}

impl Session {
    /// Opens a model file, whose format is recognised by its content.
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
            entries: entries(&handle)?,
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

    /// Returns the names of the model's entries, which LiteRT calls signatures.
    pub fn entries(&self) -> &[String] {
        &self.entries
    }

    /// Returns a session that runs an entry, with the entry's own names and order of inputs and
    /// outputs. It shares this one's weights, threads and states, and may outlive it.
    pub fn entry(&self, name: &str) -> Result<Self> {
        let (name, mut handle) = (c_string(name.as_bytes())?, Handle::null());
        // SAFETY: The name ends in a zero, and the last argument is a place for a handle.
        unsafe {
            check(sys::plait_session_entry(
                self.handle.0,
                name.as_ptr(),
                &mut handle.0,
            ))
        }?;
        Self::own(handle)
    }

    /// Returns a state of the model's variables, which also feeds the output of each pair
    /// `(output, input)` back to its input. There may be no pairs if the model has variables.
    pub fn state(&self, pairs: &[(&str, &str)]) -> Result<State> {
        State::new(&self.handle, pairs)
    }

    /// Runs the model on named inputs, which are not copied, and returns its outputs in the order
    /// of [`outputs`](Self::outputs). Shapes may change from run to run.
    ///
    /// The model's variables have their initial values in every run: a streaming model needs
    /// [`run_with`](Self::run_with).
    pub fn run(&self, inputs: &[(&str, TensorView<'_>)]) -> Result<Vec<Tensor>> {
        self.compute(&Handle::null(), inputs, self.outputs.len())
    }

    /// Runs the model with a state. The inputs that it pairs need not be given, and the outputs
    /// that it pairs are left out.
    pub fn run_with(
        &self,
        state: &mut State,
        inputs: &[(&str, TensorView<'_>)],
    ) -> Result<Vec<Tensor>> {
        let given = self.outputs.iter().filter(|port| !state.keeps(&port.name));
        self.compute(&state.run_options, inputs, given.count())
    }

    fn compute(
        &self,
        run_options: &Handle<plait_run_options>,
        inputs: &[(&str, TensorView<'_>)],
        output_count: usize,
    ) -> Result<Vec<Tensor>> {
        let mut names = Vec::with_capacity(inputs.len());
        let mut values = Vec::with_capacity(inputs.len());
        for (name, tensor) in inputs {
            let named = |error: Error| Error::new(error.code(), format!("input {name:?}: {error}"));
            names.push(c_string(name.as_bytes())?);
            values.push(tensor.wrap().map_err(named)?);
        }
        let name_pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let mut outputs: Vec<_> = (0..output_count).map(|_| Handle::null()).collect();
        // SAFETY: Each array goes with its length. The run only reads the inputs' memory, which is
        // borrowed for longer than `values` lives.
        unsafe {
            check(sys::plait_session_run(
                self.handle.0,
                run_options.0,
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

fn entries(session: &Handle<plait_session>) -> Result<Vec<String>> {
    let (mut names, mut len) = (ptr::null(), 0);
    // SAFETY: The library gives an array of `len` strings, which last as long as the session.
    unsafe {
        check(sys::plait_session_entry_names(
            session.0, &mut names, &mut len,
        ))?;
        Ok((0..len).map(|i| sys::string(*names.add(i))).collect())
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
