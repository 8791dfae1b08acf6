//! Each call runs with its first allocation failing, then its second, and so on. An abort fails the test.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::c_int;
use std::ptr;

use yaksa::*;

const SUCCESS: c_int = 0;
const OUT_OF_MEM: c_int = 1;
const INT: Type = Type(14);
const SUM: Operation = Operation(2);
const NO_INFO: Info = Info(ptr::null_mut());

thread_local! {
    /// How many more allocations succeed on this thread.
    static ALLOWANCE: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Rationed;

#[global_allocator]
static ALLOCATOR: Rationed = Rationed;

// SAFETY: every block is the system allocator's.
unsafe impl GlobalAlloc for Rationed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(left) = ALLOWANCE.get().checked_sub(1) else { return ptr::null_mut() };
        ALLOWANCE.set(left);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Repeats the call with ever more memory until it succeeds, and gives the number of failures.
#[track_caller]
fn starve(mut call: impl FnMut() -> c_int) -> usize {
    let mut allowance = 0;
    loop {
        ALLOWANCE.set(allowance);
        let code = call();
        ALLOWANCE.set(usize::MAX);
        if code == SUCCESS {
            return allowance;
        }
        assert_eq!(code, OUT_OF_MEM, "after {allowance} allocations");
        allowance += 1;
    }
}

/// # Safety
/// The result must be used while `place` lives.
unsafe fn out<T>(place: &mut T) -> Out<T> {
    // SAFETY: the caller's promise.
    unsafe { Out::new(place) }
}

/// More handles than fit the part of a table that is never allocated.
unsafe fn handles() {
    let (mut infos, mut copy) = ([NO_INFO; 1100], Type::NULL);
    // SAFETY: every pointer is to a local of the right size.
    unsafe {
        assert!(infos.iter_mut().map(|info| starve(|| yaksa_info_create(out(info)))).sum::<usize>() > 0);
        for info in infos {
            starve(|| {
                yaksa_info_keyval_append(info, c"yaksa_gpu_driver".as_ptr(), c"nogpu".as_ptr().cast(), 6)
            });
            starve(|| yaksa_type_create_dup(INT, info, out(&mut copy)));
            assert_eq!(starve(|| yaksa_info_free(info)), 0);
        }
        assert_eq!(starve(|| yaksa_type_free(copy)), 0);
    }
}

unsafe fn transfers() {
    let (source, mut target, mut packed) = ([1, 2, 3, 4, 5], [0; 5], [0; 3]);
    let (mut evens, mut number, mut segments) = (Type::NULL, 0, [[0usize; 2]; 3]);
    let (from, to, stream) = (source.as_ptr().cast(), target.as_mut_ptr().cast(), packed.as_mut_ptr().cast());
    let (copy, list) = (Operation::REPLACE, segments.as_mut_ptr().cast());
    // SAFETY: every pointer is to a local of the right size.
    unsafe {
        starve(|| yaksa_type_create_vector(3, 1, 2, INT, NO_INFO, out(&mut evens)));
        // A type is planned only once it has been used for a while.
        for _ in 0..100 {
            starve(|| dtpack_pack_external32(from, 1, evens, 0, stream, 12, out(&mut number), NO_INFO));
            starve(|| dtpack_unpack_external32(stream, 12, to, 1, evens, 0, out(&mut number), NO_INFO));
            starve(|| dtpack_copy(from, 1, evens, to, 1, evens, out(&mut number), NO_INFO, SUM));
            starve(|| yaksa_pack(from, 1, evens, 0, stream, 12, out(&mut number), NO_INFO, copy));
            starve(|| yaksa_unpack(stream, 12, to, 1, evens, 0, out(&mut number), NO_INFO, SUM));
            starve(|| yaksa_iov(ptr::null(), 1, evens, 0, list, 3, out(&mut number)));
            starve(|| yaksa_iov_len_max(1, evens, 8, out(&mut 0), out(&mut number)));
            starve(|| dtpack_external32_size(1, evens, out(&mut number)));
            starve(|| dtpack_type_supports(evens, SUM, out(&mut 0)));
            starve(|| dtpack_check_alignment(from, 1, evens));
        }
    }
    assert_eq!((target, packed, segments), ([3, 0, 9, 0, 15], [1, 3, 5], [[0, 4], [8, 4], [16, 4]]));
}

/// This is one test, since it starts and stops the library.
#[test]
fn no_call_aborts_for_lack_of_memory() {
    // SAFETY: no other thread runs a test, and the functions above need only a library that has been started.
    unsafe {
        std::env::set_var("DTPACK_CHECK_ALIGNMENT", "1");
        assert!(starve(|| yaksa_init(NO_INFO)) > 0);
        handles();
        transfers();
        assert_eq!(starve(|| yaksa_finalize()), 0);
    }
}
