//! Whole transfers of the simplest types, straight from the tree. For a type that is used once, these cost
//! less than its normal form would.

use std::ops::Range;

use super::effort::Effort;
use super::items::ItemLoop;
use super::nest::{Nest, is_dense};
use crate::kernel::{Axis, Kernel, Run, Target};
use crate::tree::{Member, Node, Placement};

/// Visiting a member costs less than planning it. Over several items, that holds up to this many visits.
const MOST_MEMBERS: usize = 64;

/// Fewer records do not repay a bundle, and more repay a search for something better.
const BUNDLED_ITEMS: Range<usize> = 4..16_000;

/// Moves all of `count` items and returns `true`, or does nothing. `typed` is the first byte of the first.
///
/// # Safety
/// Both sides must be valid for the items, which have data.
pub(super) unsafe fn run(
    tree: &Node,
    count: usize,
    target: Target,
    typed: *mut u8,
    mut packed: *mut u8,
) -> bool {
    let mut nest = Nest::default();
    let mut describes = |node, count| {
        nest.describe(node, count).is_some()
            && (nest.is_scattered() || Effort::of_first(node, count * node.size(), target) == Effort::Loops)
    };
    let Some(members) = members(tree) else {
        let is_simple = describes(tree, count as u64);
        // SAFETY: the caller's promise; the nest is the items.
        return is_simple.then(|| unsafe { nest.run(target, typed, packed) }).is_some();
    };
    let filled = || members.iter().filter(|member| member.block > 0 && member.child.size() > 0);
    // Distances are from the item's first byte.
    let start_of = |member: &Member| {
        member.offset.wrapping_add(member.child.summary.ends.start).wrapping_sub(tree.summary.ends.start)
    };
    if BUNDLED_ITEMS.contains(&count)
        && tree.summary.segments <= Kernel::MOST_BUNDLED as u64
        && filled().all(|member| is_dense(&member.child, member.block))
    {
        let items = Axis::strided(count, tree.extent() as isize, tree.size() as usize);
        let runs = filled().map(|member| Run {
            offset: start_of(member),
            length: (member.block * member.child.size()) as usize,
        });
        if let Some(kernel) = ItemLoop::of_joined_runs(target, &items, runs).bundled() {
            // SAFETY: the caller's promise; the bundle is an item.
            unsafe { kernel.run(typed, packed, 0, count) };
            return true;
        }
    }
    if (count > 1 && members.len().saturating_mul(count) > MOST_MEMBERS)
        || !filled()
            .all(|member| member.child.summary.segments == 1 || describes(&member.child, member.block))
    {
        return false;
    }
    for item in 0..count as i64 {
        for member @ Member { block, child, .. } in filled() {
            let start = (item * tree.extent()).wrapping_add(start_of(member));
            nest.describe(child, *block).expect("every member is a nest");
            // SAFETY: the caller's promise; this is one member of one of the items.
            unsafe { nest.run(target, typed.wrapping_offset(start as isize), packed) };
            packed = packed.wrapping_add((block * child.size()) as usize);
        }
    }
    true
}

/// The members of `node`, if it is a struct under nothing but new bounds.
fn members(mut node: &Node) -> Option<&[Member]> {
    loop {
        node = match &node.placement {
            Placement::Grid { offset: 0, loops, child } if loops.is_empty() => child,
            Placement::Struct(members) => return Some(members),
            _ => return None,
        };
    }
}
