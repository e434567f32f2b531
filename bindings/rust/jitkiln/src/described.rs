//! Values that the library converts by the device's own types.

use std::ffi::CString;
use std::marker::PhantomData;
use std::mem::{size_of, MaybeUninit};

use crate::device::check_stamp;
use crate::ffi::c_string;
use crate::value::{bytes_of, host_data, zeroed};
use crate::{sys, Buffer, Plain, Result, View};

/// A value that is converted to the type of a parameter, variable or constant, or refused with an
/// error that names the member. It needs no twin of that type in Rust.
///
/// ```
/// use jitkiln::{Buffer, Value};
///
/// let table = Buffer::from_slice(&[1.0_f64, 2.0])?;
/// let params = Value::members([
///     ("grid", Value::members([("dx", 0.5.into()), ("cells", 64.into())])?),
///     ("edge", Value::enumerator("wrap")?),
///     ("table", (&table).into()),
/// ])?;
/// # Ok::<(), jitkiln::Error>(())
/// ```
#[derive(Debug)]
pub struct Value<'a> {
    pub(crate) raw: sys::jitkiln_value,
    owned: Owned,
    borrows: PhantomData<&'a ()>,
}

/// What descriptions point to. It is on the heap, so a move leaves the pointers valid.
#[derive(Debug, Default)]
pub(crate) struct Owned {
    bytes: Vec<Vec<MaybeUninit<u8>>>,
    names: Vec<CString>,
    sizes: Vec<Vec<i64>>,
    items: Vec<Vec<sys::jitkiln_value>>,
    stamps: Vec<u64>,
}

// SAFETY: the pointers are into `owned`, which never changes.
unsafe impl Send for Value<'_> {}
// SAFETY: as above.
unsafe impl Sync for Value<'_> {}

impl Owned {
    /// Holds `bytes`, and gives their address.
    pub(crate) fn hold(&mut self, bytes: Vec<MaybeUninit<u8>>) -> *const std::ffi::c_void {
        let first = bytes.as_ptr().cast();
        self.bytes.push(bytes);
        first
    }

    /// A launch checks one stamp for each argument, so one whose context is gone comes first.
    pub(crate) fn stamp(&self) -> u64 {
        let gone = self.stamps.iter().find(|&&stamp| check_stamp(stamp).is_err());
        gone.or(self.stamps.first()).copied().unwrap_or(0)
    }
}

impl<'a> Value<'a> {
    fn new(kind: sys::jitkiln_value_kind) -> Self {
        let mut raw = sys::jitkiln_value::default();
        raw.kind = kind;
        Self { raw, owned: Owned::default(), borrows: PhantomData }
    }

    /// A null pointer, or an empty span.
    pub fn null() -> Self {
        Self::new(sys::JITKILN_VALUE_NULL)
    }

    /// A complex number, which also suits `float2` and `cuComplex`.
    pub fn complex(real: f64, imaginary: f64) -> Self {
        let mut value = Self::new(sys::JITKILN_VALUE_COMPLEX);
        (value.raw.real, value.raw.imaginary) = (real, imaginary);
        value
    }

    /// An enum's value, by its name.
    pub fn enumerator(name: &str) -> Result<Self> {
        let (mut value, name) = (Self::new(sys::JITKILN_VALUE_NAME), c_string(name)?);
        value.raw.data = name.as_ptr().cast();
        value.owned.names.push(name);
        Ok(value)
    }

    /// A struct with all of its members by name, or a union with one.
    pub fn members<'n>(members: impl IntoIterator<Item = (&'n str, Self)>) -> Result<Self> {
        let named = |(name, mut value): (&str, Self)| {
            let name = c_string(name)?;
            value.raw.name = name.as_ptr();
            value.owned.names.push(name);
            Ok(value)
        };
        let members: Vec<_> = members.into_iter().map(named).collect::<Result<_>>()?;
        let mut whole = Self::sequence(members);
        whole.raw.kind = sys::JITKILN_VALUE_MAPPING;
        Ok(whole)
    }

    /// The elements of an array or a vector, or the members of a struct in their order.
    pub fn sequence(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        let (mut whole, mut raws) = (Self::new(sys::JITKILN_VALUE_SEQUENCE), Vec::new());
        for Self { raw, owned, .. } in items.into_iter().map(Into::into) {
            raws.push(raw);
            whole.owned.bytes.extend(owned.bytes);
            whole.owned.names.extend(owned.names);
            whole.owned.sizes.extend(owned.sizes);
            whole.owned.items.extend(owned.items);
            whole.owned.stamps.extend(owned.stamps);
        }
        (whole.raw.data, whole.raw.count) = (raws.as_ptr().cast(), raws.len());
        whole.owned.items.push(raws);
        whole
    }

    /// Rounds it to a number such as a [`Half`](crate::Half), and fails if it does not fit.
    pub fn to_number<T: Plain>(&self) -> Result<T> {
        let mut number = zeroed::<T>();
        let (scalar, to) = (T::SCALAR.to_raw(), std::ptr::addr_of_mut!(number).cast());
        // SAFETY: `number` has that size, and any bits will do.
        unsafe { call!(jitkiln_value_convert(&self.raw, scalar, to, size_of::<T>()))? };
        Ok(number)
    }

    pub(crate) fn stamp(&self) -> u64 {
        self.owned.stamp()
    }

    /// The address of a description that lives as long as the `Owned`.
    pub(crate) fn into_parts(mut self) -> (*const sys::jitkiln_value, Owned) {
        let root = vec![self.raw];
        let address = root.as_ptr();
        self.owned.items.push(root);
        (address, self.owned)
    }
}

impl<T: Plain> From<T> for Value<'_> {
    fn from(plain: T) -> Self {
        let mut value = Self::null();
        value.raw = host_data(std::slice::from_ref(&plain));
        value.raw.element = T::elements().1;
        value.raw.data = value.owned.hold(bytes_of(&plain));
        value.raw.flags = sys::JITKILN_VALUE_CONVERT;
        value
    }
}

impl From<bool> for Value<'_> {
    fn from(flag: bool) -> Self {
        let mut value = Self::new(sys::JITKILN_VALUE_BOOL);
        value.raw.integer = flag.into();
        value
    }
}

impl<'a, T: Plain, const N: usize> From<View<'a, T, N>> for Value<'a> {
    fn from(view: View<'a, T, N>) -> Self {
        let (mut value, raw) = (Self::null(), view.raw());
        // SAFETY: `view` has N of each.
        let [shape, strides] =
            [raw.shape, raw.strides].map(|first| unsafe { crate::ffi::slice(first, N) }.to_vec());
        value.raw = raw;
        (value.raw.shape, value.raw.strides) = (shape.as_ptr(), strides.as_ptr());
        value.owned.sizes = vec![shape, strides];
        value.owned.stamps.extend(crate::ffi::nonzero(view.stamp));
        value
    }
}

impl<'a, T: Plain> From<&'a Buffer<T>> for Value<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.view([buffer.len()]).expect("a buffer has its own length").into()
    }
}
