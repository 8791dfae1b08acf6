//! What a transfer does to each element, and the view and the loops that this needs.

use crate::abi::{Abi, Element, Parts};
use crate::form::walk::{Layout, each_run};
use crate::form::{Leaf, View};
use crate::kernel::element::{Conversion, Loops, Numbers, Op};
use crate::kernel::{Action, Direction, Isa, Target};
use crate::tree::Node;
use crate::{Error, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Task {
    #[default]
    Copy,
    Reduce(Op),
    External32,
}

impl Task {
    #[inline]
    pub fn view(self) -> View {
        match self {
            Self::Copy => View::Bytes,
            Self::External32 => View::External,
            Self::Reduce(Op::Sum) => View::Numbers,
            Self::Reduce(Op::MinLoc | Op::MaxLoc) => View::Elements,
            Self::Reduce(_) => View::Values,
        }
    }

    /// Whether this machine can do the task on every element of `tree`.
    #[inline]
    pub fn check(self, tree: &Node) -> Result<()> {
        let abi = tree.dialect.abi;
        if self != Self::Copy && abi.byte_order() != Abi::NATIVE.byte_order() {
            return Err(Error::OtherByteOrder { machine: abi.name() });
        }
        let Self::Reduce(op) = self else { return Ok(()) };
        // What applies to a pair's value applies to its index.
        let lacks_loops = |&element: &Element| {
            let first = self.view().halves(element).map_or(element, |[first, _]| first);
            self.loops(first, abi, Direction::Pack, Isa::Portable).is_none()
        };
        tree.summary
            .elements
            .iter()
            .find(lacks_loops)
            .map_or(Ok(()), |element| Err(Error::Unsupported { op, element }))
    }

    /// What is done to runs of `leaf`. The task has passed its check.
    pub(super) fn action(self, leaf: Leaf, abi: &Abi, target: Target) -> Action {
        if self == Self::Copy {
            return Action::Copy(target);
        }
        let loops =
            self.loops(leaf.element, abi, target.direction, target.isa()).expect("the task was checked");
        Action::Apply(Numbers { loops, direction: target.direction, size: leaf.size, span: leaf.span })
    }

    fn loops(self, element: Element, abi: &Abi, direction: Direction, isa: Isa) -> Option<Loops> {
        match (self, abi.parts(element)) {
            (Self::Reduce(op), Parts::Single(scalar)) => op.on_scalars(scalar, isa),
            (Self::Reduce(Op::Prod), Parts::Complex(part)) => Op::complex_product(part, isa),
            (Self::Reduce(op), Parts::Pair(value, index)) => {
                op.on_pairs(value, index, direction == Direction::Unpack, isa)
            }
            (Self::External32, _) => Some(conversion(element, abi, direction, isa)?.loops),
            _ => None,
        }
    }
}

fn conversion(element: Element, abi: &Abi, direction: Direction, isa: Isa) -> Option<Conversion> {
    let Parts::Single(scalar) = abi.parts(element) else { return None };
    Some(Conversion::of(scalar, element.external_size(), direction == Direction::Unpack, isa))
}

/// Refuses the first value in `bytes` of an external32 stream that does not fit its destination.
///
/// # Safety
/// `layout` must be in the external view. The source must be readable for these bytes, which are whole numbers.
pub(super) unsafe fn scan<'a>(
    layout: &impl Layout<'a>,
    abi: &Abi,
    direction: Direction,
    (typed, packed): (*mut u8, *mut u8),
    bytes: std::ops::Range<usize>,
) -> Result<()> {
    let (start, mut done, mut outcome, mut known) = (bytes.start, 0, Ok(()), (Element::Byte, None));
    each_run(layout, bytes, &mut |Leaf { element, size, .. }, offset, length| {
        if element != known.0 {
            known = (element, conversion(element, abi, direction, Isa::Portable)?.first_misfit);
        }
        let (source, _) = direction.orient(typed.wrapping_offset(offset as isize), packed.wrapping_add(done));
        // SAFETY: the caller's promise; this is one run of its bytes.
        let misfit = known.1.and_then(|scan| unsafe { scan(source, length / usize::from(size)) });
        if let Some(index) = misfit {
            outcome = Err(Error::DoesNotFit { element, offset: start + done + index * usize::from(size) });
        }
        done += length;
        outcome.is_ok().then_some(())
    });
    outcome
}
