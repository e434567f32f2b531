//! The declarations of `jitkiln.h`, under their C names. That header is the reference, and the
//! `jitkiln` crate is the safe layer over it.
//!
//! The `Default` of each struct is zeroed, with `struct_size` set.

#![no_std]
#![allow(non_camel_case_types)]

macro_rules! opaque {
    ($($name:ident),* $(,)?) => {$(
        #[repr(C)]
        pub struct $name {
            _data: [u8; 0],
            _marker: core::marker::PhantomData<(*mut u8, core::marker::PhantomPinned)>,
        }
    )*};
}

macro_rules! sized {
    ($($name:ident),* $(,)?) => {$(
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: the fields are numbers and raw pointers.
                let zeroed = unsafe { core::mem::zeroed() };
                Self { struct_size: core::mem::size_of::<Self>(), ..zeroed }
            }
        }
    )*};
}

#[rustfmt::skip]
mod declarations;
pub use declarations::*;

/// The kind and size of a value, in one word.
#[allow(non_snake_case)]
pub const fn JITKILN_TYPE(kind: jitkiln_kind, size: usize) -> jitkiln_type {
    assert!(size < 1 << 24, "a value must be smaller than 16 MiB");
    ((size as u32) << 8) | kind as u32
}

/// The type of a struct or array.
#[allow(non_snake_case)]
pub const fn JITKILN_TYPE_BYTES(size: usize) -> jitkiln_type {
    JITKILN_TYPE(JITKILN_KIND_BYTES, size)
}
