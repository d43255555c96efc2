//! The runs that a caller waits for.

use crate::error::check;
use crate::handle::Handle;
use crate::request::{Arguments, spell};
use crate::{Request, Result, Session, State, Tensor, TensorView, TensorViewMut, sys};

impl Session {
    /// Runs the model on named inputs, which are not copied, and returns its outputs in the order
    /// of [`outputs`](Self::outputs). Shapes may change from run to run.
    ///
    /// The model's variables have their initial values in every run: a streaming model needs
    /// [`run_with`](Self::run_with).
    pub fn run(&self, inputs: &[(&str, TensorView<'_>)]) -> Result<Vec<Tensor>> {
        self.run_request(Request::new(inputs))
    }

    /// Runs the model with a state. The inputs that it pairs need not be given, and the outputs
    /// that it pairs are left out.
    pub fn run_with(
        &self,
        state: &mut State,
        inputs: &[(&str, TensorView<'_>)],
    ) -> Result<Vec<Tensor>> {
        self.run_request(Request::new(inputs).options(&state.run_options))
    }

    /// Runs the model as [`run`](Self::run) does, with the request's outputs and options.
    pub fn run_request(&self, request: Request<'_>) -> Result<Vec<Tensor>> {
        let arguments = request.borrow(&self.ports)?;
        let mut outputs: Vec<_> = (0..arguments.output_count)
            .map(|_| Handle::null())
            .collect();
        self.compute(&arguments, &mut outputs)?;
        outputs.into_iter().map(Tensor::own).collect()
    }

    /// Runs the model, and writes the named values to the caller's memory. They take the place of
    /// the request's outputs. After a failure the memory may have changed.
    ///
    /// ```
    /// # use plait::{Options, Request, Session, TensorView, TensorViewMut};
    /// # let session = Session::open("../../examples/digits/digits.ort", &Options::new())?;
    /// let (pixels, mut probabilities) = ([0.0_f32; 64], [0.0_f32; 10]);
    /// session.run_into(
    ///     Request::new(&[("pixels", TensorView::new(&[1, 64], &pixels))]),
    ///     &mut [("probabilities", TensorViewMut::new(&[1, 10], &mut probabilities))],
    /// )?;
    /// assert!((probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-5);
    /// # Ok::<(), plait::Error>(())
    /// ```
    pub fn run_into(
        &self,
        request: Request<'_>,
        outputs: &mut [(&str, TensorViewMut<'_>)],
    ) -> Result<()> {
        let mut arguments = request.borrow(&self.ports)?;
        let names = outputs.iter().map(|&(name, _)| name);
        arguments.output_names = spell(names, &self.ports.outputs, arguments.paired)?;
        let wrap = |(name, output): &(&str, TensorViewMut)| {
            output
                .view
                .wrap()
                .map_err(|error| error.about(format!("output {name:?}")))
        };
        let mut values = outputs.iter().map(wrap).collect::<Result<Vec<_>>>()?;
        let result = self.compute(&arguments, &mut values);
        outputs
            .iter_mut()
            .for_each(|(_, output)| output.mend_bools());
        result
    }

    fn compute(
        &self,
        arguments: &Arguments,
        outputs: &mut [Handle<sys::plait_value>],
    ) -> Result<()> {
        // SAFETY: Each array goes with its length. The run only reads the inputs' memory, and that
        // of the outputs is borrowed mutably.
        unsafe {
            check(sys::plait_session_run(
                self.handle.0,
                arguments.options,
                arguments.input_names.as_ptr(),
                arguments.inputs.as_ptr(),
                arguments.inputs.len(),
                arguments.output_names.as_ptr(),
                outputs.as_mut_ptr().cast(),
                outputs.len(),
            ))
        }
    }
}
