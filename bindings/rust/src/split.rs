use std::ffi::CStr;
use std::path::{Path, PathBuf};

use crate::error::check;
use crate::ffi::c_string;
use crate::{Options, Result, sys};

/// What the parts of a model share evenly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Balance {
    /// The estimated time of a run.
    #[default]
    Cost,
    /// The bytes of the weights.
    Weights,
}

/// How to cut a model into `.plait` files, which give its results when they run in order.
///
/// Each input of a part is an input of the model, or the output of that name of an earlier part.
#[derive(Clone, Debug)]
#[must_use]
pub struct Split {
    stages: usize,
    balance: Balance,
    sizes: Vec<(String, i64)>,
    prepared: bool,
}

impl Split {
    /// Asks for so many parts, balanced by cost and prepared.
    pub fn new(stages: usize) -> Self {
        Self {
            stages,
            balance: Balance::Cost,
            sizes: Vec::new(),
            prepared: true,
        }
    }

    /// Sets what the parts share evenly.
    pub fn balance(mut self, balance: Balance) -> Self {
        self.balance = balance;
        self
    }

    /// Gives a free size of the inputs to balance for. It does not restrict the parts.
    pub fn size(mut self, name: &str, size: usize) -> Self {
        let size = i64::try_from(size).unwrap_or(i64::MAX);
        self.sizes.push((name.to_owned(), size));
        self
    }

    /// Sets whether the parts are prepared, as for [`convert`](crate::convert).
    pub fn prepared(mut self, prepared: bool) -> Self {
        self.prepared = prepared;
        self
    }

    /// Writes all the parts of a model file into a folder, or none, and returns their paths in order.
    pub fn write(
        &self,
        source: impl AsRef<Path>,
        folder: impl AsRef<Path>,
        options: &Options,
    ) -> Result<Vec<PathBuf>> {
        let (from, to) = (c_string(source.as_ref())?, c_string(folder.as_ref())?);
        let balance: &CStr = match self.balance {
            Balance::Cost => c"cost",
            Balance::Weights => c"weights",
        };
        let names = self.sizes.iter().map(|(name, _)| c_string(name));
        let names = names.collect::<Result<Vec<_>>>()?;
        let pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let sizes: Vec<_> = self.sizes.iter().map(|&(_, size)| size).collect();
        let settings = options.to_handle()?;
        // SAFETY: All the strings end in a zero, and both arrays have the length that is given.
        unsafe {
            check(sys::plait_split(
                from.as_ptr(),
                to.as_ptr(),
                self.stages,
                balance.as_ptr(),
                pointers.as_ptr(),
                sizes.as_ptr(),
                sizes.len(),
                settings.0,
                self.prepared,
            ))?;
        }
        let name = |i| format!("stage-{i}-of-{}.plait", self.stages);
        let paths = (0..self.stages).map(|i| folder.as_ref().join(name(i)));
        Ok(paths.collect())
    }
}
