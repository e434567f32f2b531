//! The calling conventions of `jitkiln.h`: errors, results and strings.

use std::ffi::{c_char, CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::{Error, Result};

/// Calls a C function that takes `error` last. It must stand in an `unsafe` block.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut error = std::ptr::null_mut();
        match $crate::sys::$function($($argument,)* &mut error) {
            $crate::sys::JITKILN_OK => Ok(()),
            status => Err($crate::Error::take(status, error)),
        }
    }};
}

/// As `call!`, for a function that gives its result through the parameter before `error`.
macro_rules! get {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut result = Default::default();
        call!($function($($argument,)* &mut result)).map(|()| result)
    }};
}

/// As `get!`, for a result that is a pointer, which has no `Default` before Rust 1.88.
macro_rules! get_pointer {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut result = std::ptr::null_mut();
        call!($function($($argument,)* &mut result)).map(|()| result)
    }};
}

pub fn c_string(bytes: impl AsRef<[u8]>) -> Result<CString> {
    let bytes = bytes.as_ref();
    CString::new(bytes).map_err(|error| {
        let (text, at) = (String::from_utf8_lossy(bytes), error.nul_position());
        Error::invalid(format!("{text:?} has a NUL at byte {at}"))
    })
}

/// Lends `text` to `then` as a C string. It allocates only for 1024 bytes or more.
pub fn with_c_string<R>(text: &str, then: impl FnOnce(*const c_char) -> Result<R>) -> Result<R> {
    let mut short = [0_u8; 1024];
    if text.len() >= short.len() || text.contains('\0') {
        return then(c_string(text)?.as_ptr());
    }
    short[..text.len()].copy_from_slice(text.as_bytes());
    then(short.as_ptr().cast())
}

pub fn c_path(path: impl AsRef<Path>) -> Result<CString> {
    c_string(path.as_ref().as_os_str().as_bytes())
}

pub fn or_null(text: &Option<CString>) -> *const c_char {
    text.as_ref().map_or(std::ptr::null(), |text| text.as_ptr())
}

/// An array of C strings.
pub struct CStrings {
    _owned: Vec<CString>,
    pub pointers: Vec<*const c_char>,
}

impl CStrings {
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let owned = texts.into_iter().map(|text| c_string(text.as_ref()));
        let owned = owned.collect::<Result<Vec<_>>>()?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned })
    }
}

/// Copies a C string. Bytes that are not UTF-8 become U+FFFD.
///
/// # Safety
///
/// `pointer` is a live C string.
pub unsafe fn text(pointer: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
}

/// Copies a C string exactly.
///
/// # Safety
///
/// `pointer` is a live C string.
pub unsafe fn path(pointer: *const c_char) -> std::path::PathBuf {
    // SAFETY: the caller's promise.
    std::ffi::OsStr::from_bytes(unsafe { CStr::from_ptr(pointer) }.to_bytes()).into()
}

/// As `slice::from_raw_parts`, but an empty C array may be NULL.
///
/// # Safety
///
/// `first` points to `count` elements that live for `'a`.
pub unsafe fn slice<'a, T>(first: *const T, count: usize) -> &'a [T] {
    if count == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(first, count) }
}

/// The C API reads 0 as "the default", which Rust spells `None`.
pub fn nonzero<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}
