//! Kernels that cross a band of rows before they move along it. The rows of a band must not overlap.

use super::axis::step;
use super::dispatch::Routine;
use super::{Axis, Extra, Kernel};

/// The runs whose cache lines survive from one row to the next. A power of two in their stride leaves them
/// fewer of the cache's sets.
fn runs_along(columns: &Axis) -> usize {
    match columns.offsets {
        Some(_) => 16,
        None => (16 << 10 >> columns.stride.trailing_zeros().min(12)).clamp(8, 64),
    }
}

impl Kernel {
    /// The most rows that are moved out of order.
    pub const BAND_ROWS: usize = 64;

    /// Moves this kernel's rows a few of their `columns` at a time. Each column has `runs` runs.
    pub fn bands(self, columns: Axis, runs: usize) -> Self {
        let routine = Routine { name: "bands", entry: run_bands };
        Self {
            width: runs_along(&columns).div_ceil(runs),
            inner: columns,
            ..self.fronted_by(routine, Extra::Calls)
        }
    }

    /// Moves this kernel's rows by calling `slice` at each place of `middle`, on the same rows.
    pub fn sweep(self, middle: Axis, slice: Kernel) -> Self {
        Self { parts: self.parts, ..Self::sweep_alone(self.outer, middle, slice) }
    }

    pub fn sweep_alone(outer: Axis, middle: Axis, slice: Kernel) -> Self {
        let extra = Extra::Slice(Box::new(slice));
        Self { inner: middle, extra, ..Self::new(Routine { name: "sweep", entry: run_sweep }, outer) }
    }
}

/// Each band's first row and number of rows, and its place in the stream.
fn bands(
    kernel: &Kernel,
    packed: *mut u8,
    first: usize,
    count: usize,
) -> impl Iterator<Item = (usize, usize, *mut u8)> {
    let band = move |done| {
        (
            first + done,
            Kernel::BAND_ROWS.min(count - done),
            packed.wrapping_add(done * kernel.outer.packed_step),
        )
    };
    (0..count).step_by(Kernel::BAND_ROWS).map(band)
}

unsafe fn run_bands(kernel: &Kernel, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let (row, columns) = (kernel.part(0).expect("a row is a loop"), &kernel.inner);
    // A row's kernel may count in finer steps than columns.
    let per_column = row.iterations() / columns.count;
    for (first, rows, packed) in bands(kernel, packed, first, count) {
        for column in (0..columns.count).step_by(kernel.width) {
            let along = kernel.width.min(columns.count - column);
            for index in 0..rows {
                let packed =
                    packed.wrapping_add(index * kernel.outer.packed_step + column * columns.packed_step);
                // SAFETY: these are some columns of one of the caller's rows.
                unsafe {
                    row.run(
                        step(typed, first + index, kernel.outer.stride),
                        packed,
                        column * per_column,
                        along * per_column,
                    )
                }
            }
        }
    }
}

unsafe fn run_sweep(kernel: &Kernel, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let (Extra::Slice(slice), middle) = (&kernel.extra, &kernel.inner) else { unreachable!() };
    for (first, rows, packed) in bands(kernel, packed, first, count) {
        for index in 0..middle.count {
            let typed = step(typed, index, middle.stride).wrapping_offset(middle.offset(index));
            // SAFETY: this is one slice of each of the caller's rows.
            unsafe { slice.run(typed, packed.wrapping_add(index * middle.packed_step), first, rows) }
        }
    }
}
