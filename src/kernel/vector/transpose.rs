//! Transposes: the outer loop steps by one run, and the inner loop strides across memory.
//!
//! A tile takes 16 bytes from each of a vector's worth of source rows, transposes them in registers, and
//! stores whole vectors. A last tile overlaps the one before, which is harmless in a copy.

use super::Tile;
use crate::kernel::axis::{opaque, step};
use crate::kernel::cache::{LINE, PRIVATE};
use crate::kernel::{Axis, Direction, Extra, Kernel, Target};

/// The tiles across a cache line.
const TILES: usize = LINE / 16;

/// A matrix that does not fit the cache is cut into panels of rows. Each gives a target row this many bytes.
const PANEL_BYTES: usize = if cfg!(fuzzing) { LINE } else { 16 * LINE };

impl Kernel {
    pub fn has_tiles(target: Target, width: usize) -> bool {
        target.tiles().any(|tiles| tiles.by_width.iter().any(|&(tile_width, _)| tile_width == width))
    }

    /// Transposes this kernel's rows, each a strided `inner` loop over runs, where tiles fit.
    pub fn transpose(mut self, target: Target, inner: &Axis) -> Self {
        let width = inner.packed_step;
        for tiles in target.tiles() {
            let Some(&(_, pair)) = tiles.by_width.iter().find(|(tile_width, _)| *tile_width == width) else {
                break;
            };
            let (across, along) = (tiles.bytes / width, 16 / width);
            let (rows, columns) =
                if target.direction == Direction::Pack { (along, across) } else { (across, along) };
            if across > 1 && self.outer.count >= rows && inner.count >= columns {
                self = Self { inner: inner.clone(), ..self.fronted_by(target.pick(pair), Extra::None) };
            }
        }
        self
    }
}

/// Rows of elements, `pitch` bytes apart.
#[derive(Clone, Copy)]
struct Matrix {
    start: *mut u8,
    pitch: isize,
}

impl Matrix {
    #[inline(always)]
    fn at(self, row: usize, byte: usize) -> *mut u8 {
        step(self.start, row, self.pitch).wrapping_add(byte)
    }
}

/// `W` is the width of a run, and `N` of them fill a lane.
#[inline(always)]
pub(in crate::kernel) unsafe fn run<V: Tile, const W: usize, const N: usize, const PACK: bool>(
    kernel: &Kernel,
    typed: *mut u8,
    packed: *mut u8,
    first: usize,
    count: usize,
) {
    let memory = Matrix { start: typed.wrapping_add(first * W), pitch: kernel.inner.stride };
    let stream = Matrix { start: packed, pitch: kernel.outer.packed_step as isize };
    let (source, target, rows, columns) = match PACK {
        true => (memory, stream, kernel.inner.count, count),
        false => (stream, memory, count, kernel.inner.count),
    };
    let tile_rows = V::LANES * N;
    // Where runs overlap, only their given order writes the right bytes.
    let overlaps = !PACK && count * W > memory.pitch.unsigned_abs();
    if rows < tile_rows || columns < N || overlaps {
        // SAFETY: the caller's promise.
        return unsafe { kernel.fall_back(typed, packed, first, count) };
    }

    // SAFETY: both matrices are all data, and hold a tile.
    unsafe { in_bands::<V, W, N>(source, target, rows, columns) }
}

/// A band is one cache line of each source row. It fills its target rows in order.
#[inline(always)]
unsafe fn in_bands<V: Tile, const W: usize, const N: usize>(
    source: Matrix,
    target: Matrix,
    rows: usize,
    columns: usize,
) {
    let tile_rows = V::LANES * N;
    let panel = if rows * columns * W > PRIVATE / 2 { PANEL_BYTES / W } else { rows };
    let mut top = 0;
    while top < rows {
        let bottom = if rows - top < 2 * panel { rows } else { top + panel };
        let mut column = 0;
        while column < columns {
            // A last band starts at the first tile that is left to do.
            let tiles = TILES.min((columns - column).div_ceil(N)).min(columns / N);
            column = column.min(columns - tiles * N);
            let mut row = top;
            while row < bottom {
                row = row.min(bottom - tile_rows);
                let from = Matrix { start: opaque(source.at(row, column * W)), ..source };
                let mut to = Matrix { start: opaque(target.at(column, row * W)), ..target };
                for index in (0..TILES).take_while(|&index| index < tiles) {
                    // SAFETY: the tile lies inside both matrices.
                    unsafe { tile::<V, W, N>(Matrix { start: from.at(0, 16 * index), ..from }, to) };
                    to.start = opaque(to.at(N, 0));
                }
                row += tile_rows;
            }
            column += tiles * N;
        }
        top = bottom;
    }
}

#[inline(always)]
unsafe fn tile<V: Tile, const W: usize, const N: usize>(from: Matrix, to: Matrix) {
    let lane_pitch = from.pitch.wrapping_mul(N as isize);
    // SAFETY: the caller vouches for `LANES * N` source rows of 16 bytes and `N` target rows of a vector.
    unsafe {
        let mut vectors = [V::load_lanes(from.start, lane_pitch); N];
        for (row, vector) in vectors.iter_mut().enumerate().skip(1) {
            *vector = V::load_lanes(from.at(row, 0), lane_pitch);
        }
        // Each perfect shuffle rotates an element's row and column numbers by one bit.
        for _ in 0..N.ilog2() {
            let before = vectors;
            for i in 0..N / 2 {
                [vectors[2 * i], vectors[2 * i + 1]] = V::zip::<W>(before[i], before[i + N / 2]);
            }
        }
        for (row, vector) in vectors.into_iter().enumerate() {
            V::store_lanes(to.at(row, 0), vector);
        }
    }
}
