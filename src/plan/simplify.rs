//! Constructors of forms. Each finds the loops that are hidden in the typemap that it is asked for.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::form::{Blocks, Form, Leaf, Member, Placed, Places, SAMPLE_INTERVAL, Shape};
use super::period;
use crate::heap::try_collect;
use crate::ints::{Ints, vectorised, with_slice};
use crate::kernel::Run;
use crate::{Error, Result};

/// A member of a struct with at most this many runs is spelled out as runs, where its neighbours are too.
const MOST_INLINED_RUNS: usize = 8;

/// Blocks of items are spelled out as one list if they have at most this many each, and this many in all.
const MOST_SPELLED_ITEMS: (usize, usize) = (24, 1 << 20);

/// An item with more runs repays a call of its own.
const MOST_SPELLED_RUNS: usize = 16;

/// `count` leaves at `offset`.
#[derive(Clone, Copy)]
struct Stretch {
    offset: i64,
    count: usize,
}

impl Form {
    fn new(size: usize, end: i64, runs: usize, leaf: Option<Leaf>, shape: Shape) -> Arc<Self> {
        Arc::new(Self {
            size,
            end,
            runs,
            leaf,
            shape,
            windows: OnceLock::new(),
            sorted: OnceLock::new(),
            segments: OnceLock::new(),
            reach: OnceLock::new(),
        })
    }

    pub fn run(leaf: Leaf, count: usize) -> Arc<Self> {
        Self::new(
            count * leaf.size,
            count as i64 * leaf.span as i64,
            1,
            Some(leaf),
            Shape::Run { leaf, count },
        )
    }

    fn looped(count: usize, places: Places, body: Arc<Self>) -> Arc<Self> {
        let end = places.offset(count - 1) + body.end;
        Self::new(count * body.size, end, count * body.runs, body.leaf, Shape::Loop { count, places, body })
    }

    /// `count` copies of `body`, `stride` apart. `count` is not zero.
    pub fn repeat(count: usize, stride: i64, body: Arc<Self>) -> Arc<Self> {
        match body.shape {
            _ if count == 1 => body,
            Shape::Run { leaf, count: inner } if stride == body.end => Self::run(leaf, count * inner),
            Shape::Loop { count: inner, places: Places::Stride(step), ref body }
                if step.checked_mul(inner as i64) == Some(stride) =>
            {
                Self::looped(count * inner, Places::Stride(step), body.clone())
            }
            _ => Self::looped(count, Places::Stride(stride), body),
        }
    }

    /// Copies of `body` at `offsets`, the first of which is zero.
    pub fn list(offsets: Ints, body: Arc<Self>) -> Result<Arc<Self>> {
        let count = offsets.len();
        if let Some(stride) = period::stride(&offsets) {
            return Ok(Self::repeat(count, stride, body));
        }
        if let Some(period) = period::shortest(&offsets, None) {
            let group = Self::list(Ints::collect(offsets.iter().take(period))?, body)?;
            return Self::list(Ints::collect(offsets.iter().step_by(period))?, group);
        }
        match body.shape {
            // Long runs, spelled element by element.
            Shape::Run { leaf, count: each } if offsets.count_steps_of(body.end) > count - count / 8 => {
                Self::of_stretches(leaf, offsets.iter().map(|offset| Stretch { offset, count: each }))
            }
            _ if body.runs > MOST_INLINED_RUNS => Ok(Self::looped(count, Places::List(offsets), body)),
            _ => match period::regular_ranges(&offsets, None) {
                Some(ranges) => Self::of_ranges(&offsets, ranges, |_| body.clone()),
                None => Ok(Self::looped(count, Places::List(offsets), body)),
            },
        }
    }

    /// Blocks of `lengths[i]` copies of `body`, `step` apart, at `offsets[i]`. Not all are empty.
    pub fn blocks(offsets: Ints, lengths: Ints, step: i64, body: Arc<Self>) -> Result<Arc<Self>> {
        if lengths.is_constant() {
            return Self::list(offsets, Self::repeat(lengths.get(0) as usize, step, body));
        }
        let (shortest, longest) = lengths.extremes();
        if shortest == 0 {
            return Self::filled_blocks(&offsets, &lengths, step, body);
        }
        Ok(if let Some(period) = period::shortest(&offsets, Some(&lengths)) {
            let head = |list: &Ints| Ints::collect(list.iter().take(period));
            let group = Self::blocks(head(&offsets)?, head(&lengths)?, step, body)?;
            Self::list(Ints::collect(offsets.iter().step_by(period))?, group)?
        } else {
            match body.shape {
                Shape::Run { leaf, count } if step == body.end && many_touch(&offsets, &lengths, step) => {
                    let stretch = |(offset, length)| Stretch { offset, count: length as usize * count };
                    Self::of_stretches(leaf, offsets.iter().zip(lengths.iter()).map(stretch))?
                }
                _ => match period::regular_ranges(&offsets, Some(&lengths))
                    .filter(|_| Self::repeat(longest as usize, step, body.clone()).runs <= MOST_INLINED_RUNS)
                {
                    Some(ranges) => Self::of_ranges(&offsets, ranges, |first| {
                        Self::repeat(lengths.get(first) as usize, step, body.clone())
                    })?,
                    None => Self::irregular(offsets, lengths, longest as usize, step, body),
                },
            }
        })
    }

    /// A strided loop for each of `ranges`, over the block that `block_at` gives for its first index. Each
    /// loop is planned by itself, so the blocks must have few runs.
    fn of_ranges(
        offsets: &Ints,
        ranges: Vec<Range<usize>>,
        block_at: impl Fn(usize) -> Arc<Self>,
    ) -> Result<Arc<Self>> {
        let members = ranges.iter().map(|range| {
            let (offset, second) =
                (offsets.get(range.start), offsets.get((range.start + 1).min(range.end - 1)));
            Placed { offset, form: Self::repeat(range.len(), second - offset, block_at(range.start)) }
        });
        Self::sequence(&try_collect(ranges.len(), members)?)
    }

    /// Short blocks of separate, small items as one list of the items, which takes no branch for each block.
    /// Any other form stays as it is.
    pub fn spelled_out(self: Arc<Self>) -> Result<Arc<Self>> {
        let Shape::Blocks(Blocks { offsets, lengths, unit, longest, .. }) = &self.shape else {
            return Ok(self);
        };
        let Shape::Loop { places: Places::Stride(step), body, .. } = &longest.shape else { return Ok(self) };
        let (count, in_unit) = (self.size / body.size, (unit / body.size) as i64);
        if body.runs > MOST_SPELLED_RUNS
            || count > offsets.len().saturating_mul(MOST_SPELLED_ITEMS.0).min(MOST_SPELLED_ITEMS.1)
        {
            return Ok(self);
        }
        let block =
            |(offset, length): (i64, i64)| (0..length * in_unit).map(move |item: i64| offset + item * step);
        let items: Vec<i64> = try_collect(count, offsets.iter().zip(lengths.iter()).flat_map(block))?;
        Self::list(Ints::collect(items.iter().copied())?, body.clone())
    }

    fn filled_blocks(offsets: &Ints, lengths: &Ints, step: i64, body: Arc<Self>) -> Result<Arc<Self>> {
        let filled = || offsets.iter().zip(lengths.iter()).filter(|&(_, length)| length > 0);
        let filled = try_collect(filled().count(), filled())?;
        let offset = filled[0].0;
        let offsets = Ints::collect(filled.iter().map(|block| block.0 - offset))?;
        let lengths = Ints::collect(filled.iter().map(|block| block.1))?;
        drop(filled);
        Self::blocks(offsets, lengths, step, body)
    }

    fn irregular(offsets: Ints, lengths: Ints, longest: usize, step: i64, body: Arc<Self>) -> Arc<Self> {
        let count = offsets.len();
        let (mut units, mut samples) = (0, Vec::with_capacity((count - 1) / SAMPLE_INTERVAL));
        with_slice!(&lengths, lengths => for chunk in lengths.chunks(SAMPLE_INTERVAL) {
            samples.extend((units > 0).then_some(units));
            units += chunk.iter().map(|&length| length as usize).sum::<usize>();
        });
        let end = offsets.get(count - 1) + (lengths.get(count - 1) - 1) * step + body.end;
        let (unit, leaf, runs_in_unit) = (body.size, body.leaf, body.runs);
        let longest = Self::repeat(longest, step, body);
        let runs = if longest.is_run() { count } else { units * runs_in_unit };
        Self::new(
            units * unit,
            end,
            runs,
            leaf,
            Shape::Blocks(Blocks { offsets, lengths, unit, longest, samples }),
        )
    }

    /// The stretches in order, merged where they touch. The origin is the first one's.
    fn of_stretches(leaf: Leaf, stretches: impl Iterator<Item = Stretch>) -> Result<Arc<Self>> {
        let span = leaf.span as i64;
        let mut merged = Vec::<Stretch>::new();
        for stretch in stretches {
            match merged.last_mut() {
                Some(last) if last.offset + last.count as i64 * span == stretch.offset => {
                    last.count += stretch.count
                }
                _ => {
                    merged.try_reserve(1).map_err(|_| Error::OutOfMemory { length: merged.len() })?;
                    merged.push(stretch);
                }
            }
        }
        if let [only] = merged[..] {
            return Ok(Self::run(leaf, only.count));
        }
        let offsets = Ints::collect(merged.iter().map(|stretch| stretch.offset - merged[0].offset))?;
        let lengths = Ints::collect(merged.iter().map(|stretch| stretch.count as i64))?;
        drop(merged);
        Self::blocks(offsets, lengths, span, Self::run(leaf, 1))
    }

    /// `members` in order. There is at least one.
    pub fn sequence(members: &[Placed]) -> Result<Arc<Self>> {
        let is_small = |member: &Placed| member.form.runs <= MOST_INLINED_RUNS && member.form.leaf.is_some();
        let alike = |a: &Placed, b: &Placed| a.form.resembles(&b.form);
        let origin = members[0].offset;
        let (mut joined, mut size, mut runs) = (Vec::new(), 0, 0);
        // Neighbours join into a list if they are alike, or into runs if they are small.
        for group in
            members.chunk_by(|a, b| (is_small(a) && is_small(b) && a.form.leaf == b.form.leaf) || alike(a, b))
        {
            let first = &group[0];
            let form = match first.form.leaf {
                _ if group.len() == 1 => first.form.clone(),
                Some(leaf) if !group.iter().all(|member| alike(first, member)) => Self::inlined(leaf, group)?,
                _ => Self::list(
                    Ints::collect(group.iter().map(|m| m.offset - first.offset))?,
                    first.form.clone(),
                )?,
            };
            if group.len() == members.len() {
                return Ok(form);
            }
            let position = size;
            (size, runs) = (size + form.size, runs + form.runs);
            joined.push(Member { offset: first.offset - origin, position, form });
        }
        let last = &joined[joined.len() - 1];
        let leaf = last.form.leaf.filter(|&leaf| joined.iter().all(|member| member.form.leaf == Some(leaf)));
        Ok(Self::new(size, last.offset + last.form.end, runs, leaf, Shape::Sequence(joined)))
    }

    fn inlined(leaf: Leaf, members: &[Placed]) -> Result<Arc<Self>> {
        let mut stretches =
            try_collect(members.iter().map(|member| member.form.runs).sum(), std::iter::empty())?;
        for Placed { offset, form } in members {
            let mut push =
                |run: Run| stretches.push(Stretch { offset: run.offset, count: run.length / leaf.size });
            form.for_each_run(*offset, form.size, &mut push);
        }
        Self::of_stretches(leaf, stretches.into_iter())
    }
}

/// Whether merging would remove enough blocks to repay new lists.
fn many_touch(offsets: &Ints, lengths: &Ints, step: i64) -> bool {
    fn count<O: Copy + Into<i64>, L: Copy + Into<i64>>(offsets: &[O], lengths: &[L], step: i64) -> usize {
        let touches = move |((&next, &start), &length): ((&O, &O), &L)| {
            usize::from(next.into() - start.into() == length.into().wrapping_mul(step))
        };
        vectorised(
            #[inline(always)]
            move || offsets[1..].iter().zip(offsets).zip(lengths).map(touches).sum(),
        )
    }
    with_slice!(offsets, offsets => with_slice!(lengths, lengths => count(offsets, lengths, step))) * 4
        >= offsets.len()
}
