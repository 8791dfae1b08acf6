//! A stand-in for `libcuda.so.1`, with two GPUs, that runs dtpack's kernels on the processor.
//!
//! It is strict where a mistake would show only now and then on a real GPU. Work runs when it is waited for, and threads
//! in reverse order. Device memory cannot be touched from the host, nor pageable memory from a kernel. It is not fast.

#![cfg(all(target_os = "linux", target_pointer_width = "64"))]
#![allow(
    missing_docs,
    non_snake_case,
    clippy::missing_safety_doc,
    reason = "the functions are those of `cuda.h`"
)]
#![allow(unsafe_op_in_unsafe_fn, reason = "every pointer is the caller's to vouch for")]

mod built;

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::{Mutex, MutexGuard};

pub use built::library_path;
use dtpack_cuda_kernels::{Buffers, Job, KERNELS};

const INVALID_VALUE: c_int = 1;
const OUT_OF_MEMORY: c_int = 2;
const INVALID_CONTEXT: c_int = 201;
const NOT_FOUND: c_int = 500;
const NOT_READY: c_int = 600;

/// An allocation may be no larger, so that tests can run out of memory.
const MEMORY: usize = 1 << 36;

struct Allocation {
    bytes: usize,
    /// `None` for pinned memory.
    device: Option<usize>,
}

enum Work {
    Copy { target: usize, source: usize, bytes: usize },
    Kernel { kernel: usize, blocks: u32, threads: u32, job: Box<Job>, buffers: [usize; 3] },
}

struct State {
    allocations: BTreeMap<usize, Allocation>,
    /// One queue serves all streams.
    queue: VecDeque<Work>,
    launches: [usize; KERNELS.len()],
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> =
        Mutex::new(State { allocations: BTreeMap::new(), queue: VecDeque::new(), launches: [0; _] });
    STATE.lock().unwrap()
}

thread_local!(static CONTEXTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) });

/// A context is its device's number plus one.
fn current_device() -> Option<usize> {
    CONTEXTS.with_borrow(|contexts| contexts.last().map(|context| context - 1))
}

impl State {
    fn find(&self, address: usize) -> Option<&Allocation> {
        self.allocations
            .range(..=address)
            .next_back()
            .filter(|(start, found)| address - *start < found.bytes)
            .map(|(_, found)| found)
    }

    unsafe fn protect_devices(&self, access: c_int) {
        for (&start, allocation) in
            self.allocations.iter().filter(|(_, allocation)| allocation.device.is_some())
        {
            assert_eq!(libc::mprotect(pointer(start), allocation.bytes, access), 0);
        }
    }

    unsafe fn finish(&mut self) -> c_int {
        if self.queue.is_empty() {
            return 0;
        }
        self.protect_devices(libc::PROT_READ | libc::PROT_WRITE);
        for work in std::mem::take(&mut self.queue) {
            match work {
                Work::Copy { target, source, bytes } => {
                    pointer::<u8>(target).copy_from(pointer(source), bytes)
                }
                Work::Kernel { kernel, blocks, threads, job, buffers: [typed, packed, tables] } => {
                    let buffers =
                        Buffers { typed: pointer(typed), packed: pointer(packed), tables: pointer(tables) };
                    for block in (0..blocks).rev() {
                        (0..threads)
                            .rev()
                            .for_each(|thread| (KERNELS[kernel].thread)(&job, buffers, block, thread));
                    }
                }
            }
        }
        self.protect_devices(libc::PROT_NONE);
        0
    }

    unsafe fn allocate(&mut self, address: &mut usize, bytes: usize, device: Option<usize>) -> c_int {
        let access = if device.is_some() { libc::PROT_NONE } else { libc::PROT_READ | libc::PROT_WRITE };
        if bytes == 0 || bytes > MEMORY {
            return if bytes == 0 { INVALID_VALUE } else { OUT_OF_MEMORY };
        }
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        *address = libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0).expose_provenance();
        self.allocations.insert(*address, Allocation { bytes, device });
        0
    }

    unsafe fn free(&mut self, address: usize) -> c_int {
        self.finish();
        self.allocations
            .remove(&address)
            .map_or(INVALID_VALUE, |freed| libc::munmap(pointer(address), freed.bytes))
    }
}

macro_rules! functions {
    ($($name:ident($($argument:tt: $type:ty),*) => $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> c_int {
            $body
        }
    )*};
}

fn set<T>(result: &mut T, value: T) -> c_int {
    *result = value;
    0
}

fn done(work: impl FnOnce()) -> c_int {
    work();
    0
}

fn in_context(call: impl FnOnce(usize) -> c_int) -> c_int {
    current_device().map_or(INVALID_CONTEXT, call)
}

functions! {
    cuInit(_: c_uint) => 0;
    cuGetErrorString(code: c_int, text: &mut *const c_char) =>
        set(text, if code == OUT_OF_MEMORY { c"out of memory" } else { c"refused by the mock" }.as_ptr());
    cuDeviceGet(device: &mut c_int, number: c_int) => if number < 2 { set(device, number) } else { INVALID_VALUE };
    cuDeviceGetCount(count: &mut c_int) => set(count, 2);
    cuDevicePrimaryCtxRetain(context: &mut usize, device: c_int) => set(context, device as usize + 1);
    cuCtxGetCurrent(context: &mut usize) => set(context, current_device().map_or(0, |device| device + 1));
    cuCtxPushCurrent_v2(context: usize) => done(|| CONTEXTS.with_borrow_mut(|contexts| contexts.push(context)));
    cuCtxPopCurrent_v2(context: &mut usize) => CONTEXTS.with_borrow_mut(Vec::pop).map_or(INVALID_CONTEXT, |popped| set(context, popped));
    cuCtxSynchronize() => state().finish();

    // A module is its text.
    cuModuleLoadData(module: &mut *const c_char, text: *const c_char) => in_context(|_| set(module, text));
    cuModuleGetFunction(function: &mut usize, module: *const c_char, name: *const c_char) => {
        let [text, name] = [module, name].map(|text| CStr::from_ptr(text).to_str().unwrap());
        let kernel = KERNELS.iter().position(|kernel| kernel.name == name && text.contains(&format!(".entry {name}(")));
        kernel.map_or(NOT_FOUND, |kernel| set(function, kernel))
    };
    cuLaunchKernel(
        kernel: usize, blocks: u32, _: u32, _: u32, threads: u32, _: u32, _: u32, _: u32, stream: usize,
        arguments: &[*const c_void; 4], _: *const c_void
    ) => in_context(|device| {
        let (mut state, buffers) = (state(), [1, 2, 3].map(|index| *arguments[index].cast::<usize>()));
        let is_reached = |address| address == 0 || state.find(address).is_some_and(|found| found.device.is_none_or(|own| own == device));
        if blocks == 0 || !buffers.into_iter().all(is_reached) || (stream != 0 && stream != device + 1) {
            return INVALID_VALUE;
        }
        state.launches[kernel] += 1;
        done(|| state.queue.push_back(Work::Kernel { kernel, blocks, threads, job: Box::new(*arguments[0].cast()), buffers }))
    });

    cuMemAlloc_v2(address: &mut usize, bytes: usize) => in_context(|device| state().allocate(address, bytes, Some(device)));
    cuMemAllocHost_v2(address: &mut usize, bytes: usize) => in_context(|_| state().allocate(address, bytes, None));
    cuMemFree_v2(address: usize) => in_context(|_| state().free(address));
    cuMemFreeHost(address: usize) => state().free(address);
    cuMemcpyAsync(target: usize, source: usize, bytes: usize, _: usize) =>
        in_context(|_| done(|| state().queue.push_back(Work::Copy { target, source, bytes })));
    cuPointerGetAttributes(count: c_uint, names: *const c_int, values: *const *mut c_void, address: usize) => {
        let place = state().find(address).map(|found| found.device);
        for index in 0..count as usize {
            match (*names.add(index), *values.add(index)) {
                (2, kind) => *kind.cast() = place.map_or(0u32, |device| 1 + u32::from(device.is_some())),
                (3, on_device) => *on_device.cast() = place.map_or(0, |_| address),
                (8, is_managed) => *is_managed.cast() = 0u32,
                (9, number) => *number.cast() = place.flatten().map_or(-2, |device| device as c_int),
                _ => return INVALID_VALUE,
            }
        }
        0
    };

    // A stream is its context.
    cuStreamCreate(stream: &mut usize, _: c_uint) => in_context(|device| set(stream, device + 1));
    cuStreamSynchronize(stream: usize) => if stream == 0 { in_context(|_| state().finish()) } else { state().finish() };
    cuEventCreate(event: &mut usize, _: c_uint) => in_context(|_| set(event, 1));
    cuEventRecord(_: usize, _: usize) => in_context(|_| 0);
    cuEventQuery(_: usize) => {
        let mut state = state();
        if state.queue.is_empty() { 0 } else { state.finish() + NOT_READY }
    };
    cuEventSynchronize(_: usize) => state().finish();
    cuEventDestroy_v2(_: usize) => 0;

    // These two are for the tests.
    mockLaunches(kernel: usize, launches: &mut usize) => set(launches, state().launches[kernel]);
    mockAllocations(allocations: &mut usize) => set(allocations, state().allocations.len());
}
