//! Custom operators.

mod onnx;

use std::sync::Arc;

use plait::{Code, Context, ElementType, Error, Options, Result, Tensor, TensorView};

fn with(compute: impl Fn(&Context) -> Result<()> + Send + Sync + 'static) -> Options {
    Options::new()
        .threads(2)
        .operator("com.example", "Custom", &[ElementType::Float32], compute)
}

fn run(options: &Options, x: &[f32]) -> Result<Tensor> {
    Ok(onnx::custom(options)?
        .run(&[("x", TensorView::new(&[x.len()], x))])?
        .remove(0))
}

#[test]
fn an_operator_sees_its_node_and_shares_its_work() -> Result<()> {
    let scale = with(|node| {
        assert_eq!((node.input_count()?, node.output_count()?), (3, 1));
        assert!(node.optional_input(1)?.is_none() && node.attribute("other")?.is_none());
        assert_eq!(node.scratch(100)?.len(), 100);
        let k = node.attribute("k")?.unwrap().elements::<i64>()?[0] as f32;
        let x = node.input(0)?;
        let y = node.output::<f32>(0, x.shape())?;
        node.parallel(y.iter_mut().zip(x.elements::<f32>()?), |(y, x)| *y += k * x)
    });
    assert_eq!(
        run(&scale, &[1.0, 2.0, -4.0])?.elements::<f32>()?,
        [3.0, 6.0, -12.0]
    );
    assert_eq!(run(&scale, &[])?.shape(), [0]);
    Ok(())
}

#[test]
fn a_failure_or_a_panic_fails_the_run() {
    type Compute = fn(&Context) -> Result<()>;
    let cases: [(Compute, Code, &str); 6] = [
        (
            |_| Err(Error::new(Code::Unsupported, "no\0way")),
            Code::Unsupported,
            r"no\x00way",
        ),
        (|_| panic!("plain"), Code::RunFailed, "panicked: plain"),
        (
            |node| node.parallel(0..9, |i| assert!(i != 7, "task {i}")),
            Code::RunFailed,
            "task 7",
        ),
        (
            |node| node.input(1).map(drop),
            Code::InvalidModel,
            "input 1 is missing",
        ),
        (
            |node| {
                node.output::<f32>(0, &[1])
                    .and(node.output::<f32>(0, &[1]))
                    .map(drop)
            },
            Code::InvalidArgument,
            "twice",
        ),
        (
            |node| node.output::<i8>(0, &[1]).map(drop),
            Code::InvalidArgument,
            "int8",
        ),
    ];
    for (compute, code, text) in cases {
        let error = run(&with(compute), &[1.0]).unwrap_err();
        assert_eq!(error.code(), code, "{error}");
        assert!(error.to_string().contains(text), "{error}");
    }
}

#[test]
fn an_operator_lasts_as_long_as_its_session() -> Result<()> {
    let length = Arc::new(2);
    let captured = length.clone();
    let session = onnx::custom(&with(move |node| {
        node.output::<f32>(0, &[*captured]).map(drop)
    }))?;
    let y = session.run(&[("x", TensorView::new(&[], &[0.0_f32]))])?;
    assert_eq!(y[0].elements::<f32>()?, [0.0; 2]);
    assert_eq!(Arc::strong_count(&length), 2);
    drop(session);
    assert_eq!(Arc::strong_count(&length), 1);
    Ok(())
}
