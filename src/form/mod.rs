//! The normal form of a type: loops over runs, with every regularity spelled out and equal parts stored once.
//!
//! A form is two flat tables. A term refers to earlier terms and to lists by number, so it holds no pointer.

mod branch;
mod normalise;
mod period;
mod reach;
pub(crate) mod segments;
mod simplify;
mod view;
pub(crate) mod walk;

use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use branch::Branch;
pub(crate) use normalise::normalise;
pub(crate) use view::{Leaf, View};
use walk::{Flow, Layout, Places, Repeat, Shape};

use crate::heap::{Arc, with_room};
use crate::ints::{Ints, with_slice};

pub(crate) type TermId = u32;
type ListId = u32;

/// The form of one item.
pub(crate) struct Form {
    /// The item itself is the last.
    terms: Box<[Term]>,
    lists: Box<[Ints]>,
    reaches: PerTerm<reach::Reach>,
    segments: PerTerm<segments::Index>,
}

/// A fact about each term, which is worked out when somebody first asks.
type PerTerm<T> = OnceLock<Arc<Vec<T>>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    /// Bytes in the stream.
    pub size: usize,
    /// Where the last run ends.
    pub end: i64,
    /// The runs that the loops visit, whether or not they touch.
    pub runs: usize,
    /// What all the runs are made of, if that is one thing.
    pub leaf: Option<Leaf>,
    operator: Operator,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operator {
    Run,
    /// hvector.
    Strided {
        count: usize,
        stride: i64,
        body: TermId,
    },
    /// blkhindx.
    Listed {
        offsets: ListId,
        body: TermId,
    },
    /// hindexed. The body is the longest block. A short list has no samples.
    Ragged {
        offsets: ListId,
        lengths: ListId,
        samples: Option<ListId>,
        unit: usize,
        body: TermId,
    },
    /// A struct: each member's offset, its start in the stream, and its term.
    Sequence {
        offsets: ListId,
        starts: ListId,
        members: ListId,
    },
}

/// A term with its form.
#[derive(Clone, Copy)]
pub(crate) struct Subform<'f> {
    form: &'f Form,
    pub term: &'f Term,
    pub id: TermId,
}

impl Form {
    pub fn item(&self) -> Subform<'_> {
        self.subform(self.terms.len() as TermId - 1)
    }

    /// The term for `count` items, `extent` apart.
    pub fn items(&self, count: usize, extent: i64) -> Term {
        let item = self.item();
        item.term.repeated(count, extent, || Some(item.id)).expect("the item has a number")
    }

    /// A term that [`Self::items`] gave. For several items, it is numbered after the form's own.
    pub fn with<'f>(&'f self, term: &'f Term) -> Subform<'f> {
        let item = self.item();
        if term.size == item.term.size { item } else { Subform { form: self, term, id: item.id + 1 } }
    }

    #[inline(always)]
    fn subform(&self, id: TermId) -> Subform<'_> {
        Subform { form: self, term: &self.terms[id as usize], id }
    }

    #[inline(always)]
    fn list(&self, id: ListId) -> &Ints {
        &self.lists[id as usize]
    }

    /// `fact` gets each term with the facts of all earlier ones. `None` if there is no memory.
    fn per_term<'f, T>(
        &self,
        cell: &'f PerTerm<T>,
        fact: impl Fn(Subform, &[T]) -> Option<T>,
    ) -> Option<&'f [T]> {
        if let Some(facts) = cell.get() {
            return Some(facts);
        }
        let mut facts = with_room(self.terms.len()).ok()?;
        for id in 0..self.terms.len() {
            facts.push(fact(self.subform(id as TermId), &facts)?);
        }
        let facts = Arc::try_new(facts).ok()?;
        Some(cell.get_or_init(|| facts))
    }
}

impl<'f> Subform<'f> {
    pub fn is_run(&self) -> bool {
        matches!(self.term.operator, Operator::Run)
    }

    /// The number of iterations or members. A run is its own only part.
    pub fn parts(&self) -> usize {
        match self.term.operator {
            Operator::Run => 1,
            Operator::Strided { count, .. } => count,
            Operator::Listed { offsets, .. }
            | Operator::Ragged { offsets, .. }
            | Operator::Sequence { offsets, .. } => self.form.list(offsets).len(),
        }
    }

    /// The offset of an iteration or a member, its term, and how many bytes of that term's stream it has.
    #[inline]
    pub fn part(&self, index: usize) -> (i64, Self, usize) {
        match (self.term.operator, self.shape()) {
            (Operator::Sequence { offsets, members, .. }, _) => {
                let member = self.form.subform(self.form.list(members).get(index) as TermId);
                (self.form.list(offsets).get(index), member, member.term.size)
            }
            (_, Shape::Loop(repeat)) => (repeat.offset(index), repeat.body, repeat.bytes(index)),
            _ => (0, *self, self.term.size),
        }
    }

    /// Where part `index` starts in the stream.
    fn start_of(&self, index: usize) -> usize {
        match (self.term.operator, self.shape()) {
            (Operator::Sequence { starts, .. }, _) => self.form.list(starts).get(index) as usize,
            (_, Shape::Loop(repeat)) => repeat.start_of(index),
            _ => 0,
        }
    }
}

impl<'f> Layout<'f> for Subform<'f> {
    #[inline(always)]
    fn size(&self) -> usize {
        self.term.size
    }

    #[inline(always)]
    fn as_run(&self) -> Option<Leaf> {
        self.term.leaf.filter(|_| self.is_run())
    }

    #[inline(always)]
    fn shape(&self) -> Shape<'f, Self> {
        let form = self.form;
        let repeat = |count, places, body| {
            let body = form.subform(body);
            Repeat::new(count, places, body.term.size, body)
        };
        let listed = |offsets, body| repeat(form.list(offsets).len(), Places::List(form.list(offsets)), body);
        match self.term.operator {
            Operator::Run => Shape::Run(self.term.leaf.unwrap_or(Leaf::BYTE)),
            Operator::Strided { count, stride, body } => {
                Shape::Loop(repeat(count, Places::Stride(stride), body))
            }
            Operator::Listed { offsets, body } => Shape::Loop(listed(offsets, body)),
            Operator::Ragged { offsets, lengths, samples, unit, body } => {
                let (lengths, samples) =
                    (Some(form.list(lengths)), samples.map(|samples| form.list(samples)));
                Shape::Loop(Repeat { lengths, samples, unit, ..listed(offsets, body) })
            }
            Operator::Sequence { .. } => Shape::Members(*self),
        }
    }

    #[inline(always)]
    fn each_member(
        &self,
        bytes: Range<usize>,
        mut visit: impl FnMut(i64, Self, Range<usize>) -> Flow,
    ) -> Flow {
        let Operator::Sequence { offsets, starts, members } = self.term.operator else {
            unreachable!("it has members")
        };
        let [offsets, starts, members] = [offsets, starts, members].map(|list| self.form.list(list));
        let mut index = match bytes.start {
            0 => 0,
            first => {
                with_slice!(starts, starts => starts.partition_point(|&start| start as usize <= first)) - 1
            }
        };
        let (mut skipped, mut left) = (bytes.start - starts.get(index) as usize, bytes.len());
        while left > 0 {
            let member = self.form.subform(members.get(index) as TermId);
            let length = left.min(member.term.size - skipped);
            visit(offsets.get(index), member, skipped..skipped + length)?;
            (index, skipped, left) = (index + 1, 0, left - length);
        }
        Some(())
    }

    #[inline(always)]
    fn id(&self) -> Option<TermId> {
        Some(self.id)
    }
}
