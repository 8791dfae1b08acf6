//! Copies of one run. They are untyped, so padding is moved like data and nothing passes through x87.
//!
//! For each: `from` must be readable and `to` writable for the run's length, and the two must not overlap.

use std::ptr::copy_nonoverlapping;

/// From this length the C library's copy, which knows the processor's string instructions, repays its call.
const LIBRARY_COPY: usize = 16 << 10;

#[inline(always)]
pub unsafe fn exact<const N: usize>(from: *const u8, to: *mut u8) {
    // SAFETY: the run has N bytes.
    unsafe { copy_nonoverlapping(from, to, N) }
}

/// `length` is from HEAD to HEAD + TAIL. Bytes in the middle may be written twice, with the same value.
#[inline(always)]
pub unsafe fn double<const HEAD: usize, const TAIL: usize>(from: *const u8, to: *mut u8, length: usize) {
    const { assert!(TAIL <= HEAD) };
    // SAFETY: both moves lie inside the run.
    unsafe {
        exact::<HEAD>(from, to);
        exact::<TAIL>(from.add(length - TAIL), to.add(length - TAIL));
    }
}

/// `length` is above 128.
#[inline(always)]
pub unsafe fn long(from: *const u8, to: *mut u8, length: usize) {
    // SAFETY: every move starts at or after the run's start and ends at or before its end.
    unsafe {
        if length >= LIBRARY_COPY {
            return copy_nonoverlapping(from, to, length);
        }
        exact::<64>(from, to);
        // Stores within a cache line are the cheapest, so align those and let the ends overlap them.
        let mut done = 64 - to.addr() % 64;
        while done + 128 < length {
            exact::<128>(from.add(done), to.add(done));
            done += 128;
        }
        if done + 64 < length {
            exact::<64>(from.add(done), to.add(done));
        }
        exact::<64>(from.add(length - 64), to.add(length - 64));
    }
}

#[inline(always)]
pub unsafe fn any(from: *const u8, to: *mut u8, length: usize) {
    // SAFETY: each arm's lengths are those that its move accepts.
    unsafe {
        if length <= 16 {
            match length {
                8.. => double::<8, 8>(from, to, length),
                4.. => double::<4, 4>(from, to, length),
                2.. => double::<2, 2>(from, to, length),
                1 => exact::<1>(from, to),
                0 => {}
            }
        } else if length <= 32 {
            double::<16, 16>(from, to, length);
        } else if length <= 64 {
            double::<32, 32>(from, to, length);
        } else if length <= 128 {
            double::<64, 64>(from, to, length);
        } else {
            long(from, to, length);
        }
    }
}
