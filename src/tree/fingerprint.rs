//! Hashes the sequence of scalars in a type, or any prefix of it, without expanding the type.
//!
//! The sequence `s0, s1, ...` hashes to `s0 + s1 X + s2 X^2 + ...` modulo the prime 2^127 - 1. Two different
//! sequences of n scalars collide only if X is among the fewer than n roots of their difference.

use smallvec::SmallVec;

use super::distinct::{Distinct, Part};
use super::{Node, Placement};
use crate::abi::Element;
use crate::heap::or_abort;

const PRIME: u128 = (1 << 127) - 1;

/// The first primitive root from pi times 10^37 on, so that its powers do not repeat.
const X: u128 = 31_415_926_535_897_932_384_626_433_832_795_028_846;

fn reduce(value: u128) -> u128 {
    let folded = (value & PRIME) + (value >> 127);
    if folded >= PRIME { folded - PRIME } else { folded }
}

fn multiply(a: u128, b: u128) -> u128 {
    let (low, high) = a.carrying_mul(b, 0);
    reduce(reduce(low) + (high << 1))
}

#[derive(Clone, Copy)]
struct HashedElements {
    hash: u128,
    /// X to the power of the length.
    shift: u128,
}

impl HashedElements {
    const EMPTY: Self = Self { hash: 0, shift: 1 };

    fn scalar(element: Element) -> Self {
        Self { hash: element as u128 + 1, shift: X }
    }

    fn element(element: Element) -> Self {
        element
            .pair()
            .map_or(Self::scalar(element), |[value, index]| Self::scalar(value).then(Self::scalar(index)))
    }

    fn then(self, next: Self) -> Self {
        Self {
            hash: reduce(self.hash + multiply(self.shift, next.hash)),
            shift: multiply(self.shift, next.shift),
        }
    }

    fn times(self, count: u64) -> Self {
        let Some(top_bit) = count.checked_ilog2() else { return Self::EMPTY };
        (0..top_bit).rev().fold(self, |half, bit| match count >> bit & 1 {
            0 => half.then(half),
            _ => half.then(half).then(self),
        })
    }
}

/// The sequence of one item of each part of a type.
struct Sequences<'a> {
    parts: Distinct<'a>,
    derived: SmallVec<HashedElements, 4>,
}

impl<'a> Sequences<'a> {
    fn of(root: &'a Node) -> Self {
        let mut all = Self { parts: or_abort(Distinct::of(root)), derived: SmallVec::new() };
        for position in 0..all.parts.nodes.len() {
            let repeated =
                runs(all.parts.nodes[position]).map(|(child, copies)| all.get(child).times(copies));
            all.derived.push(repeated.fold(HashedElements::EMPTY, HashedElements::then));
        }
        all
    }

    fn get(&self, node: &Node) -> HashedElements {
        match self.parts.part(node) {
            Part::Element(element) => HashedElements::element(element),
            Part::Derived(position) => self.derived[position],
        }
    }
}

/// The children that hold data, each with its number of copies.
fn runs(node: &Node) -> impl Iterator<Item = (&Node, u64)> {
    node.children().enumerate().filter(|(_, child)| child.size() > 0).map(|(index, child)| {
        match &node.placement {
            Placement::Struct(members) => (child, members[index].block),
            _ => (child, node.size() / child.size()),
        }
    })
}

/// The hash of so many bytes of `MPI_PACKED`.
pub(crate) fn fingerprint_of_packed(bytes: u64) -> u128 {
    HashedElements::scalar(Element::Packed).times(bytes).hash
}

impl Node {
    /// The hash of the first `scalars` in a stream of items. Only a type with data has any.
    pub fn fingerprint(&self, mut scalars: u64) -> u128 {
        let (sequences, mut prefix) = (Sequences::of(self), HashedElements::EMPTY);
        // Appends the whole copies that are wanted, and tells whether the prefix ends in this run.
        let mut ends_within = |&(node, copies): &(&Self, u64)| {
            let whole = scalars.checked_div(node.summary.scalars).unwrap_or(0).min(copies);
            prefix = prefix.then(sequences.get(node).times(whole));
            scalars -= whole * node.summary.scalars;
            whole < copies
        };
        let (mut innermost, mut next) = (self, Some((self.untagged(), u64::MAX)).filter(&mut ends_within));
        while let Some((node, _)) = next {
            (innermost, next) = (node, runs(node).find(&mut ends_within));
        }
        match innermost.placement {
            Placement::Element(pair) if scalars == 1 => {
                prefix
                    .then(
                        pair.pair().map_or(HashedElements::EMPTY, |[value, _]| HashedElements::scalar(value)),
                    )
                    .hash
            }
            _ => prefix.hash,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn product_by(step: fn(u128, u128) -> u128, unit: u128, value: u128, times: u128) -> u128 {
        (0..128)
            .rev()
            .fold(unit, |half, bit| step(step(half, half), if times >> bit & 1 == 1 { value } else { unit }))
    }

    #[test]
    fn products_agree_with_repeated_addition() {
        let values = [0, 1, 2, u64::MAX.into(), 1 << 64, 1 << 126, X, PRIME - X, PRIME - 1];
        for (a, b) in values.iter().flat_map(|&a| values.map(|b| (a, b))) {
            assert_eq!(multiply(a, b), product_by(|a, b| (a + b) % PRIME, 0, a, b));
        }
    }

    #[test]
    fn x_is_a_primitive_root() {
        let primes = [2, 3, 7, 19, 43, 73, 127, 337, 5419, 92737, 649657, 77158673929];
        assert_eq!(primes.iter().product::<u128>() * 3 * 3 * 7, PRIME - 1);
        assert!(primes.iter().all(|prime| product_by(multiply, 1, X, (PRIME - 1) / prime) != 1));
    }
}
