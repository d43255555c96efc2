//! Metadata, converting, splitting, memory and traces, and what may cross threads.

mod onnx;

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::{fs, thread};

use plait::{
    Balance, Code, Execution, Options, Request, Result, Session, Split, Tensor, TensorView,
};

const DIGITS: &str = "../../examples/digits/digits.ort";

fn scratch(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name)
}

fn classify(session: &Session, rows: usize) -> Result<Tensor> {
    let pixels: Vec<_> = (0..rows * 64).map(|i| (i % 17) as f32).collect();
    Ok(session
        .run(&[("pixels", TensorView::new(&[rows, 64], &pixels))])?
        .remove(0))
}

#[test]
fn metadata_is_what_the_file_says() -> Result<()> {
    use onnx::field;

    let floats = onnx::tensor(plait::ElementType::Float32);
    let graph = [
        field(2, b"main"),
        field(10, b"inner"),
        onnx::input("x", &floats),
        onnx::output("x", &floats),
    ];
    let custom = field(14, &[field(1, b"labels"), field(2, b"a\0b")].concat());
    let about = [
        field(2, b"tool"),
        field(4, b"com.example"),
        vec![5 << 3, 7],
        field(6, b"outer"),
        custom,
    ];
    let model = [onnx::model(&graph), about.concat()].concat();
    let m = Session::from_bytes(&model, &Options::new())?.metadata()?;
    let texts = [
        m.producer,
        m.graph_name,
        m.domain,
        m.description,
        m.graph_description,
    ];
    assert_eq!(texts, ["tool", "main", "com.example", "outer", "inner"]);
    assert_eq!(
        (m.version, m.custom),
        (7, [("labels".into(), b"a\0b".into())].into())
    );
    Ok(())
}

#[test]
fn a_converted_model_gives_the_same_results() -> Result<()> {
    let usual = Options::new();
    let expected = classify(&Session::open(DIGITS, &usual)?, 2)?;
    for prepared in [false, true] {
        plait::convert(DIGITS, scratch("digits.plait"), &usual, prepared)?;
        let session = Session::open(scratch("digits.plait"), &usual)?;
        assert_eq!(classify(&session, 2)?.bytes()?, expected.bytes()?);
    }
    Ok(())
}

#[test]
fn the_parts_of_a_split_model_give_its_results() -> Result<()> {
    let (usual, folder) = (Options::new(), scratch("parts"));
    let split = Split::new(2).balance(Balance::Weights).prepared(false);
    let paths = split
        .clone()
        .size("batch", 8)
        .write(DIGITS, &folder, &usual)?;
    let between = classify(&Session::open(&paths[0], &usual)?, 2)?;
    let last = Session::open(&paths[1], &usual)?;
    let outputs = last.run(&[(&last.inputs()[0].name, between.view())])?;
    let expected = classify(&Session::open(DIGITS, &usual)?, 2)?;
    assert_eq!(outputs[0].bytes()?, expected.bytes()?);
    let refusal = split.size("rows", 8).write(DIGITS, &folder, &usual);
    assert_eq!(refusal.unwrap_err().code(), Code::InvalidArgument);
    Ok(())
}

#[test]
fn working_memory_is_counted_limited_and_given_back() -> Result<()> {
    let options = Options::new()
        .memory_limit(1 << 20)
        .execution(Execution::Serial);
    let session = Session::open(DIGITS, &options)?;
    classify(&session, 100)?;
    let before = session.usage()?;
    session.trim()?;
    let after = session.usage()?;
    assert!(after.weights > 0 && after.working < before.working && after.peak == before.peak);
    assert_eq!(
        classify(&session, 50_000).unwrap_err().code(),
        Code::OutOfMemory
    );
    Ok(())
}

#[test]
fn a_trace_is_written_once() -> Result<()> {
    let session = Session::open(DIGITS, &Options::new().trace_prefix(scratch("trace")))?;
    classify(&session, 1)?;
    let path = session.end_trace()?.unwrap();
    assert!(fs::read_to_string(&path).unwrap().contains("Softmax"));
    fs::remove_file(path).unwrap();
    assert_eq!(session.end_trace()?, None);
    Ok(())
}

#[test]
fn a_started_run_may_be_awaited_on_another_thread() -> Result<()> {
    fn shared<T: Send + Sync + UnwindSafe + RefUnwindSafe + Unpin>() {}
    shared::<(
        Session,
        Options,
        plait::State,
        plait::RunOptions,
        Request,
        Tensor,
        TensorView,
    )>();

    let session = Session::open(DIGITS, &Options::new())?;
    let pending = session.start(Request::new(&[]))?;
    let error = thread::spawn(|| pending.wait())
        .join()
        .unwrap()
        .unwrap_err();
    assert!(error.to_string().contains("pixels"), "{error}");
    Ok(())
}
