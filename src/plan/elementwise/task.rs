//! What is done to each element, and the leaves and loops that this needs.

use std::sync::Arc;

use crate::abi::{Abi, ByteOrder, Element, Parts};
use crate::kernel::element::{Conversion, Loops, Op, Scan, external_size};
use crate::kernel::{Direction, Isa, Target};
use crate::plan::effort::Effort;
use crate::plan::form::{Form, Leaf, Placed, Shape};
use crate::plan::normalise::{View, normalise};
use crate::tree::Node;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Task {
    Reduce(Op),
    External32,
}

/// A leaf with its loops.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub leaf: Leaf,
    pub loops: Loops,
    pub first_misfit: Option<Scan>,
}

impl Task {
    pub(super) const COUNT: usize = Op::ALL.len() + 1;

    #[inline]
    pub(super) fn index(self) -> usize {
        match self {
            Self::Reduce(op) => op as usize,
            Self::External32 => Op::ALL.len(),
        }
    }

    /// Whether this machine can do the task on every element of `tree`.
    pub fn check(self, tree: &Node) -> Result<()> {
        let abi = tree.dialect.abi;
        if abi.byte_order() != Abi::NATIVE.byte_order() {
            return Err(Error::OtherByteOrder { machine: abi.name() });
        }
        let Self::Reduce(op) = self else { return Ok(()) };
        // What applies to a pair's value applies to its index.
        let lacks_loops = |&element: &Element| {
            let first = self.halves(element).map_or(element, |(first, _)| first);
            self.number(first, abi, Direction::Pack, Isa::Portable).is_none()
        };
        tree.summary
            .elements
            .iter()
            .find(lacks_loops)
            .map_or(Ok(()), |element| Err(Error::Unsupported { op, element }))
    }

    /// The two numbers in `element`, if the task treats each by itself.
    fn halves(self, element: Element) -> Option<(Element, Element)> {
        use Element::*;
        let (first, second) = match element {
            C64 => (F32, F32),
            C128 => (F64, F64),
            ComplexLongDouble => (LongDouble, LongDouble),
            ShortInt => (I16, I32),
            IntInt => (I32, I32),
            LongInt => (Long, I32),
            FloatInt => (F32, I32),
            DoubleInt => (F64, I32),
            LongDoubleInt => (LongDouble, I32),
            _ => return None,
        };
        let apart = match self {
            Self::External32 | Self::Reduce(Op::Sum) => true,
            Self::Reduce(Op::MinLoc | Op::MaxLoc) => false,
            Self::Reduce(_) => second == I32,
        };
        apart.then_some((first, second))
    }

    fn leaf(self, element: Element, abi: &Abi) -> Leaf {
        let size = if self == Self::External32 { external_size(element) } else { abi.size_of(element) };
        Leaf { element, size, span: abi.span_of(element) }
    }

    /// The form of one item.
    pub(super) fn form(self, tree: &Node, effort: Effort) -> Result<Arc<Form>> {
        let abi = tree.dialect.abi;
        let one = |element| Form::run(self.leaf(element, abi), 1);
        let spell = |element| match self.halves(element) {
            None => Ok(one(element)),
            Some((first, second)) if first == second => Ok(Form::run(self.leaf(first, abi), 2)),
            Some((first, second)) => {
                let offset = (abi.span_of(element) - abi.size_of(second)) as i64;
                Form::sequence(&[
                    Placed { offset: 0, form: one(first) },
                    Placed { offset, form: one(second) },
                ])
            }
        };
        normalise(tree, View::Elements(&spell), effort)
    }

    /// The loops for an element that is adjacent numbers of one kind, with no hole or padding between items.
    pub(super) fn whole_number(self, element: Element, abi: &Abi, target: Target) -> Option<Number> {
        let part = match abi.parts(element) {
            Parts::Pair(_) => return None,
            _ => self.halves(element).map_or(element, |(first, _)| first),
        };
        self.number(part, abi, target.direction, target.isa())
    }

    /// The loops for an element that is a leaf, if the task applies to it.
    pub(super) fn number(
        self,
        element: Element,
        abi: &Abi,
        direction: Direction,
        isa: Isa,
    ) -> Option<Number> {
        let (leaf, to_typed) = (self.leaf(element, abi), direction == Direction::Unpack);
        let loops = match (self, abi.parts(element)) {
            (Self::Reduce(op), Parts::Single(scalar)) => op.on_scalars(scalar, isa),
            (Self::Reduce(Op::Prod), Parts::Complex(part)) => Op::complex_product(part, isa),
            (Self::Reduce(op), Parts::Pair(value)) => op.on_pairs(value, to_typed, isa),
            (Self::External32, Parts::Single(scalar)) => {
                let Conversion { loops, first_misfit } = Conversion::of(scalar, leaf.size, to_typed, isa);
                return Some(Number { leaf, loops, first_misfit });
            }
            _ => None,
        };
        Some(Number { leaf, loops: loops?, first_misfit: None })
    }
}

/// A type's stream in external32.
pub(crate) struct External {
    /// Whether it is the native stream.
    pub is_native: bool,
    /// One item with whole elements as leaves, if any of them changes its size.
    resized: Option<Arc<Form>>,
}

impl External {
    /// The native stream of one item must fit `isize`. No element more than doubles, so this one fits `usize`.
    pub(super) fn new(tree: &Node) -> Result<Self> {
        let (abi, elements) = (tree.dialect.abi, || tree.summary.elements.iter());
        let is_big_endian = |element| abi.byte_order() == ByteOrder::Big || abi.size_of(element) == 1;
        let is_native =
            elements().all(|element| Conversion::only_reorders(element, abi) && is_big_endian(element));
        let whole = |element| Ok(Form::run(Task::External32.leaf(element, abi), 1));
        let resizes = elements().any(|element| external_size(element) != abi.size_of(element));
        Ok(Self {
            is_native,
            resized: resizes.then(|| normalise(tree, View::Elements(&whole), Effort::Loops)).transpose()?,
        })
    }

    pub fn item_size(&self, tree: &Node) -> u64 {
        self.resized.as_ref().map_or(tree.size(), |form| form.size as u64)
    }

    /// The greatest element boundary at or before `offset`.
    pub fn element_start(&self, tree: &Node, offset: usize) -> usize {
        let Some(mut form) = self.resized.as_deref() else { return tree.element_start(offset) };
        let mut within = offset % form.size;
        loop {
            if let Shape::Run { leaf, .. } = form.shape {
                return offset - within % leaf.size;
            }
            let (index, start) = form.locate(within);
            (form, within) = (form.part(index).form, within - start);
        }
    }
}
