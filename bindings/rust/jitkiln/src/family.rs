//! Template instances on demand.

use std::mem::{size_of, size_of_val};

use crate::ffi::{c_string, or_null, with_c_string};
use crate::handle::Handle;
use crate::module::wrong_size;
use crate::{sys, Arguments, Job, Kernel, Launch, Module, Plain, Result};

/// A frozen program, from [`Program::family`](crate::Program::family), that builds each template
/// instance when it is first asked for. Clones share the instances.
#[derive(Clone, Debug)]
pub struct Family {
    handle: Handle<sys::jitkiln_family>,
}

impl Family {
    wraps!(jitkiln_family);

    /// The module that holds `name`, built if need be. `None` gives the one with the kernels that
    /// are no templates. Every other instance is a module with its own `__device__` variables.
    pub fn module(&self, name: Option<&str>) -> Result<Module> {
        let name = name.map(c_string).transpose()?;
        // SAFETY: the library copies the string.
        unsafe { make!(jitkiln_family_get_module(self.handle, or_null(&name))) }
            .map(Module::new_from)
    }

    /// A kernel such as `scale<float>`, built if need be.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        // SAFETY: the library copies the string.
        unsafe { make!(jitkiln_family_get_kernel(self.handle, c_string(name)?.as_ptr())) }
            .map(Kernel::new_from)
    }

    /// Starts building the module that holds `name`, so that asking for it later does not wait.
    /// `None` is as for [`module`](Self::module).
    pub fn start(&self, name: Option<&str>) -> Result<Job> {
        let name = name.map(c_string).transpose()?;
        // SAFETY: the library copies the string.
        unsafe { make!(jitkiln_family_start(self.handle, or_null(&name))) }.map(Job::new_from)
    }

    /// Looks `name` up, builds it if need be, and launches it.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`].
    pub unsafe fn launch(
        &self,
        name: &str,
        launch: &Launch<'_>,
        arguments: impl Arguments,
    ) -> Result<()> {
        let (raw, config) = (self.as_raw(), launch.raw()?);
        arguments.pack(|packed| {
            let (values, types) = (packed.values.as_ptr(), packed.types.as_ptr());
            let count = packed.values.len();
            // SAFETY: each value is as large as its type says. The rest is the caller's promise.
            with_c_string(name, |name| unsafe {
                call!(jitkiln_family_launch(raw, name, config, values, types, count))
            })
        })
    }

    /// The size of a `__constant__` in bytes, which may take a build to learn.
    pub fn constant_size(&self, name: &str) -> Result<usize> {
        let name = c_string(name)?;
        // SAFETY: the library copies the string.
        unsafe { get!(jitkiln_family_get_constant_size(self.as_raw(), name.as_ptr())) }
    }

    /// Writes a whole `__constant__`, which must be as large as a `T`, in every instance, present
    /// and future.
    pub fn set_constant<T: Plain>(&self, name: &str, value: T) -> Result<()> {
        match self.constant_size(name)? {
            size if size == size_of::<T>() => self.write_constant(name, 0, &[value]),
            size => Err(wrong_size::<T>(name, size)),
        }
    }

    /// As [`set_constant`](Self::set_constant), for the part at byte `offset`.
    pub fn write_constant<T: Plain>(&self, name: &str, offset: usize, values: &[T]) -> Result<()> {
        let (raw, name) = (self.as_raw(), c_string(name)?);
        let (data, size) = (values.as_ptr().cast(), size_of_val(values));
        // SAFETY: the library copies the string and the slice.
        unsafe { call!(jitkiln_family_write_constant(raw, name.as_ptr(), offset, data, size)) }
    }
}
