//! Writes the segments of a range of the stream.

use std::mem::MaybeUninit;
use std::ops::Range;

use smallvec::SmallVec;

use super::Segment;
use crate::ints::with_slice;
use crate::plan::form::{Form, Places, Shape};

/// The segments of an item with at most this many runs are worked out once, and then shifted.
const MOST_TEMPLATE_RUNS: usize = 32;

/// Fills `out` with the segments in `bytes`, which must be exactly that many whole ones.
pub(crate) fn list(form: &Form, origin: isize, bytes: Range<usize>, out: &mut [MaybeUninit<Segment>]) {
    let mut sink = Sink { out, filled: 0, last: Segment::default() };
    sink.bytes(form, origin, bytes);
    assert_eq!(sink.filled, sink.out.len(), "the list has as many segments as were counted");
}

struct Sink<'o> {
    out: &'o mut [MaybeUninit<Segment>],
    filled: usize,
    /// A copy of the last entry, which may still grow.
    last: Segment,
}

fn shifted(origin: isize, offset: impl Into<i64>) -> isize {
    origin.wrapping_add(offset.into() as isize)
}

impl Sink<'_> {
    /// This and `part` recurse, and do little else, so that the deepest type fits a small stack.
    fn bytes(&mut self, form: &Form, origin: isize, bytes: Range<usize>) {
        if form.is_run() {
            return self.run(origin, bytes);
        }
        let mut split = form.split(bytes);
        if let Some(head) = &split.head {
            self.part(form, origin, head.0, Some(&head.1));
        }
        if !split.whole.is_empty() && !self.innermost(form, origin, split.whole.clone()) {
            for index in &mut split.whole {
                self.part(form, origin, index, None);
            }
        }
        if let Some(tail) = &split.tail {
            self.part(form, origin, tail.0, Some(&tail.1));
        }
    }

    /// Some `bytes` of a part, or else all of it.
    #[inline]
    fn part(&mut self, form: &Form, origin: isize, index: usize, bytes: Option<&Range<usize>>) {
        let part = form.part(index);
        self.bytes(part.form, shifted(origin, part.offset), bytes.cloned().unwrap_or(0..part.size));
    }

    #[inline]
    fn run(&mut self, origin: isize, bytes: Range<usize>) {
        self.merging([Segment { offset: origin.wrapping_add_unsigned(bytes.start), len: bytes.len() }]);
    }

    /// Lists `parts` of `form` in one loop, if they are runs or small items.
    #[inline(never)]
    fn innermost(&mut self, form: &Form, origin: isize, parts: Range<usize>) -> bool {
        match &form.shape {
            Shape::Blocks(blocks) if blocks.is_dense() => {
                with_slice!(&blocks.offsets, offsets => with_slice!(&blocks.lengths, lengths => {
                    let pairs = offsets[parts.clone()].iter().zip(&lengths[parts]);
                    let runs = pairs.map(|(&at, &n)| Segment { offset: shifted(origin, at), len: n as usize * blocks.unit });
                    self.runs(form, runs)
                }));
            }
            Shape::Loop { places, body, .. } if body.runs <= MOST_TEMPLATE_RUNS => match places {
                Places::Stride(stride) => {
                    let (mut next, stride) = (shifted(origin, places.offset(parts.start)), *stride as isize);
                    let origins = parts.map(move |_| {
                        let origin = next;
                        next = next.wrapping_add(stride);
                        origin
                    });
                    self.items(form, body, origins);
                }
                Places::List(offsets) => with_slice!(offsets, offsets => {
                    self.items(form, body, offsets[parts].iter().map(|&at| shifted(origin, at)));
                }),
            },
            _ => return false,
        }
        true
    }

    #[inline(always)]
    fn items(&mut self, form: &Form, body: &Form, mut origins: impl ExactSizeIterator<Item = isize>) {
        if body.is_run() {
            let len = body.size;
            return self.runs(form, origins.map(|offset| Segment { offset, len }));
        }
        let mut template = SmallVec::<Segment, MOST_TEMPLATE_RUNS>::new();
        body.for_each_run(0, body.size, &mut |run| {
            template.push(Segment { offset: run.offset as isize, len: run.length })
        });
        let template = &template[..];
        let copy = |origin: isize| {
            template.iter().map(move |run| Segment { offset: origin.wrapping_add(run.offset), ..*run })
        };
        if !form.has_separate_runs() {
            return origins.for_each(|origin| self.merging(copy(origin)));
        }
        self.merging(origins.next().into_iter().flat_map(copy));
        let out = &mut self.out[self.filled..][..origins.len() * template.len()];
        let mut last_origin = None;
        for (entries, origin) in out.chunks_exact_mut(template.len()).zip(origins) {
            entries.iter_mut().zip(copy(origin)).for_each(|(entry, segment)| _ = entry.write(segment));
            last_origin = Some(origin);
        }
        self.filled += out.len();
        self.last = last_origin.and_then(|origin| copy(origin).next_back()).unwrap_or(self.last);
    }

    /// Adds some of the runs of `form`.
    #[inline(always)]
    fn runs(&mut self, form: &Form, mut runs: impl ExactSizeIterator<Item = Segment>) {
        if !form.has_separate_runs() {
            return self.merging(runs);
        }
        self.merging(runs.next());
        let (out, mut last) = (&mut self.out[self.filled..][..runs.len()], self.last);
        for (entry, run) in out.iter_mut().zip(runs) {
            last = *entry.write(run);
        }
        (self.filled, self.last) = (self.filled + out.len(), last);
    }

    /// Adds runs that may touch, without a branch on whether they do.
    #[inline(always)]
    fn merging(&mut self, runs: impl IntoIterator<Item = Segment>) {
        let (out, mut filled, mut start) = (&mut *self.out, self.filled, self.last.offset);
        let mut runs = runs.into_iter().peekable();
        // Before the first entry there is nothing to continue.
        let mut end = match runs.peek() {
            Some(first) if filled == 0 => !first.offset,
            _ => start.wrapping_add_unsigned(self.last.len),
        };
        runs.for_each(|run| {
            let is_new = run.offset != end;
            (filled, start) =
                (filled + usize::from(is_new), std::hint::select_unpredictable(is_new, run.offset, start));
            end = run.offset.wrapping_add_unsigned(run.len);
            out[filled - 1].write(Segment { offset: start, len: end.wrapping_sub(start) as usize });
        });
        (self.filled, self.last) = (filled, Segment { offset: start, len: end.wrapping_sub(start) as usize });
    }
}
