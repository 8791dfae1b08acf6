//! Where a form's runs lie, and whether they can be shown not to overlap.

use smallvec::SmallVec;

use super::form::{Form, Places, Shape};
use crate::heap::try_collect;

#[derive(Clone, Copy)]
pub(crate) struct Reach {
    low: i64,
    high: i64,
    /// For a loop, the least distance between two of its iterations.
    closest: u64,
    /// `false` also where the proof is out of reach, as for interleaved structs.
    pub is_disjoint: bool,
}

impl Reach {
    pub fn span(self) -> u64 {
        self.high.abs_diff(self.low)
    }
}

impl Form {
    /// The first call sorts a copy of each list.
    pub fn reach(&self) -> Reach {
        self.reach.get().copied().unwrap_or_else(|| {
            // Children first, so that the recursion has small frames.
            for child in self.children() {
                child.reach();
            }
            *self.reach.get_or_init(|| measure(self))
        })
    }
}

#[inline(never)]
fn measure(form: &Form) -> Reach {
    match &form.shape {
        Shape::Run { .. } => Reach { low: 0, high: form.end, closest: 0, is_disjoint: true },
        Shape::Loop { count, places, body } => {
            let ((first, last), closest) = match places {
                Places::Stride(stride) => {
                    let last = places.offset(count - 1);
                    ((last.min(0), last.max(0)), stride.unsigned_abs())
                }
                Places::List(offsets) => {
                    (offsets.extremes(), least_gap(offsets.iter().map(|at| (at, at))).unwrap_or(0))
                }
            };
            let inner = body.reach();
            let reach =
                Reach { low: first + inner.low, high: last + inner.high, closest, is_disjoint: false };
            Reach { is_disjoint: nest_is_disjoint(reach, body), ..reach }
        }
        Shape::Blocks(_) | Shape::Sequence(_) => {
            let parts = (0..form.parts()).map(|index| {
                let part = form.part(index);
                let (mut reach, unused) = (part.form.reach(), part.form.size - part.size);
                // A block is a run or a strided loop that stops early.
                match &part.form.shape {
                    Shape::Run { leaf, .. } => reach.high -= (unused / leaf.size * leaf.span) as i64,
                    Shape::Loop { places, body, .. } if unused > 0 => {
                        let saved = places.offset(unused / body.size);
                        (reach.low, reach.high) = (reach.low - saved.min(0), reach.high - saved.max(0));
                    }
                    _ => {}
                }
                (part.offset + reach.low, part.offset + reach.high)
            });
            let (low, high) =
                parts.clone().fold((0, 0), |(low, high), part| (part.0.min(low), part.1.max(high)));
            let is_disjoint =
                form.children().all(|child| child.reach().is_disjoint) && least_gap(parts).is_some();
            Reach { low, high, closest: 0, is_disjoint }
        }
    }
}

/// Loops in any order are disjoint if each steps over everything that the finer ones cover.
fn nest_is_disjoint(outer: Reach, mut body: &Form) -> bool {
    let level = |reach: Reach, body: &Form| (reach.closest, reach.span() - body.reach().span());
    let mut levels = SmallVec::<_, 4>::from([level(outer, body)]);
    while let Shape::Loop { body: inner, .. } = &body.shape {
        levels.push(level(body.reach(), inner));
        body = inner;
    }
    levels.sort_unstable();
    let innermost = body.reach();
    let steps_over =
        |covered: u64, &(closest, length): &(u64, u64)| (closest >= covered).then(|| covered + length);
    innermost.is_disjoint && levels.iter().try_fold(innermost.span(), steps_over).is_some()
}

/// The least gap between `intervals`, unless two overlap or there is no memory to find out.
fn least_gap(intervals: impl ExactSizeIterator<Item = (i64, i64)>) -> Option<u64> {
    let mut sorted = try_collect(intervals.len(), intervals).ok()?;
    sorted.sort_unstable();
    sorted.windows(2).map(|pair| u64::try_from(pair[1].0 - pair[0].1).ok()).min()?
}
