//! The functions of CUDA's driver that are used. It is never initialised here: a program with GPU memory has done that.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use libloading::Library;

use crate::{Error, Result};

/// A context, a module, a function, a stream or an event.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Handle(pub usize);

/// An address in the space that the host and all devices share.
pub type Address = usize;

pub const NOT_INITIALISED: c_int = 3;
pub const SHUT_DOWN: c_int = 4;
pub const NOT_READY: c_int = 600;

macro_rules! functions {
    ($($method:ident = $name:ident($($argument:ident: $type:ty),*);)*) => {
        pub struct Driver {
            $($method: unsafe extern "C" fn($($type),*) -> c_int,)*
            _library: Library,
        }

        impl Driver {
            fn load() -> Option<Self> {
                // SAFETY: the driver may be loaded at any time, and these are the signatures in `cuda.h`.
                unsafe {
                    let library = Library::new("libcuda.so.1").ok()?;
                    Some(Self { $($method: *library.get(stringify!($name)).ok()?,)* _library: library })
                }
            }

            $(
                /// # Safety
                /// As CUDA's manual requires.
                #[allow(clippy::too_many_arguments, dead_code, reason = "the signatures are CUDA's, and errors are described directly")]
                pub unsafe fn $method(&self, $($argument: $type),*) -> Result<()> {
                    // SAFETY: the caller's promise.
                    match unsafe { (self.$method)($($argument),*) } {
                        0 => Ok(()),
                        code => Err(self.failure(stringify!($name), code)),
                    }
                }
            )*
        }
    };
}

functions! {
    describe_error = cuGetErrorString(code: c_int, text: &mut *const c_char);
    attributes = cuPointerGetAttributes(count: c_uint, names: *const c_int, values: *const *mut c_void, address: Address);
    device = cuDeviceGet(device: &mut c_int, number: c_int);
    primary_context = cuDevicePrimaryCtxRetain(context: &mut Handle, device: c_int);
    current_context = cuCtxGetCurrent(context: &mut Handle);
    push_context = cuCtxPushCurrent_v2(context: Handle);
    pop_context = cuCtxPopCurrent_v2(context: &mut Handle);
    load_module = cuModuleLoadData(module: &mut Handle, text: *const u8);
    function = cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char);
    launch = cuLaunchKernel(
        function: Handle, blocks: c_uint, blocks_y: c_uint, blocks_z: c_uint, threads: c_uint, threads_y: c_uint,
        threads_z: c_uint, shared_bytes: c_uint, stream: Handle, arguments: *const *const c_void, extra: *const c_void);
    allocate = cuMemAlloc_v2(address: &mut Address, bytes: usize);
    free = cuMemFree_v2(address: Address);
    copy = cuMemcpyAsync(target: Address, source: Address, bytes: usize, stream: Handle);
    create_stream = cuStreamCreate(stream: &mut Handle, flags: c_uint);
    wait_for_stream = cuStreamSynchronize(stream: Handle);
    create_event = cuEventCreate(event: &mut Handle, flags: c_uint);
    record_event = cuEventRecord(event: Handle, stream: Handle);
    query_event = cuEventQuery(event: Handle);
    wait_for_event = cuEventSynchronize(event: Handle);
    destroy_event = cuEventDestroy_v2(event: Handle);
}

impl Driver {
    #[cold]
    fn failure(&self, call: &'static str, code: c_int) -> Error {
        let mut text = std::ptr::null();
        // SAFETY: the driver gives null or one of its own strings, and is never unloaded.
        let cause = unsafe {
            (self.describe_error)(code, &mut text);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_str().ok()).flatten()
        };
        Error::Driver { call, code, cause: cause.unwrap_or("the driver does not know this code") }
    }
}

/// CUDA has only 64-bit addresses that the host and the devices share.
pub fn driver() -> Option<&'static Driver> {
    static DRIVER: LazyLock<Option<Driver>> = LazyLock::new(|| (usize::BITS == 64).then(Driver::load)?);
    DRIVER.as_ref()
}

/// Whether this machine has CUDA's driver. The first call loads it.
///
/// ```
/// assert!(dtpack_cuda::has_driver() || !dtpack_cuda::is_on_device(&0)?);
/// # Ok::<(), dtpack_cuda::Error>(())
/// ```
pub fn has_driver() -> bool {
    driver().is_some()
}
