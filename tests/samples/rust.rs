//! Gives the samples of docs/rust.md what they speak of, and checks what they do.

use std::pin::pin;
use std::task::{Poll, Waker};
use std::thread;
use std::time::Duration;

use plait::*;

mod first {
    // SAMPLE: Run a model

    pub const MAIN: fn() -> plait::Result<()> = main;
}

async fn others() -> Result<()> {
    let session = Session::open("digits.ort", &Options::new())?;
    let pixels = [0.0_f32; 64];
    let inputs = [("pixels", TensorView::new(&[1, 64], &pixels))];
    let expected = session.run(&inputs)?[0].elements::<f32>()?[0];
    let is_right = |y: &Tensor| (y.elements::<f32>().unwrap()[0] - expected).abs() < 1e-3;

    // SAMPLE: Arrays, strings and containers
    assert!(probabilities.shape() == [3, 10] && is_right(&outputs[0]));
    // SAMPLE: Arrays, strings and containers 2
    assert_eq!(keys[1].as_bytes(), b"green");
    // SAMPLE: Pick outputs, and stop a run
    assert!(is_right(&outputs[0]) && probabilities[0] == expected);

    let (five, two) = (Tensor::new(&[1, 1], vec![5.0_f32])?, Tensor::new(&[1, 1], vec![2.0_f32])?);
    let deposit = [("plus", five.view()), ("minus", two.view())];
    // SAMPLE: Entries and states
    assert_eq!(outputs[1].elements::<f32>()?, [16.0]);

    // SAMPLE: Run without waiting
    assert!(is_right(&outputs[0]));
    let (batches, mut right) = (vec![inputs[0].1.to_tensor()?; 9], 0);
    let mut consume = |outputs: Vec<Tensor>| right += usize::from(is_right(&outputs[0]));
    // SAMPLE: Run without waiting 2
    assert_eq!(right, 9);

    // SAMPLE: Custom operators
    assert_eq!(cubing.run(&[("x", two.view())])?[0].elements::<f32>()?, [8.0]);
    // SAMPLE: GPUs
    assert!(is_right(&result));
    // SAMPLE: Files, memory and traces
    assert!(is_right(&traced.run(&inputs)?[0]));
    Ok(())
}

fn main() -> Result<()> {
    first::MAIN()?;
    let mut others = pin!(others());
    loop {
        match others.as_mut().poll(&mut std::task::Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => return result,
            Poll::Pending => thread::yield_now(),
        }
    }
}
