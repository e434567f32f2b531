//! Template instances on demand.

use std::collections::HashMap;
use std::ffi::CString;
use std::mem::size_of_val;
use std::sync::{Arc, PoisonError, RwLock};

use crate::ffi::{c_string, or_null};
use crate::handle::Handle;
use crate::{sys, Arguments, Job, Kernel, KernelInfo, Launch, Module, Plain, Result};

/// A frozen program, from [`Program::family`](crate::Program::family), that builds each template
/// instance when it is first asked for. Clones share the instances.
#[derive(Clone, Debug)]
pub struct Family {
    handle: Handle<sys::jitkiln_family>,
    launched: Arc<RwLock<HashMap<String, Arc<Member>>>>,
}

/// What a launch by name needs, kept so that the next one allocates nothing.
#[derive(Debug)]
struct Member {
    name: CString,
    info: KernelInfo,
}

impl Family {
    pub(crate) fn new_from(handle: Handle<sys::jitkiln_family>) -> Self {
        Self { handle, launched: Arc::default() }
    }

    raw_access!(jitkiln_family);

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
    pub fn start(&self, name: &str) -> Result<Job> {
        // SAFETY: the library copies the string.
        unsafe { make!(jitkiln_family_start(self.handle, c_string(name)?.as_ptr())) }
            .map(Job::new_from)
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
        let (config, member) = (launch.raw()?, self.member(name)?);
        arguments.pack(|packed| {
            packed.check_elements(&member.info)?;
            let (values, types) = (packed.values.as_ptr(), packed.types.as_ptr());
            let (raw, name, count) = (self.as_raw(), member.name.as_ptr(), packed.values.len());
            // SAFETY: each value is as large as its type says. The rest is the caller's promise.
            unsafe { call!(jitkiln_family_launch(raw, name, config, values, types, count)) }
        })
    }

    /// Writes at byte `offset` of a `__constant__`, in every instance, present and future.
    pub fn write_constant<T: Plain>(&self, name: &str, offset: usize, values: &[T]) -> Result<()> {
        let (raw, name) = (self.as_raw(), c_string(name)?);
        let (data, size) = (values.as_ptr().cast(), size_of_val(values));
        // SAFETY: the library copies the string and the slice.
        unsafe { call!(jitkiln_family_write_constant(raw, name.as_ptr(), offset, data, size)) }
    }

    fn member(&self, name: &str) -> Result<Arc<Member>> {
        if let Some(known) = self.launched.read().unwrap_or_else(PoisonError::into_inner).get(name)
        {
            return Ok(Arc::clone(known));
        }
        let info = self.kernel(name)?.info().clone();
        let member = Arc::new(Member { name: c_string(name)?, info });
        let mut launched = self.launched.write().unwrap_or_else(PoisonError::into_inner);
        launched.insert(name.to_owned(), Arc::clone(&member));
        Ok(member)
    }
}
