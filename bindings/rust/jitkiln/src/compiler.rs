//! The root object: toolkit, workers, cache and log.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::ffi::{self, c_path, or_null};
use crate::handle::Handle;
use crate::log::Log;
use crate::{sys, Binary, CacheMode, Program, Result, Severity};

/// A toolkit, a pool of worker processes, a cache and a log. Clones share them. A setting applies
/// to the builds that start after it is made.
#[derive(Clone, Debug)]
pub struct Compiler {
    handle: Handle<sys::jitkiln_compiler>,
}

/// The CUDA toolkit that a compiler uses.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolkitInfo {
    /// Its folder.
    pub root: PathBuf,
    /// What led to it, such as `CUDA_HOME`.
    pub found_by: String,
    /// The NVRTC library.
    pub nvrtc_path: PathBuf,
    /// `1000 * major + 10 * minor`, as `CUDA_VERSION`.
    pub nvrtc_version: u32,
    /// The nvJitLink library, if there is one.
    pub nvjitlink_path: Option<PathBuf>,
    /// Its version, in the same form.
    pub nvjitlink_version: Option<u32>,
    /// The folders of its headers.
    pub include_paths: Vec<PathBuf>,
    /// What NVRTC compiles for, ascending: 75, 80, ...
    pub architectures: Vec<u32>,
}

/// What a compiler has done since it was created, counted in compile and link steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Counters {
    pub memory_hits: u64,
    pub disk_hits: u64,
    pub misses: u64,
    pub compiles: u64,
    pub links: u64,
    pub workers_started: u64,
}

/// Where the cache is, and how full. Limits are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct CacheInfo {
    /// `None` if there is no place for one.
    pub directory: Option<PathBuf>,
    pub mode: CacheMode,
    pub disk_entries: u64,
    pub disk_bytes: u64,
    pub disk_limit: u64,
    pub memory_entries: u64,
    pub memory_bytes: u64,
    pub memory_limit: u64,
}

impl Compiler {
    wraps!(jitkiln_compiler);

    /// This finds, loads and starts nothing yet.
    pub fn new() -> Result<Self> {
        // SAFETY: the handle is a new reference.
        unsafe { get_pointer!(jitkiln_compiler_create()).map(|raw| Handle::adopt(raw)) }
            .map(Self::new_from)
    }

    /// An empty program. Its relative paths start from the present working directory.
    pub fn program(&self) -> Result<Program> {
        // SAFETY: the compiler is live.
        unsafe { make!(jitkiln_program_create(self.handle)) }.map(Program::new_from)
    }

    /// Opens a bundle, or a complete cubin, fatbin or PTX. This needs no toolkit.
    pub fn open(&self, bytes: &[u8]) -> Result<Binary> {
        // SAFETY: the library copies the slice.
        unsafe { make!(jitkiln_binary_open(self.handle, bytes.as_ptr().cast(), bytes.len())) }
            .map(Binary::new_from)
    }

    /// As [`open`](Self::open), from a file.
    pub fn open_file(&self, path: impl AsRef<Path>) -> Result<Binary> {
        let path = c_path(path)?;
        // SAFETY: the library copies the string.
        unsafe { make!(jitkiln_binary_open_file(self.handle, path.as_ptr())) }.map(Binary::new_from)
    }

    /// Uses the toolkit under `path` and no other. `None` restores the search.
    pub fn set_toolkit(&self, path: Option<&Path>) -> Result<()> {
        let path = path.map(c_path).transpose()?;
        // SAFETY: the library copies the string.
        unsafe { call!(jitkiln_compiler_set_toolkit(self.as_raw(), or_null(&path))) }
    }

    /// The most workers to run at once. 0 goes by the cores and memory that this process may use.
    pub fn set_worker_count(&self, count: u32) -> Result<()> {
        // SAFETY: the compiler is live.
        unsafe { call!(jitkiln_compiler_set_worker_count(self.as_raw(), count)) }
    }

    /// Runs the compilers inside this process, so that a crash of theirs ends it.
    pub fn set_in_process(&self, enabled: bool) -> Result<()> {
        // SAFETY: the compiler is live.
        unsafe { call!(jitkiln_compiler_set_in_process(self.as_raw(), enabled.into())) }
    }

    /// Sends messages of severity `up_to` or graver to `log`, on threads that are calling jitkiln.
    ///
    /// The closure lives until it is replaced, or the compiler and all that was made from it are
    /// dropped. If it panics, the panic hook reports that and the call goes on.
    pub fn set_log(
        &self,
        up_to: Severity,
        log: impl Fn(Severity, &str) + Send + Sync + 'static,
    ) -> Result<()> {
        Log::set(&self.handle, up_to, Some(Arc::new(log)))
    }

    /// Stops the messages, and drops the closure.
    pub fn clear_log(&self) -> Result<()> {
        Log::set(&self.handle, Severity::Error, None)
    }

    /// Finds the toolkit. The error lists every place that was tried.
    pub fn toolkit_info(&self) -> Result<ToolkitInfo> {
        // SAFETY: the strings and arrays live as long as the compiler.
        unsafe {
            let raw: sys::jitkiln_toolkit_info =
                get!(jitkiln_compiler_get_toolkit_info(self.as_raw()))?;
            let include_paths = ffi::slice(raw.include_paths, raw.include_path_count);
            Ok(ToolkitInfo {
                root: ffi::path(raw.root),
                found_by: ffi::text(raw.found_by),
                nvrtc_path: ffi::path(raw.nvrtc_path),
                nvrtc_version: raw.nvrtc_version,
                nvjitlink_path: ffi::nonzero(ffi::path(raw.nvjitlink_path)),
                nvjitlink_version: ffi::nonzero(raw.nvjitlink_version),
                include_paths: include_paths.iter().map(|&path| ffi::path(path)).collect(),
                architectures: ffi::slice(raw.architectures, raw.architecture_count).to_vec(),
            })
        }
    }

    /// Turns the cache on or off, or makes it read-only.
    pub fn set_cache_mode(&self, mode: CacheMode) -> Result<()> {
        // SAFETY: the compiler is live.
        unsafe { call!(jitkiln_compiler_set_cache_mode(self.as_raw(), mode.to_raw())) }
    }

    /// Moves the cache. `None` restores the default, which `JITKILN_CACHE_DIR` can give.
    pub fn set_cache_directory(&self, path: Option<&Path>) -> Result<()> {
        let path = path.map(c_path).transpose()?;
        // SAFETY: the library copies the string.
        unsafe { call!(jitkiln_compiler_set_cache_directory(self.as_raw(), or_null(&path))) }
    }

    /// 0 is the default: 256 MiB of memory; `JITKILN_CACHE_MAX_BYTES` of disk, else 1 GiB.
    pub fn set_cache_limits(&self, memory_bytes: u64, disk_bytes: u64) -> Result<()> {
        // SAFETY: the compiler is live.
        unsafe { call!(jitkiln_compiler_set_cache_limits(self.as_raw(), memory_bytes, disk_bytes)) }
    }

    /// Hits, misses and steps so far.
    pub fn counters(&self) -> Result<Counters> {
        // SAFETY: the compiler is live.
        let raw: sys::jitkiln_counters =
            unsafe { get!(jitkiln_compiler_get_counters(self.as_raw()))? };
        Ok(Counters {
            memory_hits: raw.memory_hits,
            disk_hits: raw.disk_hits,
            misses: raw.misses,
            compiles: raw.compiles,
            links: raw.links,
            workers_started: raw.workers_started,
        })
    }

    /// Walks the cache directory, so it takes time in proportion to the entries.
    pub fn cache_info(&self) -> Result<CacheInfo> {
        // SAFETY: the string lives as long as the compiler.
        unsafe {
            let raw: sys::jitkiln_cache_info =
                get!(jitkiln_compiler_get_cache_info(self.as_raw()))?;
            Ok(CacheInfo {
                directory: ffi::nonzero(ffi::path(raw.directory)),
                mode: CacheMode::from_raw(raw.mode),
                disk_entries: raw.disk_entries,
                disk_bytes: raw.disk_bytes,
                disk_limit: raw.disk_limit,
                memory_entries: raw.memory_entries,
                memory_bytes: raw.memory_bytes,
                memory_limit: raw.memory_limit,
            })
        }
    }

    /// Removes every entry of the cache.
    pub fn clear_cache(&self) -> Result<()> {
        // SAFETY: the compiler is live.
        unsafe { call!(jitkiln_compiler_clear_cache(self.as_raw())) }
    }

    /// Removes the least recently used entries until the cache is within its limits.
    pub fn trim_cache(&self) -> Result<()> {
        // SAFETY: the compiler is live.
        unsafe { call!(jitkiln_compiler_trim_cache(self.as_raw())) }
    }
}
