//! Lists of values, in the form that the C API takes.

use std::ffi::{c_char, c_void, CString};
use std::mem::MaybeUninit;

use crate::ffi::c_string;
use crate::value::{bytes_of, type_of};
use crate::{sys, Argument, Result};

/// The addresses, types and stamps of a launch's arguments: three slices of one length.
#[derive(Debug)]
pub struct Packed<'a> {
    pub(crate) values: &'a [*const c_void],
    pub(crate) types: &'a [sys::jitkiln_type],
    pub(crate) stamps: &'a [u64],
}

mod sealed {
    pub trait Pack {
        fn pack<R>(&self, then: impl FnOnce(super::Packed<'_>) -> R) -> R;
    }
}
pub(crate) use sealed::Pack;

/// The arguments of a launch: a tuple of up to 24 [`Argument`]s, or an [`&ArgumentList`][list].
///
/// [list]: ArgumentList
pub trait Arguments: Pack {}

impl<T: Pack> Arguments for T {}

macro_rules! tuple {
    ($($name:ident)*) => {
        impl<$($name: Argument),*> Pack for ($($name,)*) {
            #[inline]
            #[allow(non_snake_case)]
            fn pack<Out>(&self, then: impl FnOnce(Packed<'_>) -> Out) -> Out {
                let ($($name,)*) = self;
                let stamps = &[$($name.stamp()),*];
                $(let $name = $name.value();)*
                then(Packed {
                    values: &[$(std::ptr::addr_of!($name).cast()),*],
                    types: &[$(type_of::<$name::Value>()),*],
                    stamps,
                })
            }
        }
    };
}

macro_rules! tuples {
    () => { tuple!(); };
    ($first:ident $($rest:ident)*) => { tuple!($first $($rest)*); tuples!($($rest)*); };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X);

/// Arguments whose number or types are known only at run time. It holds copies.
#[derive(Debug, Default)]
pub struct ArgumentList {
    bytes: Vec<Vec<MaybeUninit<u8>>>,
    values: Vec<*const c_void>,
    types: Vec<sys::jitkiln_type>,
    stamps: Vec<u64>,
}

// SAFETY: `values` point into `bytes`, which only `&mut self` changes.
unsafe impl Send for ArgumentList {}
// SAFETY: as above.
unsafe impl Sync for ArgumentList {}

impl ArgumentList {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends an argument.
    pub fn push<A: Argument>(&mut self, argument: A) -> &mut Self {
        self.push_as(bytes_of(&argument.value()), type_of::<A::Value>(), argument.stamp())
    }

    /// Appends an argument of which only the size is checked.
    ///
    /// # Panics
    ///
    /// If it has 16 MiB or more.
    pub fn push_bytes(&mut self, bytes: &[u8]) -> &mut Self {
        let copy = bytes.iter().copied().map(MaybeUninit::new).collect();
        self.push_as(copy, sys::JITKILN_TYPE_BYTES(bytes.len()), 0)
    }

    fn push_as(
        &mut self,
        bytes: Vec<MaybeUninit<u8>>,
        of: sys::jitkiln_type,
        stamp: u64,
    ) -> &mut Self {
        self.values.push(bytes.as_ptr().cast());
        self.bytes.push(bytes);
        self.types.push(of);
        self.stamps.push(stamp);
        self
    }

    fn swap_remove(&mut self, index: usize) {
        self.values.swap_remove(index);
        self.bytes.swap_remove(index);
        self.types.swap_remove(index);
        self.stamps.swap_remove(index);
    }
}

impl Pack for &ArgumentList {
    fn pack<R>(&self, then: impl FnOnce(Packed<'_>) -> R) -> R {
        then(Packed { values: &self.values, types: &self.types, stamps: &self.stamps })
    }
}

/// Named values of specialization constants, to be set in one step. It holds copies.
#[derive(Debug, Default)]
pub struct Specs {
    owned_names: Vec<CString>,
    names: Vec<*const c_char>,
    list: ArgumentList,
}

// SAFETY: `names` point into `owned_names`, which only `&mut self` changes.
unsafe impl Send for Specs {}
// SAFETY: as above.
unsafe impl Sync for Specs {}

impl Specs {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a value, or replaces the one of that name.
    pub fn set(&mut self, name: &str, value: impl Argument) -> Result<&mut Self> {
        let name = c_string(name)?;
        self.list.push(value);
        match self.owned_names.iter().position(|known| *known == name) {
            Some(index) => self.list.swap_remove(index),
            None => {
                self.owned_names.push(name);
                self.names = self.owned_names.iter().map(|name| name.as_ptr()).collect();
            }
        }
        Ok(self)
    }

    pub(crate) fn one(name: &str, value: impl Argument) -> Result<Self> {
        let mut specs = Self::new();
        specs.set(name, value)?;
        Ok(specs)
    }

    pub(crate) fn raw(
        &self,
    ) -> (*const *const c_char, *const *const c_void, *const sys::jitkiln_type, usize) {
        (self.names.as_ptr(), self.list.values.as_ptr(), self.list.types.as_ptr(), self.names.len())
    }
}
