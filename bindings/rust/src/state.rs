use std::fmt;

use crate::error::check;
use crate::ffi::Names;
use crate::handle::Handle;
use crate::{Result, RunOptions, Session, sys};

/// Values that are carried from each run to the next: all the variables of a model, and outputs
/// that are fed back to inputs.
///
/// It serves the session that made it and the model's other entries, and changes only when a run
/// succeeds. [`Session::state`] makes one.
pub struct State {
    pub(crate) handle: Handle<sys::plait_state>,
    /// Options with this state and nothing else.
    pub(crate) run_options: RunOptions,
}

impl Session {
    /// Returns a state of the model's variables, which also feeds the output of each pair
    /// `(output, input)` back to its input. There may be no pairs if the model has variables.
    pub fn state(&self, pairs: &[(&str, &str)]) -> Result<State> {
        let outputs = Names::new(pairs.iter().map(|&(output, _)| output))?;
        let inputs = Names::new(pairs.iter().map(|&(_, input)| input))?;
        // SAFETY: Both arrays have a name for each pair.
        let handle = unsafe {
            Handle::new(|out| {
                sys::plait_state_create(
                    self.handle.0,
                    outputs.as_ptr(),
                    inputs.as_ptr(),
                    pairs.len(),
                    out,
                )
            })
        }?;
        let paired = || pairs.iter().map(|&(output, _)| output.into()).collect();
        let run_options = RunOptions::new()?;
        run_options.carry(handle.0, (!pairs.is_empty()).then(paired))?;
        Ok(State {
            handle,
            run_options,
        })
    }
}

impl State {
    /// Makes the state as it was before its first run.
    pub fn reset(&mut self) -> Result<()> {
        // SAFETY: The library checks the handle.
        unsafe { check(sys::plait_state_reset(self.handle.0)) }
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("State").finish_non_exhaustive()
    }
}
