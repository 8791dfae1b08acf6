//! Offers for a nest whose outer loop has a short stride, so that its rows share cache lines.

use super::choose::{Choice, Chooser};
use super::cost;
use super::direct::{axis_of, nest_of};
use crate::form::Subform;
use crate::form::walk::{Layout, Places, Repeat, Shape};
use crate::kernel::element::transposed;
use crate::kernel::vector::{transpose, weave};
use crate::kernel::{Action, Axis, Direction, Kernel, Nest, Target, bands};

/// Rows further apart than this share too few cache lines.
const LONGEST_STRIDE: u64 = 48;

/// A row with fewer runs stays in the cache until the next row needs the same lines.
const FEWEST_RUNS: usize = 16;

/// Whether consecutive iterations of the loop are likely to share their cache lines.
pub(crate) fn rows_share_lines<'a>(repeat: &Repeat<'a, impl Layout<'a>>) -> bool {
    matches!(repeat.places, Places::Stride(stride) if (1..=LONGEST_STRIDE).contains(&stride.unsigned_abs()))
        && matches!(repeat.body.shape(), Shape::Loop(row) if row.lengths.is_none())
}

/// A kernel that crosses the rows of `subform`, which is the loop `rows`.
#[inline(never)]
pub(super) fn offer(
    chooser: &mut Chooser,
    subform: Subform,
    repeat: &Repeat<Subform>,
    rows: Axis,
) -> Option<Choice> {
    (chooser.target.may_tile && rows_share_lines(repeat)).then_some(())?;
    let (target, Shape::Loop(row)) = (chooser.target, repeat.body.shape()) else { return None };
    let nest = nest_of(repeat, subform.size()).filter(|(_, nest)| nest.is_transpose());
    let tiled = nest.and_then(|(leaf, nest)| match chooser.action(leaf) {
        Action::Apply(numbers) => transposed::kernel(target, numbers, nest),
        action => {
            let rest = || transpose::by_rows(target, nest).or_else(|| action.nest_kernel(nest));
            weave::kernel(target, nest, rest).or_else(|| transpose::by_runs(target, nest))
        }
    });
    if tiled.is_some() {
        // A piece may hold less than a row, which is then a loop at a short stride.
        if row.offset(1).unsigned_abs() <= LONGEST_STRIDE {
            chooser.part(repeat.body);
        }
        return Choice::of(tiled, subform.size() as f32 / 12.0);
    }

    let runs = Some(repeat.body.term.runs).filter(|&runs| runs >= FEWEST_RUNS)?;
    (repeat.body.reach()?.span() / runs as u64 > LONGEST_STRIDE).then_some(())?;
    (target.direction == Direction::Pack || subform.starts_disjoint(bands::ROWS)).then_some(())?;
    let (columns, row_choice) = (axis_of(&row)?, chooser.part(repeat.body));
    let is_copy = matches!(chooser.action(subform.term.leaf?), Action::Copy(_));
    let kernel = match is_copy.then(|| planes(target, rows, row.body)).flatten() {
        Some(plane) => bands::sweep(rows, columns, plane),
        None => bands::kernel(rows, columns, row.body.term.runs, row_choice.kernel?),
    };
    Choice::of(kernel, rows.count as f32 * (cost::CALL + row_choice.cost))
}

/// The kernel that moves `slice` of each of the `rows` by tiles, if its innermost loop suits them.
fn planes(target: Target, rows: Axis, slice: Subform) -> Option<Kernel> {
    let Shape::Loop(repeat) = slice.shape() else { return None };
    let columns = axis_of(&repeat).filter(|columns| !columns.is_ragged())?;
    match repeat.body.is_run() {
        true => transpose::by_rows(target, Nest::double(rows, columns)),
        false => bands::sweep(rows, columns, planes(target, rows, repeat.body)?),
    }
}
