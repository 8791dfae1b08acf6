//! From a segment's number to its place in the stream.

use crate::plan::form::{Form, Part, Places, SAMPLE_INTERVAL, Shape};

/// How the segments of a form fall among its parts.
pub(in crate::plan) struct Index {
    total: usize,
    spacing: Spacing,
}

enum Spacing {
    /// Each part has this many, and either each or none continues the part before.
    Even { each: usize, joined: bool },
    /// The segments that start before every `SAMPLE_INTERVAL`th part.
    Sampled(Vec<usize>),
}

/// A part, with the segments that start in it.
struct Counted {
    starts: usize,
    /// Whether its first bytes continue the segment before.
    joined: bool,
}

impl Index {
    fn of(form: &Form) -> &Self {
        if let Some(index) = form.segments.get() {
            return index;
        }
        // Children first, so that the recursion has small frames.
        for child in form.children() {
            Self::of(child);
        }
        Self::store(form)
    }

    #[inline(never)]
    fn store(form: &Form) -> &Self {
        let index = Self::new(form);
        form.segments.get_or_init(|| index)
    }

    fn new(form: &Form) -> Self {
        let even = |count: usize, each: usize, joined: bool| Self {
            total: count * each - (count - 1) * usize::from(joined),
            spacing: Spacing::Even { each, joined },
        };
        match &form.shape {
            Shape::Run { .. } => even(1, 1, false),
            Shape::Loop { count, places: Places::Stride(stride), body } => {
                even(*count, Self::of(body).total, *stride == body.end)
            }
            Shape::Loop { count, places: Places::List(offsets), body }
                if offsets.count_steps_of(body.end) == 0 =>
            {
                even(*count, Self::of(body).total, false)
            }
            _ => Self::sampled(form),
        }
    }

    fn sampled(form: &Form) -> Self {
        let (mut total, mut samples) = (0, Vec::with_capacity(form.parts().div_ceil(SAMPLE_INTERVAL)));
        let (mut end, mut is_one_each) = (None, true);
        for index in 0..form.parts() {
            if index % SAMPLE_INTERVAL == 0 {
                samples.push(total);
            }
            let starts = count(form.part(index), &mut end).starts;
            (total, is_one_each) = (total + starts, is_one_each && starts == 1);
        }
        let is_plain = is_one_each && total == form.runs;
        Self {
            total,
            spacing: if is_plain {
                Spacing::Even { each: 1, joined: false }
            } else {
                Spacing::Sampled(samples)
            },
        }
    }

    /// The part in which `segment` starts, and the segment's number among that part's own.
    fn find(&self, form: &Form, segment: usize) -> (usize, usize) {
        let samples = match &self.spacing {
            Spacing::Even { each: 1, joined: false } => return (segment, 0),
            _ if segment == 0 => return (0, 0),
            &Spacing::Even { each, joined } => {
                let (skip, fresh) = (usize::from(joined), each - usize::from(joined));
                return ((segment - skip) / fresh, (segment - skip) % fresh + skip);
            }
            Spacing::Sampled(samples) => samples,
        };
        let sample = samples.partition_point(|&before| before <= segment) - 1;
        let (mut index, mut rest, mut end) = (sample * SAMPLE_INTERVAL, segment - samples[sample], None);
        if index > 0 {
            count(form.part(index - 1), &mut end);
        }
        loop {
            let part = count(form.part(index), &mut end);
            if rest < part.starts {
                return (index, rest + usize::from(part.joined));
            }
            (index, rest) = (index + 1, rest - part.starts);
        }
    }
}

/// `end` is where the part before ended, and is moved to the end of this one.
#[inline]
fn count(part: Part, end: &mut Option<i64>) -> Counted {
    let (segments, length) = match &part.form.shape {
        Shape::Run { .. } => (1, part.size as i64),
        Shape::Loop { places: Places::Stride(stride), body, .. } => {
            let more = part.size / body.size - 1;
            let each = Index::of(body).total;
            (each + more * (each - usize::from(*stride == body.end)), more as i64 * stride + body.end)
        }
        // Only runs and strided loops are ever cut short.
        _ => (Index::of(part.form).total, part.form.end),
    };
    let joined = end.replace(part.offset + length) == Some(part.offset);
    Counted { starts: segments - usize::from(joined), joined }
}

/// The byte of the stream at which `segment`, which must exist, starts.
pub(crate) fn start_of(mut form: &Form, mut segment: usize) -> usize {
    let mut position = 0;
    while segment > 0 {
        let index;
        (index, segment) = Index::of(form).find(form, segment);
        position += form.position(index);
        form = form.part(index).form;
    }
    position
}

impl Form {
    /// Whether no run touches the next.
    pub(super) fn has_separate_runs(&self) -> bool {
        Index::of(self).total == self.runs
    }
}
