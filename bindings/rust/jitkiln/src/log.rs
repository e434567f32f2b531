//! Keeping a compiler's log closure alive for as long as anything can call it.

use std::ffi::{c_char, c_void};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::handle::Handle;
use crate::{ffi, sys, Result, Severity};

pub type Closure = Arc<dyn Fn(Severity, &str) + Send + Sync>;

/// Shared by a compiler and all that is made from it. Its address is the callback's `user_data`.
#[derive(Default)]
pub struct Log {
    closure: Mutex<Option<Closure>>,
    attached_to: OnceLock<Handle<sys::jitkiln_compiler>>,
}

impl Log {
    /// Sets the log of `compiler`. No closure stops the messages.
    pub fn set(
        compiler: &Handle<sys::jitkiln_compiler>,
        up_to: Severity,
        closure: Option<Closure>,
    ) -> Result<()> {
        let log = compiler.log();
        // SAFETY: the compiler is live. A clone of its handle would hold `log` itself.
        log.attached_to.get_or_init(|| unsafe { Handle::retain(compiler.raw()) });
        let callback = closure.is_some().then_some(deliver as _);
        let user_data = (log as *const Log).cast_mut().cast();
        // SAFETY: `log` stays where it is, in its Arc, and takes the callback away when it goes.
        unsafe {
            call!(jitkiln_compiler_set_log_callback(
                compiler.raw(),
                up_to.to_raw(),
                callback,
                user_data
            ))?;
        }
        // The old closure is dropped after the lock, since its captures may call jitkiln.
        let _old = std::mem::replace(&mut *log.lock(), closure);
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, Option<Closure>> {
        self.closure.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if let Some(compiler) = self.attached_to.get() {
            let (raw, none) = (compiler.raw(), ptr::null_mut());
            // SAFETY: the compiler is live. C code may still hold it, so it must forget `self`.
            let _ = unsafe { call!(jitkiln_compiler_set_log_callback(raw, 0, None, none)) };
        }
    }
}

unsafe extern "C" fn deliver(log: *mut c_void, severity: i32, message: *const c_char) {
    // SAFETY: `log` is what `set` gave, and `message` lives until this returns.
    let (log, message) = unsafe { (&*log.cast::<Log>(), ffi::text(message)) };
    // A copy, so that the closure can replace itself.
    let closure = log.lock().clone();
    // The panic hook has reported a panic, which must not unwind into C.
    let _ = catch_unwind(AssertUnwindSafe(move || {
        if let Some(closure) = closure {
            closure(Severity::from_raw(severity), &message);
        }
    }));
}
