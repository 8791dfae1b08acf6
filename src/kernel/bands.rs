//! Nests whose outer loop has a short stride, so that its rows share cache lines.
//!
//! These kernels take a band of rows at a time, and cross the band before they move along it. The rows of a band
//! must not overlap.

use super::axis::step;
use super::{Axis, Kernel, Operands, Routine};

/// The most rows that are moved out of order.
pub(crate) const ROWS: usize = 64;

struct Bands {
    rows: Axis,
    columns: Axis,
    /// For `bands`, the kernel of a row. For `sweep`, that of one column of all rows.
    part: Kernel,
    columns_at_once: usize,
}

impl Operands for Bands {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        self.part.names(visit);
    }
}

/// Calls `row` on a few of its `columns` at a time, each of which has so many `runs`.
pub(crate) fn kernel(rows: Axis, columns: Axis, runs: usize, row: Kernel) -> Option<Kernel> {
    // The runs whose lines survive from one row to the next. A power of two in their stride leaves them fewer of the
    // cache's sets.
    let surviving = if columns.is_listed() {
        16
    } else {
        (16usize << 10 >> columns.stride.trailing_zeros().min(12)).clamp(8, 64)
    };
    (row.grain > 0 && columns.packed_step.is_multiple_of(row.grain)).then_some(())?;
    let bands = Bands { rows, columns, part: row, columns_at_once: surviving.div_ceil(runs) };
    Kernel::along(rows, &Routine { name: "bands", entry: cross_rows }, bands)
}

/// Calls `column`, whose iterations are the rows, at each place of `columns`.
pub(crate) fn sweep(rows: Axis, columns: Axis, column: Kernel) -> Option<Kernel> {
    let bands = Bands { rows, columns, part: column, columns_at_once: 1 };
    Kernel::along(rows, &Routine { name: "sweep", entry: sweep_columns }, bands)
}

unsafe fn cross_rows(bands: &Bands, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let Bands { rows, columns, part: row, columns_at_once } = bands;
    // A row's kernel may count in finer steps than columns.
    let per_column = row.iterations / columns.count;
    for top in (0..count).step_by(ROWS) {
        for column in (0..columns.count).step_by(*columns_at_once) {
            let along = (*columns_at_once).min(columns.count - column);
            for index in top..count.min(top + ROWS) {
                let packed = packed.wrapping_add(index * rows.packed_step + column * columns.packed_step);
                // SAFETY: these are some columns of one of the caller's rows.
                unsafe {
                    row.run(
                        step(typed, first + index, rows.stride),
                        packed,
                        column * per_column,
                        along * per_column,
                    )
                }
            }
        }
    }
}

unsafe fn sweep_columns(bands: &Bands, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let Bands { rows, columns, part: column, .. } = bands;
    for top in (0..count).step_by(ROWS) {
        for index in 0..columns.count {
            let packed = packed.wrapping_add(top * rows.packed_step + index * columns.packed_step);
            // SAFETY: this is one column of some of the caller's rows.
            unsafe { column.run(columns.place(typed, index), packed, first + top, ROWS.min(count - top)) }
        }
    }
}
