//! What the tests share.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use jitkiln::{Compiler, Error, Module, Program, Result, Status};

pub const EMPTY: &str = "__global__ void k() {}";

/// The front end takes hours over this.
pub const ENDLESS: &str = "
template <int N, class T> struct Tree { enum { n = Tree<N - 1, T*>::n | Tree<N - 1, T[1]>::n }; };
template <class T> struct Tree<0, T> { enum { n = 1 }; };
__global__ void k(int* p) { *p = Tree<40, int>::n; }";

pub fn program_of(compiler: &Compiler, text: &str) -> Result<Program> {
    let mut program = compiler.program()?;
    program.add_source("test.cu", text)?.add_target("sm_90")?;
    Ok(program)
}

pub fn program(text: &str) -> Result<Program> {
    program_of(&Compiler::new()?, text)
}

pub fn module(text: &str) -> Result<Module> {
    program(text)?.add_target("sm_75")?.build()?.load()
}

/// A new, empty folder.
pub fn folder(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = std::fs::remove_dir_all(&path);
    std::fs::create_dir_all(&path).unwrap();
    path
}

#[track_caller]
pub fn fails<T: Debug>(result: Result<T>, status: Status, words: &str) -> Error {
    let error = result.unwrap_err();
    assert!(error.status() == status && error.message().contains(words), "{error:?}");
    error
}

#[track_caller]
pub fn refused<T: Debug>(result: Result<T>, words: &str) {
    fails(result, Status::InvalidArgument, words);
}

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// How often Rust code on this thread has allocated.
pub fn allocations() -> usize {
    ALLOCATIONS.get()
}
