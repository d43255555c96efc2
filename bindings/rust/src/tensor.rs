use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::{fmt, ptr};

use crate::ffi::c_string;
use crate::handle::Handle;
use crate::request::Values;
use crate::view::describe;
use crate::{Element, ElementType, Result, TensorView, Text, sys};

/// An owned, dense, row-major tensor, or a container of them: an output of a run.
///
/// It may outlive its session. It never changes, and its clones share its memory.
#[derive(Clone)]
pub struct Tensor(Arc<Owned>);

type Memory = AssertUnwindSafe<Box<dyn Send + Sync>>;

struct Owned {
    /// Points into the other fields, so it is lent out only for as long as they are.
    view: TensorView<'static>,
    value: Handle<sys::plait_value>,
    /// What the value wraps. It is dropped after the value, whose release waits for its runs.
    _memory: Memory,
}

impl Tensor {
    /// Takes elements, without a copy. It fails unless their number fits the shape.
    pub fn new<T: Element>(shape: &[usize], elements: Vec<T>) -> Result<Self> {
        Self::keeping(TensorView::new(shape, &elements).wrap()?, elements)
    }

    /// Makes a container with a copy of the items. `type_name` is as in [`Port`](crate::Port), and
    /// the items are as [`items`](Self::items) gives them.
    ///
    /// ```
    /// use plait::{Tensor, TensorView, Text};
    ///
    /// let (words, weights) = ([Text::new("red"), Text::new("green")], [0.5_f32, 2.0]);
    /// let items = [TensorView::from_strings(&[2], &words), TensorView::new(&[2], &weights)];
    /// let map = Tensor::compose("map(string,tensor(float))", &items)?;
    /// assert_eq!(map.items()?[1].elements::<f32>()?, weights);
    /// # Ok::<(), plait::Error>(())
    /// ```
    pub fn compose(type_name: &str, items: &[TensorView<'_>]) -> Result<Self> {
        let type_name = c_string(type_name)?;
        let items = Values::borrow(items.iter().copied(), |i| format!("item {i}"))?;
        let (name, first, len) = (type_name.as_ptr(), items.as_ptr(), items.len());
        // SAFETY: The name ends in a zero, and the items go with their number.
        Self::own(unsafe { Handle::new(|out| sys::plait_value_compose(name, first, len, out)) }?)
    }

    /// Takes a value that has memory of its own.
    pub(crate) fn own(value: Handle<sys::plait_value>) -> Result<Self> {
        Self::keeping(value, ())
    }

    /// Takes a value, and the owner of the memory that it wraps.
    pub(crate) fn keeping(
        value: Handle<sys::plait_value>,
        memory: impl Send + Sync + 'static,
    ) -> Result<Self> {
        Ok(Self(Arc::new(Owned {
            // SAFETY: The description lasts until the value is released.
            view: unsafe { describe(|out| sys::plait_value_tensor(value.0, out)) }?,
            value,
            _memory: AssertUnwindSafe(Box::new(memory)),
        })))
    }

    pub(crate) fn value(&self) -> *mut sys::plait_value {
        self.0.value.0
    }

    /// Returns the type of the elements, or the kind of container.
    pub fn element_type(&self) -> ElementType {
        self.view().element_type()
    }

    /// Returns the size of each axis, outermost first. That of a container is `[0]`.
    pub fn shape(&self) -> &[usize] {
        self.view().shape()
    }

    /// Returns the elements, without a copy. It fails unless they are of type `T`.
    pub fn elements<T: Element>(&self) -> Result<&[T]> {
        self.view().elements()
    }

    /// Returns the elements, without a copy. It fails unless they are strings.
    pub fn strings(&self) -> Result<&[Text<'_>]> {
        self.view().strings()
    }

    /// Returns the bytes of the elements, without a copy. It fails unless they are numbers.
    pub fn bytes(&self) -> Result<&[u8]> {
        self.view().bytes()
    }

    /// Returns what a container holds, as [`TensorView::items`] does.
    pub fn items(&self) -> Result<Vec<TensorView<'_>>> {
        self.view().items()
    }

    /// Borrows the tensor as an input for another run.
    pub fn view(&self) -> TensorView<'_> {
        let mut view = self.0.view;
        view.owner = Some(self);
        view
    }
}

impl TensorView<'_> {
    /// Returns a tensor that borrows nothing. It is a copy, unless this is the view of a [`Tensor`].
    pub fn to_tensor(self) -> Result<Tensor> {
        if let Some(owner) = self.owner {
            return Ok(owner.clone());
        }
        if self.element_type() != ElementType::String {
            return self.copy_to(self.device);
        }
        let strings = self.strings()?.iter().map(|text| text.as_bytes().to_vec());
        let strings: Vec<_> = strings.collect();
        // SAFETY: The tensor keeps the strings, whose bytes do not move.
        let text = |bytes: &Vec<u8>| Text::new(unsafe { &*ptr::from_ref(bytes.as_slice()) });
        let texts: Vec<Text<'static>> = strings.iter().map(text).collect();
        let value = TensorView::from_strings(self.shape(), &texts).wrap()?;
        Tensor::keeping(value, (texts, strings))
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
