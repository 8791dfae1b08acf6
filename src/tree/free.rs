//! Frees a type of any depth in constant stack, and without allocating.

use std::mem;

use super::constructor::Call;
use super::{Node, Placement};
use crate::abi::Element;
use crate::heap::{Arc, UniqueArc};

/// Up to this depth, a node's fields are simply dropped, which recurses.
const SHALLOW: usize = 16;

/// The nodes that wait to be freed, linked through their `next_to_free`.
pub(super) type Waiting = Option<UniqueArc<Node>>;

impl Drop for Node {
    #[inline]
    fn drop(&mut self) {
        if self.depth > SHALLOW {
            self.free_descendants();
        }
    }
}

impl Node {
    #[cold]
    fn free_descendants(&mut self) {
        let mut waiting = None;
        self.give_up_children(&mut waiting);
        while let Some(mut node) = waiting {
            waiting = node.next_to_free.take();
            node.give_up_children(&mut waiting);
        }
    }

    /// Leaves an element, and adds to `waiting` the children that nothing else uses.
    fn give_up_children(&mut self, waiting: &mut Waiting) {
        // A darray's call refers to its child too. It goes first, so that it is not the last to do so.
        (self.call, self.depth) = (Call::Basic, 0);
        let mut give_up = |child| {
            if let Some(mut orphan) = Arc::<Self>::into_unique(child) {
                orphan.next_to_free = waiting.take();
                *waiting = Some(orphan);
            }
        };
        match mem::replace(&mut self.placement, Placement::Element(Element::Byte)) {
            Placement::Element(_) => {}
            Placement::Grid { child, .. } | Placement::List { child, .. } => give_up(child),
            Placement::Struct(members) => members.into_children().for_each(give_up),
        }
    }
}
