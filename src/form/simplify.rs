//! Constructors of terms. Each finds the loops that are hidden in the typemap that it is asked for, and returns
//! `None` if there is no memory.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Form, Leaf, Operator, Term, TermId, period};
use crate::heap::{try_collect, try_push, with_room};
use crate::ints::{Ints, SAMPLE_INTERVAL};

/// So many neighbours in a struct that repeat one body become a list. Fewer would not repay its memory.
const FEWEST_LISTED_MEMBERS: usize = 8;

/// A block with more runs repays a call of its own, so its list is not searched for strides.
const MOST_RUNS_IN_STRETCHES: usize = 8;

/// Unequal blocks that are no longer than this on average are listed copy by copy, which saves a branch on each length.
const LONGEST_SPELLED_BLOCK: usize = 4;

/// Numbers values so that equal ones get the same number.
struct Interner<T> {
    values: Vec<T>,
    /// Of all but the first few, which are searched for. So a small form needs no table.
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { values: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    const SEARCHED: usize = 8;

    fn number(&mut self, value: T) -> Option<u32> {
        let searched = self.values.iter().take(Self::SEARCHED).position(|known| *known == value);
        if let Some(number) =
            searched.map(|number| number as u32).or_else(|| self.numbers.get(&value).copied())
        {
            return Some(number);
        }
        let number = i32::try_from(self.values.len()).ok()? as u32;
        if self.values.len() >= Self::SEARCHED {
            self.numbers.try_reserve(1).ok()?;
            self.numbers.insert(value.clone(), number);
        }
        try_push(&mut self.values, value).ok().map(|()| number)
    }
}

#[derive(Default)]
pub(super) struct Builder {
    terms: Interner<Term>,
    lists: Interner<Ints>,
}

/// What a member of a struct repeats, and the distance between the copies.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Body {
    pub term: TermId,
    pub step: i64,
}

/// The members of a struct so far.
#[derive(Default)]
pub(super) struct Sequence {
    /// The last members, which all repeat `body`: the offset and the number of copies of each.
    alike: Vec<(i64, i64)>,
    body: Body,
    /// For each earlier member or list of members: its offset, its start in the stream and its term's number.
    closed: Vec<[i64; 3]>,
    /// All of those together. Its operator is the last one's.
    total: Option<Term>,
}

impl Term {
    pub(super) fn run(leaf: Leaf, size: usize) -> Self {
        Self { size, end: leaf.span_of(size), runs: 1, leaf: Some(leaf), operator: Operator::Run }
    }

    /// `count` copies, `stride` apart. `number` is called if the result refers to this term.
    pub(super) fn repeated(
        self,
        count: usize,
        stride: i64,
        number: impl FnOnce() -> Option<TermId>,
    ) -> Option<Self> {
        let (operator, runs) = match self.operator {
            _ if count == 1 => return Some(self),
            Operator::Run if stride == self.end => (Operator::Run, 1),
            Operator::Strided { count: inner, stride: step, body }
                if step.checked_mul(inner as i64) == Some(stride) =>
            {
                (Operator::Strided { count: count * inner, stride: step, body }, count * self.runs)
            }
            _ => (Operator::Strided { count, stride, body: number()? }, count * self.runs),
        };
        Some(Self {
            size: count * self.size,
            end: stride * (count as i64 - 1) + self.end,
            runs,
            operator,
            ..self
        })
    }
}

fn ints(values: impl ExactSizeIterator<Item = i64> + Clone) -> Option<Ints> {
    Ints::collect(values).ok()
}

impl Builder {
    pub fn finish(self, item: Term) -> Option<Form> {
        let (terms, lists) = (self.terms.values, self.lists.values);
        Some(Form {
            terms: try_collect(terms.len() + 1, terms.into_iter().chain([item])).ok()?.into(),
            lists: try_collect(lists.len(), lists).ok()?.into(),
            reaches: Default::default(),
            segments: Default::default(),
        })
    }

    pub fn repeat(&mut self, count: usize, stride: i64, body: Term) -> Option<Term> {
        body.repeated(count, stride, || self.terms.number(body))
    }

    /// Copies of `body` at `offsets`, the first of which is zero.
    pub fn list(&mut self, offsets: Ints, body: Term) -> Option<Term> {
        if let Some(stride) = period::stride(&offsets) {
            return self.repeat(offsets.len(), stride, body);
        }
        if let Some(period) = period::shortest(&offsets, None) {
            let group = self.list(ints(offsets.iter().take(period))?, body)?;
            return self.list(ints(offsets.iter().step_by(period))?, group);
        }
        if body.runs <= MOST_RUNS_IN_STRETCHES {
            let touching = (body.operator == Operator::Run).then_some(body.end);
            if let Some(step) = period::usual_step(&offsets, touching) {
                return self.joined(offsets.iter().map(|offset| (offset, 1)), step, body);
            } else if let Some(ranges) = period::regular_ranges(&offsets, None) {
                return self.of_ranges(&offsets, &ranges, |_, _| Some(body));
            }
        }
        self.listed(offsets, body)
    }

    /// The same, with no search for a pattern.
    fn listed(&mut self, offsets: Ints, body: Term) -> Option<Term> {
        let count = offsets.len();
        let (size, runs, end) = (count * body.size, count * body.runs, offsets.get(count - 1) + body.end);
        let operator =
            Operator::Listed { offsets: self.lists.number(offsets)?, body: self.terms.number(body)? };
        Some(Term { size, end, runs, operator, ..body })
    }

    /// Blocks of `lengths[i]` copies of `body`, `step` apart, at `offsets[i]`. Not all are empty.
    pub fn blocks(&mut self, offsets: Ints, lengths: Ints, step: i64, body: Term) -> Option<Term> {
        let (shortest, longest) = lengths.extremes();
        if shortest == longest {
            let block = self.repeat(longest as usize, step, body)?;
            return self.list(offsets, block);
        }
        if let Some(period) = (shortest > 0).then(|| period::shortest(&offsets, Some(&lengths))).flatten() {
            let head = |list: &Ints| ints(list.iter().take(period));
            let group = self.blocks(head(&offsets)?, head(&lengths)?, step, body)?;
            return self.list(ints(offsets.iter().step_by(period))?, group);
        }
        let is_dense = body.operator == Operator::Run && step == body.end;
        if shortest == 0 || (is_dense && period::many_touch(&offsets, &lengths, step)) {
            return self.joined(offsets.iter().zip(lengths.iter()), step, body);
        }
        if (is_dense || body.runs.saturating_mul(longest as usize) <= MOST_RUNS_IN_STRETCHES)
            && let Some(ranges) = period::regular_ranges(&offsets, Some(&lengths))
        {
            return self.of_ranges(&offsets, &ranges, |this, first| {
                this.repeat(lengths.get(first) as usize, step, body)
            });
        }

        let (count, units) = (offsets.len(), lengths.sum()? as usize);
        if !is_dense && units <= count.saturating_mul(LONGEST_SPELLED_BLOCK) {
            let mut copies = with_room(units).ok()?;
            for (offset, length) in offsets.iter().zip(lengths.iter()) {
                copies.extend((0..length).map(|copy| offset + copy * step));
            }
            return self.listed(ints(copies.iter().copied())?, body);
        }
        let samples =
            if count > SAMPLE_INTERVAL { Some(self.lists.number(lengths.samples().ok()?)?) } else { None };
        let end = offsets.get(count - 1) + (lengths.get(count - 1) - 1) * step + body.end;
        let longest = self.repeat(longest as usize, step, body)?;
        let operator = Operator::Ragged {
            offsets: self.lists.number(offsets)?,
            lengths: self.lists.number(lengths)?,
            samples,
            unit: body.size,
            body: self.terms.number(longest)?,
        };
        Some(Term {
            size: units * body.size,
            end,
            runs: if is_dense { count } else { units * body.runs },
            operator,
            ..body
        })
    }

    /// The same for offsets and lengths, without the empty blocks, and joined wherever one continues another.
    fn joined(&mut self, blocks: impl Iterator<Item = (i64, i64)>, step: i64, body: Term) -> Option<Term> {
        let mut blocks = blocks.filter(|&(_, length)| length > 0);
        let (mut joined, mut open) = (Vec::new(), blocks.next()?);
        let origin = open.0;
        for (offset, length) in blocks {
            match open.0.wrapping_add(open.1.wrapping_mul(step)) == offset {
                true => open.1 += length,
                false => try_push(&mut joined, std::mem::replace(&mut open, (offset, length))).ok()?,
            }
        }
        try_push(&mut joined, open).ok()?;
        let offsets = ints(joined.iter().map(|block| block.0 - origin))?;
        let lengths = ints(joined.iter().map(|block| block.1))?;
        drop(joined);
        self.blocks(offsets, lengths, step, body)
    }

    /// A strided loop for each range between two `bounds`, over the block that `block_at` gives for its start.
    fn of_ranges(
        &mut self,
        offsets: &Ints,
        bounds: &[usize],
        block_at: impl Fn(&mut Self, usize) -> Option<Term>,
    ) -> Option<Term> {
        let mut sequence = Sequence::default();
        for &[start, end] in bounds.array_windows() {
            let (offset, second) = (offsets.get(start), offsets.get((start + 1).min(end - 1)));
            let block = block_at(self, start)?;
            let body = Body { term: self.terms.number(block)?, step: second - offset };
            self.append(&mut sequence, offset, end - start, body)?;
        }
        self.finish_sequence(sequence)
    }

    /// For a member's type, whose items are `extent` apart: what the member repeats, and how often in each item. Where
    /// the items form one run that is its leaf, so that members of all sizes share one body.
    pub fn body_of(&mut self, item: Term, extent: i64) -> Option<(Body, usize)> {
        let (term, step, copies) = match item.leaf {
            Some(leaf) if item.operator == Operator::Run && extent == item.end => {
                (Term::run(leaf, leaf.size.into()), leaf.span.into(), item.size / usize::from(leaf.size))
            }
            _ => (item, extent, 1),
        };
        Some((Body { term: self.terms.number(term)?, step }, copies))
    }

    /// Adds a member. The first is at offset zero.
    #[inline(always)]
    pub fn append(&mut self, sequence: &mut Sequence, offset: i64, copies: usize, body: Body) -> Option<()> {
        if body != sequence.body {
            self.close_alike(sequence, FEWEST_LISTED_MEMBERS)?;
            sequence.body = body;
        }
        try_push(&mut sequence.alike, (offset, copies as i64)).ok()
    }

    /// The members become one list if they are at least so many, and otherwise a term each.
    fn close_alike(&mut self, sequence: &mut Sequence, fewest_listed: usize) -> Option<()> {
        let Sequence { alike, body: Body { term, step }, closed, total } = sequence;
        for group in alike.chunks(if alike.len() >= fewest_listed { usize::MAX } else { 1 }) {
            let ((offset, copies), body) = (group[0], self.terms.values[*term as usize]);
            let term = match group {
                [_] => self.repeat(copies as usize, *step, body)?,
                _ => {
                    let offsets = ints(group.iter().map(|member| member.0 - offset))?;
                    self.blocks(offsets, ints(group.iter().map(|member| member.1))?, *step, body)?
                }
            };
            let (size, runs, leaf) =
                total.map_or((0, 0, term.leaf), |total| (total.size, total.runs, total.leaf));
            let leaf = leaf.filter(|&leaf| term.leaf == Some(leaf));
            *total = Some(Term {
                size: size + term.size,
                runs: runs + term.runs,
                end: offset + term.end,
                leaf,
                ..term
            });
            if fewest_listed > 1 {
                try_push(closed, [offset, size as i64, self.terms.number(term)?.into()]).ok()?;
            }
        }
        alike.clear();
        Some(())
    }

    pub fn finish_sequence(&mut self, mut sequence: Sequence) -> Option<Term> {
        // Members that are all alike are one term, with no sequence around it.
        let is_one_term = sequence.closed.is_empty();
        self.close_alike(&mut sequence, if is_one_term { 1 } else { FEWEST_LISTED_MEMBERS })?;
        if is_one_term {
            return sequence.total;
        }
        let mut column =
            |index: usize| self.lists.number(ints(sequence.closed.iter().map(|entry| entry[index]))?);
        let operator = Operator::Sequence { offsets: column(0)?, starts: column(1)?, members: column(2)? };
        Some(Term { operator, ..sequence.total? })
    }
}
