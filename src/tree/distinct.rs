//! Visits each constructor call of a type once, however often it is shared, and without recursion.

use std::collections::BTreeMap;
use std::ptr;

use smallvec::SmallVec;

use super::constructor::Call;
use super::{Node, Placement};
use crate::abi::Element;

/// The derived types that a type is built from.
pub(super) struct Distinct<'a> {
    /// Children come before their parents, so the type itself is last, unless it is an element.
    pub nodes: SmallVec<&'a Node, 4>,
    /// Leaves the last node out, so that a type of one call allocates nothing.
    positions: BTreeMap<*const Node, usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    Element(Element),
    /// A position in [`Distinct::nodes`].
    Derived(usize),
}

impl<'a> Distinct<'a> {
    pub fn of(root: &'a Node) -> Self {
        let mut found = Self { nodes: SmallVec::new(), positions: BTreeMap::new() };
        let is_derived = |node: &Node| !matches!(node.placement, Placement::Element(_));
        let mut path: SmallVec<_, 4> =
            if is_derived(root) { SmallVec::from([(root, 0)]) } else { SmallVec::new() };
        while let Some((node, next)) = path.last_mut() {
            if let Some(child) = node.child(*next) {
                *next += 1;
                if is_derived(child) && !found.positions.contains_key(&ptr::from_ref(child)) {
                    path.push((child, 0));
                }
                continue;
            }
            if !ptr::eq(*node, root) {
                found.positions.insert(*node, found.nodes.len());
            }
            found.nodes.push(node);
            path.pop();
        }
        found
    }

    /// `node` must be the type or one that it is built from.
    pub fn part(&self, node: &Node) -> Part {
        match node.placement {
            Placement::Element(element) => Part::Element(element),
            _ => Part::Derived(*self.positions.get(&ptr::from_ref(node)).unwrap_or(&(self.nodes.len() - 1))),
        }
    }
}

impl Node {
    /// One of the types that the constructor was given.
    pub(super) fn child(&self, index: usize) -> Option<&Node> {
        match (&self.call, &self.placement) {
            (Call::Darray(array), _) => (index == 0).then_some(&array.child),
            (_, Placement::Element(_)) => None,
            (_, Placement::Grid { child, .. } | Placement::List { child, .. }) => {
                (index == 0).then_some(child)
            }
            (_, Placement::Struct(members)) => members.get(index).map(|member| &*member.child),
        }
    }

    pub(super) fn children(&self) -> impl Iterator<Item = &Node> {
        (0..).map_while(|index| self.child(index))
    }
}
