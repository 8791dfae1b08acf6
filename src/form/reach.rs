//! Where a term's runs lie, and whether they can be shown not to overlap.

use super::Subform;
use super::walk::{Layout, Places, Shape};
use crate::heap::try_collect;

#[derive(Clone, Copy)]
pub(crate) struct Reach {
    low: i64,
    high: i64,
    /// For a loop of equal iterations, the least distance between two of them.
    closest: u64,
    /// `false` also where the proof is out of reach, as for interleaved structs.
    pub is_disjoint: bool,
}

impl Reach {
    pub fn span(self) -> u64 {
        self.high.abs_diff(self.low)
    }
}

impl Subform<'_> {
    /// The first call sorts a copy of each list in the form. `None` if there is no memory for that.
    pub fn reach(&self) -> Option<Reach> {
        let known = self.form.per_term(&self.form.reaches, measure)?;
        known.get(self.id as usize).copied().or_else(|| measure(*self, known))
    }

    /// Whether the first `count` iterations of this strided loop are proven not to overlap.
    pub fn starts_disjoint(&self, count: usize) -> bool {
        let Shape::Loop(repeat) = self.shape() else { return false };
        let first =
            repeat.body.term.repeated(count.min(repeat.count), repeat.offset(1), || Some(repeat.body.id));
        first.and_then(|term| self.form.with(&term).reach()).is_some_and(|reach| reach.is_disjoint)
    }
}

/// `known` has the reach of each term that `subform` refers to.
fn measure(subform: Subform, known: &[Reach]) -> Option<Reach> {
    let repeat = match subform.shape() {
        Shape::Run(_) => {
            return Some(Reach { low: 0, high: subform.term.end, closest: 0, is_disjoint: true });
        }
        Shape::Loop(repeat) if repeat.lengths.is_none() => repeat,
        _ => return measure_parts(subform, known),
    };
    let ((first, last), closest) = match repeat.places {
        Places::Stride(stride) => {
            let last = repeat.offset(repeat.count - 1);
            ((last.min(0), last.max(0)), stride.unsigned_abs())
        }
        Places::List(offsets) => {
            let mut sorted = try_collect(offsets.len(), offsets.iter()).ok()?;
            sorted.sort_unstable();
            (offsets.extremes(), sorted.array_windows().map(|[a, b]| b.abs_diff(*a)).min()?)
        }
    };
    let inner = known[repeat.body.id as usize];
    let reach = Reach { low: first + inner.low, high: last + inner.high, closest, is_disjoint: false };
    Some(Reach { is_disjoint: nest_is_disjoint(subform, reach, known), ..reach })
}

fn measure_parts(subform: Subform, known: &[Reach]) -> Option<Reach> {
    let mut is_disjoint = true;
    let intervals = (0..subform.parts()).map(|index| {
        let (offset, part, size) = subform.part(index);
        let (mut reach, unused) = (known[part.id as usize], part.size() - size);
        // A block is a run or a strided loop that stops early.
        match part.shape() {
            Shape::Run(leaf) => reach.high -= leaf.span_of(unused),
            Shape::Loop(repeat) if unused > 0 => {
                let saved = repeat.offset(unused / repeat.unit);
                (reach.low, reach.high) = (reach.low - saved.min(0), reach.high - saved.max(0));
            }
            _ => {}
        }
        is_disjoint &= reach.is_disjoint;
        (offset + reach.low, offset + reach.high)
    });
    let mut sorted = try_collect(subform.parts(), intervals).ok()?;
    sorted.sort_unstable();
    let (low, high) = (sorted[0].0, sorted.iter().map(|interval| interval.1).max()?);
    Some(Reach { low, high, closest: 0, is_disjoint: is_disjoint && sorted.is_sorted_by(|a, b| a.1 <= b.0) })
}

/// Loops in any order are disjoint if each steps over everything that the finer ones cover.
fn nest_is_disjoint(mut subform: Subform, mut reach: Reach, known: &[Reach]) -> bool {
    // Each loop at least doubles the size, so there are fewer than 64.
    let (mut levels, mut depth) = ([(0, 0); 64], 0);
    while let Shape::Loop(repeat) = subform.shape()
        && repeat.lengths.is_none()
    {
        let inner = known[repeat.body.id as usize];
        levels[depth] = (reach.closest as i64, (reach.span() - inner.span()) as i64);
        (subform, reach, depth) = (repeat.body, inner, depth + 1);
    }
    levels[..depth].sort_unstable();
    let steps_over =
        |covered: i64, &(closest, length): &(i64, i64)| (closest >= covered).then(|| covered + length);
    reach.is_disjoint && levels[..depth].iter().try_fold(reach.span() as i64, steps_over).is_some()
}
