//! Plait runs trained neural networks, from `.onnx`, `.ort`, `.tflite`, `.circle` and `.plait` files.
//!
//! ```
//! use plait::{Options, Session, TensorView};
//!
//! let session = Session::open("../../examples/digits/digits.ort", &Options::new())?;
//! let pixels = [0.0_f32; 64];
//! let outputs = session.run(&[("pixels", TensorView::new(&[1, 64], &pixels))])?;
//! let probabilities: &[f32] = outputs[0].elements()?;
//! assert_eq!(probabilities.len(), 10);
//! # Ok::<(), plait::Error>(())
//! ```
//!
//! The feature `ndarray` converts between tensors and its arrays, and `half` makes its `f16` and
//! `bf16` [`Element`]s.

#[cfg(feature = "ndarray")]
mod array;
mod context;
mod device;
mod element;
mod error;
mod ffi;
mod handle;
mod metadata;
mod operator;
mod options;
mod pending;
mod port;
mod queue;
mod request;
mod run;
mod run_options;
mod session;
mod split;
mod state;
mod tensor;
mod text;
mod view;
mod view_mut;

use plait_sys as sys;

pub use context::Context;
pub use device::{Precision, check_device};
pub use element::{Element, ElementType};
pub use error::{Code, Error, Result};
pub use metadata::Metadata;
pub use options::{Execution, Options};
pub use pending::Pending;
pub use port::{Axis, Port, Quantization};
pub use queue::{Queue, Results};
pub use request::Request;
pub use run_options::RunOptions;
pub use session::{Session, Usage, convert};
pub use split::{Balance, Split};
pub use state::State;
pub use tensor::Tensor;
pub use text::Text;
pub use view::TensorView;
pub use view_mut::TensorViewMut;

/// Returns the version of the library, such as `"0.1.0"`.
pub fn version() -> String {
    // SAFETY: The library returns a static string.
    unsafe { ffi::string(sys::plait_version()) }
}
