//! Finds the element that holds a given byte of the packed stream.

use super::{Node, Placement};
use crate::abi::Element;

/// A place in the stream of any number of items.
pub(crate) struct Location {
    pub element: Element,
    /// The bytes of that element before the place.
    pub within: u64,
    /// The scalars in all earlier elements.
    pub scalars_before: u64,
}

impl Node {
    /// The type must have data. Displacements play no part, so only structs need a search.
    pub fn locate(&self, mut offset: u64) -> Location {
        let (mut node, mut scalars_before) = (self, 0);
        loop {
            // A 64-bit division is a call on 32-bit machines, and slow on some others.
            let items = match (u32::try_from(offset), u32::try_from(node.size())) {
                _ if offset < node.size() => 0,
                (Ok(offset), Ok(size)) => (offset / size).into(),
                _ => offset / node.size(),
            };
            (scalars_before, offset) =
                (scalars_before + items * node.summary.scalars, offset - items * node.size());
            node = match &node.placement {
                &Placement::Element(element) => return Location { element, within: offset, scalars_before },
                Placement::Grid { child, .. } | Placement::List { child, .. } => child,
                Placement::Struct(members) => {
                    let member = &members[members.partition_point(|m| m.bytes_before <= offset) - 1];
                    offset -= member.bytes_before;
                    scalars_before += member.scalars_before;
                    &member.child
                }
            };
        }
    }

    /// The greatest element boundary at or before `offset`. The type must have data.
    #[inline]
    pub fn element_start(&self, offset: usize) -> usize {
        match self.summary.elements.only().map(|element| self.dialect.abi.size_of(element)) {
            Some(size) if size.is_power_of_two() => offset & !(size - 1),
            _ => offset - self.locate(offset as u64).within as usize,
        }
    }
}
