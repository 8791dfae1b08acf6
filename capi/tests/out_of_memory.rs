//! Whichever allocation fails, a call succeeds, or returns the error and leaks nothing. An abort fails the test.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::c_int;
use std::ptr;

use yaksa::*;

const OUT_OF_MEM: c_int = 1;
const NO_INFO: Info = Info(ptr::null_mut());
const INT: Type = Type(14);
const SUM: Operation = Operation(2);

thread_local! {
    /// How many allocations succeed before all fail.
    static ALLOWED: Cell<usize> = const { Cell::new(usize::MAX) };
    static BYTES_HELD: Cell<usize> = const { Cell::new(0) };
}

struct Failing;

#[global_allocator]
static ALLOCATOR: Failing = Failing;

// SAFETY: every call fails, or goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Failing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(left) = ALLOWED.get().checked_sub(1) else { return ptr::null_mut() };
        ALLOWED.set(left);
        BYTES_HELD.set(BYTES_HELD.get().wrapping_add(layout.size()));
        // SAFETY: the caller keeps this method's contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BYTES_HELD.set(BYTES_HELD.get().wrapping_sub(layout.size()));
        // SAFETY: the caller keeps this method's contract.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Makes the call with room for no allocation, then one, and so on until it succeeds. Returns the number of failures.
#[track_caller]
fn until_it_succeeds(mut call: impl FnMut() -> c_int) -> usize {
    let mut allowed = 0;
    loop {
        let held = BYTES_HELD.get();
        ALLOWED.set(allowed);
        let code = call();
        ALLOWED.set(usize::MAX);
        if code == 0 {
            return allowed;
        }
        assert_eq!((code, BYTES_HELD.get()), (OUT_OF_MEM, held), "with {allowed} allocations");
        allowed += 1;
    }
}

/// Calls a constructor in that way, with the arguments before its info.
macro_rules! make {
    ($constructor:ident($($argument:expr),*)) => {{
        let mut made = Type::NULL;
        // SAFETY: each array is as long as its count.
        until_it_succeeds(|| unsafe { $constructor($($argument,)* NO_INFO, Out::new(&mut made)) });
        made
    }};
}

fn flattened(datatype: Type) -> Vec<u8> {
    let mut size = 0;
    // SAFETY: the result is a local.
    until_it_succeeds(|| unsafe { yaksa_flatten_size(datatype, Out::new(&mut size)) });
    let mut flat = vec![0u8; size];
    // SAFETY: the buffer has the size that was asked for.
    until_it_succeeds(|| unsafe { yaksa_flatten(datatype, flat.as_mut_ptr().cast()) });
    flat
}

fn unflattened(flat: &[u8]) -> Type {
    let mut made = Type::NULL;
    // SAFETY: the buffer holds a flattened type.
    until_it_succeeds(|| unsafe { yaksa_unflatten(Out::new(&mut made), flat.as_ptr().cast()) });
    made
}

/// More handles than fit the part of a table that is never allocated.
unsafe fn handles() {
    let (mut infos, mut copy) = ([NO_INFO; 1100], Type::NULL);
    // SAFETY: every pointer is to a local of the right size.
    unsafe {
        // The first copy gives the original the cache that they share, which is no leak.
        assert_eq!(yaksa_type_create_dup(INT, NO_INFO, Out::new(&mut copy)), 0);
        assert!(
            infos
                .iter_mut()
                .map(|info| until_it_succeeds(|| yaksa_info_create(Out::new(info))))
                .sum::<usize>()
                > 0
        );
        for info in infos {
            until_it_succeeds(|| {
                yaksa_info_keyval_append(info, c"yaksa_gpu_driver".as_ptr(), c"nogpu".as_ptr().cast(), 6)
            });
            until_it_succeeds(|| yaksa_type_create_dup(INT, info, Out::new(&mut copy)));
            assert_eq!(until_it_succeeds(|| yaksa_info_free(info)), 0);
        }
        assert_eq!(until_it_succeeds(|| yaksa_type_free(copy)), 0);
    }
}

unsafe fn transfers() {
    let (source, mut target, mut packed) = ([1, 2, 3, 4, 5], [0; 5], [0; 3]);
    let (mut evens, mut number, mut segments) = (Type::NULL, 0, [[0usize; 2]; 3]);
    let (from, to, stream) = (source.as_ptr().cast(), target.as_mut_ptr().cast(), packed.as_mut_ptr().cast());
    let (copy, list) = (Operation::REPLACE, segments.as_mut_ptr().cast());
    // SAFETY: every pointer is to a local of the right size.
    unsafe {
        until_it_succeeds(|| yaksa_type_create_vector(3, 1, 2, INT, NO_INFO, Out::new(&mut evens)));
        // A type is planned only once it has been used for a while.
        for _ in 0..100 {
            until_it_succeeds(|| {
                dtpack_pack_external32(from, 1, evens, 0, stream, 12, Out::new(&mut number), NO_INFO)
            });
            until_it_succeeds(|| {
                dtpack_unpack_external32(stream, 12, to, 1, evens, 0, Out::new(&mut number), NO_INFO)
            });
            until_it_succeeds(|| {
                dtpack_copy(from, 1, evens, to, 1, evens, Out::new(&mut number), NO_INFO, SUM)
            });
            until_it_succeeds(|| {
                yaksa_pack(from, 1, evens, 0, stream, 12, Out::new(&mut number), NO_INFO, copy)
            });
            until_it_succeeds(|| {
                yaksa_unpack(stream, 12, to, 1, evens, 0, Out::new(&mut number), NO_INFO, SUM)
            });
            until_it_succeeds(|| yaksa_iov(ptr::null(), 1, evens, 0, list, 3, Out::new(&mut number)));
            until_it_succeeds(|| yaksa_iov_len_max(1, evens, 8, Out::new(&mut 0), Out::new(&mut number)));
            until_it_succeeds(|| dtpack_external32_size(1, evens, Out::new(&mut number)));
            until_it_succeeds(|| dtpack_type_supports(evens, SUM, Out::new(&mut 0)));
            until_it_succeeds(|| dtpack_check_alignment(from, 1, evens));
        }
    }
    assert_eq!((target, packed, segments), ([3, 0, 9, 0, 15], [1, 3, 5], [[0, 4], [8, 4], [16, 4]]));
}

fn types() {
    let (rising, far) = (Vec::from_iter(0..200isize), [0, isize::MAX / 4096]);
    let [rising, far, twos, fives] = [&rising[..], &far, &[2; 6], &[5; 6]].map(<[_]>::as_ptr);
    let (cyclic, pointlike) = ([1; 3], make!(yaksa_type_create_resized(INT, 0, 0)));
    let mut types = vec![
        Type::NULL,
        make!(yaksa_type_create_dup(INT)),
        make!(yaksa_type_create_contig(3, INT)),
        make!(yaksa_type_create_vector(3, 1, 2, INT)),
        make!(yaksa_type_create_hvector(3, 0, 8, INT)),
        make!(yaksa_type_create_indexed_block(200, 1, rising, pointlike)),
        make!(yaksa_type_create_hindexed_block(2, 0, far, INT)),
        make!(yaksa_type_create_indexed(200, rising, rising, INT)),
        make!(yaksa_type_create_hindexed(2, twos, far, INT)),
        make!(yaksa_type_create_subarray(6, fives, twos, twos, 0, INT)),
        make!(dtpack_type_create_darray(0, 3, fives, cyclic.as_ptr(), twos, twos, 0, INT)),
    ];
    let deep = (0..40).fold(INT, |child, _| make!(yaksa_type_create_hvector(1, 1, 8, child)));
    let members = Vec::from_iter((1..=50).map(Type).chain([deep]).chain(types.clone()).cycle().take(200));
    types.push(make!(yaksa_type_create_struct(200, rising, rising, members.as_ptr())));

    for datatype in types {
        let flat = flattened(datatype);
        let again = unflattened(&flat);
        assert_eq!((flattened(again), again == Type::NULL), (flat, datatype == Type::NULL));
        // SAFETY: nothing uses the handle.
        until_it_succeeds(|| unsafe { yaksa_type_free(again) });
    }

    let s390x = dtpack::Dialect { abi: dtpack::Abi::S390X, ..dtpack::Dialect::NATIVE };
    let foreign = s390x.parse("contig(2,struct([1,1],[0,8],[f64,indexed([1,2],[0,3],i32)]))").unwrap();
    assert_ne!(unflattened(&foreign.flatten()), Type::NULL);
}

/// This is one test, since it starts and stops the library.
#[test]
fn every_allocation_may_fail() {
    // SAFETY: no other thread runs a test, and the functions above need only a library that has been started.
    unsafe {
        std::env::set_var("DTPACK_CHECK_ALIGNMENT", "1");
        assert!(until_it_succeeds(|| yaksa_init(NO_INFO)) > 0);
        handles();
        transfers();
        types();
        assert_eq!(until_it_succeeds(|| yaksa_finalize()), 0);
    }
}
