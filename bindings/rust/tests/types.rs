//! Strings, and the numbers that Rust lacks.

use plait::{Code, ElementType, Options, Result, Session, Tensor, TensorView, Text};

/// Returns a short field of a protobuf message. Their numbers are those of onnx.proto.
fn field(number: u8, content: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2, content.len() as u8], content].concat()
}

fn tensor_type(element_type: ElementType) -> Vec<u8> {
    field(1, &[1 << 3, element_type as u8])
}

/// Opens a model whose input, of the given type, is its output.
fn passing(declared: &[u8]) -> Result<Session> {
    let port = [field(1, b"x"), field(2, declared)].concat();
    let graph = [field(11, &port), field(12, &port)].concat();
    let model = [vec![1 << 3, 10], field(7, &graph), field(8, &[2 << 3, 21])].concat();
    Session::from_bytes(&model, &Options::new())
}

fn through(element_type: ElementType, x: TensorView<'_>) -> Result<Tensor> {
    let session = passing(&tensor_type(element_type))?;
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
fn bytes_are_never_taken_for_strings() {
    let error = TensorView::from_bytes(ElementType::String, &[1], &[1; 16]).unwrap_err();
    assert_eq!(error.code(), Code::InvalidArgument);
}

#[test]
fn a_model_of_containers_is_refused_by_name() {
    let error = passing(&field(4, &field(1, &tensor_type(ElementType::Int64)))).unwrap_err();
    assert_eq!(error.code(), Code::Unsupported);
    assert!(
        error.to_string().contains("\"x\" is seq(tensor(int64))"),
        "{error}"
    );
}
