//! What is assumed of the caches, in bytes.

pub(crate) const LINE: usize = 64;

/// What a core keeps to itself.
pub(crate) const PRIVATE: usize = scaled(2 << 20);

/// What the last level holds.
pub(crate) const SHARED: usize = scaled(24 << 20);

/// A fuzzer's inputs are small, so its caches are too.
const fn scaled(bytes: usize) -> usize {
    if cfg!(fuzzing) { bytes >> 11 } else { bytes }
}
