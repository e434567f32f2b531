//! Waiting for, awaiting and cancelling builds.

use std::future::{Future, IntoFuture};
use std::os::fd::AsRawFd;
use std::pin::Pin;
use std::sync::mpsc::{channel, Receiver, Sender};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use jitkiln::*;

use crate::support::{fails, program, EMPTY, ENDLESS};

fn is_readable(job: &Job) -> Result<bool> {
    #[repr(C)]
    struct Request(i32, i16, i16);
    extern "C" {
        fn poll(requests: *mut Request, count: std::ffi::c_ulong, milliseconds: i32) -> i32;
    }
    const POLLIN: i16 = 1;
    // SAFETY: `Request` is a `struct pollfd`.
    Ok(unsafe { poll(&mut Request(job.fd()?.as_raw_fd(), POLLIN, 0), 1, 0) } == 1)
}

struct Bell(Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
    }
}

/// Polls with a new waker, which rings what it returns.
fn poll(future: &mut JobFuture) -> (Poll<Result<Binary>>, Receiver<()>) {
    let (sender, rung) = channel();
    let waker = Waker::from(Arc::new(Bell(sender)));
    (Pin::new(future).poll(&mut Context::from_waker(&waker)), rung)
}

#[test]
fn a_job_gives_its_binary_as_often_as_it_is_asked() -> Result<()> {
    let job = program(EMPTY)?.start()?;
    assert_eq!(job.wait()?.target(0)?.kernels()?[0].name, "k");
    assert!(job.is_finished()? && is_readable(&job)?);
    assert!(job.wait_timeout(Duration::MAX)?.is_some());
    Ok(())
}

#[test]
fn another_thread_cancels_a_job() -> Result<()> {
    let job = program(ENDLESS)?.start()?;
    assert!(job.wait_timeout(Duration::from_millis(1))?.is_none());
    assert!(!job.is_finished()? && !is_readable(&job)?);
    std::thread::scope(|scope| {
        scope.spawn(|| job.cancel().unwrap());
        fails(job.wait(), Status::Cancelled, "cancelled");
    });
    assert!(is_readable(&job)?);
    Ok(())
}

#[test]
fn a_limit_of_zero_is_not_the_default() -> Result<()> {
    let mut program = program(ENDLESS)?;
    fails(program.set_time_limit(Some(Duration::ZERO))?.build(), Status::Timeout, "");
    fails(
        program.set_time_limit(None)?.set_memory_limit(Some(0))?.build(),
        Status::OutOfMemory,
        "",
    );
    Ok(())
}

#[test]
fn a_job_can_be_awaited() -> Result<()> {
    let mut future = program("__global__ void awaited() {}")?.start()?.into_future();
    let binary = loop {
        match poll(&mut future) {
            (Poll::Ready(binary), _) => break binary?,
            (Poll::Pending, rung) => rung.recv().unwrap(),
        }
    };
    assert_eq!(binary.target(0)?.kernels()?[0].name, "awaited");
    Ok(())
}

#[test]
fn a_future_is_not_woken_while_its_job_runs() -> Result<()> {
    let mut future = program(ENDLESS)?.start()?.into_future();
    let (first, rung) = poll(&mut future);
    assert!(first.is_pending() && rung.recv_timeout(Duration::from_millis(200)).is_err());
    Ok(())
}

#[test]
fn dropping_a_future_cancels_it_and_wakes_the_latest_waker() -> Result<()> {
    let job = program(ENDLESS)?.start()?;
    // SAFETY: the job is live.
    let watcher = unsafe { Job::retain_raw(job.as_raw()) };
    let mut future = job.into_future();
    let [(first, stale), (second, latest)] = [poll(&mut future), poll(&mut future)];
    assert!(first.is_pending() && second.is_pending());
    drop(future);
    fails(watcher.wait(), Status::Cancelled, "cancelled");
    assert!(latest.recv().is_ok() && stale.recv().is_err());
    Ok(())
}

#[test]
fn a_family_starts_many_instances() -> Result<()> {
    let family = program("template <int> __global__ void k() {}")?.family()?;
    let jobs = family.start_all(&["k<1>", "k<wrong>", "k<3>"])?;
    let built: Vec<bool> = jobs.iter().map(|job| job.wait().is_ok()).collect();
    assert_eq!(built, [true, false, true]);
    Ok(())
}
