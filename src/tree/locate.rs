//! Finds the element that holds a given byte of the packed stream.

use super::{Members, Node, Placement};
use crate::abi::Element;

/// A place in the stream of any number of items.
pub(crate) struct Location {
    pub element: Element,
    /// The bytes of that element before the place.
    pub within: u64,
}

impl Node {
    /// The type must have data.
    pub fn locate(&self, offset: u64) -> Location {
        self.descend(offset, false, |_, _| {}, |_, _| {})
    }

    /// The scalars in all elements before the one that holds byte `offset`. The type must have data.
    pub fn scalars_before(&self, offset: u64) -> u64 {
        let (mut in_items, mut in_members) = (0, 0);
        self.descend(
            offset,
            false,
            |node, items| in_items += items * node.summary.scalars,
            |members, index| in_members += members.scalars_before(index),
        );
        in_items + in_members
    }

    /// Reports the items and the members that it passes. Displacements play no part, so only structs need a search.
    #[inline(always)]
    fn descend(
        &self,
        mut offset: u64,
        is_external: bool,
        mut pass_items: impl FnMut(&Self, u64),
        mut pass_members: impl FnMut(&Members, usize),
    ) -> Location {
        let mut node = self;
        loop {
            let size = if is_external { node.summary.external_size } else { node.size() };
            // A 64-bit division is a call on 32-bit machines, and slow on some others.
            let items = match (u32::try_from(offset), u32::try_from(size)) {
                _ if offset < size => 0,
                (Ok(offset), Ok(size)) => (offset / size).into(),
                _ => offset / size,
            };
            pass_items(node, items);
            offset -= items * size;
            node = match &node.placement {
                &Placement::Element(element) => return Location { element, within: offset },
                Placement::Grid { child, .. } | Placement::List { child, .. } => child,
                Placement::Struct(members) => {
                    let (index, start) = members.locate(offset, is_external);
                    pass_members(members, index);
                    offset -= start;
                    &members[index].child
                }
            };
        }
    }

    /// The greatest element boundary at or before `offset` of the stream, which may be external32's. The type must have data.
    #[inline]
    pub fn element_start(&self, offset: usize, is_external: bool) -> usize {
        let size_of = |element: Element| {
            if is_external { element.external_size() } else { self.dialect.abi.size_of(element) }
        };
        match self.summary.elements.only().map(size_of) {
            Some(size) if size.is_power_of_two() => offset & !(size - 1),
            _ => offset - self.descend(offset as u64, is_external, |_, _| {}, |_, _| {}).within as usize,
        }
    }
}
