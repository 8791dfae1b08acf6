//! The loops that touch memory.
//!
//! A [`Kernel`] is a routine with its operands. It knows loops and runs, and nothing of datatypes.

mod axis;
mod bands;
mod bundle;
pub(crate) mod cache;
mod dispatch;
pub(crate) mod element;
mod isa;
mod moves;
mod nest;
mod passes;
mod sorted;
mod streams;
mod target;
#[cfg_attr(
    not(any(target_arch = "x86", target_arch = "x86_64")),
    allow(dead_code, reason = "x86 uses it all")
)]
mod vector;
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

use std::sync::Arc;

pub(crate) use axis::Axis;
pub(crate) use bundle::Move;
use dispatch::Routine;
pub(crate) use dispatch::Unit;
pub use isa::Isa;
pub(crate) use passes::Pass;
use smallvec::SmallVec;
pub(crate) use sorted::{SortedRuns, Sorter};
pub(crate) use streams::Streams;
pub(crate) use target::Target;
pub(crate) use vector::pattern::{Cover, Readable};
pub(crate) use vector::shuffle::GroupSize;
pub(crate) use vector::windows::Windows;

/// Which way bytes move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From typed memory to the stream.
    Pack,
    /// From the stream to typed memory.
    Unpack,
}

impl Direction {
    /// Moves one run.
    ///
    /// # Safety
    /// Both sides must be valid for `length` bytes in this direction, and must not overlap.
    #[inline]
    pub(crate) unsafe fn copy(self, typed: *mut u8, packed: *mut u8, length: usize) {
        let (from, to) = if self == Self::Pack { (typed, packed) } else { (packed, typed) };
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

/// A routine and its operands.
pub(crate) struct Kernel {
    routine: Routine,
    /// The loop whose iterations a caller can choose.
    outer: Axis,
    inner: Axis,
    /// The length of each run. A kernel that calls others keeps here how many iterations it gives them at once.
    width: usize,
    extra: Extra,
    /// The kernels for one iteration of `outer`: one for all, or one for each. A single run needs none.
    parts: SmallVec<Arc<Kernel>, 1>,
    /// Takes over the counts that `routine` cannot handle.
    fallback: Option<Box<Kernel>>,
}

/// The operands that only some routines have.
enum Extra {
    None,
    /// The routine calls the kernel's parts.
    Calls,
    /// It calls each part at its own typed offset and stream offset.
    Sequence(Vec<(isize, usize)>),
    /// It calls this kernel at each place of the inner axis.
    Slice(Box<Kernel>),
    Bundle(Box<bundle::Bundle>),
    Passes(Vec<Pass>),
    Group(Box<vector::shuffle::Group>),
    Streams(Box<Streams>),
    /// It prefetches, and calls the fallback.
    Ahead,
    Sorted(Arc<SortedRuns>),
    Pattern(Arc<vector::pattern::Pattern>),
    Windows(Arc<Windows>),
    Weave(Box<vector::weave::Weave>),
}

impl Kernel {
    fn new(routine: Routine, outer: Axis) -> Self {
        let parts = SmallVec::new();
        Self { routine, outer, inner: Axis::default(), width: 0, extra: Extra::None, parts, fallback: None }
    }

    /// Moves `count` iterations of the outer loop, from `first`. `typed` is the origin of iteration 0, and
    /// `packed` is the place of iteration `first` in the stream.
    ///
    /// # Safety
    /// The iterations must exist. Their runs and their part of the stream must be valid in the kernel's
    /// direction, and the two must not overlap.
    #[inline(always)]
    pub unsafe fn run(&self, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
        // SAFETY: the constructors pair each routine with the operands that it reads, and take routines from
        // a `Target`, whose level this processor has.
        unsafe { (self.routine.entry)(self, typed, packed, first, count) }
    }

    /// # Safety
    /// As [`Self::run`].
    #[inline]
    unsafe fn fall_back(&self, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
        let fallback =
            self.fallback.as_ref().expect("a routine that declines counts is built with a fallback");
        // SAFETY: a fallback has the same outer loop.
        unsafe { fallback.run(typed, packed, first, count) }
    }

    /// A kernel that tries `routine` on the same loop first.
    fn fronted_by(self, routine: Routine, extra: Extra) -> Self {
        let (outer, parts) = (self.outer.clone(), self.parts.clone());
        Self { extra, parts, fallback: Some(Box::new(self)), ..Self::new(routine, outer) }
    }

    pub fn iterations(&self) -> usize {
        self.outer.count
    }

    /// Whether an iteration is one byte of the stream, whatever the layout.
    #[inline]
    pub fn counts_bytes(&self) -> bool {
        self.outer.packed_step == 1 && self.outer.blocks.is_none()
    }

    /// The kernel for iteration `index`, unless that is a single run.
    #[inline]
    pub fn part(&self, index: usize) -> Option<&Kernel> {
        self.parts.get(index).or(self.parts.first()).map(Arc::as_ref)
    }

    pub fn with_part(self, part: Option<Arc<Kernel>>) -> Self {
        Self { parts: part.into_iter().collect(), ..self }
    }

    /// Whether this kernel, or one of its passes, applies a pattern.
    pub fn permutes(&self) -> bool {
        match &self.extra {
            Extra::Passes(passes) => passes.iter().any(|pass| pass.kernel.permutes()),
            extra => matches!(extra, Extra::Pattern(_) | Extra::Group(_)),
        }
    }

    pub fn name(&self) -> &'static str {
        self.routine.name
    }

    /// The kernels to which this one hands its iterations.
    pub fn callees(&self) -> Vec<&Kernel> {
        match &self.extra {
            Extra::Calls | Extra::Sequence(_) => self.parts.iter().map(Arc::as_ref).collect(),
            Extra::Slice(slice) => vec![slice],
            Extra::Passes(passes) => passes.iter().map(|pass| &pass.kernel).collect(),
            Extra::Streams(streams) => {
                streams.kernel.as_ref().or(self.fallback.as_deref()).into_iter().collect()
            }
            Extra::Ahead => self.fallback.as_deref().into_iter().collect(),
            _ => Vec::new(),
        }
    }
}
