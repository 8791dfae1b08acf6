//! The loops that touch memory.
//!
//! A [`Kernel`] is a routine with its operands. It knows loops and runs, and nothing of datatypes. Each family of
//! kernels has a file with its operands and its constructor. A constructor returns `None` where the family does not
//! apply, and also where there is no memory.

mod action;
mod axis;
pub(crate) mod bands;
pub(crate) mod bundle;
pub(crate) mod cache;
pub(crate) mod calls;
mod dispatch;
pub(crate) mod element;
mod isa;
pub(crate) mod mirror;
mod moves;
mod nest;
pub(crate) mod passes;
pub(crate) mod prefetch;
pub(crate) mod sorted;
pub(crate) mod streams;
mod target;
#[cfg_attr(
    not(any(target_arch = "x86", target_arch = "x86_64")),
    allow(dead_code, reason = "x86 uses it all")
)]
pub(crate) mod vector;
mod words;

cfg_if::cfg_if! {
    if #[cfg(any(target_arch = "x86", target_arch = "x86_64"))] {
        mod x86;
        use x86 as arch;
    } else if #[cfg(target_arch = "aarch64")] {
        mod aarch64;
        use aarch64 as arch;
    } else {
        mod portable;
        use portable as arch;
    }
}

use std::mem::ManuallyDrop;

pub(crate) use action::Action;
pub(crate) use axis::Axis;
pub(crate) use dispatch::VectorUnit;
pub use isa::Isa;
pub(crate) use nest::Nest;
pub(crate) use target::Target;

use crate::heap::Arc;

/// Which way bytes move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From typed memory to the stream.
    Pack,
    /// From the stream to typed memory.
    Unpack,
}

impl Direction {
    /// The source and the destination.
    #[inline(always)]
    pub(crate) fn orient<T>(self, typed: T, packed: T) -> (T, T) {
        if self == Self::Pack { (typed, packed) } else { (packed, typed) }
    }

    /// Moves one run.
    ///
    /// # Safety
    /// Both sides must be valid for `length` bytes in this direction, and must not overlap.
    #[inline]
    pub(crate) unsafe fn copy(self, typed: *mut u8, packed: *mut u8, length: usize) {
        let (from, to) = self.orient(typed, packed);
        // SAFETY: the caller's promise.
        unsafe { moves::any(from, to, length) }
    }
}

/// Bytes that are adjacent in typed memory and in the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub offset: i64,
    pub length: usize,
}

impl Run {
    #[inline]
    pub fn end(self) -> i64 {
        self.offset + self.length as i64
    }
}

/// A function that moves memory, for operands of type `O`. Its contract is that of [`Kernel::run`].
#[repr(C)]
pub(crate) struct Routine<O> {
    pub name: &'static str,
    pub entry: unsafe fn(&O, typed: *mut u8, packed: *mut u8, first: usize, count: usize),
}

/// A [`Routine`] without the type of its operands.
#[repr(C)]
struct AnyRoutine {
    name: &'static str,
    entry: unsafe fn(*const (), *mut u8, *mut u8, usize, usize),
}

/// What a routine reads besides its arguments.
pub(crate) trait Operands: Send + Sync + 'static {
    /// Names the routines to which this one hands its work.
    fn callees(&self, _visit: &mut dyn FnMut(&'static str)) {}
}

impl Operands for () {}

/// A routine with its operands. Clones share the operands.
pub(crate) struct Kernel {
    routine: &'static AnyRoutine,
    /// From `Arc::into_raw`, so that a call need not work out where the operands start.
    operands: *const dyn Operands,
    pub iterations: usize,
    /// The stream's bytes in each iteration, or zero if the iterations are blocks of unequal length.
    pub grain: usize,
}

// SAFETY: the pointer stands for an `Arc` of operands, which are `Send` and `Sync`.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

impl Kernel {
    pub fn new<O: Operands>(
        routine: &'static Routine<O>,
        operands: O,
        iterations: usize,
        grain: usize,
    ) -> Option<Self> {
        let operands = Arc::into_raw(Arc::try_new(operands).ok()?);
        // SAFETY: the two structs have one layout, and a reference is passed as a pointer is.
        let routine = unsafe { &*std::ptr::from_ref(routine).cast::<AnyRoutine>() };
        Some(Self { routine, operands, iterations, grain })
    }

    /// A kernel whose iterations are those of `outer`.
    fn along<O: Operands>(outer: Axis, routine: &'static Routine<O>, operands: O) -> Option<Self> {
        Self::new(routine, operands, outer.count, if outer.is_ragged() { 0 } else { outer.packed_step })
    }

    /// Moves `count` iterations from `first`. `typed` is the origin of iteration 0, and `packed` is the place of
    /// iteration `first` in the stream.
    ///
    /// # Safety
    /// The iterations must exist, and the lists of the kernel's axes must still be alive. The iterations' runs and
    /// their part of the stream must be valid in the kernel's direction, and the two must not overlap.
    #[inline(always)]
    pub unsafe fn run(&self, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
        // SAFETY: `new` paired the routine with its operands. Routines come from a `Target`, whose level this
        // processor has.
        unsafe { (self.routine.entry)(self.operands.cast(), typed, packed, first, count) }
    }

    /// Names this kernel's routine, and then those that it calls.
    pub fn names(&self, visit: &mut dyn FnMut(&'static str)) {
        visit(self.routine.name);
        // SAFETY: the kernel holds a count of the operands.
        unsafe { &*self.operands }.callees(visit);
    }
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        // SAFETY: the pointer came from `into_raw`, and this kernel keeps its own count.
        let shared = ManuallyDrop::new(unsafe { Arc::from_raw(self.operands) });
        Self { operands: Arc::into_raw(Arc::clone(&shared)), ..*self }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `into_raw`, and this gives up the kernel's count.
        drop(unsafe { Arc::from_raw(self.operands) });
    }
}
