//! Asks the stand-in driver what it saw; see `tests/driver/standin/standin.h`.

use std::ffi::{c_char, c_int, c_void, CStr, CString};
use std::mem::{size_of, transmute_copy, zeroed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jitkiln::Plain;

extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

#[repr(C)]
pub struct Seen {
    kernel: [u8; 256],
    architecture: [u8; 16],
    context: *mut c_void,
    pub stream: *mut c_void,
    pub library: *mut c_void,
    pub device: i32,
    replayed: i32,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub cluster: [u32; 3],
    pub shared_bytes: u32,
    pub cooperative: i32,
    pub dependent: i32,
    pub priority: i32,
    attribute_count: u32,
    argument_count: u32,
}

impl Seen {
    pub fn kernel(&self) -> &str {
        CStr::from_bytes_until_nul(&self.kernel).unwrap().to_str().unwrap()
    }
}

fn c(text: &str) -> CString {
    CString::new(text).unwrap()
}

macro_rules! standin {
    ($name:ident($($argument:expr),*) as $signature:ty) => {
        // SAFETY: the signature is that of standin.h, and the arguments are valid for the call.
        unsafe {
            const RTLD_NOW: c_int = 2;
            let library = dlopen(c("libcuda.so.1").as_ptr(), RTLD_NOW);
            let function = dlsym(library, c(stringify!($name)).as_ptr());
            assert!(!function.is_null(), "the stand-in driver is not on LD_LIBRARY_PATH");
            transmute_copy::<_, $signature>(&function)($($argument),*)
        }
    };
}

/// The stand-in's counts are those of the whole process, so one test uses it at a time. At its end
/// there must be no complaint, and nothing may be left over.
pub struct Driver {
    _turn: MutexGuard<'static, ()>,
    before: [i64; 4],
}

impl Driver {
    pub fn take() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        Self { _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner), before: Self::books() }
    }

    fn books() -> [i64; 4] {
        jitkiln::trim().unwrap();
        ["complaints", "allocations", "streams", "libraries"].map(count)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(Self::books(), self.before, "complaints, allocations, streams, libraries");
        }
    }
}

pub fn count(name: &str) -> i64 {
    let count = standin!(standin_count(c(name).as_ptr()) as extern "C" fn(*const c_char) -> i64);
    assert!(count >= 0, "the stand-in does not count {name}");
    count
}

pub fn fail_next(function: &str, code: i32) {
    standin!(standin_fail(c(function).as_ptr(), 1, code) as extern "C" fn(*const c_char, u64, i32));
}

/// Runs `body` in a new context, and destroys that.
pub fn in_brief_context<R>(body: impl FnOnce() -> R) -> R {
    let mut context = std::ptr::null_mut();
    type Create = extern "C" fn(*mut *mut c_void, u32, c_int) -> c_int;
    assert_eq!(standin!(cuCtxCreate_v2(&mut context, 0, 0) as Create), 0);
    let result = body();
    assert_eq!(standin!(cuCtxDestroy_v2(context) as extern "C" fn(*mut c_void) -> c_int), 0);
    result
}

/// The last launch of this thread, which the next three ask about too.
pub fn launch() -> Seen {
    // SAFETY: it holds numbers and raw pointers.
    let mut seen: Seen = unsafe { zeroed() };
    let found = standin!(standin_get_launch(0, &mut seen) as extern "C" fn(u64, *mut Seen) -> i32);
    assert_eq!(found, 1);
    seen
}

fn value<T: Plain>(copy: impl FnOnce(*mut c_void, usize) -> i64) -> T {
    // SAFETY: any bits will do.
    let mut value: T = unsafe { zeroed() };
    assert_eq!(copy(std::ptr::addr_of_mut!(value).cast(), size_of::<T>()), size_of::<T>() as i64);
    value
}

type Get<Key> = extern "C" fn(u64, Key, *mut c_void, usize) -> i64;

pub fn argument<T: Plain>(index: u32) -> T {
    value(|to, size| standin!(standin_get_argument(0, index, to, size) as Get<u32>))
}

pub fn attribute(id: i32) -> [u32; 16] {
    value(|to, size| standin!(standin_get_attribute(0, id, to, size) as Get<i32>))
}

pub fn constant<T: Plain>(name: &str) -> T {
    let name = c(name);
    value(|to, size| {
        standin!(standin_get_constant(0, name.as_ptr(), to, size) as Get<*const c_char>)
    })
}
