//! Times the runs of a tiny model from Rust, as calls.py describes.

use std::time::Instant;

use plait::{Options, Request, Result, Session, TensorView, TensorViewMut};

const BLOCKS: usize = 200;
const RUNS: u128 = 200;

fn report(way: &str, mut run: impl FnMut() -> Result<f32>) -> Result<()> {
    let mut best = u128::MAX;
    for _ in 0..BLOCKS {
        let start = Instant::now();
        for _ in 0..RUNS {
            assert_eq!(run()?, 8.0);
        }
        best = best.min(start.elapsed().as_nanos());
    }
    println!("{way} {}", best / RUNS);
    Ok(())
}

fn main() -> Result<()> {
    let path = std::env::args().next_back().unwrap_or_default();
    let session = Session::open(path, &Options::new().threads(1))?;
    let (x, mut y) = ([1.0_f32, 2.0, 3.0, 4.0], [0.0_f32; 4]);
    let inputs = [("x", TensorView::new(&[4], &x))];
    report("new", || Ok(session.run(&inputs)?[0].elements()?[3]))?;
    report("kept", || {
        let output = ("y", TensorViewMut::new(&[4], &mut y));
        session.run_into(Request::new(&inputs), &mut [output])?;
        Ok(y[3])
    })
}
