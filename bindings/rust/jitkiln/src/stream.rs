//! Streams, and copies in stream order.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::size_of_val;
use std::ptr;

use crate::device::check_stamp;
use crate::{sys, Buffer, Device, Plain, Result, Symbol};

/// A CUDA stream: one that this crate made and destroys, or one that something else owns. Each
/// use of the first kind fails once its context is gone, as after a reset of the device.
#[derive(Debug)]
pub struct Stream {
    raw: *mut c_void,
    is_owned: bool,
    stamp: u64,
}

// SAFETY: the driver lets any threads use a stream at once.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}

impl Stream {
    /// The legacy default stream of the calling thread's current context, else of device 0.
    pub fn legacy() -> &'static Self {
        static LEGACY: Stream = Stream { raw: ptr::null_mut(), is_owned: false, stamp: 0 };
        &LEGACY
    }

    /// A new stream, which is ordered with the legacy default stream.
    pub fn new(device: Device) -> Result<Self> {
        Self::create(device, 0)
    }

    /// A new stream, which is not.
    pub fn non_blocking(device: Device) -> Result<Self> {
        Self::create(device, sys::JITKILN_STREAM_NON_BLOCKING)
    }

    fn create(device: Device, flags: u32) -> Result<Self> {
        // SAFETY: it takes only numbers.
        let raw = unsafe { get_pointer!(jitkiln_stream_create(device.raw(), flags))? };
        let mut stream = Self { raw, is_owned: true, stamp: 0 };
        // SAFETY: the stream is live.
        stream.stamp = unsafe { get!(jitkiln_stream_get_stamp(raw))? };
        Ok(stream)
    }

    /// Borrows a `CUstream` or `cudaStream_t`. Dropping the result does not destroy it.
    ///
    /// # Safety
    ///
    /// The stream outlives the result. While it is being captured, [`scope`](Self::scope) is not
    /// used on it, since a graph would keep the addresses of the host's slices.
    pub unsafe fn borrow_raw(raw: *mut c_void) -> Self {
        Self { raw, is_owned: false, stamp: 0 }
    }

    /// The `CUstream`, which lives as long as `self`.
    #[inline]
    pub fn as_raw(&self) -> *mut c_void {
        self.raw
    }

    #[inline]
    pub(crate) fn stamp(&self) -> u64 {
        self.stamp
    }

    pub(crate) fn checked(&self) -> Result<*mut c_void> {
        check_stamp(self.stamp).map(|()| self.raw)
    }

    /// The device that its work goes to.
    pub fn device(&self) -> Result<Device> {
        // SAFETY: the stream is live.
        unsafe { get!(jitkiln_stream_get_device(self.checked()?)) }
            .map(|ordinal: i32| Device::new(ordinal as u16))
    }

    /// Waits for its work.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { call!(jitkiln_stream_synchronize(self.checked()?)) }
    }

    /// Makes its later work wait for the work that is on `other` now. The host does not wait.
    pub fn wait_for(&self, other: &Self) -> Result<()> {
        // SAFETY: both streams are live.
        unsafe { call!(jitkiln_stream_wait(self.checked()?, other.checked()?)) }
    }

    /// Runs `body`, which can start copies in stream order, and then waits for the stream, also
    /// after an error or a panic. What the copies use stays borrowed until then:
    ///
    /// ```compile_fail,E0597
    /// fn upload(stream: &jitkiln::Stream, buffer: &jitkiln::Buffer<u8>) -> jitkiln::Result<()> {
    ///     stream.scope(|copies| {
    ///         let gone_too_soon = vec![1, 2, 3];
    ///         copies.write(buffer, 0, &gone_too_soon)
    ///     })
    /// }
    /// ```
    pub fn scope<'env, R>(&'env self, body: impl FnOnce(&Copies<'env>) -> Result<R>) -> Result<R> {
        let copies = Copies { stream: self, borrows: PhantomData };
        let result = body(&copies)?;
        std::mem::forget(copies);
        self.synchronize().map(|()| result)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.is_owned && self.checked().is_ok() {
            // SAFETY: `self` owns the stream. This fails only after a kernel's fault.
            let _ = unsafe { call!(jitkiln_stream_destroy(self.raw)) };
        }
    }
}

/// Starts copies on the stream of a [`Stream::scope`]. They are as those of [`Buffer`] and
/// [`Symbol`], but do not wait.
#[derive(Debug)]
pub struct Copies<'env> {
    stream: &'env Stream,
    /// Invariant, so that no borrow is shorter than the scope. Not `Sync`, since the legacy
    /// stream of another thread may be another stream.
    borrows: PhantomData<*mut &'env ()>,
}

impl<'env> Copies<'env> {
    /// As [`Buffer::write`].
    pub fn write<T: Plain>(
        &self,
        buffer: &'env Buffer<T>,
        offset: usize,
        values: &'env [T],
    ) -> Result<()> {
        let address = buffer.address_of(offset, values.len())?;
        let (data, size) = (values.as_ptr().cast(), size_of_val(values));
        // SAFETY: the range is in the buffer, and both are borrowed until the stream is done.
        unsafe { call!(jitkiln_memory_write_async(address, data, size, self.stream.checked()?)) }
    }

    /// As [`Buffer::read`].
    pub fn read<T: Plain>(
        &self,
        buffer: &'env Buffer<T>,
        offset: usize,
        values: &'env mut [T],
    ) -> Result<()> {
        let address = buffer.address_of(offset, values.len())?;
        let (size, data) = (size_of_val(values), values.as_mut_ptr().cast());
        // SAFETY: as for `write`, and any bits will do.
        unsafe { call!(jitkiln_memory_read_async(address, data, size, self.stream.checked()?)) }
    }

    /// As [`Buffer::copy_from`].
    pub fn copy<T: Plain>(
        &self,
        to: &'env Buffer<T>,
        offset: usize,
        from: &'env Buffer<T>,
    ) -> Result<()> {
        let (to, size) = (to.address_of(offset, from.len())?, from.size_bytes());
        let from = from.address_of(0, 0)?;
        // SAFETY: both ranges are in their buffers, which are borrowed until the stream is done.
        unsafe { call!(jitkiln_memory_copy_async(to, from, size, self.stream.checked()?)) }
    }

    /// As [`Buffer::fill`].
    pub fn fill<T: Plain>(&self, buffer: &'env Buffer<T>, value: T) -> Result<()> {
        let (address, stream) = (buffer.address_of(0, 0)?, self.stream.checked()?);
        let (data, size) = (ptr::addr_of!(value).cast(), size_of_val(&value));
        // SAFETY: the buffer is borrowed until the stream is done, and the value is read now.
        unsafe { call!(jitkiln_memory_fill_async(address, data, size, buffer.len(), stream)) }
    }

    /// As [`Symbol::write`].
    pub fn write_symbol<T: Plain>(
        &self,
        symbol: &'env Symbol,
        offset: usize,
        values: &'env [T],
    ) -> Result<()> {
        symbol.check_type(offset, values)?;
        let (raw, data, size) = (symbol.as_raw(), values.as_ptr().cast(), size_of_val(values));
        // SAFETY: the slice is borrowed until the stream is done.
        unsafe {
            call!(jitkiln_symbol_write_async(raw, offset, data, size, self.stream.checked()?))
        }
    }

    /// As [`Symbol::read`].
    pub fn read_symbol<T: Plain>(
        &self,
        symbol: &'env Symbol,
        offset: usize,
        values: &'env mut [T],
    ) -> Result<()> {
        symbol.check_type(offset, values)?;
        let (raw, size, data) = (symbol.as_raw(), size_of_val(values), values.as_mut_ptr().cast());
        // SAFETY: as for `write_symbol`, and any bits will do.
        unsafe { call!(jitkiln_symbol_read_async(raw, offset, data, size, self.stream.checked()?)) }
    }
}

impl Drop for Copies<'_> {
    fn drop(&mut self) {
        // The body failed or panicked, and that is what its caller hears of.
        let _ = self.stream.synchronize();
    }
}
