use std::ffi::CString;
use std::fmt;

use crate::Result;
use crate::error::{c_string, check};
use crate::handle::Handle;
use crate::sys::{self, plait_run_options, plait_session, plait_state};

/// Values that are carried from each run to the next: all the variables of a model, and outputs
/// that are fed back to inputs.
///
/// It serves the session that made it and the model's other entries, and changes only when a run
/// succeeds. [`Session::state`](crate::Session::state) makes one.
pub struct State {
    handle: Handle<plait_state>,
    pub(crate) run_options: Handle<plait_run_options>,
    paired_outputs: Vec<String>,
}

impl State {
    pub(crate) fn new(session: &Handle<plait_session>, pairs: &[(&str, &str)]) -> Result<Self> {
        let (outputs, inputs): (Vec<_>, Vec<_>) = pairs
            .iter()
            .map(|(output, input)| Ok((c_string(output.as_bytes())?, c_string(input.as_bytes())?)))
            .collect::<Result<_>>()?;
        let pointers = |names: &[CString]| names.iter().map(|n| n.as_ptr()).collect::<Vec<_>>();
        let (mut handle, mut run_options) = (Handle::null(), Handle::null());
        // SAFETY: Both arrays have a name for each pair, and each `&mut` is a place for a handle.
        unsafe {
            check(sys::plait_state_create(
                session.0,
                pointers(&outputs).as_ptr(),
                pointers(&inputs).as_ptr(),
                pairs.len(),
                &mut handle.0,
            ))?;
            check(sys::plait_run_options_create(&mut run_options.0))?;
            check(sys::plait_run_options_set_state(run_options.0, handle.0))?;
        }
        Ok(Self {
            handle,
            run_options,
            paired_outputs: pairs.iter().map(|&(output, _)| output.into()).collect(),
        })
    }

    /// Makes the state as it was before its first run.
    pub fn reset(&mut self) -> Result<()> {
        // SAFETY: The library checks the handle.
        unsafe { check(sys::plait_state_reset(self.handle.0)) }
    }

    pub(crate) fn keeps(&self, output: &str) -> bool {
        self.paired_outputs.iter().any(|paired| paired == output)
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("State").finish_non_exhaustive()
    }
}
