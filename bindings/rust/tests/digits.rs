//! The crate, tried on the digit model.

use std::thread;

use plait::{Axis, Code, ElementType, Error, Options, Session, Tensor, TensorView};

const PATH: &str = "../../examples/digits/digits.ort";
const MODEL: &[u8] = include_bytes!("../../../examples/digits/digits.ort");
const HELD_OUT: &str = include_str!("../../../examples/digits/held_out.txt");

/// Returns the pixels of the first few held-out images, and ONNX Runtime's probabilities for them.
fn held_out(batch: usize) -> (Vec<f32>, Vec<f32>) {
    let (mut pixels, mut probabilities) = (Vec::new(), Vec::new());
    for line in HELD_OUT.lines().take(batch) {
        let row: Vec<f32> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        pixels.extend(&row[1..65]);
        probabilities.extend(&row[65..]);
    }
    (pixels, probabilities)
}

fn open() -> Session {
    Session::open(PATH, &Options::new()).unwrap()
}

fn classify(session: &Session, batch: usize) -> Tensor {
    let (pixels, _) = held_out(batch);
    let mut outputs = session
        .run(&[("pixels", TensorView::new(&[batch, 64], &pixels))])
        .unwrap();
    assert_eq!(outputs.len(), 1);
    outputs.remove(0)
}

#[track_caller]
fn assert_right(output: &Tensor, batch: usize) {
    assert_eq!(output.element_type(), ElementType::Float32);
    assert_eq!(output.shape(), [batch, 10]);
    let (actual, (_, expected)) = (output.elements::<f32>().unwrap(), held_out(batch));
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(expected) {
        assert!(
            (actual - expected).abs() < 1e-5,
            "{actual}, expected {expected}"
        );
    }
}

#[track_caller]
fn assert_error(error: Error, code: Code, texts: &[&str]) {
    assert_eq!(error.code(), code, "{error}");
    for text in texts {
        assert!(error.to_string().contains(text), "<{error}> lacks <{text}>");
    }
}

#[test]
fn the_crate_has_the_version_of_the_library() {
    assert_eq!(plait::version(), env!("CARGO_PKG_VERSION"));
}

#[test]
fn the_batch_may_change_from_run_to_run() {
    let session = open();
    for batch in [1, 10, 0, 3] {
        assert_right(&classify(&session, batch), batch);
    }
}

#[test]
fn outputs_outlive_a_session_opened_from_bytes() {
    let session = Session::from_bytes(MODEL, &Options::new().threads(2)).unwrap();
    let output = classify(&session, 10);
    drop(session);
    assert_right(&output, 10);
}

#[test]
fn sessions_and_outputs_cross_threads() {
    let session = &thread::spawn(open).join().unwrap();
    thread::scope(|scope| {
        let runs =
            [1, 4, 7, 10].map(|batch| (batch, scope.spawn(move || classify(session, batch))));
        for (batch, run) in runs {
            assert_right(&run.join().unwrap(), batch);
        }
    });
}

#[test]
fn ports_are_described_as_declared() {
    let session = open();
    for (ports, name, size) in [
        (session.inputs(), "pixels", 64),
        (session.outputs(), "probabilities", 10),
    ] {
        let [port] = ports else { panic!("{ports:?}") };
        assert_eq!(port.name, name);
        assert_eq!(port.element_type, ElementType::Float32);
        assert_eq!(
            port.shape,
            Some(vec![Axis::Free(Some("batch".into())), Axis::Fixed(size)])
        );
    }
}

#[test]
fn a_failure_to_open_says_why() {
    let usual = Options::new();
    let cases = [
        (
            Session::open("missing.ort", &usual),
            Code::FileError,
            "missing.ort",
        ),
        (
            Session::open("Cargo.toml", &usual),
            Code::InvalidModel,
            "Cargo.toml",
        ),
        (
            Session::open("a\0b", &usual),
            Code::InvalidArgument,
            "zero byte",
        ),
        (
            Session::from_bytes(&[], &usual),
            Code::InvalidModel,
            "empty",
        ),
        (
            Session::from_bytes(&MODEL[..500], &usual),
            Code::InvalidModel,
            "cut short",
        ),
        (
            Session::open(PATH, &Options::new().threads(1 << 20)),
            Code::InvalidArgument,
            "threads",
        ),
        (
            Session::open(PATH, &Options::new().weights_dir("a\0b")),
            Code::InvalidArgument,
            "zero byte",
        ),
    ];
    for (result, code, text) in cases {
        assert_error(result.unwrap_err(), code, &[text]);
    }
}

#[test]
fn bad_inputs_are_named_and_leave_the_session_usable() {
    let session = open();
    let floats = [0.0_f32; 64];
    let other_output = classify(&session, 1);
    let cases: [(&str, TensorView, &[&str]); 7] = [
        (
            "image",
            TensorView::new(&[1, 64], &floats),
            &["image", "pixels"],
        ),
        (
            "pixels\0",
            TensorView::new(&[1, 64], &floats),
            &["zero byte"],
        ),
        (
            "pixels",
            TensorView::new(&[1, 64], &[0_i64; 64]),
            &["pixels", "int64", "float32"],
        ),
        (
            "pixels",
            TensorView::new(&[8, 8], &floats),
            &["pixels", "[8, 8]", "[batch, 64]"],
        ),
        (
            "pixels",
            TensorView::new(&[2, 64], &floats),
            &["pixels", "512 bytes", "256"],
        ),
        (
            "pixels",
            TensorView::new(&[usize::MAX, 64], &floats),
            &["pixels", "negative"],
        ),
        ("pixels", other_output.view(), &["pixels", "[1, 10]"]),
    ];
    for (name, tensor, texts) in cases {
        assert_error(
            session.run(&[(name, tensor)]).unwrap_err(),
            Code::InvalidArgument,
            texts,
        );
    }
    assert_error(
        session.run(&[]).unwrap_err(),
        Code::InvalidArgument,
        &["pixels"],
    );
    assert_right(&classify(&session, 2), 2);
}

#[test]
fn elements_are_given_only_as_their_own_type() {
    let error = classify(&open(), 1).elements::<i32>().unwrap_err();
    assert_error(error, Code::InvalidArgument, &["Float32", "Int32"]);
}

#[test]
fn an_error_fits_the_usual_box() {
    let error: Box<dyn std::error::Error + Send + Sync> =
        Session::open("missing.ort", &Options::new())
            .unwrap_err()
            .into();
    assert!(error.to_string().contains("missing.ort"));
}
