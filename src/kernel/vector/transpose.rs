//! Transposes: the outer loop steps by one run, and the inner loop strides across memory.
//!
//! A tile takes 16 bytes from each of a vector's worth of source rows, transposes them in registers, and
//! stores whole vectors. A last tile overlaps the one before, which is harmless in a copy.

use super::Tile;
use crate::kernel::axis::{opaque, step};
use crate::kernel::cache::{LINE, PRIVATE, SHARED};
use crate::kernel::{Axis, Direction, Extra, Kernel, Target, arch};

/// The tiles across a cache line.
const TILES: usize = LINE / 16;

/// A matrix that does not fit the cache is cut into panels of so many rows.
const PANEL_ROWS: usize = if cfg!(fuzzing) { 64 } else { 512 };

impl Kernel {
    pub fn has_tiles(target: Target, width: usize) -> bool {
        target.tiles().any(|tiles| tiles.by_width.iter().any(|&(tile_width, _)| tile_width == width))
    }

    /// Transposes this kernel's rows, each a strided `inner` loop over runs, where tiles fit.
    pub fn transpose(mut self, target: Target, inner: &Axis) -> Self {
        let width = inner.packed_step;
        for tiles in target.tiles() {
            let Some(&(_, pair)) = tiles.by_width.iter().find(|(tile_width, _)| *tile_width == width) else {
                continue;
            };
            let (across, along) = (tiles.bytes / width, 16 / width);
            let (rows, columns) =
                if target.direction == Direction::Pack { (along, across) } else { (across, along) };
            if self.outer.count >= rows && inner.count >= columns {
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
    /// The steps of `unit` bytes that take every row to its next multiple of `boundary`.
    #[inline(always)]
    fn to_boundary(self, boundary: usize, unit: usize) -> Option<usize> {
        let bytes = boundary - self.start.addr() % boundary;
        (self.pitch.unsigned_abs().is_multiple_of(boundary) && bytes.is_multiple_of(unit))
            .then_some(bytes / unit)
    }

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
    unsafe {
        match rows == tile_rows {
            true => in_one_row::<V, W, N>(source, target, columns),
            false => in_bands::<V, W, N>(source, target, rows, columns),
        }
    }
}

/// A matrix that is one tile high needs no bands.
#[inline(always)]
unsafe fn in_one_row<V: Tile, const W: usize, const N: usize>(
    source: Matrix,
    target: Matrix,
    columns: usize,
) {
    for column in (0..columns).step_by(N).map(|column| column.min(columns - N)) {
        let from = Matrix { start: opaque(source.at(0, column * W)), ..source };
        // SAFETY: the tile lies inside both matrices.
        unsafe { tile::<V, W, N>(from, Matrix { start: opaque(target.at(column, 0)), ..target }) };
    }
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
    let bytes = rows * columns * W;
    let panel = if bytes > PRIVATE / 2 { PANEL_ROWS } else { rows };
    // Where all rows lie alike, a short first step brings the bands into line with the cache, and the stores.
    let first_tiles = source.to_boundary(LINE, 16).filter(|_| columns >= 2 * TILES * N).unwrap_or(TILES);
    let first_rows =
        target.to_boundary(16 * V::LANES, W).filter(|_| rows >= 4 * tile_rows).unwrap_or(tile_rows);
    let mut top = 0;
    while top < rows {
        let bottom = if rows - top < 2 * panel { rows } else { top + panel };
        let mut column = 0;
        while column < columns {
            // A last band starts at the first tile that is left to do.
            let tiles = if column == 0 { first_tiles } else { TILES }
                .min((columns - column).div_ceil(N))
                .min(columns / N);
            column = column.min(columns - tiles * N);
            let from = Matrix { start: source.at(top, column * W), ..source };
            let to = Matrix { start: target.at(column, top * W), ..target };
            // SAFETY: the band lies inside both matrices, and a panel is no shorter than a tile.
            unsafe { band::<V, W, N>(from, to, tiles, first_rows, bottom - top, bytes > SHARED / 3) };
            column += tiles * N;
        }
        top = bottom;
    }
}

/// So many `tiles` side by side, down so many `rows`. The second step starts at row `first_rows`.
#[inline(always)]
unsafe fn band<V: Tile, const W: usize, const N: usize>(
    source: Matrix,
    target: Matrix,
    tiles: usize,
    first_rows: usize,
    rows: usize,
    prefetches: bool,
) {
    let (mut from, mut top, mut left, mut advance) =
        (source.start, target.start, rows - V::LANES * N, first_rows);
    loop {
        let mut to = top;
        if prefetches {
            for row in 0..V::LANES * N {
                // The end of the next band: the processor follows far fewer rows than a panel has.
                arch::prefetch(step(from, row, source.pitch).wrapping_add(2 * LINE - 1));
            }
        }
        for index in (0..TILES).take_while(|&index| index == 0 || index < tiles) {
            // SAFETY: the tile lies inside the band.
            unsafe {
                tile::<V, W, N>(
                    Matrix { start: from.wrapping_add(16 * index), ..source },
                    Matrix { start: to, ..target },
                )
            };
            to = opaque(step(to, N, target.pitch));
        }
        if left == 0 {
            return;
        }
        let rows = advance.min(left);
        (from, top) = (opaque(step(from, rows, source.pitch)), opaque(top.wrapping_add(rows * W)));
        (left, advance) = (left - rows, V::LANES * N);
    }
}

#[inline(always)]
unsafe fn tile<V: Tile, const W: usize, const N: usize>(from: Matrix, to: Matrix) {
    let lane_pitch = from.pitch.wrapping_mul(N as isize);
    // There are too few registers for the addresses of many rows.
    let next = |row: *mut u8, pitch| {
        if N > 4 { opaque(row.wrapping_offset(pitch)) } else { row.wrapping_offset(pitch) }
    };
    // SAFETY: the caller vouches for `LANES * N` source rows of 16 bytes and `N` target rows of a vector.
    unsafe {
        let mut vectors = [V::load_lanes(from.start, lane_pitch); N];
        let mut row = from.start;
        for vector in &mut vectors[1..] {
            row = next(row, from.pitch);
            *vector = V::load_lanes(row, lane_pitch);
        }
        // Each perfect shuffle rotates an element's row and column numbers by one bit.
        for _ in 0..N.ilog2() {
            let before = vectors;
            for i in 0..N / 2 {
                [vectors[2 * i], vectors[2 * i + 1]] = V::zip::<W>(before[i], before[i + N / 2]);
            }
        }
        let mut row = to.start;
        for vector in vectors {
            V::store_lanes(row, vector);
            row = next(row, to.pitch);
        }
    }
}
