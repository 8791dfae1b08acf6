//! What an element loop is made from: values that lie in memory, and a rule that makes one from another.

use std::num::Wrapping;

/// A value as it lies in memory, at any alignment.
pub(super) trait Stored: Copy {
    /// The distance between adjacent values.
    const SIZE: usize = size_of::<Self>();

    /// # Safety
    /// The value's data bytes at `from` are readable and initialised.
    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        // SAFETY: the caller's; a type that keeps this method has no padding and no invalid value.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    /// # Safety
    /// The value's data bytes at `to` are writable.
    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: the caller's.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }
}

macro_rules! stored_plainly {
    ($($type:ty)*) => { $(impl Stored for $type {} impl Stored for Wrapping<$type> {})* };
}

stored_plainly!(i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 half::f16 half::bf16 f32 f64);

/// Two values, the second of them `GAP` bytes after the first. The gap is neither read nor written.
#[derive(Clone, Copy)]
pub(super) struct Both<A, B, const GAP: usize = 0>(pub A, pub B);

impl<A: Stored, B: Stored, const GAP: usize> Stored for Both<A, B, GAP> {
    const SIZE: usize = A::SIZE + GAP + B::SIZE;

    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        // SAFETY: both halves are data bytes of this value.
        unsafe { Self(A::load(from), B::load(from.add(A::SIZE + GAP))) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: both halves are data bytes of this value.
        unsafe {
            self.0.store(to);
            self.1.store(to.add(A::SIZE + GAP));
        }
    }
}

/// How much machine code a rule deserves.
#[derive(Clone, Copy)]
pub(super) enum Code {
    /// One value at a time.
    Scalar,
    /// Vectors of each width for runs.
    Vectors,
    /// Also a loop for each short row length.
    Unrolled,
}

/// Gives the new value of one target.
pub(super) trait Rule {
    type Source: Stored;
    type Target: Stored;
    const CODE: Code;

    /// `target` loads the old value, so a rule that never calls it may write to uninitialised memory.
    fn apply(source: Self::Source, target: impl FnOnce() -> Self::Target) -> Self::Target;
}
