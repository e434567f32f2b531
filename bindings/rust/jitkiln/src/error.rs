//! Errors and diagnostics.

use std::fmt;
use std::path::PathBuf;

use crate::{ffi, sys, Severity, Status};

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with all that the compiler and the linker said.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    status: Status,
    message: String,
    cuda_code: Option<i32>,
    log: String,
    diagnostics: Vec<Diagnostic>,
}

/// One message of the compiler or the linker.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file that it is about, if any.
    pub file: Option<PathBuf>,
    /// The line that it is about, from 1.
    pub line: Option<u32>,
    /// How grave it is.
    pub severity: Severity,
    /// What it says.
    pub text: String,
}

impl Diagnostic {
    /// # Safety
    ///
    /// The strings of `raw` are live.
    pub(crate) unsafe fn copy(raw: sys::jitkiln_diagnostic) -> Self {
        // SAFETY: the caller's promise.
        let (file, text) = unsafe { (ffi::path(raw.file), ffi::text(raw.text)) };
        let severity = Severity::from_raw(raw.severity);
        Self { file: ffi::nonzero(file), line: ffi::nonzero(raw.line), severity, text }
    }
}

impl Error {
    pub(crate) fn new(status: Status, message: String) -> Self {
        let (log, diagnostics) = Default::default();
        Self(Box::new(Details { status, message, cuda_code: None, log, diagnostics }))
    }

    #[cold]
    pub(crate) fn invalid(message: String) -> Self {
        Self::new(Status::InvalidArgument, message)
    }

    /// # Safety
    ///
    /// `raw` is NULL, or a reference that the caller gives up.
    #[cold]
    pub(crate) unsafe fn take(status: sys::jitkiln_status, raw: *mut sys::jitkiln_error) -> Self {
        // SAFETY: all is copied before `raw` is released, and these functions accept NULL.
        unsafe {
            let diagnostics = (0..sys::jitkiln_error_get_diagnostic_count(raw))
                .filter_map(|index| get!(jitkiln_error_get_diagnostic(raw, index)).ok());
            let details = Details {
                status: Status::from_raw(status),
                message: ffi::text(sys::jitkiln_error_get_message(raw)),
                cuda_code: ffi::nonzero(sys::jitkiln_error_get_cuda_code(raw)),
                log: ffi::text(sys::jitkiln_error_get_log(raw)),
                diagnostics: diagnostics.map(|each| Diagnostic::copy(each)).collect(),
            };
            sys::jitkiln_error_release(raw);
            Self(Box::new(details))
        }
    }

    /// The kind of failure.
    pub fn status(&self) -> Status {
        self.0.status
    }

    /// What `Display` shows.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The driver's `CUresult`, if the driver was the cause.
    pub fn cuda_code(&self) -> Option<i32> {
        self.0.cuda_code
    }

    /// All that the compiler and the linker printed.
    pub fn log(&self) -> &str {
        &self.0.log
    }

    /// The same, as records.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.message())
    }
}

/// `unwrap` and a `main` that fails show this form, so it keeps the compiler's lines as they are.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.status(), self.message())
    }
}

impl std::error::Error for Error {}
