//! Element loops on a transpose.
//!
//! The cells of the matrix are adjacent *along* one axis in the destination, and *across* it in the source. Tiles of
//! the source are transposed into a small buffer, and go from there to the destination row by row, as vectors.

use super::Numbers;
use super::rows::{Layers, Rows};
use crate::kernel::axis::step;
use crate::kernel::cache::Stage;
use crate::kernel::vector::weave;
use crate::kernel::{Action, Axis, Direction, Kernel, Nest, Operands, Routine, Target};

/// Small enough that the memory behind it stays in the first-level cache.
const TILE_BYTES: usize = 4096;

/// The adjacent bytes of the destination in each row of a tile.
const BAND_BYTES: usize = 256;

struct Transposed {
    numbers: Numbers,
    nest: Nest,
    packing: Target,
    /// The most cells along a tile. Tiles go in order, so only the cells of one need be disjoint.
    band: usize,
    /// For a tile of that many cells, if it has so few cells or rows that a weave suits it.
    weave: Option<Kernel>,
}

impl Operands for Transposed {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        self.numbers.callees(visit);
    }
}

/// The outer loop of `nest` must step by one run, and the inner loop must be strided.
pub(crate) fn kernel(target: Target, numbers: Numbers, nest: Nest) -> Option<Kernel> {
    let (cell, cells_apart) = (nest.width(), nest.inner.stride.unsigned_abs() / nest.width());
    let is_large = nest.outer.count.max(nest.inner.count) * cell >= 64;
    (numbers.loops.has_vectors() && cell.is_power_of_two() && cell <= 16 && cells_apart >= 2 && is_large)
        .then_some(())?;
    let band =
        if target.direction == Direction::Pack { usize::MAX } else { cells_apart }.min(BAND_BYTES / cell);
    let ((source_step, along), (_, across)) = target
        .direction
        .orient((nest.inner.stride, nest.inner.count), (nest.outer.packed_step as isize, nest.outer.count));
    let (packing, band) = (target.towards(Direction::Pack), band.min(along));
    let tile = tile(cell, band, across.min(TILE_BYTES), source_step);
    let weave = weave::kernel(packing, tile, || Action::Copy(packing).nest_kernel(tile));
    let operands = Transposed { numbers, nest, packing, band, weave };
    Kernel::along(nest.outer, &Routine { name: "apply_transposed", entry: by_tiles }, operands)
}

/// The loops that pack so many `rows` of a tile.
fn tile(cell: usize, cells: usize, rows: usize, source_step: isize) -> Nest {
    Nest::double(Axis::strided(rows, cell as isize, cells * cell), Axis::strided(cells, source_step, cell))
}

unsafe fn by_tiles(operands: &Transposed, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let Transposed { numbers, nest, packing, band, weave } = operands;
    let cell = nest.width();
    let memory = (typed.wrapping_add(first * cell), nest.inner.stride, nest.inner.count);
    let ((source, source_step, along), (target, target_step, across)) =
        numbers.direction.orient(memory, (packed, nest.outer.packed_step as isize, count));
    let mut stage = Stage::<TILE_BYTES>::EMPTY;
    let stage = stage.0.as_mut_ptr().cast::<u8>();
    for left in (0..along).step_by(*band) {
        let cells = (*band).min(along - left);
        let (line, source) = (cells * cell, step(source, left, source_step));
        let height = 1 << (TILE_BYTES / line).ilog2();
        for top in (0..across).step_by(height) {
            let (count, width) = (height.min(across - top), numbers.count(line));
            let target = step(target, top, target_step).wrapping_add(left * cell);
            let rows = Rows { target, source: stage, target_step, source_step: line as isize, count, width };
            // SAFETY: the tile lies inside the caller's matrix and fits the stage, which the copy fills.
            unsafe {
                let corner = source.wrapping_add(top * cell);
                match weave.as_ref().filter(|_| cells == *band) {
                    Some(weave) => weave.run(corner, stage, 0, count),
                    None => tile(cell, cells, count, source_step).copy(*packing, corner, stage, 0, count),
                }
                match target_step == line as isize {
                    true => numbers.loops.run(target, stage, count * width),
                    false => numbers.loops.strided(&rows, &Layers::ONE),
                }
            }
        }
    }
}
