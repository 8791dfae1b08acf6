//! Lower and upper bounds. Every difference between the MPI standard's rules and Yaksa's is in this file.

use super::constructor::Call;
use super::summary::Interval;
use super::{BlockLengths, Node, Placement, Summary};
use crate::abi::{Class, Element, Parts};
use crate::heap::Arc;

/// The rules that give a derived type its bounds. Packed bytes never depend on them except through extents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BoundsPolicy {
    /// The MPI standard's typemap rules: an extent is padded to the type's alignment unless `resized` set
    /// the bounds, such bounds outrank all others in a struct, and types without data add nothing else.
    Standard,
    /// Yaksa's, which MPICH programs see: only a struct of unequal members is padded, and every member with
    /// a block length counts alike.
    Yaksa,
}

#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    /// The lower and the upper bound.
    pub outer: Interval,
    /// The true bounds as reported, which under Yaksa's rules can enclose more than the data.
    pub inner: Interval,
    /// The alignment to which Yaksa pads, which members without data also raise.
    align: u8,
    source: Basis,
}

/// Where bounds came from, in rising order of precedence under the standard's rules.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Basis {
    Nothing,
    Content,
    Markers,
}

impl Bounds {
    pub const NONE: Self = {
        let zero = Interval { start: 0, end: 0 };
        Self { outer: zero, inner: zero, align: 1, source: Basis::Nothing }
    };

    /// Yaksa's null type is a point, which counts in a struct.
    const NULL: Self = Self { source: Basis::Content, ..Self::NONE };

    pub(super) fn of_element(span: usize, align: usize) -> Self {
        Self {
            outer: Interval { start: 0, end: span.next_multiple_of(align) as i64 },
            inner: Interval { start: 0, end: span as i64 },
            align: align as u8,
            source: Basis::Content,
        }
    }

    #[inline]
    pub fn extent(&self) -> i64 {
        self.outer.length()
    }

    /// For copies whose lowest and highest origins are `extremes`.
    #[inline]
    pub(super) fn spread(&mut self, extremes: Interval) -> Option<()> {
        if self.source != Basis::Nothing {
            (self.outer, self.inner) = (self.outer.plus(extremes)?, self.inner.plus(extremes)?);
        }
        Some(())
    }

    #[inline]
    pub(super) fn merge(&mut self, other: &Self, policy: BoundsPolicy) -> Option<()> {
        let weaker = self.source.min(other.source);
        if weaker != Basis::Nothing && (policy != BoundsPolicy::Standard || self.source == other.source) {
            (self.outer, self.inner) = (self.outer.hull(other.outer)?, self.inner.hull(other.inner)?);
            (self.align, self.source) = (self.align.max(other.align), self.source.max(other.source));
        } else if other.source > self.source {
            *self = *other;
        }
        Some(())
    }

    pub(super) fn resize(&mut self, lb: i64, extent: i64) -> Option<()> {
        (self.outer, self.source) = (Interval { start: lb, end: lb.checked_add(extent)? }, Basis::Markers);
        Some(())
    }

    fn pad(&mut self, align: usize) -> Option<()> {
        // Only Yaksa pads a negative extent, and its signed remainder then adds one alignment too many.
        let remainder = self.extent() % align as i64;
        let padding = if remainder == 0 { 0 } else { align as i64 - remainder };
        self.outer = self.outer.plus(Interval { start: 0, end: padding })?;
        Some(())
    }
}

impl BoundsPolicy {
    /// Gives `node` its final bounds. Its summary so far only combines its children's.
    #[inline]
    pub(super) fn settle(self, node: &mut Node) -> Option<()> {
        match self {
            Self::Standard => by_the_standard(&mut node.summary),
            Self::Yaksa => as_yaksa(node),
        }
    }
}

fn by_the_standard(Summary { bounds, data, alignment, .. }: &mut Summary) -> Option<()> {
    bounds.inner = *data;
    if bounds.source == Basis::Content {
        bounds.outer = *data;
        bounds.pad(alignment.modulus())?;
    }
    Some(())
}

fn as_yaksa(node: &mut Node) -> Option<()> {
    if node.size() == 0 && !matches!(node.call, Call::Resized) {
        node.summary.bounds = without_data(node)?;
    } else if matches!(&node.placement, Placement::Struct(members) if !all_one_type(members.children())) {
        let bounds = &mut node.summary.bounds;
        bounds.pad(bounds.align.into())?;
    }
    Some(())
}

/// Yaksa makes a type without data null, unless only a common block length of zero emptied it. An empty
/// part of an array keeps the array's extent.
fn without_data(node: &Node) -> Option<Bounds> {
    let whole_array = Bounds { outer: node.summary.bounds.outer, ..Bounds::NULL };
    let (child, extremes) = match (&node.call, &node.placement) {
        (Call::Darray(_), _) => return Some(whole_array),
        (Call::Subarray(_), Placement::Grid { child, .. }) if child.size() > 0 => {
            return Some(Bounds { align: child.summary.bounds.align, ..whole_array });
        }
        (Call::Vector { .. }, Placement::Grid { loops, child, .. }) if loops[1].count > 0 => {
            (child, Interval::reaching(loops[1].stride.checked_mul(loops[1].count as i64 - 1)?))
        }
        (_, Placement::List { list, child })
            if matches!(list.blocks, BlockLengths::Same(_)) && list.len() > 0 =>
        {
            let offsets = || (0..list.len()).map(|i| list.offset(i));
            (child, Interval { start: offsets().min()?, end: offsets().max()? })
        }
        _ => return Some(Bounds::NULL),
    };
    if child.size() == 0 {
        return Some(Bounds::NULL);
    }
    // A block of n copies reaches n - 1 extents, and Yaksa applies that to n = 0 too.
    let reach = Interval::reaching(child.extent());
    let shrink = Interval { start: reach.start.checked_neg()?, end: -reach.end };
    let mut bounds = child.summary.bounds;
    bounds.spread(extremes)?;
    bounds.spread(shrink).map(|()| bounds)
}

fn all_one_type(children: &[Arc<Node>]) -> bool {
    children.array_windows().all(|[a, b]| identity(a) == identity(b))
}

/// What Yaksa compares when it asks whether two members are one type.
#[derive(PartialEq)]
enum Identity {
    Integer { size: usize },
    Other(Element),
    Derived(*const Node),
}

/// Yaksa builds no new type for a constructor that changes nothing.
fn identity(mut node: &Node) -> Identity {
    loop {
        let child = match &node.placement {
            Placement::Element(element) => return element_identity(node, *element),
            Placement::Grid { child, .. } => child,
            Placement::List { list, child } if list.len() == 1 => child,
            Placement::Struct(members) if members.len() == 1 => &members[0].child,
            Placement::List { .. } | Placement::Struct(_) => break,
        };
        let shape = |node: &Node| (node.size(), node.summary.bounds.outer, node.summary.data);
        if matches!(node.call, Call::Subarray(_) | Call::Darray(_)) || shape(node) != shape(child) {
            break;
        }
        node = child;
    }
    Identity::Derived(node)
}

fn element_identity(node: &Node, element: Element) -> Identity {
    match node.dialect.abi.parts(element) {
        _ if matches!(element, Element::Char | Element::SChar | Element::UChar) => {
            Identity::Other(Element::Char)
        }
        _ if element == Element::WChar => Identity::Other(element),
        Parts::Single(scalar) if matches!(scalar.class, Class::Signed | Class::Unsigned) => {
            Identity::Integer { size: scalar.size() }
        }
        _ => Identity::Other(element),
    }
}
