//! The one walk of a range of the stream, over a tree or over its normal form.
//!
//! A layout's origin is the first byte that it packs, so equal layouts look the same wherever they lie.

use std::ops::Range;

use super::{Leaf, TermId};
use crate::ints::{Ints, SAMPLE_INTERVAL, total, with_slice};

/// `None` stops a walk.
pub(crate) type Flow = Option<()>;

/// Some runs in an order. There is at least one.
pub(crate) trait Layout<'a>: Copy {
    /// Bytes in the stream.
    fn size(&self) -> usize;

    fn shape(&self) -> Shape<'a, Self>;

    /// The leaf, if the layout is plainly a run. This may miss some that [`Self::shape`] finds.
    fn as_run(&self) -> Option<Leaf>;

    /// For a layout that [`Shape::Members`] holds: calls `visit` with the offset of each member that has some of
    /// `bytes`, with the member, and with those bytes as the member counts them.
    fn each_member(&self, bytes: Range<usize>, visit: impl FnMut(i64, Self, Range<usize>) -> Flow) -> Flow;

    /// If it is some items of a node of a tree: that node's address, and how many.
    fn as_items(&self) -> Option<(usize, usize)> {
        None
    }

    /// Its number, if it is a term of a normal form.
    fn id(&self) -> Option<TermId> {
        None
    }
}

pub(crate) enum Shape<'a, L> {
    /// Adjacent leaves.
    Run(Leaf),
    Loop(Repeat<'a, L>),
    /// Unlike layouts, one after another.
    Members(L),
}

/// Two or more iterations of a loop.
#[derive(Clone, Copy)]
pub(crate) struct Repeat<'a, L> {
    pub count: usize,
    pub places: Places<'a>,
    /// If the iterations differ, each is the first `lengths[i] * unit` bytes of the body, which is then a run or a
    /// strided loop. In a tree, some may be empty.
    pub lengths: Option<&'a Ints>,
    /// The units before every `SAMPLE_INTERVAL`th iteration, unless the list is short.
    pub(super) samples: Option<&'a Ints>,
    /// The stream's bytes in an iteration, or in a unit of one.
    pub unit: usize,
    /// Added to every place. It is zero unless the first iteration is empty.
    pub shift: i64,
    pub body: L,
}

#[derive(Clone, Copy)]
pub(crate) enum Places<'a> {
    Stride(i64),
    List(&'a Ints),
}

impl<'a, L> Repeat<'a, L> {
    #[inline(always)]
    pub(super) fn new(count: usize, places: Places<'a>, unit: usize, body: L) -> Self {
        Self { count, places, lengths: None, samples: None, unit, shift: 0, body }
    }

    #[inline(always)]
    pub fn offset(&self, index: usize) -> i64 {
        match self.places {
            Places::Stride(stride) => stride * index as i64,
            Places::List(offsets) => offsets.get(index).wrapping_add(self.shift),
        }
    }

    /// The stream's bytes in iteration `index`.
    #[inline(always)]
    pub fn bytes(&self, index: usize) -> usize {
        self.lengths.map_or(self.unit, |lengths| lengths.get(index) as usize * self.unit)
    }

    /// The iteration at which sample `number` was taken, and the units before it.
    fn sample(&self, number: usize) -> (usize, usize) {
        self.samples.map_or((0, 0), |samples| (number * SAMPLE_INTERVAL, samples.get(number) as usize))
    }

    /// Where iteration `index` starts in the stream.
    pub(super) fn start_of(&self, index: usize) -> usize {
        let Some(lengths) = self.lengths else { return index * self.unit };
        let (first, before) = self.sample(index / SAMPLE_INTERVAL);
        (before + with_slice!(lengths, lengths => total(&lengths[first..index]))) * self.unit
    }

    /// The iteration that holds byte `position` of the stream, and where that iteration starts.
    #[inline(never)]
    fn locate(&self, position: usize) -> (usize, usize) {
        let units = position / self.unit;
        let Some(lengths) = self.lengths else { return (units, units * self.unit) };
        let passed = |samples: &Ints| with_slice!(samples, all => all.partition_point(|&before| before as usize <= units));
        let (mut index, mut before) = self.sample(self.samples.map_or(0, |samples| passed(samples) - 1));
        with_slice!(lengths, lengths => {
            while before + lengths[index] as usize <= units {
                (index, before) = (index + 1, before + lengths[index] as usize);
            }
        });
        (index, before * self.unit)
    }
}

/// Receives the runs of a walk in the stream's order. It may take whole loops instead, to do them faster.
pub(crate) trait Visitor<'a, L: Layout<'a>>: Sized {
    /// One run, or part of one, which has so many `bytes` of the stream.
    fn run(&mut self, leaf: Leaf, offset: i64, bytes: usize) -> Flow;

    /// Does all these `bytes` of `layout` and returns `true`, or does nothing.
    #[inline(always)]
    fn takes(&mut self, _layout: &L, _origin: i64, _bytes: Range<usize>) -> bool {
        false
    }

    /// Some whole `iterations` of the loop `layout`, which are these `bytes` of it.
    #[inline(always)]
    fn iterations(
        &mut self,
        _layout: &L,
        repeat: &Repeat<'a, L>,
        origin: i64,
        iterations: Range<usize>,
        _bytes: Range<usize>,
    ) -> Flow {
        each_iteration(self, repeat, origin, iterations)
    }
}

/// Visits `bytes` of the stream of `layout`, which lies at `origin`. They must not be empty.
///
/// The layout at least halves in size with nearly every level of recursion, so that stays shallow.
#[inline(always)]
pub(crate) fn walk<'a, L: Layout<'a>>(
    visitor: &mut impl Visitor<'a, L>,
    layout: &L,
    origin: i64,
    bytes: Range<usize>,
) -> Flow {
    // Only a form's run can have a kernel.
    if layout.id().is_some() && visitor.takes(layout, origin, bytes.clone()) {
        return Some(());
    }
    match layout.as_run() {
        Some(leaf) => visitor.run(leaf, origin + leaf.span_of(bytes.start), bytes.len()),
        None if layout.id().is_none() && visitor.takes(layout, origin, bytes.clone()) => Some(()),
        None => walk_shape(visitor, layout, origin, bytes),
    }
}

#[inline(never)]
fn walk_shape<'a, L: Layout<'a>>(
    visitor: &mut impl Visitor<'a, L>,
    layout: &L,
    origin: i64,
    bytes: Range<usize>,
) -> Flow {
    match layout.shape() {
        Shape::Run(leaf) => visitor.run(leaf, origin + leaf.span_of(bytes.start), bytes.len()),
        Shape::Loop(repeat) => walk_loop(visitor, layout, &repeat, origin, bytes),
        Shape::Members(members) => walk_members(visitor, &members, origin, bytes),
    }
}

#[inline(never)]
fn walk_members<'a, L: Layout<'a>>(
    visitor: &mut impl Visitor<'a, L>,
    members: &L,
    origin: i64,
    bytes: Range<usize>,
) -> Flow {
    members.each_member(
        bytes,
        #[inline(always)]
        |offset, member, bytes| walk(visitor, &member, origin + offset, bytes),
    )
}

/// The range is whole iterations between parts of two others.
#[inline(always)]
fn walk_loop<'a, L: Layout<'a>>(
    visitor: &mut impl Visitor<'a, L>,
    layout: &L,
    repeat: &Repeat<'a, L>,
    origin: i64,
    bytes: Range<usize>,
) -> Flow {
    let (mut first, mut start) = if bytes.start == 0 { (0, 0) } else { repeat.locate(bytes.start) };
    let (last, end) =
        if bytes.end == layout.size() { (repeat.count, bytes.end) } else { repeat.locate(bytes.end) };
    if start < bytes.start {
        let stop = repeat.bytes(first).min(bytes.end - start);
        walk_iteration(visitor, repeat, origin, first, bytes.start - start..stop)?;
        (first, start) = (first + 1, start + stop);
    }
    if start < end {
        visitor.iterations(layout, repeat, origin, first..last, start..end)?;
    }
    if start <= end && end < bytes.end {
        walk_iteration(visitor, repeat, origin, last, 0..bytes.end - end)
    } else {
        Some(())
    }
}

#[inline(never)]
fn walk_iteration<'a, L: Layout<'a>>(
    visitor: &mut impl Visitor<'a, L>,
    repeat: &Repeat<'a, L>,
    origin: i64,
    index: usize,
    bytes: Range<usize>,
) -> Flow {
    walk(visitor, &repeat.body, origin + repeat.offset(index), bytes)
}

/// Visits whole `iterations` one by one.
#[inline(never)]
pub(crate) fn each_iteration<'a, L: Layout<'a>>(
    visitor: &mut impl Visitor<'a, L>,
    repeat: &Repeat<'a, L>,
    origin: i64,
    iterations: Range<usize>,
) -> Flow {
    let mut filled = iterations.map(|index| (index, repeat.bytes(index))).filter(|&(_, bytes)| bytes > 0);
    match repeat.body.shape() {
        Shape::Run(leaf) => {
            filled.try_for_each(|(index, bytes)| visitor.run(leaf, origin + repeat.offset(index), bytes))
        }
        _ => filled.try_for_each(|(index, bytes)| walk_iteration(visitor, repeat, origin, index, 0..bytes)),
    }
}

/// Calls `visit` with the leaf, the offset and the stream's bytes of each run in `bytes` of `layout`.
pub(crate) fn each_run<'a>(layout: &impl Layout<'a>, bytes: Range<usize>, visit: &mut VisitRun) -> Flow {
    walk(&mut EachRun(visit), layout, 0, bytes)
}

type VisitRun<'v> = dyn FnMut(Leaf, i64, usize) -> Flow + 'v;

struct EachRun<'v, 'f>(&'v mut VisitRun<'f>);

impl<'a, L: Layout<'a>> Visitor<'a, L> for EachRun<'_, '_> {
    #[inline(always)]
    fn run(&mut self, leaf: Leaf, offset: i64, bytes: usize) -> Flow {
        self.0(leaf, offset, bytes)
    }
}
