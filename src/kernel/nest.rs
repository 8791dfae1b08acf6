//! One or two loops over runs. Their operands are plain values, so they can run without a plan.

use super::cache::LINE;
use super::dispatch::generated;
use super::vector::transpose;
use super::{Axis, Operands, Routine, Target};

/// A run at each place of `inner`, at each place of `outer`. A single loop is `outer`, and may be ragged.
#[derive(Clone, Copy)]
pub(crate) struct Nest {
    pub outer: Axis,
    pub inner: Axis,
    /// The runs are visited in reversed groups of four.
    pub(super) reverses: bool,
    /// For a ragged loop, the mean length of a run, or 255 if it is longer.
    pub(super) mean: u8,
}

impl Operands for Nest {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        if self.reverses {
            visit("in_reversed_fours");
        }
    }
}

impl Nest {
    #[inline]
    pub fn single(only: Axis) -> Self {
        Self::double(only, Axis::once(only.packed_step))
    }

    #[inline]
    pub fn double(outer: Axis, inner: Axis) -> Self {
        Self { outer, inner, reverses: false, mean: 0 }
    }

    /// Runs of unequal length, with `size` bytes in all.
    #[inline]
    pub fn ragged(only: Axis, size: usize) -> Self {
        Self { mean: (size / only.count).min(u8::MAX.into()) as u8, ..Self::single(only) }
    }

    /// A processor that sees narrow runs a few lines apart in rising order may also prefetch the lines between them.
    /// This visits such runs in reversed groups of four. They are shorter than their stride, so none overlap.
    pub fn in_reversed_fours(self) -> Self {
        let innermost = if self.is_single() { self.outer } else { self.inner };
        Self { reverses: innermost.stride.unsigned_abs() > LINE && self.width() <= 24, ..self }
    }

    /// The bytes in a run, or in a unit of a ragged one.
    #[inline]
    pub fn width(&self) -> usize {
        self.inner.packed_step
    }

    #[inline]
    pub fn is_single(&self) -> bool {
        self.inner.count == 1 && self.outer.packed_step == self.width()
    }

    /// Whether the outer loop steps by one run, whose width is a power of two, and the inner loop is strided.
    #[inline]
    pub fn is_transpose(&self) -> bool {
        self.outer.stride == self.width() as isize
            && self.width().is_power_of_two()
            && !self.inner.is_listed()
    }

    /// The routine that copies any iterations, run by run.
    #[inline(always)]
    pub(super) fn plain_routine(&self, target: Target) -> &'static Routine<Self> {
        let (nests, class) = (target.nests(), generated::width_class(self.width()));
        target.pick(if self.outer.is_ragged() {
            // Masked moves take no branch on a run's length. There should be enough for twice the mean.
            let masked = target.masked_unit().filter(|unit| self.width().is_multiple_of(unit.grain));
            let enough = masked.and_then(|unit| {
                unit.masked()?
                    .hindexed
                    .iter()
                    .find(|(moves, _)| 2 * usize::from(self.mean) <= moves * unit.bytes)
            });
            enough.map_or(nests.hindexed, |(_, pair)| pair)
        } else if self.is_single() {
            nests.single[self.outer.kind()][class]
        } else {
            nests.double[self.outer.kind()][self.inner.kind()][class]
        })
    }

    /// # Safety
    /// As [`Kernel::run`](super::Kernel::run).
    #[inline(always)]
    pub(super) unsafe fn copy(
        &self,
        target: Target,
        typed: *mut u8,
        packed: *mut u8,
        first: usize,
        count: usize,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.is_transpose() || transpose::copy(target, self, typed, packed, first, count).is_none() {
                (self.plain_routine(target).entry)(self, typed, packed, first, count);
            }
        }
    }
}
