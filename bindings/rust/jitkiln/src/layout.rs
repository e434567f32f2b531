//! The whole of a device type.

use crate::ffi::{self, nonzero};
use crate::{sys, Binary, Form, Order, Result, Scalar};

/// A device type, with typedefs resolved. It comes from a [`Target`](crate::Target).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layout {
    /// Its C++ name, if that is known.
    pub name: Option<String>,
    /// What sort of type it is.
    pub form: Form,
    /// In bytes.
    pub size: usize,
    /// Every value is aligned at least so.
    pub alignment: Option<u32>,
    /// Of a number, or of an enum's underlying type.
    pub scalar: Scalar,
    /// Of an array or a vector.
    pub element_count: usize,
    /// Of a pointer, a span or an mdspan.
    pub element_is_const: bool,
    /// False for a struct of which only the size is known.
    pub has_members: bool,
    /// Of a span or an mdspan.
    pub order: Order,
    /// Of the extents and strides in a span or an mdspan.
    pub index_scalar: Scalar,
    /// Of the pointer in a span or an mdspan.
    pub data_offset: usize,
    binary: Binary,
    raw: *const sys::jitkiln_layout,
    info: sys::jitkiln_layout_info,
}

// SAFETY: the pointers are into `binary`, which never changes them.
unsafe impl Send for Layout {}
// SAFETY: as above.
unsafe impl Sync for Layout {}

/// A member or a base of a struct or union.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    /// `None` for a base, and for an anonymous struct or union.
    pub name: Option<String>,
    /// Its type.
    pub layout: Layout,
    /// In bytes.
    pub offset: usize,
    /// Whether it is a base class.
    pub is_base: bool,
    /// For a bit-field, its bits from the lowest of the byte at `offset`.
    pub bits: Option<std::ops::Range<u32>>,
}

/// A dimension of a span or an mdspan.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dimension {
    /// If the type fixes it.
    pub extent: Option<u64>,
    /// Where the extent is stored, unless it is fixed.
    pub extent_offset: usize,
    /// Where the stride is stored, for [`Order::Strided`].
    pub stride_offset: usize,
}

impl Layout {
    /// # Safety
    ///
    /// `raw` is a layout of `binary`.
    pub(crate) unsafe fn new(binary: &Binary, raw: *const sys::jitkiln_layout) -> Result<Self> {
        // SAFETY: the caller's promise.
        let info: sys::jitkiln_layout_info = unsafe { get!(jitkiln_layout_get_info(raw))? };
        Ok(Self {
            // SAFETY: the binary keeps the string.
            name: nonzero(unsafe { ffi::text(info.name) }),
            form: Form::from_raw(info.form),
            size: info.size,
            alignment: nonzero(info.alignment),
            scalar: Scalar::from_raw(info.scalar),
            element_count: info.element_count,
            element_is_const: info.element_is_const != 0,
            has_members: info.has_members != 0,
            order: Order::from_raw(info.order),
            index_scalar: Scalar::from_raw(info.index_scalar),
            data_offset: info.data_offset,
            binary: binary.clone(),
            raw,
            info,
        })
    }

    /// Of a pointer, an array, a vector, a span or an mdspan.
    pub fn element(&self) -> Result<Option<Self>> {
        let raw = self.info.element;
        // SAFETY: it is of the same binary.
        (!raw.is_null()).then(|| unsafe { Self::new(&self.binary, raw) }).transpose()
    }

    /// Its bases and members, in order.
    pub fn members(&self) -> Result<Vec<Member>> {
        // SAFETY: the binary keeps the layouts and the string.
        let member = |index| unsafe {
            let raw: sys::jitkiln_member_info =
                get!(jitkiln_layout_get_member_info(self.raw, index))?;
            Ok(Member {
                name: nonzero(ffi::text(raw.name)),
                layout: Self::new(&self.binary, raw.layout)?,
                offset: raw.offset,
                is_base: raw.is_base != 0,
                bits: nonzero(raw.bit_count).map(|count| raw.first_bit..raw.first_bit + count),
            })
        };
        (0..self.info.member_count).map(member).collect()
    }

    /// The names and values of an enum.
    pub fn enumerators(&self) -> Result<Vec<(String, i128)>> {
        // SAFETY: the binary keeps the layout and the string.
        let enumerator = |index| unsafe {
            let raw: sys::jitkiln_enumerator_info =
                get!(jitkiln_layout_get_enumerator_info(self.raw, index))?;
            let is_unsigned = self.scalar == Scalar::Uint64;
            let value = if is_unsigned { (raw.value as u64).into() } else { raw.value.into() };
            Ok((ffi::text(raw.name), value))
        };
        (0..self.info.enumerator_count).map(enumerator).collect()
    }

    /// Those of a span or an mdspan.
    pub fn dimensions(&self) -> Result<Vec<Dimension>> {
        let dimension = |index| {
            // SAFETY: the binary keeps the layout.
            let raw: sys::jitkiln_dimension_info =
                unsafe { get!(jitkiln_layout_get_dimension_info(self.raw, index))? };
            Ok(Dimension {
                extent: (raw.is_fixed != 0).then_some(raw.fixed_extent),
                extent_offset: raw.extent_offset,
                stride_offset: raw.stride_offset,
            })
        };
        (0..self.info.dimension_count).map(dimension).collect()
    }
}
