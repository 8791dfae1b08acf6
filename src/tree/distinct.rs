//! Visits each constructor call of a type once, however often it is shared, and without recursion.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ptr;

use smallvec::SmallVec;

use super::constructor::Call;
use super::{Node, Placement};
use crate::abi::Element;
use crate::heap::try_grow;
use crate::{Error, Result};

/// The derived types that a type is built from.
pub(super) struct Distinct<'a> {
    /// Children come before their parents, so the type itself is last, unless it is an element.
    pub nodes: SmallVec<&'a Node, 4>,
    /// Leaves the last node out, so that a type of one call allocates nothing.
    positions: HashMap<u64, usize, BuildHasherDefault<Prehashed>>,
}

/// For keys from [`Node::address_hash`], which differ for different nodes.
#[derive(Default)]
struct Prehashed(u64);

impl Hasher for Prehashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytemuck::pod_read_unaligned(bytes);
    }

    fn finish(&self) -> u64 {
        // The table picks a bucket by the low bits, which an aligned address leaves zero.
        self.0.rotate_left(32)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    Element(Element),
    /// A position in [`Distinct::nodes`].
    Derived(usize),
}

impl<'a> Distinct<'a> {
    pub fn of(root: &'a Node) -> Result<Self> {
        let root = root.untagged();
        let mut found = Self { nodes: SmallVec::new(), positions: HashMap::default() };
        let is_derived = |node: &Node| !matches!(node.placement, Placement::Element(_));
        let mut path: SmallVec<_, 4> =
            if is_derived(root) { SmallVec::from([(root, 0)]) } else { SmallVec::new() };
        while let Some((node, next)) = path.last_mut() {
            if let Some(child) = node.child(*next) {
                *next += 1;
                if is_derived(child) && !found.positions.contains_key(&child.address_hash()) {
                    try_grow(&mut path, 1)?;
                    path.push((child, 0));
                }
                continue;
            }
            if !ptr::eq(*node, root) {
                let position = found.nodes.len();
                found.positions.try_reserve(1).map_err(|_| Error::OutOfMemory { length: position + 1 })?;
                found.positions.insert(node.address_hash(), position);
            }
            try_grow(&mut found.nodes, 1)?;
            found.nodes.push(node);
            path.pop();
        }
        Ok(found)
    }

    /// `node` must be the type or one that it is built from.
    pub fn part(&self, node: &Node) -> Part {
        let node = node.untagged();
        match node.placement {
            Placement::Element(element) => Part::Element(element),
            _ => Part::Derived(*self.positions.get(&node.address_hash()).unwrap_or(&(self.nodes.len() - 1))),
        }
    }
}

impl Node {
    /// One of the types that the constructor was given. Tags are passed over, around both.
    pub(super) fn child(&self, index: usize) -> Option<&Node> {
        let node = self.untagged();
        let child: Option<&Node> = match (&node.call, &node.placement) {
            (Call::Darray(array), _) => (index == 0).then_some(&array.child),
            (_, Placement::Element(_)) => None,
            (_, Placement::Grid { child, .. } | Placement::List { child, .. }) => {
                (index == 0).then_some(child)
            }
            (_, Placement::Struct(members)) => members.get(index).map(|member| &**member.child),
        };
        child.map(Node::untagged)
    }

    pub(super) fn children(&self) -> impl Iterator<Item = &Node> {
        (0..).map_while(|index| self.child(index))
    }
}
