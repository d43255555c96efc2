use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;

use crate::error::check;
use crate::ffi::c_string;
use crate::handle::Handle;
use crate::operator::Operator;
use crate::{Context, ElementType, Result, sys};

/// How to open a session. The settings are checked when it is opened.
#[derive(Clone, Debug, Default)]
pub struct Options {
    settings: Vec<(String, OsString)>,
    pub(crate) operators: Vec<Arc<Operator>>,
}

/// Whether independent branches of a model run side by side. The results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Execution {
    /// Measures both ways, and keeps the faster.
    #[default]
    Auto,
    /// One after another.
    Serial,
    /// Side by side.
    Parallel,
}

impl Options {
    /// Returns the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how many threads compute, the caller's included. The default, 0, is one for each
    /// processor that the process may use.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        self.set("threads", threads.to_string())
    }

    /// Sets the folder of an ONNX model's external weights. The default is the model's own folder;
    /// a model that is given as bytes has none.
    #[must_use]
    pub fn weights_dir(self, folder: impl AsRef<Path>) -> Self {
        self.set("weights_dir", folder.as_ref())
    }

    /// Sets whether independent branches run side by side.
    #[must_use]
    pub fn execution(self, execution: Execution) -> Self {
        let name = match execution {
            Execution::Auto => "auto",
            Execution::Serial => "serial",
            Execution::Parallel => "parallel",
        };
        self.set("execution", name)
    }

    /// Sets the most bytes of working memory on each device, for all runs and states together.
    /// Weights and outputs do not count. The default, 0, is no limit.
    #[must_use]
    pub fn memory_limit(self, bytes: usize) -> Self {
        self.set("memory_limit", bytes.to_string())
    }

    /// Has runs traced until [`Session::end_trace`](crate::Session::end_trace), which writes a file
    /// whose path begins with `prefix`.
    #[must_use]
    pub fn trace_prefix(self, prefix: impl AsRef<Path>) -> Self {
        self.set("trace_prefix", prefix.as_ref())
    }

    /// Sets any option by its name in `plait.h`.
    #[must_use]
    pub fn set(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        self.settings.retain(|(other, _)| other != key);
        self.settings.push((key.into(), value.as_ref().into()));
        self
    }

    /// Adds a custom operator. `compute` is called for each of its nodes in each run, on any thread
    /// and on several at once, and makes each output once. An error or a panic fails the run.
    ///
    /// `output_types` lets the nodes after it be optimized. Beyond its end, and where it has
    /// [`Undefined`](ElementType::Undefined), each call picks the type.
    ///
    /// ```
    /// use plait::{ElementType, Options};
    ///
    /// let options = Options::new().operator("com.example", "Cube", &[ElementType::Float32], |node| {
    ///     let x = node.input(0)?;
    ///     for (y, x) in node.output(0, x.shape())?.iter_mut().zip(x.elements::<f32>()?) {
    ///         *y = x.powi(3);
    ///     }
    ///     Ok(())
    /// });
    /// ```
    #[must_use]
    pub fn operator(
        mut self,
        domain: &str,
        name: &str,
        output_types: &[ElementType],
        compute: impl Fn(&Context) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let operator = Operator::new(domain, name, output_types, Box::new(compute));
        self.operators.push(Arc::new(operator));
        self
    }

    /// Returns options for C. A session that is opened with them must keep `operators`.
    pub(crate) fn to_handle(&self) -> Result<Handle<sys::plait_options>> {
        // SAFETY: The strings end in a zero, and the library copies them.
        unsafe {
            let options = Handle::new(|out| sys::plait_options_create(out))?;
            for (key, value) in &self.settings {
                let (key, value) = (c_string(key)?, c_string(value)?);
                check(sys::plait_options_set(
                    options.0,
                    key.as_ptr(),
                    value.as_ptr(),
                ))?;
            }
            for operator in &self.operators {
                operator.add_to(&options)?;
            }
            Ok(options)
        }
    }
}
