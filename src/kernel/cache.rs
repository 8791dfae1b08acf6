//! What is assumed of the caches, in bytes.

use std::mem::MaybeUninit;

pub(crate) const LINE: usize = 64;

/// What a core keeps to itself.
pub(crate) const PRIVATE: usize = scaled(2 << 20);

/// What the last level holds.
pub(crate) const SHARED: usize = scaled(24 << 20);

/// A fuzzer's inputs are small, so its caches are too.
const fn scaled(bytes: usize) -> usize {
    if cfg!(fuzzing) { bytes >> 11 } else { bytes }
}

/// Room on the stack that starts on a line, through which data passes while it stays in the cache.
#[repr(align(64))]
pub(crate) struct Stage<const BYTES: usize>(pub [MaybeUninit<u8>; BYTES]);

impl<const BYTES: usize> Stage<BYTES> {
    pub const EMPTY: Self = Self([MaybeUninit::uninit(); BYTES]);
}
