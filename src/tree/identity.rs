//! What tells one type from another: the calls that made it, and the caller's tags.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ptr;

use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::constructor::Call;
use super::distinct::{Distinct, Part};
use super::{MAX_DEPTH, Node, Placement};
use crate::heap::{Arc, or_abort, try_share};
use crate::{Error, Result};

impl Node {
    /// A node around `child` that changes nothing, under any bounds policy.
    pub fn tagged(tag: u64, child: &Arc<Self>) -> Result<Arc<Self>> {
        (child.depth < MAX_DEPTH).ok_or(Error::TooDeep { limit: MAX_DEPTH })?;
        try_share(Self {
            dialect: child.dialect,
            summary: child.summary,
            placement: Placement::Grid { offset: 0, loops: SmallVec::new(), child: child.clone() },
            depth: child.depth + 1,
            call: Call::Tagged(tag),
            next_to_free: None,
        })
    }

    /// The outermost tag, and the type that got it.
    #[inline]
    pub fn tag(&self) -> Option<(u64, &Arc<Self>)> {
        match (&self.call, &self.placement) {
            (&Call::Tagged(tag), Placement::Grid { child, .. }) => Some((tag, child)),
            _ => None,
        }
    }

    /// The constructor call under all tags.
    #[inline]
    pub fn untagged(&self) -> &Self {
        let mut node = self;
        while let Some((_, child)) = node.tag() {
            node = child;
        }
        node
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        let (mut pending, mut met) = (vec![(self, other)], FxHashSet::default());
        while let Some((a, b)) = pending.pop() {
            if ptr::eq(a, b) || !met.insert((ptr::from_ref(a), ptr::from_ref(b))) {
                continue;
            }
            // Yaksa's bounds also depend on which members are shared.
            let outline =
                |node: &Self| (node.dialect, node.summary.bounds.outer, node.tag().map(|(tag, _)| tag));
            if outline(a) != outline(b) {
                return false;
            } else if let (Some((_, a)), Some((_, b))) = (a.tag(), b.tag()) {
                pending.push((a, b));
                continue;
            }
            let mut children = Vec::new();
            let [first, second] =
                [a, b].map(|node| or_abort(node.constructor()).map(|child| children.push(&**child)));
            if first != second {
                return false;
            }
            let (of_a, of_b) = children.split_at(children.len() / 2);
            pending.extend(of_a.iter().copied().zip(of_b.iter().copied()));
        }
        true
    }
}

impl Hash for Node {
    /// It does not depend on which parts are shared. Of the tags, only the outermost counts.
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (parts, mut hashes) = (or_abort(Distinct::of(self)), Vec::new());
        let hash_of = |node: &Self, hashes: &[u64]| match parts.part(node) {
            Part::Element(element) => element as u64,
            Part::Derived(position) => hashes[position],
        };
        for node in &parts.nodes {
            hashes.push(
                FxBuildHasher.hash_one(or_abort(node.constructor()).map(|child| hash_of(child, &hashes))),
            );
        }
        (hash_of(self, &hashes), self.tag().map(|(tag, _)| tag)).hash(state);
    }
}
