//! Entries, states and quantized ports, on the model that `tests/python/account.py` describes.

use plait::{Code, Options, Result, Session, TensorView};

fn account() -> Result<Session> {
    Session::open("../../tests/testdata/account.tflite", &Options::new())
}

fn number(x: &[f32; 1]) -> TensorView<'_> {
    TensorView::new(&[1, 1], x)
}

#[test]
fn entries_share_variables_through_a_state_and_outlive_their_session() -> Result<()> {
    let session = account()?;
    assert_eq!(session.entries(), ["add", "read", "decode"]);
    let unknown = session.entry("sum").unwrap_err();
    assert_eq!(unknown.code(), Code::InvalidArgument);
    let (add, read) = (session.entry("add")?, session.entry("read")?);
    let mut state = session.state(&[])?;
    drop(session);

    let deposit = [("plus", number(&[5.0])), ("minus", number(&[2.0]))];
    for total in [13.0, 16.0, 19.0] {
        let outputs = add.run_with(&mut state, &deposit)?;
        assert_eq!(outputs[1].elements::<f32>()?, [total]);
        assert_eq!(add.run(&deposit)?[1].elements::<f32>()?, [13.0]);
    }
    assert_eq!(read.run_with(&mut state, &[])?[0].elements::<i8>()?, [35]);
    state.reset()?;
    assert_eq!(read.run_with(&mut state, &[])?[0].elements::<i8>()?, [17]);
    Ok(())
}

#[test]
fn a_run_leaves_out_what_its_state_pairs() -> Result<()> {
    let add = account()?.entry("add")?;
    let mut state = add.state(&[("change", "plus")])?;
    for total in [11.0, 13.0, 16.0] {
        let outputs = add.run_with(&mut state, &[("minus", number(&[-1.0]))])?;
        assert_eq!(outputs.len(), 1);
        assert_eq!(outputs[0].elements::<f32>()?, [total]);
    }
    Ok(())
}

#[test]
fn a_port_gives_its_quantization() -> Result<()> {
    let decode = account()?.entry("decode")?;
    let q = decode.inputs()[0].quantization.clone().unwrap();
    assert_eq!((q.scales, q.zero_points), (vec![0.25, 4.0], vec![1, -2]));
    assert_eq!(q.axis, 1);
    assert_eq!(decode.outputs()[0].quantization, None);
    Ok(())
}
