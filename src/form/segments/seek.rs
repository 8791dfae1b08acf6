//! From a segment's number to its place in the stream.

use crate::form::Subform;
use crate::form::walk::{Layout, Places, Repeat, Shape, each_run};
use crate::heap::with_room;
use crate::ints::SAMPLE_INTERVAL;

/// The byte of the stream at which `segment`, which must exist, starts, and the runs before it. This needs no index,
/// but visits each of those runs. It gives up after `most_runs`.
pub(crate) fn count_to<'a>(
    layout: &impl Layout<'a>,
    segment: usize,
    most_runs: usize,
) -> Option<(usize, usize)> {
    let (mut position, mut end, mut left, mut runs) = (0, None, segment + 1, 0);
    (segment < most_runs).then_some(())?;
    each_run(layout, 0..layout.size(), &mut |_, offset, length| {
        left -= usize::from(end.replace(offset + length as i64) != Some(offset));
        (left > 0 && runs < most_runs).then(|| (position, runs) = (position + length, runs + 1))
    });
    (left == 0).then_some((position, runs))
}

/// The byte of the stream at which `segment`, which must exist, starts. `None` if there is no memory for an index.
pub(crate) fn start_of(mut subform: Subform, mut segment: usize) -> Option<usize> {
    let known = subform.form.per_term(&subform.form.segments, Index::new)?;
    let mut position = 0;
    while segment > 0 {
        let index;
        (index, segment) = match known.get(subform.id as usize) {
            Some(own) => own.find(subform, segment, known),
            None => Index::new(subform, known)?.find(subform, segment, known),
        };
        position += subform.start_of(index);
        subform = subform.part(index).1;
    }
    Some(position)
}

/// How the segments of a term fall among its parts.
pub(in crate::form) struct Index {
    total: usize,
    spacing: Spacing,
}

enum Spacing {
    /// Each part has this many, and either each or none continues the part before.
    Even { each: usize, joined: bool },
    /// The segments that start before every `SAMPLE_INTERVAL`th part.
    Sampled(Vec<usize>),
}

impl Index {
    /// `known` has the index of each term that `subform` refers to.
    fn new(subform: Subform, known: &[Self]) -> Option<Self> {
        let even = |count: usize, each: usize, joined: bool| {
            Some(Self {
                total: count * each - (count - 1) * usize::from(joined),
                spacing: Spacing::Even { each, joined },
            })
        };
        match subform.shape() {
            Shape::Run(_) => return even(1, 1, false),
            Shape::Loop(Repeat { count, places, lengths: None, body, .. }) => match places {
                Places::Stride(stride) => {
                    return even(count, known[body.id as usize].total, stride == body.term.end);
                }
                Places::List(offsets) if offsets.count_steps_of(body.term.end) == 0 => {
                    return even(count, known[body.id as usize].total, false);
                }
                Places::List(_) => {}
            },
            _ => {}
        }
        let (mut total, mut end) = (0, None);
        let mut samples = with_room(subform.parts().div_ceil(SAMPLE_INTERVAL)).ok()?;
        for index in 0..subform.parts() {
            samples.extend((index % SAMPLE_INTERVAL == 0).then_some(total));
            total += starts_in(subform, index, &mut end, known).0;
        }
        Some(Self { total, spacing: Spacing::Sampled(samples) })
    }

    /// The part in which `segment` starts, and the segment's number among that part's own. It is not zero.
    fn find(&self, subform: Subform, segment: usize, known: &[Self]) -> (usize, usize) {
        let samples = match &self.spacing {
            &Spacing::Even { each, joined } => {
                let (skip, fresh) = (usize::from(joined), each - usize::from(joined));
                return ((segment - skip) / fresh, (segment - skip) % fresh + skip);
            }
            Spacing::Sampled(samples) => samples,
        };
        let sample = samples.partition_point(|&before| before <= segment) - 1;
        let (mut index, mut rest, mut end) = (sample * SAMPLE_INTERVAL, segment - samples[sample], None);
        if index > 0 {
            starts_in(subform, index - 1, &mut end, known);
        }
        loop {
            let (starts, joined) = starts_in(subform, index, &mut end, known);
            if rest < starts {
                return (index, rest + usize::from(joined));
            }
            (index, rest) = (index + 1, rest - starts);
        }
    }
}

/// The segments that start in part `index`, and whether its first bytes continue the segment before. `end` is where
/// the part before ended, and is moved to the end of this one.
#[inline]
fn starts_in(subform: Subform, index: usize, end: &mut Option<i64>, known: &[Index]) -> (usize, bool) {
    let (offset, part, size) = subform.part(index);
    // Only runs and strided loops are ever cut short.
    let (segments, length) = match part.shape() {
        Shape::Run(_) => (1, size as i64),
        Shape::Loop(repeat) if size < part.size() => {
            let (more, each) = (size / repeat.unit - 1, known[repeat.body.id as usize].total);
            let joins = repeat.offset(1) == repeat.body.term.end;
            (each + more * (each - usize::from(joins)), repeat.offset(more) + repeat.body.term.end)
        }
        _ => (known[part.id as usize].total, part.term.end),
    };
    let joined = end.replace(offset + length) == Some(offset);
    (segments - usize::from(joined), joined)
}
