//! Transposes: the outer loop steps by one run, and the inner loop strides across memory.
//!
//! A tile takes 16 bytes from each of a vector's worth of source rows, transposes them in registers, and
//! stores whole vectors. A last tile overlaps the one before, which is harmless in a copy.

use super::Tile;
use crate::kernel::axis::{opaque, step};
use crate::kernel::cache::{self, LINE};
use crate::kernel::{Axis, Direction, Kernel, Nest, Operands, Routine, Target, arch};

/// The tiles across a cache line.
const TILES: usize = LINE / 16;

/// A matrix that does not fit the cache is cut into panels of so many rows.
const PANEL_ROWS: usize = if cfg!(fuzzing) { 64 } else { 512 };

/// The bytes from each row of the source to the next, and the same of the destination.
pub(in crate::kernel) type Pitches = [isize; 2];

/// Copies `count` rows of `nest` from `first` by tiles, or returns `None` if they do not fit.
///
/// # Safety
/// As [`Kernel::run`]. The nest must be a transpose.
pub(in crate::kernel) unsafe fn copy(
    target: Target,
    nest: &Nest,
    typed: *mut u8,
    packed: *mut u8,
    first: usize,
    count: usize,
) -> Option<()> {
    let memory = (typed.wrapping_add(first * nest.width()), nest.inner.stride, nest.inner.count);
    let (source, destination) =
        target.direction.orient(memory, (packed, nest.outer.packed_step as isize, count));
    let routine = tiled(target, nest, count)?;
    // SAFETY: both matrices are all data, and hold a tile.
    unsafe { (routine.entry)(&[source.1, destination.1], source.0, destination.0, source.2, destination.2) };
    Some(())
}

/// The routine with the widest tiles that fit so many `rows` of `nest`, if that is a transpose.
fn tiled(target: Target, nest: &Nest, rows: usize) -> Option<&'static Routine<Pitches>> {
    let (width, packs) = (nest.width(), target.direction == Direction::Pack);
    // Where runs overlap, only their given order writes the right bytes.
    (nest.is_transpose() && (packs || rows * width <= nest.inner.stride.unsigned_abs())).then_some(())?;
    let (across, along) = target.direction.orient(nest.inner.count * width, rows * width);
    let mut fitting = target.tiles().filter(|tiles| across >= tiles.bytes && along >= 16);
    fitting.find_map(|tiles| tiles.by_width.get(width.trailing_zeros() as usize))
}

struct Transpose {
    nest: Nest,
    target: Target,
    widest: &'static Routine<Pitches>,
}

impl Transpose {
    fn new(target: Target, nest: Nest) -> Option<Self> {
        let apart = nest.inner.stride.unsigned_abs() / nest.width();
        let widest = tiled(target, &nest, nest.outer.count)
            .or_else(|| tiled(target, &nest, nest.outer.count.min(apart)))?;
        Some(Self { nest, target, widest })
    }
}

impl Operands for Transpose {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        visit(self.widest.name);
    }
}

/// A kernel whose iterations are the rows of `nest`, if that is a transpose in which tiles fit.
pub(crate) fn by_rows(target: Target, nest: Nest) -> Option<Kernel> {
    Kernel::along(nest.outer, &Routine { name: "transpose", entry: move_rows }, Transpose::new(target, nest)?)
}

/// The same with an iteration for each run, so that a piece which starts or ends inside a row still gets tiles.
pub(crate) fn by_runs(target: Target, nest: Nest) -> Option<Kernel> {
    let routine = &Routine { name: "transpose", entry: move_runs };
    Kernel::new(routine, Transpose::new(target, nest)?, nest.outer.count * nest.inner.count, nest.width())
}

unsafe fn move_rows(transpose: &Transpose, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    // SAFETY: the caller's promise.
    unsafe { transpose.nest.copy(transpose.target, typed, packed, first, count) }
}

/// The runs are up to three rectangles side by side: columns before the first run's start a row later, and columns
/// from the end's stop a row earlier.
unsafe fn move_runs(transpose: &Transpose, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let Transpose { nest, target, .. } = transpose;
    let (columns, width) = (nest.inner.count, nest.width());
    if count == nest.outer.count * columns {
        // SAFETY: the caller's promise, for all rows.
        return unsafe { nest.copy(*target, typed, packed, 0, nest.outer.count) };
    }
    let [(top, start), (bottom, end)] = [first, first + count].map(|run| (run / columns, run % columns));
    let rectangle = |rows: std::ops::Range<usize>, left: usize, right: usize| {
        if !rows.is_empty() && left < right {
            let part = Nest { inner: Axis { count: right - left, ..nest.inner }, ..*nest };
            let packed = packed.wrapping_add((rows.start * columns + left - first) * width);
            // SAFETY: these are some of the caller's runs.
            unsafe {
                part.copy(*target, step(typed, left, nest.inner.stride), packed, rows.start, rows.len())
            }
        }
    };
    let may_overlap = target.direction == Direction::Unpack
        && (bottom - top + 1) * width > nest.inner.stride.unsigned_abs();
    if may_overlap && top < bottom {
        rectangle(top..top + 1, start, columns);
        rectangle(top + 1..bottom, 0, columns);
        return rectangle(bottom..bottom + 1, 0, end);
    }
    for pair in [0, start.min(end), start.max(end), columns].windows(2) {
        rectangle(top + usize::from(pair[0] < start)..bottom + usize::from(pair[0] < end), pair[0], pair[1]);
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

/// Transposes a matrix of so many `rows` and `columns`, which holds a tile. `W` is the width of a run, and `N` of them
/// fill a lane.
#[inline(always)]
pub(in crate::kernel) unsafe fn in_tiles<V: Tile, const W: usize, const N: usize>(
    pitches: &Pitches,
    source: *mut u8,
    target: *mut u8,
    rows: usize,
    columns: usize,
) {
    let (source, target) =
        (Matrix { start: source, pitch: pitches[0] }, Matrix { start: target, pitch: pitches[1] });
    let tile_rows = V::LANES * N;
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
    let is_large = cache::exceeds_private(bytes.saturating_mul(2));
    let (panel, prefetches) =
        if is_large { (PANEL_ROWS, bytes > cache::shared() / 4) } else { (rows, false) };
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
            unsafe { band::<V, W, N>(from, to, tiles, first_rows, bottom - top, prefetches) };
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
