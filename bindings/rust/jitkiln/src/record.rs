//! Structs that are compared with the device's member by member.

use std::ffi::CString;
use std::mem::size_of;

use crate::ffi::or_null;
use crate::{sys, Plain};

/// Defines a `#[repr(C)]` struct that is [`Plain`], and that is compared member by member with the
/// device's own, as an argument, behind a pointer and in a symbol. It derives `Clone` and `Copy`.
///
/// ```
/// jitkiln::record! {
///     #[derive(Debug)]
///     pub struct Particle {
///         pub position: [f32; 3],
///         pub mass: f64,
///     }
/// }
/// ```
///
/// Every member must be [`Plain`]:
///
/// ```compile_fail,E0277
/// jitkiln::record! { struct Flag { on: bool } }
/// ```
#[macro_export]
macro_rules! record {
    ($(#[$meta:meta])* $visible:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_visible:vis $field:ident: $of:ty),+ $(,)?
    }) => {
        #[derive(Clone, Copy)]
        #[repr(C)]
        $(#[$meta])*
        $visible struct $name {
            $($(#[$field_meta])* $field_visible $field: $of,)+
        }

        // SAFETY: `Field::of` takes only members for which any bits will do.
        unsafe impl $crate::Plain for $name {
            const HAS_RECORD: bool = true;

            fn elements() -> (usize, $crate::sys::jitkiln_type) {
                static RECORD: ::std::sync::OnceLock<u32> = ::std::sync::OnceLock::new();
                let define = || {
                    let room = ::std::mem::MaybeUninit::<Self>::uninit();
                    let start = room.as_ptr();
                    let fields = [$(
                        // SAFETY: this takes the member's address, and reads nothing.
                        $crate::Field::of::<$of>(stringify!($field), unsafe {
                            ::std::ptr::addr_of!((*start).$field) as usize - start as usize
                        }),
                    )+];
                    $crate::Field::record::<Self>(stringify!($name), &fields)
                };
                (1, *RECORD.get_or_init(define))
            }
        }
    };
}

/// For [`record!`].
#[doc(hidden)]
#[derive(Debug)]
pub struct Field {
    name: Option<CString>,
    offset: usize,
    elements: (usize, sys::jitkiln_type),
}

impl Field {
    pub fn of<T: Plain>(name: &str, offset: usize) -> Self {
        Self { name: name_of(name), offset, elements: T::elements() }
    }

    pub fn record<T>(name: &str, fields: &[Self]) -> sys::jitkiln_type {
        let raw = |field: &Self| {
            let mut raw = sys::jitkiln_field::default();
            (raw.name, raw.offset) = (or_null(&field.name), field.offset);
            (raw.count, raw.element) = field.elements;
            raw
        };
        let raws: Vec<_> = fields.iter().filter(|field| field.elements.0 != 0).map(raw).collect();
        let (name, size) = (name_of(name), size_of::<T>());
        // SAFETY: the library copies the fields and their names.
        unsafe { get!(jitkiln_record_define(or_null(&name), size, raws.as_ptr(), raws.len(), 0)) }
            .expect("a struct of Rust is a valid record")
    }
}

fn name_of(identifier: &str) -> Option<CString> {
    CString::new(identifier.trim_start_matches("r#"))
        .ok()
        .filter(|name| !name.as_bytes().is_empty())
}
