//! Notices values that were set on a temporary kernel handle, and so reached no launch.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Arc;

use crate::{Error, Result, Status};

/// Shared by a module or family and the kernel handles that it has made. Rust lets a method be
/// called on a temporary, and dropping one cannot fail, so the next look-up or launch there fails.
#[derive(Clone, Debug, Default)]
pub struct LostValues(Arc<AtomicBool>);

impl LostValues {
    /// Fails once for each loss.
    #[inline]
    pub fn check(&self, name: &str) -> Result<()> {
        if self.0.load(Relaxed) && self.0.swap(false, Relaxed) {
            let message = format!(
                "kernel '{name}': specialization values were set on a handle that was dropped \
                 unused, so they are lost; keep the handle and launch it, or call set_spec on \
                 the module or family"
            );
            return Err(Error::new(Status::Conflict, message));
        }
        Ok(())
    }
}

/// What has been done with one handle. Dropping it reports a loss.
#[derive(Debug, Default)]
pub struct Usage {
    lost: LostValues,
    has_values: AtomicBool,
    is_used: AtomicBool,
}

impl Usage {
    pub fn new(lost: &LostValues) -> Self {
        Self { lost: lost.clone(), has_values: false.into(), is_used: false.into() }
    }

    pub fn note_values(&self) {
        self.has_values.store(true, Relaxed);
    }

    /// For anything but setting values. Threads that share a handle then only read the flag.
    #[inline]
    pub fn note_use(&self) {
        if !self.is_used.load(Relaxed) {
            self.is_used.store(true, Relaxed);
        }
    }
}

impl Drop for Usage {
    fn drop(&mut self) {
        if *self.has_values.get_mut() && !*self.is_used.get_mut() {
            self.lost.0.store(true, Relaxed);
        }
    }
}
