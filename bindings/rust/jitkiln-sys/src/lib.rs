//! The declarations of `jitkiln.h`, under their C names. That header is the reference, and the
//! `jitkiln` crate is the safe layer over it.
//!
//! Structs grow, so each starts from its `Default`, which is zeroed, with `struct_size` set:
//!
//! ```compile_fail,E0639
//! let info = jitkiln_sys::jitkiln_binary_info { target_count: 1, ..Default::default() };
//! ```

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

/// The kind, size and scalar of a value, in one word.
#[allow(non_snake_case)]
pub const fn JITKILN_TYPE(kind: jitkiln_kind, size: usize, scalar: jitkiln_scalar) -> jitkiln_type {
    assert!(size < 1 << 24, "a value must be smaller than 16 MiB");
    assert!((kind as u32) < 8 && (scalar as u32) < 32, "no type has this kind and scalar");
    ((size as u32) << 8) | ((scalar as u32) << 3) | kind as u32
}

/// The type of a pointer to that scalar.
#[allow(non_snake_case)]
pub const fn JITKILN_TYPE_POINTER_TO(scalar: jitkiln_scalar) -> jitkiln_type {
    JITKILN_TYPE(JITKILN_KIND_POINTER, 8, scalar)
}

/// The type of a pointer to a record from `jitkiln_record_define`.
#[allow(non_snake_case)]
pub const fn JITKILN_TYPE_POINTER_TO_RECORD(record: jitkiln_type) -> jitkiln_type {
    record + 1
}

/// The type of a struct, union or array.
#[allow(non_snake_case)]
pub const fn JITKILN_TYPE_STRUCT(size: usize) -> jitkiln_type {
    JITKILN_TYPE(JITKILN_KIND_STRUCT, size, JITKILN_SCALAR_NONE)
}

/// The type of raw bytes, of which only the size is checked.
#[allow(non_snake_case)]
pub const fn JITKILN_TYPE_BYTES(size: usize) -> jitkiln_type {
    JITKILN_TYPE(JITKILN_KIND_UNKNOWN, size, JITKILN_SCALAR_NONE)
}
