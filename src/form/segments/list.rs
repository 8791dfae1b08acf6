//! Writes the segments of a range of the stream.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::Segment;
use crate::form::Leaf;
use crate::form::walk::{Flow, Layout, Places, Repeat, Visitor, each_iteration, walk};
use crate::ints::{Ints, vectorised};

/// The segments of a loop's body are worked out once and then shifted, if there are at most this many.
const MOST_TEMPLATE_SEGMENTS: usize = 32;

/// The runs of a list that are checked together for whether any touch.
const CHUNK: usize = 128;

/// Writes the segments in `bytes` of `layout`, whose origin is at `base`, until `out` is full. Returns them.
pub(crate) fn list<'a, 'o>(
    layout: &impl Layout<'a>,
    base: isize,
    bytes: Range<usize>,
    out: &'o mut [MaybeUninit<Segment>],
) -> &'o mut [Segment] {
    let mut lister = Lister { out, filled: 0, last: Segment::default(), base, has_templates: true };
    walk(&mut lister, layout, 0, bytes);
    lister.into_segments()
}

struct Lister<'o> {
    out: &'o mut [MaybeUninit<Segment>],
    filled: usize,
    /// A copy of the last entry, which may still grow.
    last: Segment,
    base: isize,
    has_templates: bool,
}

impl<'a, L: Layout<'a>> Visitor<'a, L> for Lister<'_> {
    #[inline]
    fn run(&mut self, _: Leaf, offset: i64, bytes: usize) -> Flow {
        self.push(Segment { offset: self.base.wrapping_add(offset as isize), len: bytes })
    }

    fn iterations(
        &mut self,
        _: &L,
        repeat: &Repeat<'a, L>,
        origin: i64,
        range: Range<usize>,
        _: Range<usize>,
    ) -> Flow {
        let (base, len) = (self.base.wrapping_add(origin.wrapping_add(repeat.shift) as isize), repeat.unit);
        let at = move |offset: i64| base.wrapping_add(offset as isize);
        match (repeat.body.as_run(), repeat.places, repeat.lengths) {
            (Some(_), Places::Stride(stride), _) if stride != len as i64 => self.apart(
                &[Segment { offset: 0, len }],
                at(repeat.offset(range.start)),
                stride as isize,
                range.len(),
            ),
            (Some(_), Places::List(Ints::Narrow(offsets)), None) => {
                self.listed(base, &offsets[range], None, len)
            }
            (Some(_), Places::List(Ints::Narrow(offsets)), Some(Ints::Narrow(lengths))) => {
                self.listed(base, &offsets[range.clone()], Some(&lengths[range]), len)
            }
            (_, _, None) if self.has_templates && range.len() > 2 => self.by_template(repeat, origin, range),
            _ => each_iteration(self, repeat, origin, range),
        }
    }
}

impl<'o> Lister<'o> {
    fn into_segments(self) -> &'o mut [Segment] {
        // SAFETY: every method writes an entry before it counts it as filled.
        unsafe { self.out[..self.filled].assume_init_mut() }
    }

    #[inline(always)]
    fn push(&mut self, run: Segment) -> Flow {
        if self.filled > 0 && self.last.offset.wrapping_add_unsigned(self.last.len) == run.offset {
            self.last.len += run.len;
        } else if run.len > 0 {
            (self.filled < self.out.len()).then_some(())?;
            (self.last, self.filled) = (run, self.filled + 1);
        }
        self.out[..self.filled].last_mut().map(|entry| entry.write(self.last));
        Some(())
    }

    /// Adds runs at `offsets` from `base`, of `unit` bytes or of `lengths` times that.
    #[inline(always)]
    fn listed(&mut self, base: isize, offsets: &[i32], lengths: Option<&[i32]>, unit: usize) -> Flow {
        let run = |index: usize| {
            let len = lengths.map_or(unit, |lengths| lengths[index] as usize * unit);
            Segment { offset: base.wrapping_add(offsets[index] as isize), len }
        };
        let mut next = 0;
        while next < offsets.len() {
            self.push(run(next))?;
            // Each run takes at most one entry, and needs an entry before it that it might continue.
            let room = if self.filled == 0 {
                0
            } else {
                (offsets.len() - next - 1).min(self.out.len() - self.filled)
            };
            let chunk = next + 1..next + 1 + room.min(CHUNK);
            if chunk.len() >= 8 {
                self.chunk(
                    base,
                    &offsets[chunk.clone()],
                    lengths.map(|lengths| &lengths[chunk.clone()]),
                    unit,
                );
                next = chunk.end;
            } else {
                next += 1;
            }
        }
        Some(())
    }

    /// The same for runs that all fit after the last entry. They are first written as if none touched or were empty,
    /// which takes whole vectors.
    #[inline(never)]
    fn chunk(&mut self, base: isize, offsets: &[i32], lengths: Option<&[i32]>, unit: usize) {
        let (out, last) = (&mut self.out[self.filled - 1..][..offsets.len() + 1], self.last);
        let (runs, joins) = vectorised(
            #[inline(always)]
            move || {
                let places = out[1..]
                    .iter_mut()
                    .zip(offsets)
                    .map(|(entry, &offset)| (entry, base.wrapping_add(offset as isize)));
                match lengths {
                    None => places.for_each(|(entry, offset)| _ = entry.write(Segment { offset, len: unit })),
                    Some(lengths) => places.zip(lengths).for_each(|((entry, offset), &units)| {
                        entry.write(Segment { offset, len: units as usize * unit });
                    }),
                }
                // SAFETY: the first entry is the last that was filled, and the others were just written.
                let runs = unsafe { out.assume_init_mut() };
                // These wrap, which at worst finds a join where there is none.
                let touches = |(&[start, next], units): (&[i32; 2], i32)| {
                    (next == start.wrapping_add(units.wrapping_mul(unit as i32))) | (units == 0)
                };
                let joins = match lengths {
                    None => offsets.array_windows().fold(false, |any, pair| any | touches((pair, 1))),
                    Some(lengths) => offsets
                        .array_windows()
                        .zip(lengths.iter().copied())
                        .fold(false, |any, pair| any | touches(pair)),
                };
                (runs, joins)
            },
        );
        let end_of = |run: Segment| run.offset.wrapping_add_unsigned(run.len);
        let mut kept = offsets.len();
        if joins || end_of(last) == runs[1].offset || runs[kept].len == 0 {
            let (mut start, mut end) = (last.offset, end_of(last));
            kept = 0;
            // There is no branch on whether a run continues the one before.
            for index in 1..runs.len() {
                let run = runs[index];
                if run.len > 0 {
                    let is_new = run.offset != end;
                    (kept, start) = (
                        kept + usize::from(is_new),
                        std::hint::select_unpredictable(is_new, run.offset, start),
                    );
                    end = end_of(run);
                    runs[kept] = Segment { offset: start, len: end.wrapping_sub(start) as usize };
                }
            }
        }
        (self.filled, self.last) = (self.filled + kept, runs[kept]);
    }

    /// Adds `count` copies of `template`, `stride` apart from `origin`. None may touch the next.
    #[inline(always)]
    fn apart(&mut self, template: &[Segment], origin: isize, stride: isize, count: usize) -> Flow {
        let at = |index: usize| origin.wrapping_add(stride.wrapping_mul(index as isize));
        self.apart_once(template, origin)?;
        let (start, each) = (self.filled, template.len());
        let whole = if (count - 1) * each <= self.out.len() - start {
            count - 1
        } else {
            (self.out.len() - start) / each
        };
        let entries = &mut self.out[start..start + whole * each];
        // A few copies are written one by one. The others are those, shifted, which takes whole vectors.
        let models = if entries.len() <= 32 { whole } else { whole.min(4) };
        let (model, rest) = entries.split_at_mut(models * each);
        for (copy, entries) in (1..).zip(model.chunks_mut(each)) {
            let shifted =
                template.iter().map(|run| Segment { offset: at(copy).wrapping_add(run.offset), ..*run });
            entries.iter_mut().zip(shifted).for_each(|(entry, run)| _ = entry.write(run));
        }
        if !rest.is_empty() {
            // SAFETY: the loop wrote every entry.
            repeat_shifted(unsafe { model.assume_init_ref() }, stride.wrapping_mul(4), rest);
        }
        if whole > 0 {
            let last = template[each - 1];
            (self.filled, self.last) =
                (start + whole * each, Segment { offset: at(whole).wrapping_add(last.offset), ..last });
        }
        if whole + 1 < count { self.apart_once(template, at(whole + 1)) } else { Some(()) }
    }

    #[inline(never)]
    fn by_template<'a, L: Layout<'a>>(
        &mut self,
        repeat: &Repeat<'a, L>,
        origin: i64,
        mut range: Range<usize>,
    ) -> Flow {
        let out = &mut [MaybeUninit::uninit(); MOST_TEMPLATE_SEGMENTS];
        let mut body = Lister { out, filled: 0, last: Segment::default(), base: 0, has_templates: false };
        if walk(&mut body, &repeat.body, 0, 0..repeat.unit).is_none() {
            return each_iteration(self, repeat, origin, range);
        }
        let (end, template) = (body.last.offset.wrapping_add_unsigned(body.last.len), body.into_segments());
        let base = self.base;
        let at = |index| base.wrapping_add((origin + repeat.offset(index)) as isize);
        match repeat.places {
            Places::Stride(stride) if stride as isize != end => {
                self.apart(template, at(range.start), stride as isize, range.len())
            }
            _ => range.try_for_each(|index| self.apart_once(template, at(index))),
        }
    }

    /// Adds one copy of `template`. Only its first segment can continue another.
    #[inline(always)]
    fn apart_once(&mut self, template: &[Segment], origin: isize) -> Flow {
        let shifted = |run: &Segment| Segment { offset: origin.wrapping_add(run.offset), ..*run };
        let (first, rest) = template.split_first()?;
        self.push(shifted(first))?;
        let (out, last) = (&mut self.out[self.filled..], self.last);
        let fitting = rest.len().min(out.len());
        out[..fitting].iter_mut().zip(rest).for_each(|(entry, run)| _ = entry.write(shifted(run)));
        (self.filled, self.last) = (self.filled + fitting, rest[..fitting].last().map_or(last, shifted));
        (fitting == rest.len()).then_some(())
    }
}

/// Fills `out` with copies of `model`, whose length is a multiple of four, each `distance` further on than the last.
#[inline(never)]
fn repeat_shifted(model: &[Segment], distance: isize, out: &mut [MaybeUninit<Segment>]) {
    let shifted = |run: Segment, by: [isize; 2]| Segment {
        offset: run.offset.wrapping_add(by[0]),
        len: run.len.wrapping_add_signed(by[1]),
    };
    // A step that is not known to be zero for the length lets the compiler treat both fields alike.
    let (step, fours, (out, rest)) =
        (std::hint::black_box([distance, 0]), model.as_chunks::<4>().0, out.as_chunks_mut::<4>());
    vectorised(
        #[inline(always)]
        move || {
            if let &[mut four] = fours {
                for entries in out {
                    four = four.map(|run| shifted(run, step));
                    *entries = four.map(MaybeUninit::new);
                }
                return rest
                    .iter_mut()
                    .zip(four)
                    .for_each(|(entry, run)| _ = entry.write(shifted(run, step)));
            }
            let (mut by, mut next) = (step, 0);
            for entries in out {
                *entries = fours[next].map(|run| MaybeUninit::new(shifted(run, by)));
                next += 1;
                if next == fours.len() {
                    (by, next) = ([by[0].wrapping_add(step[0]), by[1].wrapping_add(step[1])], 0);
                }
            }
            rest.iter_mut().zip(fours[next]).for_each(|(entry, run)| _ = entry.write(shifted(run, by)));
        },
    )
}
