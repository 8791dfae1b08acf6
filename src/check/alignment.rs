//! The alignment checker.

use crate::tree::{Node, Placement};
use crate::{Error, Result};

/// Whether every element of `count` items at `address` lands on a multiple of its alignment.
#[inline(always)]
pub(crate) fn is_aligned(tree: &Node, count: usize, address: usize) -> bool {
    let items = tree.summary.alignment.spread(0, if count > 1 { tree.extent() } else { 0 });
    count == 0 || items.accepts(address as i64)
}

#[inline(always)]
pub(crate) fn alignment(tree: &Node, count: usize, address: usize) -> Result<()> {
    if is_aligned(tree, count, address) { Ok(()) } else { Err(first_misaligned(tree, address as i64)) }
}

/// Descends to the first element that is out of line. There must be one.
///
/// If the first two copies in a loop are aligned then all are, so no loop is followed further.
#[cold]
fn first_misaligned(tree: &Node, address: i64) -> Error {
    let fails =
        |&(node, offset): &(&Node, i64)| !node.summary.alignment.accepts(address.wrapping_add(offset));
    let (mut node, mut origin) = block(tree, 0, 2).find(fails).expect("one of the items is misaligned");
    loop {
        let at = |offset: i64| origin.wrapping_add(offset);
        let culprit = match &node.placement {
            &Placement::Element(element) => {
                let found = 1 << at(address).trailing_zeros();
                return Error::Misaligned {
                    element,
                    offset: origin,
                    found,
                    needed: node.summary.alignment.modulus(),
                };
            }
            Placement::Grid { offset, loops, child } => {
                let second_copies = loops.iter().filter(|level| level.count > 1).map(|level| level.stride);
                std::iter::once(0)
                    .chain(second_copies)
                    .map(|step| (&**child, at(*offset).wrapping_add(step)))
                    .find(fails)
            }
            Placement::List { list, child } => {
                (0..list.len()).flat_map(|i| block(child, at(list.offset(i)), list.block(i))).find(fails)
            }
            Placement::Struct(members) => {
                members.iter().flat_map(|m| block(&m.child, at(m.offset), m.block)).find(fails)
            }
        };
        (node, origin) = culprit.expect("a misaligned type has a misaligned child");
    }
}

/// The first two of `copies` consecutive copies of `node` from `offset`.
fn block(node: &Node, offset: i64, copies: u64) -> impl Iterator<Item = (&Node, i64)> {
    [offset, offset.wrapping_add(node.extent())]
        .into_iter()
        .take(copies.min(2) as usize)
        .map(move |at| (node, at))
}
