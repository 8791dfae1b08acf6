//! Whether a type is made of one kind of struct of a value and its index, for MINLOC and MAXLOC.

use std::cmp::Ordering;

use super::{Members, Node, Placement};
use crate::abi::{Abi, Class, Element, Parts, Scalar};

/// The ways in which a type's elements occur. With the set of its elements, one bit names one kind of pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pairing(u8);

impl Pairing {
    pub const EMPTY: Self = Self(0);
    pub const LOOSE: Self = Self(1);
    // These say where the value's element comes in `Element::ALL`, beside the index's.
    const VALUE_FIRST: Self = Self(2);
    const INDEX_FIRST: Self = Self(4);
    const ALIKE: Self = Self(8);

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// That of a struct of these members, if they are two single numbers.
    #[inline]
    pub(super) fn of(members: &Members, abi: &Abi) -> Option<Self> {
        let [value, index] = <&[_; 2]>::try_from(&**members).ok()?.each_ref().map(|member| {
            let Placement::Element(element) = member.child.untagged().placement else { return None };
            (member.block == 1 && ordered_number(element, abi).is_some()).then_some(element as u8)
        });
        Some(match value?.cmp(&index?) {
            Ordering::Less => Self::VALUE_FIRST,
            Ordering::Greater => Self::INDEX_FIRST,
            Ordering::Equal => Self::ALIKE,
        })
    }
}

fn ordered_number(element: Element, abi: &Abi) -> Option<Scalar> {
    let Parts::Single(number) = abi.parts(element) else { return None };
    (number.class != Class::Bool).then_some(number)
}

impl Node {
    /// The value and the index, if all data lies in structs of just those two.
    pub fn struct_pair(&self) -> Option<[Scalar; 2]> {
        let mut elements =
            self.summary.elements.iter().map(|element| ordered_number(element, self.dialect.abi));
        match (self.summary.pairing, elements.next()??, elements.next(), elements.next()) {
            (Pairing::VALUE_FIRST, value, Some(index), None) => Some([value, index?]),
            (Pairing::INDEX_FIRST, index, Some(value), None) => Some([value?, index]),
            (Pairing::ALIKE, both, None, _) => Some([both; 2]),
            _ => None,
        }
    }
}
