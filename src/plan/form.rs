//! The normal form: loops over runs.
//!
//! A form's origin is the first byte that it packs, so equal layouts have equal forms wherever they lie.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::abi::Element;
use crate::ints::{Ints, with_slice};
use crate::kernel::{Run, SortedRuns, Windows};

/// Seeking among blocks scans at most this many.
pub(super) const SAMPLE_INTERVAL: usize = 32;

pub(crate) struct Form {
    /// Bytes in the stream.
    pub size: usize,
    /// Where the last run ends.
    pub end: i64,
    /// The runs that the loops visit, whether or not they touch.
    pub runs: usize,
    /// What all the runs are made of, if that is one thing.
    pub leaf: Option<Leaf>,
    pub shape: Shape,
    /// Shared by all plans of this form, because it can be as large as the description.
    pub(super) windows: OnceLock<Option<Arc<Windows>>>,
    pub(super) sorted: OnceLock<Option<Arc<SortedRuns>>>,
    pub(super) segments: OnceLock<super::segments::Index>,
    pub(super) reach: OnceLock<super::reach::Reach>,
}

/// What a run repeats. Runs merge only if their leaves are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Leaf {
    pub element: Element,
    /// Bytes in the stream.
    pub size: usize,
    /// Bytes in memory.
    pub span: usize,
}

impl Leaf {
    /// The only leaf that a copy needs.
    pub const BYTE: Self = Self { element: Element::Byte, size: 1, span: 1 };
}

pub(crate) enum Shape {
    /// `count` adjacent leaves.
    Run { leaf: Leaf, count: usize },
    /// hvector or blkhindx, of two or more iterations.
    Loop { count: usize, places: Places, body: Arc<Form> },
    /// hindexed.
    Blocks(Blocks),
    /// A struct of two or more unlike members.
    Sequence(Vec<Member>),
}

#[derive(Clone, PartialEq)]
pub(crate) enum Places {
    Stride(i64),
    List(Ints),
}

/// Each block is the first `lengths[i] * unit` bytes of the stream of `longest`. None is empty.
pub(crate) struct Blocks {
    pub offsets: Ints,
    pub lengths: Ints,
    pub unit: usize,
    /// A run or a strided loop.
    pub longest: Arc<Form>,
    /// The units before block `(i + 1) * SAMPLE_INTERVAL`.
    pub(super) samples: Vec<usize>,
}

pub(crate) struct Member {
    pub offset: i64,
    /// Where the member starts in the stream.
    pub position: usize,
    pub form: Arc<Form>,
}

/// A form, and where its origin lies.
#[derive(Clone)]
pub(crate) struct Placed {
    pub offset: i64,
    pub form: Arc<Form>,
}

/// One iteration of a form: the first `size` bytes of `form`'s stream.
pub(crate) struct Part<'f> {
    pub offset: i64,
    pub size: usize,
    pub form: &'f Form,
}

/// A range of a form's stream, as whole iterations between parts of two others.
pub(crate) struct Split {
    /// An iteration, and the bytes of its own stream.
    pub head: Option<(usize, Range<usize>)>,
    pub whole: Range<usize>,
    pub tail: Option<(usize, Range<usize>)>,
}

impl Places {
    #[inline]
    pub fn offset(&self, index: usize) -> i64 {
        match self {
            Self::Stride(stride) => stride * index as i64,
            Self::List(offsets) => offsets.get(index),
        }
    }
}

impl Blocks {
    pub fn is_dense(&self) -> bool {
        self.longest.is_run()
    }

    /// Whether more than one block in so many has a new length, at which a branch may be mispredicted.
    pub fn changes_once_in(&self, blocks: usize) -> bool {
        self.lengths.len() - self.lengths.count_steps_of(0) > self.lengths.len() / blocks
    }

    /// The block at which sample `number` was taken, and the units before it.
    fn sample(&self, number: usize) -> (usize, usize) {
        (number * SAMPLE_INTERVAL, number.checked_sub(1).map_or(0, |i| self.samples[i]))
    }

    fn locate(&self, position: usize) -> (usize, usize) {
        let units = position / self.unit;
        let (mut index, mut before) = self.sample(self.samples.partition_point(|&before| before <= units));
        with_slice!(&self.lengths, lengths => while before + lengths[index] as usize <= units {
            before += lengths[index] as usize;
            index += 1;
        });
        (index, before * self.unit)
    }
}

impl Form {
    pub fn is_run(&self) -> bool {
        matches!(self.shape, Shape::Run { .. })
    }

    pub fn children(&self) -> impl Iterator<Item = &Arc<Form>> {
        let (body, members) = match &self.shape {
            Shape::Run { .. } => (None, &[][..]),
            Shape::Loop { body, .. } | Shape::Blocks(Blocks { longest: body, .. }) => (Some(body), &[][..]),
            Shape::Sequence(members) => (None, &members[..]),
        };
        body.into_iter().chain(members.iter().map(|member| &member.form))
    }

    /// The number of parts. A run is its own only part.
    #[inline]
    pub fn parts(&self) -> usize {
        match &self.shape {
            Shape::Run { .. } => 1,
            Shape::Loop { count, .. } => *count,
            Shape::Blocks(blocks) => blocks.offsets.len(),
            Shape::Sequence(members) => members.len(),
        }
    }

    #[inline]
    pub fn part(&self, index: usize) -> Part<'_> {
        let (offset, size, form) = match &self.shape {
            Shape::Run { .. } => (0, self.size, self),
            Shape::Loop { places, body, .. } => (places.offset(index), body.size, &**body),
            Shape::Blocks(blocks) => (
                blocks.offsets.get(index),
                blocks.lengths.get(index) as usize * blocks.unit,
                &*blocks.longest,
            ),
            Shape::Sequence(members) => {
                (members[index].offset, members[index].form.size, &*members[index].form)
            }
        };
        Part { offset, size, form }
    }

    /// The part that holds byte `position` of the stream, and where that part starts.
    #[inline]
    pub fn locate(&self, position: usize) -> (usize, usize) {
        match &self.shape {
            _ if position == 0 => (0, 0),
            _ if position == self.size => (self.parts(), self.size),
            Shape::Run { .. } => (0, 0),
            Shape::Loop { body, .. } => (position / body.size, position - position % body.size),
            Shape::Blocks(blocks) => blocks.locate(position),
            Shape::Sequence(members) => {
                let index = members.partition_point(|member| member.position <= position) - 1;
                (index, members[index].position)
            }
        }
    }

    /// Where part `index` starts in the stream.
    pub fn position(&self, index: usize) -> usize {
        match &self.shape {
            Shape::Run { .. } => 0,
            Shape::Loop { body, .. } => index * body.size,
            Shape::Blocks(blocks) => {
                let (first, before) = blocks.sample(index / SAMPLE_INTERVAL);
                let scanned = with_slice!(&blocks.lengths, all => all[first..index].iter().map(|&n| n as usize).sum::<usize>());
                (before + scanned) * blocks.unit
            }
            Shape::Sequence(members) => members[index].position,
        }
    }

    /// `bytes` must not be empty.
    #[inline]
    pub fn split(&self, bytes: Range<usize>) -> Split {
        let ((first, first_start), (last, last_start)) = (self.locate(bytes.start), self.locate(bytes.end));
        let skipped = bytes.start - first_start;
        if first == last {
            return Split { head: Some((first, skipped..bytes.end - first_start)), whole: 0..0, tail: None };
        }
        Split {
            head: (skipped > 0).then(|| (first, skipped..self.part(first).size)),
            whole: first + usize::from(skipped > 0)..last,
            tail: (bytes.end > last_start).then(|| (last, 0..bytes.end - last_start)),
        }
    }

    /// Calls `visit` with each run in the first `size` bytes of the stream, which end with a part. The runs'
    /// lengths count stream bytes.
    pub fn for_each_run(&self, offset: i64, mut size: usize, visit: &mut impl FnMut(Run)) {
        if self.is_run() {
            return visit(Run { offset, length: size });
        }
        for part in
            (0..).map_while(|index| (size > 0).then(|| self.part(index)).inspect(|part| size -= part.size))
        {
            part.form.for_each_run(offset + part.offset, part.size, visit);
        }
    }

    /// Whether two forms are plainly the same. Large ones that share nothing are not compared.
    pub fn resembles(&self, other: &Self) -> bool {
        self.matches(other, &mut 256)
    }

    fn matches(&self, other: &Self, fuel: &mut usize) -> bool {
        if std::ptr::eq(self, other) {
            return true;
        }
        if (self.size, self.end, self.runs, self.leaf) != (other.size, other.end, other.runs, other.leaf) {
            return false;
        }
        let is_strided = matches!(self.shape, Shape::Loop { places: Places::Stride(_), .. });
        let Some(left) = fuel.checked_sub(if is_strided { 1 } else { self.parts() }) else { return false };
        *fuel = left;
        match (&self.shape, &other.shape) {
            (Shape::Run { .. }, Shape::Run { .. }) => true,
            (Shape::Loop { places: a, body: x, .. }, Shape::Loop { places: b, body: y, .. }) => {
                a == b && x.matches(y, fuel)
            }
            (Shape::Blocks(a), Shape::Blocks(b)) => {
                (a.unit, &a.offsets, &a.lengths) == (b.unit, &b.offsets, &b.lengths)
                    && a.longest.matches(&b.longest, fuel)
            }
            (Shape::Sequence(a), Shape::Sequence(b)) => {
                a.len() == b.len()
                    && a.iter().zip(b).all(|(a, b)| a.offset == b.offset && a.form.matches(&b.form, fuel))
            }
            _ => false,
        }
    }
}
