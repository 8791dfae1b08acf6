//! The tree as a layout. Loops are fused as they are met, and nothing is allocated.

use std::ops::Range;

use super::walk::{Flow, Layout, Places, Repeat, Shape};
use super::{Leaf, View};
use crate::tree::{BlockLengths, Loop, Node, Placement};

/// A struct of at most this depth is walked by plain recursion.
const DEEPEST_RECURSION: usize = 16;

const ONCE: Loop = Loop { count: 1, stride: 0 };
const NO_HALF: Leaf = Leaf { size: 0, ..Leaf::BYTE };

/// Copies of `node` under `loops`, which are listed innermost first, under the loop `outer`.
#[derive(Clone, Copy)]
pub(crate) struct Branch<'t> {
    outer: Loop,
    loops: &'t [Loop],
    node: &'t Node,
    size: usize,
    view: View,
    /// If the node is a pair, the branch may be just this half of it. An `Option` would be written as one byte
    /// and read as four, which stalls the processor.
    half: Leaf,
}

impl<'t> Branch<'t> {
    /// `count` items of `node`. They must have data, and their stream must fit `usize`.
    #[inline(always)]
    pub fn new(node: &'t Node, count: u64, view: View) -> Self {
        let (outer, size) = (Loop { count, stride: node.extent() }, (count * view.size(node)) as usize);
        Self { outer, loops: &[], node, size, view, half: NO_HALF }
    }

    #[inline(always)]
    fn half(&self) -> Option<Leaf> {
        (self.half.size > 0).then_some(self.half)
    }

    /// For a member of a struct or the body of unequal blocks: the loop over its items, and one of them.
    #[inline(always)]
    pub(super) fn items(&self) -> (Loop, Self) {
        (self.outer, if self.half().is_some() { *self } else { Self::new(self.node, 1, self.view) })
    }

    /// Tells the node from others. The half of a pair has no address.
    #[inline(always)]
    pub(super) fn address(&self) -> Option<*const Node> {
        self.half().is_none().then_some(self.node)
    }

    /// The loop `outer` around `body`.
    #[inline(always)]
    fn around(outer: Loop, body: Self) -> Shape<'t, Self> {
        Shape::Loop(Repeat::new(outer.count as usize, Places::Stride(outer.stride), body.size, body))
    }
}

/// Makes `outer` also run through `inner`, if one loop can do both.
#[inline(always)]
fn fuse(outer: &mut Loop, inner: Loop) -> bool {
    let fuses = outer.count == 1 || inner.stride.checked_mul(inner.count as i64) == Some(outer.stride);
    if fuses && inner.count > 1 {
        *outer = Loop { count: outer.count * inner.count, ..inner };
    }
    fuses || inner.count == 1
}

impl<'t> Layout<'t> for Branch<'t> {
    #[inline(always)]
    fn size(&self) -> usize {
        self.size
    }

    #[inline(always)]
    fn as_run(&self) -> Option<Leaf> {
        let leaf = self.half().or_else(|| self.view.run_of(self.node))?;
        let mut outer = self.outer;
        let is_one_loop = self.loops.iter().rev().all(|&inner| fuse(&mut outer, inner));
        (is_one_loop & ((outer.count == 1) | (outer.stride == self.node.summary.ends.length())))
            .then_some(leaf)
    }

    #[inline(always)]
    fn shape(&self) -> Shape<'t, Self> {
        if let Some(leaf) = self.half() { Shape::Run(leaf) } else { self.outermost() }
    }

    #[inline(always)]
    fn as_items(&self) -> Option<(usize, usize)> {
        let is_items = self.loops.is_empty() && self.outer.stride == self.node.extent();
        Some((self.address().filter(|_| is_items)?.addr(), self.outer.count as usize))
    }

    #[inline(always)]
    fn each_member(
        &self,
        bytes: Range<usize>,
        mut visit: impl FnMut(i64, Self, Range<usize>) -> Flow,
    ) -> Flow {
        let (whole, visit) = (
            || Scope { node: self.node, view: self.view, size: self.size, offset: 0, position: 0 },
            &mut visit,
        );
        match self.node.placement {
            Placement::Element(pair) => self.each_half(pair, bytes, visit),
            _ if self.node.depth > DEEPEST_RECURSION => whole().visit_deep(&bytes, visit),
            // Copies get a loop of their own, in which the view is known.
            _ if self.view == View::Bytes => whole().visit(View::Bytes, bytes, visit),
            _ => whole().visit_common(0..self.size, &bytes, visit),
        }
    }
}

impl<'t> Branch<'t> {
    /// Passes through wrappers and fuses loops, until it has the outermost loop or finds that there is none.
    #[inline(always)]
    fn outermost(&self) -> Shape<'t, Self> {
        let Self { mut outer, mut loops, mut node, view, .. } = *self;
        loop {
            while let Some((&inner, rest)) = loops.split_last() {
                if !fuse(&mut outer, inner) {
                    let size = loops.iter().fold(view.size(node), |size, level| size * level.count) as usize;
                    return Self::around(outer, Self { outer: inner, loops: rest, node, size, ..*self });
                }
                loops = rest;
            }
            if let Some(leaf) = view.run_of(node) {
                let is_dense = outer.count == 1 || outer.stride == node.summary.ends.length();
                return if is_dense {
                    Shape::Run(leaf)
                } else {
                    Self::around(outer, Self::new(node, 1, view))
                };
            }
            match &node.placement {
                Placement::Grid { loops: inner, child, .. } => (loops, node) = (inner, child),
                Placement::List { child, .. } if child.size() == node.size() => node = child,
                Placement::List { list, child } if list.len() == 1 => {
                    if !fuse(&mut outer, Loop { count: list.block(0), stride: child.extent() }) {
                        return Self::around(outer, Self::new(child, list.block(0), view));
                    }
                    node = child;
                }
                _ if outer.count > 1 => return Self::around(outer, Self::new(node, 1, view)),
                Placement::List { list, child } => {
                    let places = Places::List(&list.distances);
                    let BlockLengths::Each(lengths) = &list.blocks else {
                        let body = Self::new(child, list.block(0), view);
                        return Shape::Loop(Repeat::new(list.len(), places, body.size, body));
                    };
                    let unit = view.size(child) as usize;
                    let body = Self::new(child, (self.size / unit) as u64, view);
                    let shift = list
                        .first
                        .wrapping_add(child.summary.ends.start)
                        .wrapping_sub(node.summary.ends.start);
                    return Shape::Loop(Repeat {
                        lengths: Some(lengths),
                        samples: list.samples.as_deref(),
                        shift,
                        ..Repeat::new(list.len(), places, unit, body)
                    });
                }
                Placement::Element(_) | Placement::Struct(_) => {
                    return Shape::Members(Self::new(node, 1, view));
                }
            }
        }
    }

    #[inline(never)]
    fn each_half(
        &self,
        pair: crate::abi::Element,
        bytes: Range<usize>,
        visit: &mut impl FnMut(i64, Self, Range<usize>) -> Flow,
    ) -> Flow {
        let halves = self.view.halves(pair).expect("an element that is no run has two halves");
        let [value, index] = halves.map(|half| self.view.leaf(half, self.node.dialect.abi));
        let index_offset = self.node.summary.ends.length() - i64::from(index.span);
        [(value, 0, 0), (index, index_offset, usize::from(value.size))].into_iter().try_for_each(
            |(leaf, offset, start)| {
                let half = if self.view == View::Bytes { Leaf::BYTE } else { leaf };
                let within =
                    bytes.start.saturating_sub(start)..bytes.end.saturating_sub(start).min(leaf.size.into());
                let branch = Self { outer: ONCE, size: leaf.size.into(), half, ..*self };
                if within.is_empty() { Some(()) } else { visit(offset, branch, within) }
            },
        )
    }
}

/// A struct, and where it lies in the outermost one.
#[derive(Clone, Copy)]
struct Scope<'t> {
    node: &'t Node,
    view: View,
    size: usize,
    offset: i64,
    position: usize,
}

impl<'t> Scope<'t> {
    fn end(&self) -> usize {
        self.position + self.size
    }

    /// Visits the members in `bytes`, which the outermost struct counts.
    #[inline(always)]
    fn visit(
        &self,
        view: View,
        bytes: Range<usize>,
        visit: &mut impl FnMut(i64, Branch<'t>, Range<usize>) -> Flow,
    ) -> Flow {
        let node = self.node;
        let Placement::Struct(members) = &node.placement else { unreachable!("a scope is a struct") };
        let (first, start) = match bytes.start - self.position {
            0 => (0, 0),
            offset => members.locate(offset as u64, view == View::External),
        };
        let (mut skipped, mut left) = (bytes.start - self.position - start as usize, bytes.len());
        let origin = self.offset.wrapping_sub(node.summary.ends.start);
        for member in &members[first..] {
            let branch = Branch::new(&member.child, member.block, view);
            if branch.size == 0 {
                continue;
            }
            let length = left.min(branch.size - skipped);
            let offset = origin.wrapping_add(member.offset).wrapping_add(member.child.summary.ends.start);
            visit(offset, branch, skipped..skipped + length)?;
            (skipped, left) = (0, left - length);
            if left == 0 {
                break;
            }
        }
        Some(())
    }

    /// The same for what `part` and `bytes` have in common.
    #[inline(never)]
    fn visit_common(
        &self,
        part: Range<usize>,
        bytes: &Range<usize>,
        visit: &mut impl FnMut(i64, Branch<'t>, Range<usize>) -> Flow,
    ) -> Flow {
        let common = part.start.max(bytes.start)..part.end.min(bytes.end);
        if common.is_empty() { Some(()) } else { self.visit(self.view, common, visit) }
    }

    /// The member that is a deep struct with more than half of this one's bytes, if there is one.
    fn heavy_member(&self) -> Option<Self> {
        let Self { node, view, size, .. } = *self;
        let Placement::Struct(members) = &node.placement else { return None };
        let (index, start) = members.locate(size as u64 / 2, view == View::External);
        let member = &members[index];
        let Shape::Members(branch) = Branch::new(&member.child, member.block, view).shape() else {
            return None;
        };
        let offset = member.offset + member.child.summary.ends.start - node.summary.ends.start;
        let scope = Self {
            node: branch.node,
            view,
            size: branch.size,
            offset: self.offset + offset,
            position: self.position + start as usize,
        };
        (branch.size > size / 2 && branch.node.depth > DEEPEST_RECURSION).then_some(scope)
    }

    /// A struct that grew by a member at a time is a long chain of heavy members. This visits the other members of
    /// the whole chain in its place, so that nobody recurses along it.
    #[inline(never)]
    fn visit_deep(
        &self,
        bytes: &Range<usize>,
        visit: &mut impl FnMut(i64, Branch<'t>, Range<usize>) -> Flow,
    ) -> Flow {
        let (mut scope, mut levels) = (*self, 0);
        while let Some(inner) = scope.heavy_member() {
            scope.visit_common(scope.position..inner.position, bytes, visit)?;
            (scope, levels) = (inner, levels + 1);
        }
        scope.visit_common(scope.position..scope.end(), bytes, visit)?;
        self.visit_later(levels, bytes, visit)
    }

    /// Visits the members after the heavy one in so many `levels` of the chain, innermost first. The chain has no
    /// links upwards, so this halves it.
    fn visit_later(
        &self,
        levels: usize,
        bytes: &Range<usize>,
        visit: &mut impl FnMut(i64, Branch<'t>, Range<usize>) -> Flow,
    ) -> Flow {
        let below = |steps| {
            (0..steps).try_fold(*self, |scope, _| scope.heavy_member()).expect("the chain is so long")
        };
        match levels {
            0 => Some(()),
            1 => self.visit_common(below(1).end()..self.end(), bytes, visit),
            _ => {
                below(levels / 2).visit_later(levels - levels / 2, bytes, visit)?;
                self.visit_later(levels / 2, bytes, visit)
            }
        }
    }
}
