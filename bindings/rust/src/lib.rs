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

mod element;
mod error;
mod handle;
mod options;
mod port;
mod session;
mod state;
mod sys;
mod tensor;
mod text;

pub use element::{Element, ElementType};
pub use error::{Code, Error, Result};
pub use options::Options;
pub use port::{Axis, Port, Quantization};
pub use session::Session;
pub use state::State;
pub use tensor::{Tensor, TensorView};
pub use text::Text;

/// Returns the version of the library, such as `"0.1.0"`.
pub fn version() -> String {
    // SAFETY: The library returns a static string.
    unsafe { sys::string(sys::plait_version()) }
}
