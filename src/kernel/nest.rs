//! Kernels that are loops: over runs, or over other kernels.

use std::sync::Arc;

use super::dispatch::{Routine, generated};
use super::{Axis, Extra, Kernel, Target};

/// A call for each row costs about as much as moving this many runs.
const MOST_RUNS_IN_LINE: usize = 32;

impl Kernel {
    /// One run.
    pub fn contig(target: Target, length: usize) -> Self {
        Self::new(target.pick(target.nests().contig), Axis::strided(length, 1, 1))
    }

    /// Runs along a narrow axis, as wide as its step.
    pub fn single(target: Target, outer: Axis) -> Self {
        assert!(outer.is_narrow());
        let width = outer.packed_step;
        let routine = target.pick(target.nests().single[outer.kind()][generated::width_class(width)]);
        Self { width, ..Self::new(routine, outer) }
    }

    /// Runs along two narrow axes, as wide as the inner one's step.
    pub fn double(target: Target, outer: Axis, inner: Axis) -> Self {
        assert!(outer.is_narrow() && inner.is_narrow());
        let width = inner.packed_step;
        let pair = target.nests().double[outer.kind()][inner.kind()][generated::width_class(width)];
        Self { inner, width, ..Self::new(target.pick(pair), outer) }
    }

    /// Runs of unequal length.
    pub fn hindexed(target: Target, outer: Axis) -> Self {
        assert!(outer.is_narrow() && outer.offsets.is_some() && outer.blocks.is_some());
        let without_branches = target.masked_unit_for_blocks(&outer).and_then(|unit| {
            let longest = outer.blocks.as_ref()?.extremes().1 as usize * outer.packed_step;
            let covering = unit.masked()?.hindexed.iter().find(|(moves, _)| longest <= moves * unit.bytes)?;
            // Lane numbers are compared as bytes.
            (longest / unit.grain <= u8::MAX.into()).then_some(covering.1)
        });
        Self::new(target.pick(without_branches.unwrap_or(target.nests().hindexed)), outer)
    }

    /// Calls `body` at each place of `outer`, for `iterations` of its own for each unit of the block there.
    pub fn outer(outer: Axis, body: Arc<Kernel>, iterations: usize) -> Self {
        let routine = match outer.blocks {
            Some(_) => generated::OUTER_HINDEXED,
            None => generated::OUTER_LOOPS[outer.kind()],
        };
        let inner = Axis { count: iterations, ..Axis::default() };
        Self { inner, extra: Extra::Calls, ..Self::new(routine, outer) }.with_part(Some(body))
    }

    /// Calls each kernel at its typed offset and its stream offset.
    pub fn sequence(members: impl Iterator<Item = ((isize, usize), Arc<Kernel>)>) -> Self {
        let (places, parts): (Vec<_>, _) = members.unzip();
        let outer = Axis { count: places.len(), ..Axis::default() };
        let routine = Routine { name: "sequence", entry: run_sequence };
        Self { parts, extra: Extra::Sequence(places), ..Self::new(routine, outer) }
    }

    /// Whether each run of an iteration takes an entry from a list.
    pub fn has_inner_list(&self) -> bool {
        self.inner.offsets.is_some()
    }

    /// The one axis of a kernel made by [`Self::single`], also behind a shuffle that is not worth a call.
    pub fn as_single(&self) -> Option<&Axis> {
        match (&self.extra, &self.fallback) {
            // A long list has a better loop of its own.
            (Extra::None, _) if self.outer.offsets.is_some() && self.outer.count > 8 * MOST_RUNS_IN_LINE => {
                None
            }
            (Extra::None, _) => (self.width == self.outer.packed_step).then_some(&self.outer),
            (Extra::Group(_), Some(plain)) if self.outer.count <= MOST_RUNS_IN_LINE => plain.as_single(),
            _ => None,
        }
    }
}

unsafe fn run_sequence(kernel: &Kernel, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let Extra::Sequence(places) = &kernel.extra else { unreachable!() };
    let packed = packed.wrapping_sub(places[first].1);
    for (&(offset, packed_offset), part) in places[first..first + count].iter().zip(&kernel.parts[first..]) {
        // SAFETY: this is one of the iterations for which the caller vouches.
        unsafe {
            part.run(typed.wrapping_offset(offset), packed.wrapping_add(packed_offset), 0, part.iterations())
        }
    }
}
