//! What the runs of a layout are made of. That depends on what will be done to them.

use crate::abi::{Abi, Element};
use crate::tree::{Node, Placement};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum View {
    /// Bytes, so that all runs that touch can merge.
    Bytes,
    /// Real numbers and integers: a complex number or a pair is two.
    Numbers,
    /// The same, with the sizes that external32 gives them in the stream.
    External,
    /// A complex number is one leaf, and a pair is two.
    Values,
    /// Each element is one leaf.
    Elements,
}

/// What a run repeats. Runs merge only if their leaves are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(align(4))]
pub(crate) struct Leaf {
    pub element: Element,
    /// Bytes in the stream.
    pub size: u8,
    /// Bytes in memory.
    pub span: u8,
}

impl Leaf {
    pub const BYTE: Self = Self { element: Element::Byte, size: 1, span: 1 };

    /// The memory that holds so many `bytes` of a run's stream.
    #[inline(always)]
    pub fn span_of(self, bytes: usize) -> i64 {
        if self.size == self.span {
            bytes as i64
        } else {
            (bytes / usize::from(self.size)) as i64 * i64::from(self.span)
        }
    }
}

impl View {
    /// The two leaves of `element`, if it has two.
    #[inline]
    pub fn halves(self, element: Element) -> Option<[Element; 2]> {
        use Element::*;
        let halves = match element {
            C32 => [F16, F16],
            C64 => [F32, F32],
            C128 => [F64, F64],
            ComplexLongDouble => [LongDouble, LongDouble],
            C256 => [F128, F128],
            _ => return element.pair().filter(|_| self != Self::Elements),
        };
        (self != Self::Elements && self != Self::Values).then_some(halves)
    }

    #[inline]
    pub(super) fn leaf(self, element: Element, abi: &Abi) -> Leaf {
        let size = if self == Self::External { element.external_size() } else { abi.size_of(element) };
        Leaf { element, size: size as u8, span: abi.span_of(element) as u8 }
    }

    /// The stream's bytes in one item of `node`.
    #[inline(always)]
    pub fn size(self, node: &Node) -> u64 {
        if self == Self::External { node.summary.external_size } else { node.size() }
    }

    /// The leaf of `node`, if it is one run.
    #[inline(always)]
    pub(super) fn run_of(self, node: &Node) -> Option<Leaf> {
        if self == Self::Bytes {
            return (node.summary.segments == 1).then_some(Leaf::BYTE);
        }
        self.numbers_of(node)
    }

    #[inline(never)]
    fn numbers_of(self, node: &Node) -> Option<Leaf> {
        (node.summary.segments == 1 || matches!(node.placement, Placement::Element(_))).then_some(())?;
        let element = node.summary.elements.only()?;
        let [first, second] = self.halves(element).unwrap_or([element; 2]);
        (first == second).then(|| self.leaf(first, node.dialect.abi))
    }
}
