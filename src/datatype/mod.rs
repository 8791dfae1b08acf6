//! The public handle to a type: its tree, with the plans made for it so far.

mod constructors;
mod flat;
mod identity;
mod notation;
mod primitive;
mod signature;

pub use primitive::Primitive;
pub use signature::Signature;

use crate::abi::{Element, Parts};
use crate::heap::{Arc, or_abort};
use crate::kernel::Isa;
use crate::plan::{Plans, Strategy};
use crate::tree::{Constructor, Dialect, Node};

/// A description of which bytes of memory, in which order, make up a message.
///
/// It is immutable, cheap to clone, and can be shared between threads.
#[derive(Clone)]
pub struct Datatype {
    pub(crate) tree: Arc<Node>,
    pub(crate) plans: Plans,
}

impl Datatype {
    pub(crate) fn new(tree: Arc<Node>) -> Self {
        Self { tree, plans: Plans::default() }
    }

    /// The type `tree`, which was made from this one alone. If it holds just one item, it shares that item's plans.
    #[inline]
    fn parent(&self, tree: Arc<Node>) -> Self {
        Self {
            plans: if tree.size() == self.size() { self.plans.for_wrapper() } else { Plans::default() },
            tree,
        }
    }

    /// The same type, with kernels of at most the level `cap`. It is for tests and timings.
    ///
    /// ```
    /// use dtpack::{Datatype, Isa};
    ///
    /// let evens = Datatype::vector(3, 1, 2, &Datatype::of::<u8>())?;
    /// assert_eq!(evens.with_isa(Isa::Portable).pack_to_vec(b"a-b-c")?, b"abc");
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    pub fn with_isa(&self, cap: Isa) -> Self {
        Self { tree: self.tree.clone(), plans: Plans::limited(Some(cap), self.plans.strategy) }
    }

    /// The same type, which uses only `strategy`, from its first transfer on. It is for tests and timings.
    ///
    /// ```
    /// use dtpack::{Datatype, Strategy};
    ///
    /// let evens = Datatype::vector(3, 1, 2, &Datatype::of::<u8>())?;
    /// for &strategy in Strategy::ALL {
    ///     assert_eq!(evens.with_strategy(strategy).pack_to_vec(b"a-b-c")?, b"abc");
    /// }
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    pub fn with_strategy(&self, strategy: Strategy) -> Self {
        Self { tree: self.tree.clone(), plans: Plans::limited(self.plans.cap, Some(strategy)) }
    }

    /// The packed bytes of one item.
    #[inline]
    pub fn size(&self) -> u64 {
        self.tree.size()
    }

    /// The lower bound.
    pub fn lb(&self) -> i64 {
        self.tree.summary.bounds.outer.start
    }

    /// The distance from one item to the next, which may be zero or negative.
    #[inline]
    pub fn extent(&self) -> i64 {
        self.tree.extent()
    }

    /// The offset of the lowest data byte.
    pub fn true_lb(&self) -> i64 {
        self.tree.summary.bounds.inner.start
    }

    /// The distance from the lowest data byte to the end of the highest.
    pub fn true_extent(&self) -> i64 {
        self.tree.summary.bounds.inner.length()
    }

    /// The largest alignment that any element needs.
    pub fn alignment(&self) -> usize {
        self.tree.summary.alignment.modulus()
    }

    /// The machine and the bounds policy that the type was built for.
    pub fn dialect(&self) -> Dialect {
        self.tree.dialect
    }

    /// Each kind of element that occurs in the type, once.
    #[inline]
    pub fn elements(&self) -> impl Iterator<Item = Element> + use<> {
        self.tree.summary.elements.iter()
    }

    /// The constructor and arguments that made the type: MPI's envelope and contents.
    ///
    /// ```
    /// use dtpack::{Constructor, Datatype};
    ///
    /// let column = Datatype::vector(4, 1, 5, &Datatype::of::<f64>())?;
    /// assert!(matches!(column.constructor(), Constructor::Vector { count: 4, stride: 5, .. }));
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    pub fn constructor(&self) -> Constructor<Datatype> {
        or_abort(self.tree.constructor()).map(|child| Self::new(child.clone()))
    }

    /// The number of basic elements in the first `bytes` of a stream of items, as `MPI_Get_elements` counts:
    /// a pair is two. `None` if the stream stops inside one.
    ///
    /// ```
    /// use dtpack::{Datatype, Element};
    ///
    /// let pair = Datatype::basic(Element::DoubleInt);
    /// assert_eq!(pair.elements_in(12 + 8), Some(3));
    /// assert_eq!(pair.elements_in(12 + 7), None);
    /// # Ok::<(), dtpack::Error>(())
    /// ```
    pub fn elements_in(&self, bytes: u64) -> Option<u64> {
        if self.size() == 0 {
            return (bytes == 0).then_some(0);
        }
        let (place, scalars_before) = (self.tree.locate(bytes), self.tree.scalars_before(bytes));
        match self.dialect().abi.parts(place.element) {
            Parts::Pair(value, _) if place.within == value.size() as u64 => Some(scalars_before + 1),
            _ => (place.within == 0).then_some(scalars_before),
        }
    }
}
