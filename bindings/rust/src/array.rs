//! Conversions to and from the arrays of `ndarray`.

use ndarray::{Array, ArrayBase, ArrayViewD, Data, Dimension};

use crate::{Element, Error, Result, Tensor, TensorView};

/// Borrows an array. It fails unless the array is row-major, as `as_standard_layout` makes it.
///
/// ```
/// # use plait::{Options, Session};
/// # let session = Session::open("../../examples/digits/digits.ort", &Options::new())?;
/// let pixels = ndarray::Array2::<f32>::zeros((3, 64));
/// let outputs = session.run(&[("pixels", (&pixels).try_into()?)])?;
/// assert_eq!(outputs[0].array::<f32>()?.dim(), ndarray::IxDyn(&[3, 10]));
/// # Ok::<(), plait::Error>(())
/// ```
impl<'a, S: Data<Elem: Element>, D: Dimension> TryFrom<&'a ArrayBase<S, D>> for TensorView<'a> {
    type Error = Error;

    fn try_from(array: &'a ArrayBase<S, D>) -> Result<Self> {
        let strided = || Error::invalid("the array is not row-major: call `as_standard_layout`");
        Ok(Self::new(
            array.shape(),
            array.as_slice().ok_or_else(strided)?,
        ))
    }
}

/// Takes an array of any layout. A row-major one is not copied.
impl<T: Element, D: Dimension + 'static> TryFrom<Array<T, D>> for Tensor {
    type Error = Error;

    fn try_from(array: Array<T, D>) -> Result<Self> {
        if !array.is_standard_layout() {
            return Self::new(array.shape(), array.iter().copied().collect());
        }
        Self::keeping(TensorView::try_from(&array)?.wrap()?, array)
    }
}

impl<'a> TensorView<'a> {
    /// Returns the elements as an array, without a copy. It fails unless they are of type `T`.
    pub fn array<T: Element>(self) -> Result<ArrayViewD<'a, T>> {
        ArrayViewD::from_shape(self.shape(), self.elements()?)
            .map_err(|error| Error::invalid(format!("{self:?}: {error}")))
    }
}

impl Tensor {
    /// Returns the elements as an array, without a copy. It fails unless they are of type `T`.
    pub fn array<T: Element>(&self) -> Result<ArrayViewD<'_, T>> {
        self.view().array()
    }
}
