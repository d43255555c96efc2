//! Chosen outputs, stopping, and the runs that go on by themselves.

mod onnx;

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

use plait::{Code, ElementType, Options, Request, Result, RunOptions, Session, Tensor};
use plait::{TensorView, TensorViewMut};

/// Opens y = (a − b) + b², whose parts are `difference` and `square`.
fn arithmetic() -> Result<Session> {
    let floats = onnx::tensor(ElementType::Float32);
    let graph = [
        onnx::input("a", &floats),
        onnx::input("b", &floats),
        onnx::node("Sub", &["a", "b"], "difference"),
        onnx::node("Mul", &["b", "b"], "square"),
        onnx::node("Add", &["difference", "square"], "y"),
        onnx::output("y", &floats),
    ];
    Session::from_bytes(&onnx::model(&graph), &Options::new())
}

/// Opens y = x, whose runs wait until the flag is set or they are stopped.
fn gated() -> Result<(Session, Arc<AtomicBool>)> {
    let flag = Arc::new(AtomicBool::new(false));
    let open = flag.clone();
    let options = Options::new().operator("com.example", "Custom", &[], move |node| {
        while !open.load(SeqCst) {
            node.check_stop()?;
            thread::sleep(Duration::from_millis(1));
        }
        let x = node.input(0)?;
        node.output_bytes(0, x.element_type(), x.shape())?
            .copy_from_slice(x.bytes()?);
        Ok(())
    });
    Ok((onnx::custom(&options)?, flag))
}

fn number(x: &f32) -> TensorView<'_> {
    TensorView::new(&[], std::slice::from_ref(x))
}

fn numbers(outputs: Result<Vec<Tensor>>) -> Result<Vec<f32>> {
    outputs?.iter().map(|y| Ok(y.elements()?[0])).collect()
}

#[test]
fn inputs_come_in_any_order_and_any_value_may_be_asked_for() -> Result<()> {
    let session = arithmetic()?;
    let (a, b) = (("a", number(&5.0)), ("b", number(&3.0)));
    for inputs in [[a, b], [b, a]] {
        assert_eq!(numbers(session.run(&inputs))?, [11.0]);
        let request = Request::new(&inputs).outputs(&["square", "difference"]);
        assert_eq!(numbers(session.run_request(request))?, [9.0, 2.0]);
    }
    Ok(())
}

#[test]
fn outputs_go_into_memory_of_their_own_shape() -> Result<()> {
    let session = arithmetic()?;
    let inputs = [("a", number(&5.0)), ("b", number(&3.0))];
    let mut y = [0.0_f32; 2];
    for (name, expected) in [("y", 11.0), ("square", 9.0)] {
        session.run_into(
            Request::new(&inputs),
            &mut [(name, TensorViewMut::new(&[], &mut y[..1]))],
        )?;
        assert_eq!(y, [expected, 0.0]);
    }
    for shape in [[2], [3]] {
        let outputs = &mut [("y", TensorViewMut::new(&shape, &mut y))];
        let error = session
            .run_into(Request::new(&inputs), outputs)
            .unwrap_err();
        assert!(error.to_string().starts_with("output \"y\""), "{error}");
    }
    Ok(())
}

#[test]
fn a_run_stops_at_its_timeout_or_when_cancelled() -> Result<()> {
    let ((session, gate), options) = (gated()?, RunOptions::new()?);
    let inputs = [("x", number(&1.0))];
    let request = Request::new(&inputs).options(&options);
    options.set_timeout(Some(Duration::ZERO))?;
    assert_eq!(
        session.run_request(request).unwrap_err().code(),
        Code::DeadlineExceeded
    );

    options.set_timeout(Some(Duration::MAX))?;
    let pending = session.start(request)?;
    options.set_cancelled(true)?;
    assert_eq!(pending.wait().unwrap_err().code(), Code::Cancelled);

    options.set_cancelled(false)?;
    gate.store(true, SeqCst);
    assert_eq!(numbers(session.run_request(request))?, [1.0]);
    assert_eq!(
        options.set("speed", "11").unwrap_err().code(),
        Code::InvalidArgument
    );
    Ok(())
}

#[test]
fn a_started_run_keeps_its_inputs_and_wakes_its_task() -> Result<()> {
    struct Signal(mpsc::Sender<()>);
    impl Wake for Signal {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
        }
    }

    let (session, gate) = gated()?;
    let mut x = Box::new(7.0);
    let mut pending = pin!(session.start(Request::new(&[("x", number(&x))]))?);
    drop(session.start(Request::new(&[("x", number(&x))]))?);
    *x = 0.0;

    let (signal, woken) = mpsc::channel();
    let waker = Waker::from(Arc::new(Signal(signal)));
    let mut poll = || pending.as_mut().poll(&mut Context::from_waker(&waker));
    assert!(poll().is_pending());
    gate.store(true, SeqCst);
    woken.recv().unwrap();
    let Poll::Ready(outputs) = poll() else {
        panic!("woken too soon")
    };
    assert_eq!(numbers(outputs)?, [7.0]);
    Ok(())
}

#[test]
fn a_queue_keeps_its_order_through_failures_and_states() -> Result<()> {
    let session = arithmetic()?;
    let (state, carrying) = (session.state(&[("y", "a")])?, RunOptions::new()?);
    carrying.set_state(Some(&state))?;
    let (mut queue, results) = session.queue(8)?;
    let first = [("a", number(&1.0)), ("b", number(&2.0))];
    queue.push(Request::new(&first).options(&carrying))?;
    queue.push(Request::new(&first).outputs(&["absent"]))?;
    queue.push(
        Request::new(&[("b", number(&3.0))])
            .outputs(&["y", "square"])
            .options(&carrying),
    )?;
    drop(queue);
    let results: Vec<_> = results.map(|r| numbers(r).map_err(|e| e.code())).collect();
    assert_eq!(
        results,
        [Ok(vec![]), Err(Code::InvalidArgument), Ok(vec![9.0, 9.0])]
    );
    Ok(())
}

#[test]
fn dropping_the_results_cancels_the_runs_and_wakes_the_source() -> Result<()> {
    let (session, _) = gated()?;
    let (mut queue, results) = session.queue(1)?;
    let inputs = [("x", number(&1.0))];
    queue.push(Request::new(&inputs))?;
    thread::scope(|scope| {
        let source = scope.spawn(|| queue.push(Request::new(&inputs)));
        drop(results);
        assert_eq!(
            source.join().unwrap().unwrap_err().code(),
            Code::InvalidArgument
        );
    });
    Ok(())
}
