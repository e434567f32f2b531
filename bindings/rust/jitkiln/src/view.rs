//! Device arrays with a shape and strides.

use std::marker::PhantomData;
use std::mem::size_of;
use std::ops::Range;

use crate::value::element_of;
use crate::{sys, Buffer, DevicePtr, Error, Kind, Plain, Result};

/// An array of `N` dimensions in device memory, for a `cuda::std::span` or `mdspan`. A launch
/// refuses one whose shape or strides do not fit the parameter. Nothing here copies elements.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T, const N: usize> {
    first: DevicePtr<T>,
    shape: [i64; N],
    byte_strides: [i64; N],
    pub(crate) stamp: u64,
    borrows: PhantomData<&'a Buffer<T>>,
}

impl<T: Plain> Buffer<T> {
    /// All of the buffer in row-major order, so `buffer.view([buffer.len()])` suits a span.
    pub fn view<const N: usize>(&self, shape: [usize; N]) -> Result<View<'_, T, N>> {
        let (mut strides, mut count) = ([0; N], Some(1_usize));
        for axis in (0..N).rev() {
            strides[axis] = count.unwrap_or(0) as isize;
            count = count.and_then(|count| count.checked_mul(shape[axis]));
        }
        if count != Some(self.len()) {
            let len = self.len();
            return Err(Error::invalid(format!("{len} elements cannot have the shape {shape:?}")));
        }
        let stamp = crate::Argument::stamp(&self);
        Ok(View { stamp, ..View::new(self.as_ptr(), shape, strides) })
    }
}

impl<T: Plain, const N: usize> View<'_, T, N> {
    /// Of memory that something else owns. The strides count elements.
    pub fn new(first: DevicePtr<T>, shape: [usize; N], strides: [isize; N]) -> Self {
        // The library refuses sizes that no memory has.
        let shape = shape.map(|extent| i64::try_from(extent).unwrap_or(i64::MAX));
        let byte_strides = strides.map(|step| (step as i64).saturating_mul(size_of::<T>() as i64));
        Self { first, shape, byte_strides, stamp: 0, borrows: PhantomData }
    }

    /// Its extents.
    pub fn shape(&self) -> [usize; N] {
        self.shape.map(|extent| extent as usize)
    }

    /// With its dimensions in reverse order.
    #[must_use]
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.byte_strides.reverse();
        self
    }

    /// Every `step`th index of `range` along `axis`.
    pub fn slice(mut self, axis: usize, range: Range<usize>, step: usize) -> Result<Self> {
        let shape = self.shape();
        if axis >= N || step == 0 || range.start > range.end || range.end > shape[axis] {
            return Err(Error::invalid(format!(
                "a view of shape {shape:?} has no slice {range:?} by {step} along axis {axis}"
            )));
        }
        let skipped = self.byte_strides[axis].wrapping_mul(range.start as i64);
        self.first = DevicePtr::new(self.first.address().wrapping_add_signed(skipped));
        self.shape[axis] = range.len().div_ceil(step) as i64;
        if self.shape[axis] > 1 {
            self.byte_strides[axis] = self.byte_strides[axis].saturating_mul(step as i64);
        }
        Ok(self)
    }

    /// The result points into `self`.
    pub(crate) fn raw(&self) -> sys::jitkiln_value {
        let mut raw = sys::jitkiln_value::default();
        (raw.kind, raw.element) = (sys::JITKILN_VALUE_ARRAY, element_of::<T>());
        (raw.address, raw.rank) = (self.first.address(), N as u32);
        (raw.shape, raw.strides) = (self.shape.as_ptr(), self.byte_strides.as_ptr());
        raw
    }

    /// A tiled `CUtensorMap`, whose rules are checked. `tile` is in the order of the shape; device
    /// code gives its coordinates in reverse.
    pub fn tensor_map(&self, tile: [u32; N], options: &TensorMapOptions) -> Result<TensorMap> {
        let mut config = sys::jitkiln_tensor_map_config::default();
        config.r#box = tile.as_ptr();
        if let Some(steps) = &options.steps {
            if steps.len() != N {
                return Err(Error::invalid(format!("{N} dimensions cannot have steps {steps:?}")));
            }
            config.steps = steps.as_ptr();
        }
        config.swizzle_bytes = options.swizzle_bytes;
        config.l2_promotion_bytes = options.l2_promotion_bytes;
        config.flags = if options.fill_nan { sys::JITKILN_TENSOR_MAP_FILL_NAN } else { 0 };
        let mut map = TensorMap([0; sys::JITKILN_TENSOR_MAP_BYTES as usize]);
        // SAFETY: the box and the steps have a size for each dimension, and `map` has room.
        unsafe {
            call!(jitkiln_tensor_map_encode(&self.raw(), &config, map.0.as_mut_ptr().cast()))?
        };
        Ok(map)
    }
}

/// For [`View::tensor_map`]. Start from the `Default`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorMapOptions {
    /// Takes every nth element, in the order of the shape.
    pub steps: Option<Vec<u32>>,
    /// 0, 32, 64 or 128.
    pub swizzle_bytes: u32,
    /// 0, 64, 128 or 256.
    pub l2_promotion_bytes: u32,
    /// Elements outside the array read as NaN, and not as 0.
    pub fill_nan: bool,
}

/// A `CUtensorMap`. Like a [`DevicePtr`], it owns nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(64))]
pub struct TensorMap(pub [u8; sys::JITKILN_TENSOR_MAP_BYTES as usize]);

// SAFETY: it is only bytes.
unsafe impl Plain for TensorMap {
    const KIND: Kind = Kind::Unknown;
}
