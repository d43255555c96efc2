use std::sync::Arc;

use crate::ffi::Names;
use crate::handle::Handle;
use crate::{Port, Result, RunOptions, Tensor, TensorView, sys};

/// What a run is given and asked for.
///
/// ```
/// # use plait::{Options, Request, RunOptions, Session, TensorView};
/// # let session = Session::open("../../examples/digits/digits.ort", &Options::new())?;
/// let options = RunOptions::new()?;
/// options.set_timeout(Some(std::time::Duration::from_secs(60)))?;
/// let inputs = [("pixels", TensorView::new(&[1, 64], &[0.0_f32; 64]))];
/// let request = Request::new(&inputs).outputs(&["probabilities"]).options(&options);
/// assert_eq!(session.run_request(request)?[0].shape(), [1, 10]);
/// # Ok::<(), plait::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    inputs: &'a [(&'a str, TensorView<'a>)],
    outputs: Option<&'a [&'a str]>,
    options: Option<&'a RunOptions>,
}

impl<'a> Request<'a> {
    /// Asks for all the outputs of named inputs. An input that has a default in the model may be
    /// among them, and one of an optional type may be left out.
    pub fn new(inputs: &'a [(&'a str, TensorView<'a>)]) -> Self {
        Self {
            inputs,
            outputs: None,
            options: None,
        }
    }

    /// Asks for these values of the graph, which need not be outputs. Only what they need is run.
    #[must_use]
    pub fn outputs(self, names: &'a [&'a str]) -> Self {
        Self {
            outputs: Some(names),
            ..self
        }
    }

    /// Gives the run a time limit, a cancel flag or a state.
    #[must_use]
    pub fn options(self, options: &'a RunOptions) -> Self {
        Self {
            options: Some(options),
            ..self
        }
    }

    /// Returns the arguments of a run that ends before the inputs' borrow does.
    pub(crate) fn borrow(self, ports: &Ports) -> Result<Arguments> {
        self.with(ports, Values::borrow(self.views(), |i| self.label(i))?)
    }

    /// Returns the arguments of a run that goes on by itself.
    pub(crate) fn detach(self, ports: &Ports) -> Result<Arguments> {
        self.with(ports, Values::keep(self.views(), |i| self.label(i))?)
    }

    fn views(self) -> impl Iterator<Item = TensorView<'a>> {
        self.inputs.iter().map(|&(_, view)| view)
    }

    fn label(self, input: usize) -> String {
        format!("input {:?}", self.inputs[input].0)
    }

    fn with(self, ports: &Ports, inputs: Values) -> Result<Arguments> {
        let paired = self.options.and_then(RunOptions::paired_outputs);
        let names = self.inputs.iter().map(|&(name, _)| name);
        let (output_names, output_count) = match (self.outputs, &paired) {
            (Some(names), _) => (Names::new(names.iter().copied())?, names.len()),
            (None, None) => (Names::default(), ports.outputs.len()),
            (None, Some(paired)) => {
                let given = ports.outputs.iter().filter(|p| !paired.contains(&p.name));
                (Names::default(), given.count())
            }
        };
        Ok(Arguments {
            options: self.options.map_or(std::ptr::null(), RunOptions::as_ptr),
            paired: paired.is_some(),
            input_names: spell(names, &ports.inputs, paired.is_some())?,
            inputs,
            output_names,
            output_count,
        })
    }
}

/// Returns names for C, or NULL if they say no more than the order does, which spares their look-up.
pub fn spell<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    ports: &[Port],
    paired: bool,
) -> Result<Names> {
    if !paired && names.clone().eq(ports.iter().map(|port| &port.name)) {
        return Ok(Names::default());
    }
    Names::new(names)
}

/// Those of a session.
#[derive(Debug)]
pub struct Ports {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

/// The outputs that a state feeds back, if there are any.
pub type Paired = Option<Arc<[String]>>;

/// A request as C takes it.
pub struct Arguments {
    pub options: *const sys::plait_run_options,
    /// Whether a state leaves some ports out of the run.
    pub paired: bool,
    pub input_names: Names,
    pub inputs: Values,
    pub output_names: Names,
    pub output_count: usize,
}

/// An array of values, and what keeps them.
#[derive(Default)]
pub struct Values {
    pointers: Vec<*mut sys::plait_value>,
    wrapped: Vec<Handle<sys::plait_value>>,
    pub kept: Vec<Tensor>,
}

impl Values {
    /// Returns values that must be dropped before the borrow of the views ends.
    pub fn borrow<'a>(
        views: impl Iterator<Item = TensorView<'a>>,
        label: impl Fn(usize) -> String,
    ) -> Result<Self> {
        let mut values = Self::default();
        for (i, view) in views.enumerate() {
            if let Some(owner) = view.owner {
                values.pointers.push(owner.value());
            } else {
                let value = view.wrap().map_err(|error| error.about(label(i)))?;
                values.pointers.push(value.0);
                values.wrapped.push(value);
            }
        }
        Ok(values)
    }

    /// Returns values that last as long as `kept`.
    fn keep<'a>(
        views: impl Iterator<Item = TensorView<'a>>,
        label: impl Fn(usize) -> String,
    ) -> Result<Self> {
        let keep = |(i, view): (_, TensorView)| view.to_tensor().map_err(|e| e.about(label(i)));
        let kept: Vec<_> = views.enumerate().map(keep).collect::<Result<_>>()?;
        Ok(Self {
            pointers: kept.iter().map(Tensor::value).collect(),
            wrapped: Vec::new(),
            kept,
        })
    }

    pub fn as_ptr(&self) -> *const *mut sys::plait_value {
        self.pointers.as_ptr()
    }

    pub fn len(&self) -> usize {
        self.pointers.len()
    }
}
