//! A build in flight: to wait for, poll, await or cancel.

use std::future::{Future, IntoFuture};
use std::os::fd::BorrowedFd;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::Duration;

use crate::handle::Handle;
use crate::{sys, Binary, Error, Result, Status};

/// A build in flight. Dropping it cancels the build, and `.await` gives its binary.
#[derive(Debug)]
#[must_use = "dropping a job cancels it"]
pub struct Job {
    handle: Handle<sys::jitkiln_job>,
}

impl Job {
    wraps!(jitkiln_job);

    /// Waits for the job, and gives its binary or its error, as often as it is asked.
    pub fn wait(&self) -> Result<Binary> {
        // SAFETY: the job is live.
        unsafe { make!(jitkiln_job_get_binary(self.handle)) }.map(Binary::new_from)
    }

    /// As [`wait`](Self::wait), but gives `None` if the job has not ended in that time.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<Option<Binary>> {
        self.ends_within(timeout.as_secs_f64())?.then(|| self.wait()).transpose()
    }

    /// Whether the job has ended, well or badly.
    pub fn is_finished(&self) -> Result<bool> {
        self.ends_within(0.0)
    }

    /// A descriptor that becomes readable when the job ends, for an event loop. Do not read it.
    pub fn fd(&self) -> Result<BorrowedFd<'_>> {
        // SAFETY: the job keeps the descriptor open as long as it lives.
        unsafe { get!(jitkiln_job_get_fd(self.as_raw())).map(|fd| BorrowedFd::borrow_raw(fd)) }
    }

    /// Ends the job at once, unless it has ended. Work that another job is waiting for goes on.
    pub fn cancel(&self) -> Result<()> {
        // SAFETY: the job is live.
        unsafe { call!(jitkiln_job_cancel(self.as_raw())) }
    }

    fn ends_within(&self, seconds: f64) -> Result<bool> {
        // SAFETY: the job is live.
        unsafe { get!(jitkiln_job_wait(self.as_raw(), seconds)) }.map(|ended: i32| ended != 0)
    }
}

/// A [`Job`] that is being awaited, on any executor. Dropping it cancels the build.
#[derive(Debug)]
#[must_use = "dropping a job cancels it"]
pub struct JobFuture {
    job: Job,
    /// Shared with the thread that waits, once there is one.
    waker: Option<Arc<Mutex<Waker>>>,
}

impl IntoFuture for Job {
    type Output = Result<Binary>;
    type IntoFuture = JobFuture;

    fn into_future(self) -> JobFuture {
        JobFuture { job: self, waker: None }
    }
}

impl JobFuture {
    fn wake_at_end(&mut self, waker: &Waker) -> Result<()> {
        if let Some(shared) = &self.waker {
            shared.lock().unwrap_or_else(PoisonError::into_inner).clone_from(waker);
            return Ok(());
        }
        let shared = Arc::new(Mutex::new(waker.clone()));
        let (job, theirs) = (Job::new_from(self.job.handle.clone()), Arc::clone(&shared));
        let wait = move || {
            // The next poll meets any error again.
            let _ = job.ends_within(f64::INFINITY);
            let waker = theirs.lock().unwrap_or_else(PoisonError::into_inner).clone();
            waker.wake();
        };
        thread::Builder::new().name("jitkiln-await".into()).spawn(wait).map_err(|error| {
            Error::new(Status::Limit, format!("cannot start a thread to await the job: {error}"))
        })?;
        self.waker = Some(shared);
        Ok(())
    }
}

impl Future for JobFuture {
    type Output = Result<Binary>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if !self.job.is_finished()? {
            self.wake_at_end(context.waker())?;
            // The job may have ended, and woken the previous waker, in between.
            if !self.job.is_finished()? {
                return Poll::Pending;
            }
        }
        Poll::Ready(self.job.wait())
    }
}

impl Drop for JobFuture {
    fn drop(&mut self) {
        // The waiting thread holds a reference, so releasing this one would not cancel.
        let _ = self.job.cancel();
    }
}
