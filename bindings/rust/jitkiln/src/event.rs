//! Points in streams, for ordering and timing.

use crate::handle::Handle;
use crate::{sys, Device, Result, Stream};

/// A point in a stream of its device. One that has not been recorded counts as reached.
#[derive(Debug)]
pub struct Event {
    handle: Handle<sys::jitkiln_event>,
}

impl Event {
    wraps!(jitkiln_event);

    /// An event that orders and times.
    pub fn new(device: Device) -> Result<Self> {
        Self::create(device, 0)
    }

    /// A cheaper one, for ordering alone.
    pub fn without_timing(device: Device) -> Result<Self> {
        Self::create(device, sys::JITKILN_EVENT_NO_TIMING)
    }

    fn create(device: Device, flags: u32) -> Result<Self> {
        // SAFETY: it takes only numbers, and gives a new reference.
        unsafe {
            get_pointer!(jitkiln_event_create(device.raw(), flags))
                .map(|raw| Self::new_from(Handle::adopt(raw)))
        }
    }

    /// Moves the event to the end of the work that is on `stream` now.
    pub fn record(&self, stream: &Stream) -> Result<()> {
        // SAFETY: both are live.
        unsafe { call!(jitkiln_event_record(self.as_raw(), stream.checked()?)) }
    }

    /// Makes later work on `stream` wait for the event. The host does not wait.
    pub fn order_before(&self, stream: &Stream) -> Result<()> {
        // SAFETY: both are live.
        unsafe { call!(jitkiln_stream_wait_event(stream.checked()?, self.as_raw())) }
    }

    /// Waits for it.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { call!(jitkiln_event_synchronize(self.as_raw())) }
    }

    /// Whether its stream has reached it.
    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is live.
        unsafe { get!(jitkiln_event_is_done(self.as_raw())) }.map(|done: i32| done != 0)
    }

    /// Waits for both, and gives the GPU's time between them.
    pub fn seconds_since(&self, start: &Self) -> Result<f64> {
        // SAFETY: both are live.
        unsafe { get!(jitkiln_event_get_seconds_since(self.as_raw(), start.as_raw())) }
    }
}
