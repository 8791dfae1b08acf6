//! Kernels that are loops: over runs, or over other kernels.

use std::sync::Arc;

use super::dispatch::{Routine, generated};
use super::{Axis, Column, Extra, Kernel, Target, Unit};

/// A block of items is moved column by column, so it should stay in the first-level cache.
const COLUMN_BLOCK_BYTES: usize = 8192;

impl Kernel {
    /// The most items that [`Self::columns`] moves out of order.
    pub const COLUMN_BLOCK: usize = 64;

    /// Below this many items, a call for each column costs more than a call for each item.
    pub const FEWEST_COLUMN_ITEMS: usize = 6;

    /// One run.
    pub fn contig(target: Target, length: usize) -> Self {
        Self::new(target.pick(target.nests().contig), Axis::strided(length, 1, 1))
    }

    /// Runs of `width` bytes along a narrow axis.
    pub fn single(target: Target, outer: Axis, width: usize) -> Self {
        assert!(outer.is_narrow());
        let table = if outer.packed_step == width { &target.nests().single } else { &target.nests().column };
        let routine = target.pick(table[outer.kind()][generated::width_class(width)]);
        Self { width, ..Self::new(routine, outer) }
    }

    /// Runs along two narrow axes, as wide as the inner one's step.
    pub fn double(target: Target, outer: Axis, inner: Axis) -> Self {
        assert!(outer.is_narrow() && inner.is_narrow());
        let width = inner.packed_step;
        let pair = target.nests().double[outer.kind()][inner.kind()][generated::width_class(width)];
        Self { inner, width, ..Self::new(target.pick(pair), outer) }
    }

    /// Runs of unequal length, none above `longest`. `masked` is a unit in whose lanes all lengths are whole.
    pub fn hindexed(target: Target, outer: Axis, longest: usize, masked: Option<&Unit>) -> Self {
        assert!(outer.is_narrow() && outer.offsets.is_some() && outer.blocks.is_some());
        let without_branches = masked.and_then(|unit| {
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

    /// Moves blocks of this kernel's items column by column. The columns must follow the same outer loop.
    pub fn columns(self, columns: Vec<Column>) -> Self {
        let footprint = self.outer.stride.unsigned_abs().min(64 * columns.len()).max(self.outer.packed_step);
        let block = (COLUMN_BLOCK_BYTES / footprint).clamp(8, Self::COLUMN_BLOCK);
        let routine = Routine { name: "columns", entry: run_columns };
        Self {
            inner: Axis { count: block, ..Axis::default() },
            ..self.fronted_by(routine, Extra::Columns(columns))
        }
    }

    /// The one axis of a kernel made by [`Self::single`].
    pub fn as_single(&self) -> Option<&Axis> {
        (matches!(self.extra, Extra::None) && self.width == self.outer.packed_step).then_some(&self.outer)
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

unsafe fn run_columns(kernel: &Kernel, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let Extra::Columns(columns) = &kernel.extra else { unreachable!() };
    if count < Kernel::FEWEST_COLUMN_ITEMS {
        // SAFETY: the caller's promise.
        return unsafe { kernel.fall_back(typed, packed, first, count) };
    }
    for done in (0..count).step_by(kernel.inner.count) {
        let (packed, items) =
            (packed.wrapping_add(done * kernel.outer.packed_step), kernel.inner.count.min(count - done));
        for column in columns {
            let (typed, packed) =
                (typed.wrapping_offset(column.offset), packed.wrapping_add(column.packed_offset));
            // SAFETY: a column is part of each of these iterations.
            unsafe { column.kernel.run(typed, packed, first + done, items) }
        }
    }
}
