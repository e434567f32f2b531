//! Arrays in device memory.

use std::fmt;
use std::mem::{size_of, size_of_val};

use crate::device::check_stamp;
use crate::value::zeroed;
use crate::{Argument, Device, DevicePtr, Error, Plain, Result, Status};

/// An array in device memory, freed when it is dropped. A reference to it passes to a kernel as a
/// pointer. Offsets are in elements, and are checked.
///
/// Copies are ordered as the legacy default stream is, and complete when they return.
/// [`Stream::scope`](crate::Stream::scope) has them in stream order. As with a `File`, writing
/// takes `&self`: the host never holds a reference into the memory.
///
/// Once its context is gone, as after a reset of the device, each use is [`Status::Conflict`].
pub struct Buffer<T> {
    pointer: DevicePtr<T>,
    len: usize,
    stamp: u64,
}

impl<T: Plain> Buffer<T> {
    /// `len` elements on the current device, whose values are arbitrary.
    pub fn new(len: usize) -> Result<Self> {
        Self::new_on(Device::CURRENT, len)
    }

    /// The same, on any device.
    pub fn new_on(device: Device, len: usize) -> Result<Self> {
        let size = len.checked_mul(size_of::<T>()).ok_or_else(|| {
            let message = format!("a buffer of {len} elements is larger than any memory");
            Error::new(Status::Limit, message)
        })?;
        // SAFETY: it takes only numbers.
        let address = unsafe { get!(jitkiln_memory_allocate(device.raw(), size))? };
        let mut buffer = Self { pointer: DevicePtr::new(address), len, stamp: 0 };
        // SAFETY: as above.
        buffer.stamp = unsafe { get!(jitkiln_memory_get_stamp(address))? };
        Ok(buffer)
    }

    /// A copy of `values` on the current device.
    pub fn from_slice(values: &[T]) -> Result<Self> {
        let buffer = Self::new(values.len())?;
        buffer.write(0, values)?;
        Ok(buffer)
    }

    /// A copy on the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = vec![zeroed(); self.len];
        self.read(0, &mut values)?;
        Ok(values)
    }

    /// Copies `values` to the elements from `offset` on.
    pub fn write(&self, offset: usize, values: &[T]) -> Result<()> {
        let address = self.address_of(offset, values.len())?;
        // SAFETY: the range is in the buffer, and the copy is complete when this returns.
        unsafe { call!(jitkiln_memory_write(address, values.as_ptr().cast(), size_of_val(values))) }
    }

    /// Fills `values` with the elements from `offset` on.
    pub fn read(&self, offset: usize, values: &mut [T]) -> Result<()> {
        let (address, size) = (self.address_of(offset, values.len())?, size_of_val(values));
        // SAFETY: as for `write`, and any bits will do.
        unsafe { call!(jitkiln_memory_read(address, values.as_mut_ptr().cast(), size)) }
    }

    /// Sets every element to `value`.
    pub fn fill(&self, value: T) -> Result<()> {
        let (address, data) = (self.address_of(0, 0)?, std::ptr::addr_of!(value).cast());
        // SAFETY: it covers the buffer, and the value has been read when this returns.
        unsafe { call!(jitkiln_memory_fill(address, data, size_of::<T>(), self.len)) }
    }

    /// Copies all of `from` to the elements from `offset` on.
    pub fn copy_from(&self, offset: usize, from: &Self) -> Result<()> {
        let to = self.address_of(offset, from.len)?;
        // SAFETY: both ranges are in their buffers.
        unsafe { call!(jitkiln_memory_copy(to, from.address_of(0, 0)?, from.size_bytes())) }
    }
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The address of the first element, which is null if there is none.
    pub fn as_ptr(&self) -> DevicePtr<T> {
        self.pointer
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(crate) fn address_of(&self, offset: usize, count: usize) -> Result<u64> {
        if offset > self.len || count > self.len - offset {
            return Err(Error::invalid(format!(
                "{count} elements at offset {offset} do not fit in a buffer of {}",
                self.len
            )));
        }
        check_stamp(self.stamp)?;
        Ok(self.pointer.wrapping_add(offset).address())
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if check_stamp(self.stamp).is_ok() {
            // SAFETY: the buffer owns the memory. This fails only after a kernel's fault.
            let _ = unsafe { call!(jitkiln_memory_free(self.pointer.address())) };
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Buffer").field("pointer", &self.pointer).field("len", &self.len).finish()
    }
}

impl<T: Plain> Argument for &Buffer<T> {
    type Value = DevicePtr<T>;

    fn value(&self) -> DevicePtr<T> {
        self.pointer
    }

    fn stamp(&self) -> u64 {
        self.stamp
    }
}
