use crate::ffi::{slice, string};
use crate::{ElementType, Result, sys};

/// An input or an output, as the model declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Port {
    /// Its name.
    pub name: String,
    /// The type of its elements, or its kind of container.
    pub element_type: ElementType,
    /// The whole type as ONNX writes it, such as `tensor(float)` or `seq(map(int64,tensor(float)))`.
    pub type_name: String,
    /// Its axes, or those of the tensors in it, outermost first, unless the model does not say.
    pub shape: Option<Vec<Axis>>,
    /// What its integers stand for, if the file says so, as LiteRT's do.
    pub quantization: Option<Quantization>,
}

/// Says that each element of a tensor stands for (element − zero point) × scale.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quantization {
    /// One for the whole tensor, or one for each place along `axis`.
    pub scales: Vec<f32>,
    /// One for each scale.
    pub zero_points: Vec<i64>,
    /// The axis along which the scales differ, if there are several.
    pub axis: usize,
}

// The library refuses a scale that is NaN.
impl Eq for Quantization {}

/// The declared size of an axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Axis {
    /// The same in every run.
    Fixed(usize),
    /// It may change from run to run, and may have a name.
    Free(Option<String>),
}

impl Port {
    /// Returns a copy of the library's description.
    ///
    /// # Safety
    ///
    /// The library has filled `port`, for a session that is still open.
    pub(crate) unsafe fn copy_of(port: &sys::plait_port) -> Result<Self> {
        // SAFETY: The strings end in a zero, and each array has an item for each axis or scale.
        unsafe {
            let axis = |i| match usize::try_from(*port.shape.add(i)) {
                Ok(size) => Axis::Fixed(size),
                Err(_) => {
                    let name = string(*port.size_names.add(i));
                    Axis::Free((!name.is_empty()).then_some(name))
                }
            };
            let rank = usize::try_from(port.rank).ok();
            Ok(Self {
                name: string(port.name),
                element_type: ElementType::from_number(port.r#type)?,
                type_name: string(port.type_name),
                shape: rank.map(|rank| (0..rank).map(axis).collect()),
                quantization: (port.scale_count > 0).then(|| Quantization {
                    scales: slice(port.scales, port.scale_count).into(),
                    zero_points: slice(port.zero_points, port.scale_count).into(),
                    axis: port.quantized_axis,
                }),
            })
        }
    }
}
