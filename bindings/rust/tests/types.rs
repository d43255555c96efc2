//! Strings, containers, and the numbers that Rust lacks.

mod onnx;

use onnx::{map, optional, passing, sequence, tensor};
use plait::{Code, ElementType, Request, Result, Tensor, TensorView, TensorViewMut, Text};

fn through(element_type: ElementType, x: TensorView<'_>) -> Result<Tensor> {
    let session = passing(&tensor(element_type))?;
    assert_eq!(session.inputs()[0].element_type, element_type);
    Ok(session.run(&[("x", x)])?.remove(0))
}

#[test]
fn numbers_that_rust_lacks_go_through_a_run_as_bytes() -> Result<()> {
    for (element_type, bytes) in [
        (ElementType::Float16, &[0, 0x3c, 0, 0x40, 0, 0xc2][..]),
        (ElementType::Float8E5M2, &[1, 2, 3]),
        (ElementType::Int4, &[0xe1, 3]),
        (ElementType::Uint2, &[0b11_10_01]),
    ] {
        let y = through(
            element_type,
            TensorView::from_bytes(element_type, &[3], bytes)?,
        )?;
        assert_eq!((y.shape(), y.bytes()?), (&[3][..], bytes));
        assert!(y.strings().is_err() && y.elements::<u8>().is_err());
        assert!(
            through(
                element_type,
                TensorView::from_bytes(element_type, &[9], bytes)?
            )
            .is_err()
        );
    }
    Ok(())
}

#[test]
fn strings_keep_every_byte_and_may_be_fed_back() -> Result<()> {
    let empty = String::new();
    let texts = [Text::new("a\0b"), Text::new(&empty), Text::new(b"\xff")];
    for count in 0..=texts.len() {
        let first = through(
            ElementType::String,
            TensorView::from_strings(&[count], &texts[..count]),
        )?;
        let second = through(ElementType::String, first.view())?;
        let bytes = |texts: &[Text]| -> Vec<_> {
            texts.iter().map(|text| text.as_bytes().to_vec()).collect()
        };
        assert_eq!(bytes(second.strings()?), bytes(&texts[..count]));
        assert!(second.bytes().is_err());
    }
    Ok(())
}

#[test]
fn bytes_are_taken_only_for_numbers() {
    for kind in [
        ElementType::String,
        ElementType::Sequence,
        ElementType::Undefined,
    ] {
        let error = TensorView::from_bytes(kind, &[1], &[1; 16]).unwrap_err();
        assert_eq!(error.code(), Code::InvalidArgument);
        assert!(TensorViewMut::from_bytes(kind, &[1], &mut [1; 16]).is_err());
    }
}

#[test]
fn bytes_that_are_not_aligned_are_read_only_from_a_copy() -> Result<()> {
    #[repr(align(4))]
    struct Aligned([u8; 5]);
    let memory = Aligned([0, 7, 0, 0, 0]);
    let view = TensorView::from_bytes(ElementType::Int32, &[1], &memory.0[1..])?;
    assert!(view.elements::<i32>().is_err());
    assert_eq!(view.to_tensor()?.elements::<i32>()?, [7]);
    Ok(())
}

#[test]
fn a_bool_is_never_seen_to_be_more_than_one() -> Result<()> {
    let session = passing(&tensor(ElementType::Bool))?;
    let inputs = [(
        "x",
        TensorView::from_bytes(ElementType::Bool, &[2], &[0, 2])?,
    )];
    assert!(session.run(&inputs)?[0].elements::<bool>().is_err());
    let mut y = [true, false];
    session.run_into(
        Request::new(&inputs),
        &mut [("x", TensorViewMut::new(&[2], &mut y))],
    )?;
    assert_eq!(y.map(u8::from), [0, 1]);
    Ok(())
}

#[test]
fn an_owned_tensor_borrows_nothing() -> Result<()> {
    let words = vec![String::from("red"), String::new()];
    let texts: Vec<_> = words.iter().map(Text::new).collect();
    let copy = TensorView::from_strings(&[2], &texts).to_tensor()?;
    drop(words);
    assert_eq!(format!("{:?}", copy.strings()?), r#"["red", ""]"#);

    let numbers = vec![1_i16, 2, 3];
    let address = numbers.as_ptr();
    let shared = Tensor::new(&[3], numbers)?.view().to_tensor()?;
    assert_eq!(shared.elements::<i16>()?.as_ptr(), address);
    assert_eq!(Tensor::new::<f32>(&[0, 2], vec![])?.elements::<f32>()?, []);
    assert!(Tensor::new(&[2], vec![1_u8]).is_err());
    Ok(())
}

#[test]
fn containers_go_through_a_run() -> Result<()> {
    let session = passing(&sequence(&map(
        ElementType::String,
        &tensor(ElementType::Float32),
    )))?;
    let port = &session.inputs()[0];
    assert_eq!(port.element_type, ElementType::Sequence);
    assert_eq!(port.type_name, "seq(map(string,tensor(float)))");

    let (keys, values) = ([Text::new("a"), Text::new("b")], [0.5_f32, 2.0]);
    let items = [
        TensorView::from_strings(&[2], &keys),
        TensorView::new(&[2], &values),
    ];
    let row = Tensor::compose("map(string,tensor(float))", &items)?;
    let rows = Tensor::compose(&port.type_name, &[row.view(); 3])?;
    let y = session.run(&[("x", rows.view())])?.remove(0);

    assert_eq!(y.items()?.len(), 3);
    let last = y.items()?[2];
    assert_eq!(last.items()?[0].strings()?[1].as_bytes(), b"b");
    assert_eq!(last.items()?[1].elements::<f32>()?, values);
    assert!(y.bytes().is_err() && last.items()?[1].items().is_err());
    let error = Tensor::compose(&port.type_name, &[last]).unwrap_err();
    assert!(
        error.to_string().contains("item 0: a container within"),
        "{error}"
    );
    Ok(())
}

#[test]
fn an_optional_input_may_be_left_out() -> Result<()> {
    let session = passing(&optional(&tensor(ElementType::Int64)))?;
    assert_eq!(format!("{:?}", session.run(&[])?), "[Optional []]");
    Ok(())
}

#[cfg(feature = "half")]
#[test]
fn halves_are_elements() -> Result<()> {
    let (x, z) = ([half::f16::from_f32(1.5)], [half::bf16::from_f32(-2.0)]);
    let y = through(ElementType::Float16, TensorView::new(&[1], &x))?;
    assert_eq!((y.elements()?, y.bytes()?), (&x[..], &[0, 0x3e][..]));
    let y = through(ElementType::BFloat16, TensorView::new(&[1], &z))?;
    assert_eq!((y.elements()?, y.bytes()?), (&z[..], &[0, 0xc0][..]));
    Ok(())
}

#[cfg(feature = "ndarray")]
#[test]
fn arrays_keep_their_order_in_any_layout() -> Result<()> {
    use ndarray::{array, s};

    let x = array![[1, 2, 3], [4, 5, 6]];
    assert!(TensorView::try_from(&x.t()).is_err());
    let y = through(ElementType::Int32, (&x).try_into()?)?;
    assert_eq!(y.array::<i32>()?, x.clone().into_dyn());
    for owned in [
        x.clone(),
        x.clone().reversed_axes(),
        x.slice_move(s![1.., ..]),
    ] {
        let tensor = Tensor::try_from(owned.clone())?;
        assert_eq!(tensor.array::<i32>()?, owned.into_dyn());
    }
    Ok(())
}
