use std::ffi::c_void;
use std::pin::Pin;
use std::ptr;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use crate::error::check;
use crate::ffi::slice;
use crate::handle::Handle;
use crate::{Request, Result, Session, Tensor, sys};

/// A run that was started: a future of its outputs, for any executor.
///
/// If it is dropped, the run goes on. [`RunOptions::set_cancelled`](crate::RunOptions::set_cancelled)
/// stops it.
#[derive(Debug)]
#[must_use = "this holds the run's outputs, or its failure"]
pub struct Pending {
    result: Receiver<Result<Vec<Tensor>>>,
    waker: Arc<Mutex<Waker>>,
}

/// What the callback of a run is given.
struct Running {
    inputs: Vec<Tensor>,
    result: Sender<Result<Vec<Tensor>>>,
    waker: Arc<Mutex<Waker>>,
}

impl Session {
    /// Starts a run, and returns without waiting for it. Borrowed inputs are copied, and the views
    /// of [`Tensor`]s are not. Dropping the session waits for its runs.
    ///
    /// ```
    /// # use plait::{Options, Request, Session, Tensor};
    /// # let session = Session::open("../../examples/digits/digits.ort", &Options::new())?;
    /// let pixels = Tensor::new(&[1, 64], vec![0.0_f32; 64])?;
    /// let pending = session.start(Request::new(&[("pixels", pixels.view())]))?;
    /// assert_eq!(pending.wait()?[0].shape(), [1, 10]); // or `pending.await`
    /// # Ok::<(), plait::Error>(())
    /// ```
    pub fn start(&self, request: Request<'_>) -> Result<Pending> {
        let mut arguments = request.detach(&self.ports)?;
        let (sender, result) = channel();
        let waker = Arc::new(Mutex::new(Waker::noop().clone()));
        let running = Box::into_raw(Box::new(Running {
            inputs: std::mem::take(&mut arguments.inputs.kept),
            result: sender,
            waker: waker.clone(),
        }));
        // SAFETY: Each array goes with its length, and `running` keeps the inputs. It is the
        // callback's, unless the call fails.
        unsafe {
            check(sys::plait_session_run_async(
                self.handle.0,
                arguments.options,
                arguments.input_names.as_ptr(),
                arguments.inputs.as_ptr(),
                arguments.inputs.len(),
                arguments.output_names.as_ptr(),
                ptr::null(),
                arguments.output_count,
                Some(finish),
                running.cast(),
            ))
            .inspect_err(|_| drop(Box::from_raw(running)))?;
        }
        Ok(Pending { result, waker })
    }
}

unsafe extern "C" fn finish(
    running: *mut c_void,
    status: *mut sys::plait_status,
    outputs: *const *mut sys::plait_value,
    count: usize,
) {
    // SAFETY: The library calls this once, with what `start` gave it, and hands over the rest.
    let (running, status, outputs) = unsafe {
        (
            Box::from_raw(running.cast::<Running>()),
            check(status),
            slice(outputs, count),
        )
    };
    let outputs: Vec<_> = outputs.iter().map(|&value| Handle(value)).collect();
    drop(running.inputs);
    let result = status.and_then(|()| outputs.into_iter().map(Tensor::own).collect());
    if running.result.send(result).is_ok() {
        // An executor may poll within `wake`, so the lock is not held then.
        let waker = running
            .waker
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        waker.wake();
    }
}

impl Pending {
    /// Blocks until the run has ended.
    pub fn wait(self) -> Result<Vec<Tensor>> {
        self.result.recv().expect("the result was not yet taken")
    }
}

impl Future for Pending {
    type Output = Result<Vec<Tensor>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // The waker comes first, so that a run that ends in between is not missed.
        self.waker
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone_from(context.waker());
        self.result.try_recv().map_or(Poll::Pending, Poll::Ready)
    }
}
