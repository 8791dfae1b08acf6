//! What a program does with CUDA's driver besides using dtpack: it starts it, and makes streams and memory.
//!
//! The driver is the mock, unless `DTPACK_TEST_GPU` is set.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use dtpack_cuda::Stream;
use libloading::Library;

pub fn is_real() -> bool {
    std::env::var_os("DTPACK_TEST_GPU").is_some()
}

pub static DRIVER: LazyLock<Library> = LazyLock::new(|| {
    // The mock's soname makes it the driver that dtpack finds.
    // SAFETY: either may be loaded at any time.
    unsafe { Library::new(if is_real() { "libcuda.so.1".into() } else { dtpack_cuda_mock::library_path() }) }
        .unwrap()
});

/// Calls a function of the driver, which must succeed.
macro_rules! cuda {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        // SAFETY: each use gives the signature in `cuda.h`, and arguments that suit it.
        let code = unsafe {
            $crate::machine::DRIVER.get::<unsafe extern "C" fn($($type),*) -> std::ffi::c_int>(stringify!($name)).unwrap()($($argument),*)
        };
        assert_eq!(code, 0, stringify!($name));
    }};
}

#[allow(unused_imports, reason = "the benchmark shares this file")]
pub(crate) use cuda;

/// Runs `work` in a GPU's primary context. dtpack is called outside, where it has to find the context itself.
pub fn on_gpu<T>(number: c_int, work: impl FnOnce() -> T) -> T {
    let mut context = 0usize;
    cuda!(cuInit(0 => u32));
    cuda!(cuDevicePrimaryCtxRetain(&mut context => &mut usize, number => c_int));
    cuda!(cuCtxPushCurrent_v2(context => usize));
    let result = work();
    cuda!(cuCtxPopCurrent_v2(&mut context => &mut usize));
    result
}

/// A stream of the first GPU that does not wait for the default one.
pub fn new_stream() -> (Stream, *mut c_void) {
    let mut raw = std::ptr::null_mut();
    on_gpu(0, || cuda!(cuStreamCreate(&mut raw => &mut *mut c_void, 1 => u32)));
    // SAFETY: it is never destroyed.
    (unsafe { Stream::from_raw(raw) }, raw)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Gpu(c_int),
    Pinned,
    Pageable,
}

pub struct Memory {
    place: Place,
    start: *mut u8,
    /// The bytes that are used start so far in, and end with the allocation.
    shift: usize,
    _pageable: Vec<u8>,
}

impl Memory {
    pub fn new(place: Place, shift: usize, bytes: usize) -> Self {
        let (size, mut start, mut pageable) = ((shift + bytes).max(1), std::ptr::null_mut(), Vec::new());
        match place {
            Place::Gpu(number) => {
                on_gpu(number, || cuda!(cuMemAlloc_v2(&mut start => &mut *mut u8, size => usize)))
            }
            Place::Pinned => {
                on_gpu(0, || cuda!(cuMemAllocHost_v2(&mut start => &mut *mut u8, size => usize)))
            }
            Place::Pageable => {
                pageable = vec![0; size];
                start = pageable.as_mut_ptr();
            }
        }
        Self { place, start, shift, _pageable: pageable }
    }

    pub fn holding(place: Place, shift: usize, bytes: &[u8]) -> Self {
        let memory = Self::new(place, shift, bytes.len());
        memory.write(0, bytes);
        memory
    }

    pub fn at(&self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(self.shift + offset)
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        copy(self.at(offset), bytes.as_ptr(), bytes.len());
    }

    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        copy(bytes.as_mut_ptr(), self.at(offset), bytes.len());
    }
}

fn copy(target: *mut u8, source: *const u8, bytes: usize) {
    on_gpu(0, || {
        cuda!(cuMemcpyAsync(target => *mut u8, source => *const u8, bytes => usize, 0 => usize));
        cuda!(cuStreamSynchronize(0 => usize));
    });
}

impl Drop for Memory {
    fn drop(&mut self) {
        match self.place {
            Place::Gpu(number) => on_gpu(number, || cuda!(cuMemFree_v2(self.start => *mut u8))),
            Place::Pinned => on_gpu(0, || cuda!(cuMemFreeHost(self.start => *mut u8))),
            Place::Pageable => {}
        }
    }
}
