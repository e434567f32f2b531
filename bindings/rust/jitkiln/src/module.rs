//! Loaded code, and its variables.

use std::ffi::c_void;
use std::mem::{size_of, size_of_val};

use crate::ffi::{self, c_string};
use crate::handle::Handle;
use crate::lost_values::LostValues;
use crate::value::{host_data, zeroed};
use crate::{
    sys, Argument, Binary, DevicePtr, Error, Kernel, Plain, Result, SpecMode, Specs, Stream,
    SymbolInfo, Target, Value,
};

/// A loaded binary. Its kernels share its symbols, of which each context has its own.
///
/// Dropping it never waits for the GPU. The code is unloaded by the next load, or by [`trim`].
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) handle: Handle<sys::jitkiln_module>,
    pub(crate) lost: LostValues,
}

/// The modes of specialization that a module supports now.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecModes {
    /// Those that it supports.
    pub supported: Vec<SpecMode>,
    /// Why others are missing, if any are.
    pub reason: Option<String>,
}

/// Unloads the code of all dropped modules now, which waits for running kernels.
pub fn trim() -> Result<()> {
    // SAFETY: it takes no arguments.
    unsafe { call!(jitkiln_trim()) }
}

impl Module {
    pub(crate) fn new_from(handle: Handle<sys::jitkiln_module>) -> Self {
        Self { handle, lost: LostValues::default() }
    }

    raw_access!(jitkiln_module);

    /// A new handle, with the module's specialization values. Names are as for [`Target::kernel`].
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.lost.check(name)?;
        // SAFETY: the library copies the string.
        unsafe { make!(jitkiln_module_get_kernel(self.handle, c_string(name)?.as_ptr())) }
            .map(|handle| Kernel::new_from(handle, &self.lost))
    }

    /// A `__constant__`, `__device__` or `__managed__` variable.
    pub fn symbol(&self, name: &str) -> Result<Symbol> {
        // SAFETY: the library copies the string.
        unsafe { make!(jitkiln_module_get_symbol(self.handle, c_string(name)?.as_ptr())) }
            .map(Symbol::new_from)
    }

    /// The target that was loaded first. It lists what the module has.
    pub fn target(&self) -> Result<Target> {
        let mut binary = std::ptr::null_mut();
        // SAFETY: the module is live, and the binary is a new reference.
        unsafe {
            let index = get!(jitkiln_module_get_binary(self.as_raw(), &mut binary))?;
            Binary::new_from(self.handle.child(binary)).target(index)
        }
    }

    /// Sets a specialization constant for all kernel handles of the module, present and
    /// future, that have not set it themselves.
    pub fn set_spec(&self, name: &str, value: impl Argument) -> Result<()> {
        self.set_specs(&Specs::one(name, value)?)
    }

    /// Sets several in one step. If one is wrong, none changes.
    pub fn set_specs(&self, specs: &Specs) -> Result<()> {
        let (names, values, types, count) = specs.raw();
        // SAFETY: `specs` holds the arrays.
        unsafe { call!(jitkiln_module_set_specs(self.as_raw(), names, values, types, count)) }
    }

    /// What [`Kernel::set_spec_mode`] accepts.
    pub fn spec_modes(&self) -> Result<SpecModes> {
        let (mut bits, mut reason) = (0, std::ptr::null());
        // SAFETY: the string lives as long as the module.
        let reason = unsafe {
            call!(jitkiln_module_get_spec_modes(self.as_raw(), &mut bits, &mut reason))?;
            ffi::nonzero(ffi::text(reason))
        };
        let supported = (0..32).filter(|mode| bits & (1 << mode) != 0).map(SpecMode::from_raw);
        Ok(SpecModes { supported: supported.collect(), reason })
    }

    /// The `CUlibrary` for the current device. This counts as taking [`Symbol::address`].
    pub fn culibrary(&self) -> Result<*mut c_void> {
        // SAFETY: the module is live.
        unsafe { get_pointer!(jitkiln_module_get_culibrary(self.as_raw())) }
    }
}

/// A variable of a module. Offsets are in bytes. They, and the types of what is read and written,
/// are checked.
///
/// Reads and writes are ordered as the legacy default stream is, and complete when they return.
/// [`Stream::scope`] has them in stream order.
#[derive(Clone, Debug)]
pub struct Symbol {
    handle: Handle<sys::jitkiln_symbol>,
}

impl Symbol {
    wraps!(jitkiln_symbol);

    /// Its names, size and space.
    pub fn info(&self) -> SymbolInfo {
        // SAFETY: the strings live as long as the symbol.
        unsafe { SymbolInfo::copy(self.raw_info()) }
    }

    /// Writes the whole variable, which must be as large as a `T`.
    pub fn set<T: Plain>(&self, value: T) -> Result<()> {
        self.check_size::<T>()?;
        self.write(0, &[value])
    }

    /// Reads the whole variable, which must be as large as a `T`.
    pub fn get<T: Plain>(&self) -> Result<T> {
        self.check_size::<T>()?;
        let mut value = zeroed();
        self.read(0, std::slice::from_mut(&mut value))?;
        Ok(value)
    }

    /// Converts a value and writes the member at `path`, such as `grid.dx`; with none, the whole.
    pub fn set_value<'a>(&self, path: Option<&str>, value: impl Into<Value<'a>>) -> Result<()> {
        let (path, value) = (path.map(c_string).transpose()?, value.into());
        // SAFETY: the copy is complete when this returns.
        unsafe { call!(jitkiln_symbol_write_value(self.as_raw(), ffi::or_null(&path), &value.raw)) }
    }

    /// Writes a part.
    pub fn write<T: Plain>(&self, offset: usize, values: &[T]) -> Result<()> {
        self.check_type(offset, values)?;
        let (data, size) = (values.as_ptr().cast(), size_of_val(values));
        // SAFETY: the copy is complete when this returns.
        unsafe { call!(jitkiln_symbol_write(self.as_raw(), offset, data, size)) }
    }

    /// Reads a part.
    pub fn read<T: Plain>(&self, offset: usize, values: &mut [T]) -> Result<()> {
        self.check_type(offset, values)?;
        let (size, data) = (size_of_val(values), values.as_mut_ptr().cast());
        // SAFETY: the copy is complete when this returns, and any bits will do.
        unsafe { call!(jitkiln_symbol_read(self.as_raw(), offset, data, size)) }
    }

    /// Writes a `__constant__` in every context that uses the module, now or later.
    pub fn write_everywhere<T: Plain>(&self, offset: usize, values: &[T]) -> Result<()> {
        self.check_type(offset, values)?;
        let (data, size) = (values.as_ptr().cast(), size_of_val(values));
        // SAFETY: the library copies the slice.
        unsafe { call!(jitkiln_symbol_write_everywhere(self.as_raw(), offset, data, size)) }
    }

    /// The address in the context of `stream`, valid as long as the module. jitkiln cannot see
    /// writes through it, so from here on the module folds nothing.
    pub fn address<T>(&self, stream: &Stream) -> Result<DevicePtr<T>> {
        // SAFETY: the symbol and the stream are live.
        unsafe { get!(jitkiln_symbol_get_address(self.as_raw(), stream.checked()?)) }
            .map(DevicePtr::new)
    }

    pub(crate) fn check_type<T: Plain>(&self, offset: usize, values: &[T]) -> Result<()> {
        let (raw, value) = (self.as_raw(), &host_data(values));
        let (room, mut data, mut size) = (std::ptr::null_mut(), std::ptr::null(), 0);
        // SAFETY: the value points into the slice, and with no room nothing is written.
        unsafe { call!(jitkiln_symbol_pack(raw, offset, value, room, 0, &mut data, &mut size)) }
    }

    fn raw_info(&self) -> sys::jitkiln_symbol_info {
        // SAFETY: the symbol is live.
        unsafe { get!(jitkiln_symbol_get_info(self.as_raw())) }.expect("a symbol has its info")
    }

    fn check_size<T>(&self) -> Result<()> {
        if self.raw_info().size == size_of::<T>() {
            return Ok(());
        }
        let SymbolInfo { name, size, .. } = self.info();
        Err(wrong_size::<T>(&name, size))
    }
}

/// For a `T` that does not cover a variable exactly.
pub(crate) fn wrong_size<T>(name: &str, size: usize) -> Error {
    let (given, given_size) = (std::any::type_name::<T>(), size_of::<T>());
    Error::invalid(format!("symbol '{name}' has {size} bytes, but {given} has {given_size}"))
}
