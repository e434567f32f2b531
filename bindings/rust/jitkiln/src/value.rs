//! Which Rust values can go to the device, and as what.

use std::marker::PhantomData;
use std::mem::{size_of, MaybeUninit};
use std::{fmt, ptr};

use crate::{sys, Field, Kind, Scalar};

/// Data that can be copied to and from the device as bytes.
///
/// Define a struct with [`record!`](crate::record!), so that its members are checked. One that has
/// this trait by hand is checked only by its size:
///
/// ```
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Range {
///     low: f32,
///     high: f32,
/// }
///
/// // SAFETY: any bits are two floats.
/// unsafe impl jitkiln::Plain for Range {}
/// ```
///
/// # Safety
///
/// Every bit pattern is a valid value, since the device can write any. So the type holds no
/// reference, `bool`, `char` or enum. It should be `#[repr(C)]`, to match its twin in C++.
pub unsafe trait Plain: Copy {
    /// What it is checked as.
    const KIND: Kind = Kind::Struct;
    /// Which number it is, if any.
    const SCALAR: Scalar = Scalar::None;
    /// Which number it points to or is an array of, if any.
    const ELEMENT: Scalar = Scalar::None;

    /// Whether it is a record, an array of them, or a pointer to one.
    #[doc(hidden)]
    const HAS_RECORD: bool = false;

    /// How many elements it has, however arrays are nested, and their type.
    #[doc(hidden)]
    fn elements() -> (usize, sys::jitkiln_type) {
        match (Self::KIND, Self::SCALAR, size_of::<Self>()) {
            (_, _, 0) => (0, 0),
            (Kind::Struct, Scalar::None, size) => (1, sys::JITKILN_TYPE_BYTES(size)),
            (Kind::Struct, scalar, _) => (1, scalar.to_raw() as sys::jitkiln_type),
            _ => (1, plain_type_of::<Self>()),
        }
    }

    /// Its type as a whole, if it `HAS_RECORD`.
    #[doc(hidden)]
    fn record_type() -> sys::jitkiln_type {
        match Self::elements() {
            (1, record) => record,
            _ => Field::record::<Self>("", &[Field::of::<Self>("", 0)]),
        }
    }
}

/// What can be a kernel's argument or the value of a specialization constant. Implement it to pass
/// a type of your own as something else, such as a tensor as its [`DevicePtr`].
///
/// Host memory is no argument:
///
/// ```compile_fail,E0277
/// fn launch(kernel: &jitkiln::Kernel, on_host: &[f32]) {
///     unsafe { kernel.launch(&jitkiln::Launch::new(1, 1), (on_host,)) }.unwrap();
/// }
/// ```
///
/// Nor is a raw pointer, which may be to host memory:
///
/// ```compile_fail,E0277
/// fn launch(kernel: &jitkiln::Kernel, on_host: &[f32]) {
///     unsafe { kernel.launch(&jitkiln::Launch::new(1, 1), (on_host.as_ptr(),)) }.unwrap();
/// }
/// ```
pub trait Argument {
    /// What it passes as.
    type Value: Plain;

    /// The value that is passed.
    fn value(&self) -> Self::Value;

    /// For device memory, its stamp from `jitkiln_memory_get_stamp`, with which a launch checks its
    /// context and its device. 0 checks nothing.
    fn stamp(&self) -> u64 {
        0
    }
}

impl<T: Plain> Argument for T {
    type Value = T;

    fn value(&self) -> T {
        *self
    }
}

impl Argument for bool {
    type Value = u8;

    fn value(&self) -> u8 {
        u8::from(*self)
    }
}

/// The bits of a `__half`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Half(pub u16);

/// The bits of a `__nv_bfloat16`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Bfloat16(pub u16);

/// The bits of a `__nv_fp8_e4m3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Fp8E4m3(pub u8);

/// The bits of a `__nv_fp8_e5m2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Fp8E5m2(pub u8);

/// An address in device memory, such as a `CUdeviceptr` from another crate. It owns nothing.
#[repr(transparent)]
pub struct DevicePtr<T>(u64, PhantomData<fn() -> T>);

impl<T> DevicePtr<T> {
    /// The null pointer.
    pub const NULL: Self = Self::new(0);

    /// From a `CUdeviceptr`.
    pub const fn new(address: u64) -> Self {
        Self(address, PhantomData)
    }

    /// As a `CUdeviceptr`.
    pub const fn address(self) -> u64 {
        self.0
    }

    /// The same address, with another element type. A `DevicePtr<()>` suits any pointer parameter.
    pub const fn cast<U>(self) -> DevicePtr<U> {
        DevicePtr::new(self.0)
    }

    /// The address `count` elements further on. Nothing checks that it is still in bounds.
    #[must_use]
    pub const fn wrapping_add(self, count: usize) -> Self {
        Self::new(self.0.wrapping_add(count.wrapping_mul(size_of::<T>()) as u64))
    }
}

impl<T> Clone for DevicePtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DevicePtr<T> {}

impl<T> PartialEq for DevicePtr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for DevicePtr<T> {}

impl<T> fmt::Debug for DevicePtr<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "DevicePtr({:#x})", self.0)
    }
}

macro_rules! numbers {
    ($kind:ident: $($name:ty = $scalar:ident),*) => {$(
        // SAFETY: any bits are a number.
        unsafe impl Plain for $name {
            const KIND: Kind = Kind::$kind;
            const SCALAR: Scalar = Scalar::$scalar;
        }
    )*};
}

// CUDA runs only on 64-bit hosts.
const _: () = assert!(size_of::<usize>() == 8);

numbers!(Integer: i8 = Int8, i16 = Int16, i32 = Int32, i64 = Int64, i128 = Int128, isize = Int64);
numbers!(Integer: u8 = Uint8, u16 = Uint16, u32 = Uint32, u64 = Uint64, u128 = Uint128);
numbers!(Integer: usize = Uint64);
numbers!(Float: Half = Float16, Bfloat16 = Bfloat16, f32 = Float32, f64 = Float64);
numbers!(Float: Fp8E4m3 = Float8E4m3, Fp8E5m2 = Float8E5m2);

// SAFETY: any bits are an array of values for which any bits will do.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const ELEMENT: Scalar = match (T::KIND, T::SCALAR) {
        (Kind::Struct, Scalar::None) => T::ELEMENT,
        (_, scalar) => scalar,
    };
    const HAS_RECORD: bool = T::HAS_RECORD && !matches!(T::KIND, Kind::Pointer);

    fn elements() -> (usize, sys::jitkiln_type) {
        let (count, element) = T::elements();
        (N * count, element)
    }
}

// SAFETY: it has no bits.
unsafe impl Plain for () {}

// SAFETY: any bits are an address.
unsafe impl<T: Plain> Plain for DevicePtr<T> {
    const KIND: Kind = Kind::Pointer;
    const ELEMENT: Scalar = T::SCALAR;
    const HAS_RECORD: bool = T::HAS_RECORD && !matches!(T::KIND, Kind::Pointer);

    fn record_type() -> sys::jitkiln_type {
        sys::JITKILN_TYPE_POINTER_TO_RECORD(T::record_type())
    }
}

#[inline]
pub(crate) fn type_of<T: Plain>() -> sys::jitkiln_type {
    if T::HAS_RECORD {
        T::record_type()
    } else {
        plain_type_of::<T>()
    }
}

/// As the element of a device array.
pub(crate) fn element_of<T: Plain>() -> sys::jitkiln_type {
    match T::elements() {
        (0, _) => 0,
        (1, element) => element,
        _ => Field::record::<T>("", &[Field::of::<T>("", 0)]),
    }
}

/// The result points into `values`, which it does not convert. Bytes suit anything.
pub(crate) fn host_data<T: Plain>(values: &[T]) -> sys::jitkiln_value {
    let (mut raw, (count, element)) = (sys::jitkiln_value::default(), T::elements());
    raw.kind = sys::JITKILN_VALUE_DATA;
    raw.element = if matches!(T::SCALAR, Scalar::Uint8) { 0 } else { element };
    (raw.data, raw.count) = (values.as_ptr().cast(), count * values.len());
    raw
}

const fn plain_type_of<T: Plain>() -> sys::jitkiln_type {
    let scalar =
        if matches!(T::KIND, Kind::Integer | Kind::Float) { T::SCALAR } else { T::ELEMENT };
    sys::JITKILN_TYPE(T::KIND.to_raw(), size_of::<T>(), scalar.to_raw())
}

pub(crate) fn zeroed<T: Plain>() -> T {
    // SAFETY: every bit pattern is valid.
    unsafe { std::mem::zeroed() }
}

/// A copy of the bytes of `value`, of which padding may be uninitialized.
pub(crate) fn bytes_of<T: Plain>(value: &T) -> Vec<MaybeUninit<u8>> {
    // SAFETY: any memory can be seen as `MaybeUninit<u8>`.
    unsafe { &*ptr::slice_from_raw_parts((value as *const T).cast(), size_of::<T>()) }.to_vec()
}
