//! GPUs and the driver.

use crate::{ffi, sys, Result};

/// A GPU. The default is [`Device::CURRENT`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Device(Option<u16>);

/// A GPU's name and limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct DeviceInfo {
    pub ordinal: u16,
    pub name: String,
    /// Such as `sm_90`.
    pub architecture: String,
    pub memory_bytes: u64,
    pub multiprocessors: u32,
    pub max_threads_per_block: u32,
    pub max_threads_per_multiprocessor: u32,
    /// With the opt-in.
    pub max_shared_bytes_per_block: u32,
    pub max_shared_bytes_per_multiprocessor: u32,
}

/// `1000 * major + 10 * minor` of the newest CUDA that the driver supports.
pub fn driver_version() -> Result<u32> {
    // SAFETY: it takes no arguments.
    unsafe { get!(jitkiln_get_driver_version()) }
}

impl Device {
    /// The device of the calling thread's current context, else device 0.
    pub const CURRENT: Self = Self(None);

    /// By its ordinal, which is checked when it is used.
    pub const fn new(ordinal: u16) -> Self {
        Self(Some(ordinal))
    }

    /// With no driver or no GPU this is an error that says which.
    pub fn all() -> Result<Vec<Self>> {
        // SAFETY: it takes no arguments.
        let count: i32 = unsafe { get!(jitkiln_device_get_count())? };
        Ok((0..count as u16).map(Self::new).collect())
    }

    /// Its name and limits.
    pub fn info(self) -> Result<DeviceInfo> {
        // SAFETY: the strings are static.
        unsafe {
            let raw: sys::jitkiln_device_info = get!(jitkiln_device_get_info(self.raw()))?;
            Ok(DeviceInfo {
                ordinal: raw.ordinal as u16,
                name: ffi::text(raw.name),
                architecture: ffi::text(raw.architecture),
                memory_bytes: raw.memory_bytes,
                multiprocessors: raw.multiprocessors,
                max_threads_per_block: raw.max_threads_per_block,
                max_threads_per_multiprocessor: raw.max_threads_per_multiprocessor,
                max_shared_bytes_per_block: raw.max_shared_bytes_per_block,
                max_shared_bytes_per_multiprocessor: raw.max_shared_bytes_per_multiprocessor,
            })
        }
    }

    /// Makes its primary context the calling thread's current one, as `cudaSetDevice` does.
    pub fn set_current(self) -> Result<()> {
        // SAFETY: the library checks the ordinal.
        unsafe { call!(jitkiln_device_set_current(self.raw())) }
    }

    /// Waits for all of its work.
    pub fn synchronize(self) -> Result<()> {
        // SAFETY: the library checks the ordinal.
        unsafe { call!(jitkiln_device_synchronize(self.raw())) }
    }

    pub(crate) fn raw(self) -> i32 {
        self.0.map_or(sys::JITKILN_CURRENT_DEVICE, i32::from)
    }
}

/// Fails once the context of a buffer or stream is gone, after which its address may be another's.
pub(crate) fn check_stamp(stamp: u64) -> Result<()> {
    // SAFETY: it takes only a number.
    unsafe { call!(jitkiln_stamp_check(stamp)) }
}
