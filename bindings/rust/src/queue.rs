use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::{fmt, ptr};

use crate::error::check;
use crate::handle::Handle;
use crate::request::Ports;
use crate::{Request, Result, Session, Tensor, sys};

/// The end of a [queue](Session::queue) that takes requests. Dropping it ends the queue.
pub struct Queue {
    /// That of the `Results`. Once they are dropped, the library refuses it.
    handle: *mut sys::plait_queue,
    ports: Arc<Ports>,
    pushed: Sender<Pushed>,
}

// SAFETY: The library takes any call on any handle from any thread.
unsafe impl Send for Queue {}
// SAFETY: As for Send.
unsafe impl Sync for Queue {}

/// The end of a [queue](Session::queue) that gives the outputs, or the failure, of each run in turn.
///
/// Dropping it cancels the runs that are left, and makes pushes fail.
pub struct Results {
    handle: Handle<sys::plait_queue>,
    pushed: Receiver<Pushed>,
}

struct Pushed {
    _inputs: Vec<Tensor>,
    output_count: usize,
}

impl Session {
    /// Makes a queue of runs that overlap, and whose results keep their order. It holds up to
    /// `capacity` that are pushed and not yet taken. Runs with the same state go one after another.
    ///
    /// ```
    /// # use plait::{Options, Request, Session, TensorView};
    /// # let session = Session::open("../../examples/digits/digits.ort", &Options::new())?;
    /// let (mut queue, results) = session.queue(2)?;
    /// let source = std::thread::spawn(move || {
    ///     (1..=5).try_for_each(|rows| {
    ///         let pixels = vec![0.0_f32; rows * 64];
    ///         queue.push(Request::new(&[("pixels", TensorView::new(&[rows, 64], &pixels))]))
    ///     })
    /// });
    /// let rows: plait::Result<Vec<_>> = results.map(|outputs| Ok(outputs?[0].shape()[0])).collect();
    /// assert_eq!(rows?, [1, 2, 3, 4, 5]);
    /// source.join().unwrap()?;
    /// # Ok::<(), plait::Error>(())
    /// ```
    pub fn queue(&self, capacity: usize) -> Result<(Queue, Results)> {
        // SAFETY: The last argument is a place for a handle.
        let handle =
            unsafe { Handle::new(|out| sys::plait_queue_create(self.handle.0, capacity, out)) }?;
        let (sender, pushed) = channel();
        let queue = Queue {
            handle: handle.0,
            ports: self.ports.clone(),
            pushed: sender,
        };
        Ok((queue, Results { handle, pushed }))
    }
}

impl Queue {
    /// Waits while the queue is full, and then starts a run, as [`Session::start`] does.
    pub fn push(&mut self, request: Request<'_>) -> Result<()> {
        let arguments = request.detach(&self.ports)?;
        // SAFETY: Each array goes with its length. To drop an input waits for the run.
        unsafe {
            check(sys::plait_queue_push(
                self.handle,
                arguments.options,
                arguments.input_names.as_ptr(),
                arguments.inputs.as_ptr(),
                arguments.inputs.len(),
                arguments.output_names.as_ptr(),
                ptr::null(),
                arguments.output_count,
            ))
        }?;
        // If the results were dropped just now, the run is cancelled like those before it.
        let _ = self.pushed.send(Pushed {
            _inputs: arguments.inputs.kept,
            output_count: arguments.output_count,
        });
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: The library checks the handle. It fails only if nobody is left to be told.
        let _ = unsafe { check(sys::plait_queue_end(self.handle)) };
    }
}

impl Iterator for Results {
    type Item = Result<Vec<Tensor>>;

    /// Waits until there is an oldest run and it has ended, or the queue is ended and empty.
    fn next(&mut self) -> Option<Self::Item> {
        let run = self.pushed.recv().ok()?;
        let mut outputs: Vec<_> = (0..run.output_count).map(|_| Handle::null()).collect();
        let (first, mut popped) = (outputs.as_mut_ptr().cast(), false);
        // SAFETY: The array goes with its length.
        let status = unsafe {
            check(sys::plait_queue_pop(
                self.handle.0,
                first,
                outputs.len(),
                &mut popped,
            ))
        };
        Some(status.and_then(|()| outputs.into_iter().map(Tensor::own).collect()))
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").finish_non_exhaustive()
    }
}

impl fmt::Debug for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Results").finish_non_exhaustive()
    }
}
