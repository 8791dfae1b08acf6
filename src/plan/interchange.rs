//! Kernels for a nest whose outer loop has a short stride, so that its rows share cache lines.

use std::sync::Arc;

use super::choose::axis;
use super::form::{Form, Places, Shape};
use crate::kernel::cache::{LINE, PRIVATE};
use crate::kernel::{Axis, Direction, Kernel, Target};

/// Rows further apart than this share too few cache lines.
const LONGEST_STRIDE: usize = 48;

/// A row with fewer runs stays in the cache until the next row needs the same lines.
const FEWEST_RUNS: usize = 16;

/// A kernel for `outer` loops over `row` that crosses the rows, or else `plain`, which goes row by row.
pub(super) fn across_rows(target: Target, plain: Kernel, outer: &Axis, row: &Arc<Form>) -> Kernel {
    let Shape::Loop { count, places, body } = &row.shape else { return plain };
    if outer.offsets.is_some() || !(1..=LONGEST_STRIDE).contains(&outer.stride.unsigned_abs()) {
        return plain;
    }
    if let Some(inner) = transposable(outer, row).filter(|inner| Kernel::has_tiles(target, inner.packed_step))
    {
        return plain.transpose(target, &inner).weave(target, &inner);
    }

    let band = || Form::repeat(Kernel::BAND_ROWS.min(outer.count), outer.stride as i64, row.clone());
    let is_scattered =
        row.runs >= FEWEST_RUNS && row.reach().span() / row.runs as u64 > LONGEST_STRIDE as u64;
    if !is_scattered || (target.direction == Direction::Unpack && !band().reach().is_disjoint) {
        return plain;
    }
    let columns = axis(*count, places, body.size);
    match planes(target, outer, body) {
        Some(plane) => plain.sweep(columns, plane),
        None => plain.bands(columns, body.runs),
    }
}

/// How much of the stream of `form` should move at once, if its rows share cache lines: whole lines of each
/// column, and several of them if that stays within a core's own cache.
pub(super) fn band_bytes(form: &Form) -> Option<usize> {
    let Shape::Loop { count, places: Places::Stride(stride), body: row } = &form.shape else { return None };
    let stride =
        usize::try_from(stride.unsigned_abs()).ok().filter(|stride| (1..=LONGEST_STRIDE).contains(stride))?;
    let in_line = LINE.div_ceil(stride).min(*count);
    let lines = (PRIVATE / 4 / row.size / in_line).clamp(1, 8);
    let bytes = row.size.checked_mul((in_line * lines).min(*count))?;
    (row.runs >= FEWEST_RUNS && bytes <= PRIVATE).then_some(bytes)
}

/// The inner loop of `row`, if the rows are the columns of a matrix of runs.
fn transposable(outer: &Axis, row: &Form) -> Option<Axis> {
    match &row.shape {
        Shape::Loop { count, places: places @ Places::Stride(_), body }
            if body.is_run() && outer.stride == body.size as isize =>
        {
            Some(axis(*count, places, body.size))
        }
        _ => None,
    }
}

/// The kernel that moves `slice` of each row by register transposes, if its innermost loop suits them.
fn planes(target: Target, outer: &Axis, slice: &Form) -> Option<Kernel> {
    let Shape::Loop { count, places, body } = &slice.shape else { return None };
    match transposable(outer, slice) {
        Some(inner) => (Kernel::has_tiles(target, inner.packed_step)
            && inner.count * inner.packed_step >= 32)
            .then(|| Kernel::double(target, outer.clone(), inner.clone()).transpose(target, &inner)),
        None => Some(Kernel::sweep_alone(
            outer.clone(),
            axis(*count, places, body.size),
            planes(target, outer, body)?,
        )),
    }
}
