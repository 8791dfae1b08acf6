//! Transposes: the outer loop steps by one run, and the inner loop strides across memory.
//!
//! A tile takes 16 bytes from each of a vector's worth of source rows, transposes them in registers, and
//! stores whole vectors. A last tile overlaps the one before, which is harmless in a copy.

use super::Tile;
use crate::kernel::{Axis, Direction, Extra, Kernel, Target};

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
        crate::kernel::axis::step(self.start, row, self.pitch).wrapping_add(byte)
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

    // A band is one cache line of each source row, and fills its target rows from start to end.
    let band = 64 / W;
    for band_start in (0..columns).step_by(band) {
        let band_end = (band_start + band).min(columns);
        for row in (0..rows).step_by(tile_rows) {
            let row = row.min(rows - tile_rows);
            for column in (band_start..band_end).step_by(N) {
                let column = column.min(columns - N);
                let from = Matrix { start: source.at(row, column * W), ..source };
                // SAFETY: the tile lies inside both matrices, which are all data.
                unsafe { tile::<V, W, N>(from, Matrix { start: target.at(column, row * W), ..target }) }
            }
        }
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
