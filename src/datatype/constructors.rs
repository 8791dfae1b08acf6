//! The public constructors. Each takes any of Rust's integer types, so that no caller converts an array.

use std::borrow::Borrow;

use num_traits::PrimInt;
use smallvec::SmallVec;

use super::{Datatype, Primitive};
use crate::Result;
use crate::abi::Element;
use crate::heap::or_abort;
use crate::tree::{Constructor, Dialect, Distribution, Measure, Node, Order};

impl Dialect {
    /// One `element` of this dialect.
    pub fn basic(self, element: Element) -> Datatype {
        Datatype::new(or_abort(Node::basic(element, self)))
    }

    /// Applies a constructor that is known only at run time. The result has its children's dialect, or this
    /// one if it has none.
    ///
    /// ```
    /// use dtpack::{Constructor, Datatype, Dialect};
    ///
    /// let three = Dialect::NATIVE.build(Constructor::Contig { count: 3, child: Datatype::of::<u16>() })?;
    /// assert_eq!(three.size(), 6);
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of the [`Datatype`] function for that constructor.
    pub fn build(self, constructor: Constructor<Datatype>) -> Result<Datatype> {
        let mut children = SmallVec::<_, 1>::new();
        let call = constructor.map(|child| children.push(child.tree));
        Node::build(&call, &children, self).map(Datatype::new)
    }
}

/// # Constructors
///
/// These are MPI's. The ones whose names start with `h` count strides and displacements in bytes, the
/// others in extents of `child`. Strides, displacements and extents may be negative or zero, and blocks may
/// be empty or overlap.
///
/// ```
/// use dtpack::{Datatype, Order};
///
/// let double = Datatype::of::<f64>();
/// let spellings = [
///     Datatype::vector(3, 2, 5, &double)?,
///     Datatype::hvector(3, 2, 40, &double)?,
///     Datatype::indexed(&[2, 2, 2], &[0, 5, 10], &double)?,
///     Datatype::hindexed(&[2, 2, 2], &[0, 40, 80], &double)?,
///     Datatype::indexed_block(2, &[0, 5, 10], &double)?,
///     Datatype::hindexed_block(2, &[0, 40, 80], &double)?,
///     Datatype::structure(&[2, 2, 2], &[0, 40, 80], &[&double; 3])?,
///     Datatype::subarray(Order::C, &[3, 5], &[3, 2], &[0, 0], &double)?,
///     Datatype::contig(3, &Datatype::resized(0, 40, &Datatype::contig(2, &double)?)?)?,
/// ];
/// assert!(spellings.iter().all(|two_columns| two_columns.true_extent() == 96));
/// # Ok::<(), dtpack::Error>(())
/// ```
///
/// Every constructor refuses a [negative](crate::Error::Negative) count or block length, a size or a bound that
/// [overflows](crate::Error::Overflow), and nesting that is [too deep](crate::Error::TooDeep). Memory can run out.
impl Datatype {
    /// One number of Rust's type `T`.
    pub fn of<T: Primitive>() -> Self {
        Self::basic(T::ELEMENT)
    }

    /// One `element` on this machine. [`Dialect::basic`] serves other machines.
    pub fn basic(element: Element) -> Self {
        Dialect::NATIVE.basic(element)
    }

    /// `count` copies of `child`, one extent apart.
    ///
    /// # Errors
    /// Those that [all constructors](Self#constructors) have.
    pub fn contig(count: impl PrimInt, child: &Self) -> Result<Self> {
        Node::contig(count, &child.tree).map(|tree| child.parent(tree))
    }

    /// `count` blocks of `block` copies, whose starts are `stride` extents apart.
    ///
    /// # Errors
    /// Those that [all constructors](Self#constructors) have.
    pub fn vector(
        count: impl PrimInt,
        block: impl PrimInt,
        stride: impl PrimInt,
        child: &Self,
    ) -> Result<Self> {
        Node::vector(count, block, stride, Measure::Extents, &child.tree).map(|tree| child.parent(tree))
    }

    /// `count` blocks of `block` copies, whose starts are `stride` bytes apart.
    ///
    /// # Errors
    /// Those that [all constructors](Self#constructors) have.
    pub fn hvector(
        count: impl PrimInt,
        block: impl PrimInt,
        stride: impl PrimInt,
        child: &Self,
    ) -> Result<Self> {
        Node::vector(count, block, stride, Measure::Bytes, &child.tree).map(|tree| child.parent(tree))
    }

    /// Blocks of `blocks[i]` copies at `displacements[i]` extents.
    ///
    /// # Errors
    /// The lists can differ in length, besides what [all constructors](Self#constructors) refuse.
    pub fn indexed(blocks: &[impl PrimInt], displacements: &[impl PrimInt], child: &Self) -> Result<Self> {
        Node::indexed(blocks, displacements, Measure::Extents, &child.tree).map(|tree| child.parent(tree))
    }

    /// Blocks of `blocks[i]` copies at `displacements[i]` bytes.
    ///
    /// # Errors
    /// As for [`Self::indexed`].
    pub fn hindexed(blocks: &[impl PrimInt], displacements: &[impl PrimInt], child: &Self) -> Result<Self> {
        Node::indexed(blocks, displacements, Measure::Bytes, &child.tree).map(|tree| child.parent(tree))
    }

    /// Blocks of `block` copies at `displacements[i]` extents.
    ///
    /// # Errors
    /// Those that [all constructors](Self#constructors) have.
    pub fn indexed_block(block: impl PrimInt, displacements: &[impl PrimInt], child: &Self) -> Result<Self> {
        Node::indexed_block(block, displacements, Measure::Extents, &child.tree)
            .map(|tree| child.parent(tree))
    }

    /// Blocks of `block` copies at `displacements[i]` bytes.
    ///
    /// # Errors
    /// Those that [all constructors](Self#constructors) have.
    pub fn hindexed_block(block: impl PrimInt, displacements: &[impl PrimInt], child: &Self) -> Result<Self> {
        Node::indexed_block(block, displacements, Measure::Bytes, &child.tree).map(|tree| child.parent(tree))
    }

    /// MPI's struct: blocks of `blocks[i]` copies of `children[i]` at `displacements[i]` bytes.
    ///
    /// # Errors
    /// The lists can differ in length, and the members in dialect, besides what [all constructors](Self#constructors) refuse.
    pub fn structure(
        blocks: &[impl PrimInt],
        displacements: &[impl PrimInt],
        children: &[impl Borrow<Self>],
    ) -> Result<Self> {
        let children = children.iter().map(|child| &child.borrow().tree);
        Node::structure(blocks, displacements, children, Dialect::NATIVE).map(Self::new)
    }

    /// The data of `child` with another lower bound and extent.
    ///
    /// # Errors
    /// Those that [all constructors](Self#constructors) have.
    pub fn resized(lb: impl PrimInt, extent: impl PrimInt, child: &Self) -> Result<Self> {
        Node::resized(lb, extent, &child.tree).map(|tree| child.parent(tree))
    }

    /// The box of `subsizes` at `starts` in an array of `sizes`. Its extent is the whole array's.
    ///
    /// # Errors
    /// The lists can be empty or differ in length, and the box can reach outside the array, besides what
    /// [all constructors](Self#constructors) refuse.
    pub fn subarray(
        order: Order,
        sizes: &[impl PrimInt],
        subsizes: &[impl PrimInt],
        starts: &[impl PrimInt],
        child: &Self,
    ) -> Result<Self> {
        Node::subarray(order, sizes, subsizes, starts, &child.tree).map(|tree| child.parent(tree))
    }

    /// The part of an array of `sizes` that falls to `rank` when each dimension is dealt to that dimension of
    /// a `grid` of ranks. Ranks fill the grid in C order. The extent is the whole array's.
    ///
    /// ```
    /// use dtpack::Distribution::{Block, Cyclic};
    /// use dtpack::{Datatype, Order};
    ///
    /// let dealing = [Cyclic(Some(2)), Block(None)];
    /// let share = Datatype::darray(Order::C, &[6, 4], &dealing, &[2, 2], 0, &Datatype::of::<i32>())?;
    /// assert_eq!((share.size(), share.extent()), (32, 96));
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    ///
    /// # Errors
    /// The lists can be empty or differ in length, the rank can be outside the grid, and the blocks can be too short to
    /// cover a dimension, besides what [all constructors](Self#constructors) refuse.
    pub fn darray(
        order: Order,
        sizes: &[impl PrimInt],
        distributions: &[Distribution],
        grid: &[impl PrimInt],
        rank: impl PrimInt,
        child: &Self,
    ) -> Result<Self> {
        Node::darray(order, sizes, distributions, grid, rank, &child.tree).map(|tree| child.parent(tree))
    }
}
