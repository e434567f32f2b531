//! Page-locked host memory.

use std::mem::size_of;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use crate::device::check_stamp;
use crate::{Error, Plain, Result, Status};

/// A slice on the host that a stream copies to and from at full speed while the host goes on.
///
/// It ends with the context that it was made in, and using it after that panics.
#[derive(Debug)]
pub struct PinnedBuffer<T> {
    first: NonNull<T>,
    len: usize,
    stamp: u64,
}

// SAFETY: it owns its elements, as a `Box<[T]>` does.
unsafe impl<T: Send> Send for PinnedBuffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for PinnedBuffer<T> {}

impl<T: Plain> PinnedBuffer<T> {
    /// `len` elements whose bytes are zero.
    pub fn new(len: usize) -> Result<Self> {
        let size = len.checked_mul(size_of::<T>()).ok_or_else(|| {
            let message = format!("a pinned buffer of {len} elements is larger than any memory");
            Error::new(Status::Limit, message)
        })?;
        // SAFETY: it takes only a number.
        let data = unsafe { get_pointer!(jitkiln_pinned_allocate(size))? };
        let first = NonNull::new(data.cast()).unwrap_or(NonNull::dangling());
        let mut buffer = Self { first, len, stamp: 0 };
        // SAFETY: the memory has room for `len` elements, and any bits will do.
        unsafe {
            buffer.stamp = get!(jitkiln_memory_get_stamp(data as u64))?;
            first.as_ptr().write_bytes(0, len);
        }
        Ok(buffer)
    }
}

impl<T> PinnedBuffer<T> {
    fn elements(&self) -> *mut [T] {
        check_stamp(self.stamp).expect("pinned memory is used after its context has gone");
        std::ptr::slice_from_raw_parts_mut(self.first.as_ptr(), self.len)
    }
}

impl<T> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: `self` owns the elements, which are initialized.
        unsafe { &*self.elements() }
    }
}

impl<T> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.elements() }
    }
}

impl<T> Drop for PinnedBuffer<T> {
    fn drop(&mut self) {
        if self.len * size_of::<T>() != 0 && check_stamp(self.stamp).is_ok() {
            // SAFETY: `self` owns the memory. This fails only after a kernel's fault.
            let _ = unsafe { call!(jitkiln_pinned_free(self.first.as_ptr().cast())) };
        }
    }
}
