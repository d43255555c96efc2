//! GPUs, on the simulated driver that `make test-rust` gives.

mod onnx;

use std::{env, ptr};

use plait::{Code, ElementType, Options, Precision, Request, Result, RunOptions, Session, Tensor};
use plait::{TensorView, TensorViewMut};

#[test]
fn values_stay_on_a_gpu_between_runs() -> Result<()> {
    if env::var_os("PLAIT_CUDA_DRIVER").is_none() {
        eprintln!("skipped: PLAIT_CUDA_DRIVER names no driver");
        return Ok(());
    }
    plait::check_device("cuda")?;
    assert_eq!(
        plait::check_device("cuda:99").unwrap_err().code(),
        Code::DeviceError
    );

    let floats = onnx::tensor(ElementType::Float32);
    let graph = [
        onnx::input("x", &floats),
        onnx::node("Add", &["x", "x"], "y"),
        onnx::output("y", &floats),
    ];
    let options = Options::new()
        .device("cuda:99,cuda")
        .precision(Precision::Float32);
    let session = Session::from_bytes(&onnx::model(&graph), &options)?;
    assert_eq!(session.device(), "cuda:0");
    assert!(session.device_fallback().unwrap().contains("99"));

    let resident = RunOptions::new()?;
    resident.set_output_device("cuda")?;
    // SAFETY: Null is the default stream.
    unsafe { resident.set_stream(ptr::null_mut()) }?;
    let x = TensorView::new(&[2], &[1.0_f32, 3.0]).copy_to("cuda")?;
    let y = session
        .start(Request::new(&[("x", x.view())]).options(&resident))?
        .wait()?
        .remove(0);
    assert_eq!(y.device(), "cuda:0");
    assert!(y.elements::<f32>().is_err() && y.bytes().is_err());
    assert_eq!(y.copy_to("cpu")?.elements::<f32>()?, [2.0, 6.0]);

    // SAFETY: The two tensors stand in for another library's allocations, and outlive the run.
    let (input, output) = unsafe {
        (
            Tensor::from_device("cuda", ElementType::Float32, &[2], y.as_ptr(), 8)?,
            TensorViewMut::from_device(
                "cuda",
                ElementType::Float32,
                &[2],
                x.as_ptr().cast_mut(),
                8,
            )?,
        )
    };
    session.run_into(Request::new(&[("x", input.view())]), &mut [("y", output)])?;
    assert_eq!(x.copy_to("cpu")?.elements::<f32>()?, [4.0, 12.0]);
    Ok(())
}
