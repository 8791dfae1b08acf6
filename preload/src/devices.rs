//! Tells a GPU's memory from the processor's. An MPI that accepts device pointers has loaded their driver by the time
//! that it moves data.

use std::ffi::{c_int, c_uint};
use std::sync::LazyLock;

use crate::loader::{self, Symbol};

const MEMORY_TYPE: c_int = 2;
const PINNED_HOST_MEMORY: c_uint = 1;

// SAFETY: this is the signature in `cuda.h`.
static CUDA_ATTRIBUTE: Symbol<unsafe extern "C" fn(&mut c_uint, c_int, usize) -> c_int> =
    unsafe { Symbol::new("cuPointerGetAttribute\0") };

enum Driver {
    None,
    Cuda,
    /// AMD's or Intel's, which is not asked, so any buffer may be its own.
    Other,
}

static DRIVER: LazyLock<Driver> = LazyLock::new(|| {
    if [c"libhsa-runtime64.so.1", c"libze_loader.so.1"].into_iter().any(loader::is_loaded) {
        Driver::Other
    } else if loader::is_loaded(c"libcuda.so.1") {
        Driver::Cuda
    } else {
        Driver::None
    }
});

#[inline(always)]
pub fn may_hold(address: usize) -> bool {
    match *DRIVER {
        Driver::None => false,
        Driver::Cuda => cuda_holds(address),
        Driver::Other => true,
    }
}

#[inline(never)]
fn cuda_holds(address: usize) -> bool {
    let mut kind = 0;
    // SAFETY: the driver takes any address. It fails for one that is not its own, or if it is not in use.
    let is_known = |attribute: unsafe extern "C" fn(&mut _, _, _) -> _| unsafe { attribute(&mut kind, MEMORY_TYPE, address) } == 0;
    CUDA_ATTRIBUTE.get().is_none_or(is_known) && kind != PINNED_HOST_MEMORY
}
