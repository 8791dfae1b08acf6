//! The normal form of a transfer, for a back end that moves the bytes itself, such as one for a GPU.
//!
//! ```
//! use dtpack::offload::Kind;
//! use dtpack::{Datatype, Direction};
//!
//! let disguised = Datatype::indexed_block(1, &[0, 50, 100, 150, 200], &Datatype::of::<f64>())?;
//! let piece = disguised.items(1).offload(Direction::Pack, 0, 8, 100)?.unwrap();
//! let item = piece.term(piece.item());
//! assert_eq!((piece.bytes.clone(), item.kind(), item.parts()), (8..40, Kind::Strided, 5));
//! assert_eq!(item.part(1).offset, 400);
//! # Ok::<(), dtpack::Error>(())
//! ```

use std::any::Any;
use std::ops::Range;

use super::Items;
use crate::form::walk::{Layout, Places, Shape};
use crate::form::{Form, Subform, TermId};
use crate::plan::Job;
use crate::{Datatype, Direction, Element, Error, Op, Result};

/// A piece of a transfer that has passed every check, and is not empty.
#[non_exhaustive]
pub struct Piece<'t> {
    /// The type of an item.
    pub datatype: &'t Datatype,
    /// The number of items.
    pub count: usize,
    /// The bytes of the stream to move.
    pub bytes: Range<usize>,
    /// [`Items::first_byte_offset`], from which the terms' offsets count.
    pub first_byte: isize,
    /// The place of displacement 0, from the typed buffer's address.
    pub origin: usize,
    /// The reduction, if there is one. The terms' runs are then made of its numbers, and otherwise of bytes.
    pub op: Option<Op>,
    /// Whether the stream is in external32, and differs from the native one.
    pub converts: bool,
    job: Job<'t>,
    form: &'t Form,
}

/// A part of the form: some runs in an order, of which the first is at offset 0.
#[derive(Clone, Copy)]
pub struct Term<'t>(Subform<'t>);

/// How a [`Term`] arranges its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Adjacent copies of this element. It is its own only part.
    Run(Element),
    /// Copies of one term at a fixed stride.
    Strided,
    /// Copies of one term at any offsets.
    Listed,
    /// Beginnings of one term, of unequal length.
    Ragged,
    /// Unlike terms.
    Sequence,
}

/// An iteration or a member of a [`Term`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// Where it lies within the whole.
    pub offset: i64,
    /// The number of its term, which is lower than the whole's.
    pub term: usize,
    /// How many bytes of that term's stream it has.
    pub size: usize,
}

impl<'t> Items<'t> {
    /// The place of the stream's first byte, from the typed buffer's address. It tells a back end whose memory that is.
    #[inline(always)]
    pub fn first_byte_offset(&self) -> isize {
        (self.tree().summary.ends.start as isize).wrapping_add_unsigned(self.origin)
    }

    /// Checks a transfer as [`Self::pack_raw`] or [`Self::unpack_raw`] would for a typed buffer at `address`, and
    /// describes it in place of doing it. `None` if it moves nothing. See [the module](crate::offload).
    ///
    /// # Errors
    /// Those of [`Self::pack_raw`] or [`Self::unpack_raw`], except that no value is looked at. Memory can run out.
    pub fn offload(
        &self,
        direction: Direction,
        address: usize,
        offset: usize,
        limit: usize,
    ) -> Result<Option<Piece<'t>>> {
        if self.checks_alignment {
            self.check_alignment(address)?;
        }
        let (job, bytes) = (self.job(direction)?, self.piece(direction, offset, limit)?);
        if bytes.is_empty() {
            return Ok(None);
        }
        Ok(Some(Piece {
            datatype: self.datatype,
            count: self.count,
            bytes,
            first_byte: self.first_byte_offset(),
            origin: self.origin,
            op: self.op,
            converts: job.task == crate::plan::Task::External32,
            form: job.form().ok_or(Error::OutOfMemory { length: self.tree().summary.entries as usize })?,
            job,
        }))
    }
}

impl<'t> Piece<'t> {
    /// The number of the term for one item, which is the highest.
    pub fn item(&self) -> usize {
        self.form.item().id as usize
    }

    /// The term with this number. It panics if there is none.
    pub fn term(&self, number: usize) -> Term<'t> {
        assert!(number <= self.item(), "there is no term {number}");
        Term(self.form.subform(number as TermId))
    }

    /// Whether the items are proven to name no byte twice. The proof is out of reach for some that do not.
    pub fn is_proven_disjoint(&self) -> bool {
        self.job.is_disjoint()
    }

    /// A back end's own data, which lives as long as this form. Types with other extents may share it. `None` if
    /// a back end has already attached another type.
    pub fn attachment<T: Any + Default + Send + Sync>(&self) -> Option<&'t T> {
        self.form.attachment.get_or_init(|| Box::new(T::default())).downcast_ref()
    }
}

impl Term<'_> {
    /// How it arranges its parts.
    pub fn kind(&self) -> Kind {
        match self.0.shape() {
            Shape::Run(leaf) => Kind::Run(leaf.element),
            Shape::Loop(repeat) if repeat.lengths.is_some() => Kind::Ragged,
            Shape::Loop(repeat) if matches!(repeat.places, Places::Stride(_)) => Kind::Strided,
            Shape::Loop(_) => Kind::Listed,
            Shape::Members(_) => Kind::Sequence,
        }
    }

    /// Its bytes in the stream.
    pub fn size(&self) -> usize {
        self.0.size()
    }

    /// The number of its parts, none of which is empty.
    pub fn parts(&self) -> usize {
        self.0.parts()
    }

    /// One of its parts, in the stream's order. It panics if there is none.
    pub fn part(&self, index: usize) -> Part {
        assert!(index < self.parts(), "there is no part {index}");
        let (offset, part, size) = self.0.part(index);
        Part { offset, term: part.id as usize, size }
    }
}
