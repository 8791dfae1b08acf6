//! Kernels for a loop whose data does not fit the cache.

use super::choose::axis;
use super::form::{Form, Places, Shape};
use crate::ints::Ints;
use crate::kernel::cache::{LINE, SHARED};
use crate::kernel::{Kernel, Streams};

/// A shorter stream stays in the cache even if each of its bytes has a line to itself.
pub(super) const SMALLEST_STREAM: usize = SHARED / LINE;

/// An item with more runs is a layout in its own right.
const MOST_RUNS: usize = 64;

/// The typed bytes in one turn of a stream. Longer turns let the other streams' prefetching stop.
const TURN: usize = 512;

/// Items further apart than this gain nothing, unless they fill a third of their stride.
const LONGEST_SPARSE_STRIDE: usize = 128;
const LONGEST_STRIDE: usize = 2 * TURN;

/// The cache lines that are fetched ahead for a shuffled list.
const LINES_AHEAD: usize = 16;

/// `kernel`, which is that of the loop `form`, made ready for counts that do not fit the cache.
/// Masked moves lose to plain ones there, so `unmasked` gives the kernel without them, if that differs.
pub(super) fn beyond_cache(kernel: Kernel, form: &Form, unmasked: impl FnOnce() -> Option<Kernel>) -> Kernel {
    let Shape::Loop { count, places, body } = &form.shape else { return kernel };
    if form.size < SMALLEST_STREAM {
        return kernel;
    }
    match places {
        Places::Stride(_) => {
            let Some((depth, stride, item)) = innermost_rows(form) else { return kernel };
            let touched = (body.size / item.size).saturating_mul(item.size + stride.min(item.size + LINE));
            // A kernel for records gains only from several at a time.
            let turn = if item.is_run() { (TURN / stride).max(1) } else { (TURN / stride / 4).max(1) * 4 };
            let fewest = SHARED.div_ceil(touched).max(Kernel::STREAMS);
            if *count < fewest {
                return kernel;
            }
            kernel.streams(Streams { fewest, turn, depth, kernel: unmasked() })
        }
        Places::List(offsets) if body.runs <= MOST_RUNS && body.size <= 1024 => {
            let (low, high) = offsets.extremes();
            if high.abs_diff(low) < SHARED as u64 || offsets.iter().is_sorted() {
                return kernel;
            }
            let Some(lines) = lines_of(body) else { return kernel };
            let turn = (LINES_AHEAD / lines.len()).max(1).next_multiple_of(4);
            kernel.ahead(turn, axis(lines.len(), &Places::List(lines), 0))
        }
        Places::List(_) => kernel,
    }
}

/// In a nest of strided loops that move on through memory, the first with a short stride: its depth, the
/// length of that stride, and its item.
fn innermost_rows(form: &Form) -> Option<(usize, usize, &Form)> {
    let Shape::Loop { places: Places::Stride(stride), body, .. } = &form.shape else { return None };
    let stride = usize::try_from(stride.unsigned_abs()).ok()?;
    let longest = body.size.saturating_mul(3).clamp(LONGEST_SPARSE_STRIDE, LONGEST_STRIDE);
    let found = match stride <= longest && body.runs <= MOST_RUNS {
        true => (form.parts().saturating_mul(stride) >= 2 * TURN).then_some((0, stride, &**body))?,
        false => innermost_rows(body).map(|(depth, stride, item)| (depth + 1, stride, item))?,
    };
    (stride as u64 >= body.reach().span()).then_some(found)
}

/// Offsets in `item` that between them name each cache line that it can touch.
fn lines_of(item: &Form) -> Option<Ints> {
    let mut lines = Vec::<i64>::new();
    item.for_each_run(0, item.size, &mut |run| {
        for offset in (run.offset..run.end()).step_by(LINE).chain([run.end() - 1]) {
            match lines[..] {
                [.., before, ref mut last]
                    if before <= *last && (*last..=before + LINE as i64).contains(&offset) =>
                {
                    *last = offset
                }
                _ => lines.push(offset),
            }
        }
    });
    lines.truncate(if item.size <= 8 && item.is_run() { 1 } else { usize::MAX });
    Ints::collect(lines.into_iter()).ok()
}
