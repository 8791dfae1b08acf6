//! Small calls of any constructor with awkward arguments: negative, zero, empty, overlapping and shared.

use dtpack::{Distribution, Order};

use super::Draw;
use crate::spec::*;

impl Draw<'_> {
    pub(super) fn tree(&mut self, depth: i64) -> Spec {
        if depth == 0 {
            return self.element();
        }
        let child = self.tree(depth - 1);
        self.wrap(child, depth - 1)
    }

    /// One more call around `child`, if that fits. Its siblings are at most `depth` deep.
    pub(super) fn wrap(&mut self, child: Spec, depth: i64) -> Spec {
        let extent = self.extent(&child);
        let count = self.few();
        let parent = match self.int(0..=12) {
            0 => contig(count, &child),
            1 => vector(count, self.few(), self.signed(6), &child),
            2 | 3 => hvector(count, self.few(), self.distance(extent), &child),
            4 => indexed(&self.list(count, Self::few), &self.list(count, |d| d.signed(9)), &child),
            5 => hindexed(&self.list(count, Self::few), &self.list(count, |d| d.distance(extent)), &child),
            6 => blkindx(self.few(), &self.list(count, |d| d.signed(9)), &child),
            7 => blkhindx(self.few(), &self.list(count, |d| d.distance(extent)), &child),
            8 | 9 => self.siblings(count, &child, depth),
            10 | 11 => {
                let lb = if self.one_in(2) { self.distance(extent) } else { 0 };
                resized(lb, self.distance(extent), &child)
            }
            _ => self.array(&child, 4),
        };
        if self.fits(&parent) { parent } else { child }
    }

    fn few(&mut self) -> i64 {
        self.pick(&[1, 2, 1, 3, 1, 2, 4, 1, 2, 3, 5, 1, 2, 0, 1, 2])
    }

    fn list<T>(&mut self, length: i64, mut entry: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..length).map(|_| entry(self)).collect()
    }

    /// Bytes between copies of a child of `extent`. Most make them touch or stay aligned.
    fn distance(&mut self, extent: i64) -> i64 {
        match self.int(0..=5) {
            0 | 1 => extent * self.int(1..=5),
            2 => extent * self.signed(5),
            3 => extent * self.int(0..=3) + 4 * self.signed(6),
            4 => 16 * self.signed(8),
            _ => self.signed(40),
        }
    }

    fn siblings(&mut self, count: i64, first: &Spec, depth: i64) -> Spec {
        let (mut blocks, mut displacements, mut children) = (Vec::new(), Vec::new(), Vec::<Spec>::new());
        let mut end = 0;
        for _ in 0..count {
            let child = match children.is_empty() {
                true => first.clone(),
                false if self.one_in(3) => self.pick(&children),
                false => {
                    let depth = self.int(0..=depth.min(2));
                    self.tree(depth)
                }
            };
            let (block, extent) = (self.few(), self.extent(&child));
            let at = if self.one_in(2) { self.distance(extent) + self.pick(&[0, end]) } else { end };
            end = at + block * extent;
            blocks.push(block);
            displacements.push(at);
            children.push(child);
        }
        structure(&blocks, &displacements, &children)
    }

    /// A subarray or a darray with at most `side` cells along each dimension.
    pub(super) fn array(&mut self, child: &Spec, side: i64) -> Spec {
        let order = self.pick(&[Order::C, Order::Fortran]);
        let dimensions = self.int(1..=if side > 6 { 3 } else { 4 });
        let sizes = self.list(dimensions, |d| if d.one_in(60) { 0 } else { d.int(1..=side) });
        if self.one_in(2) {
            let (distributions, grid): (Vec<_>, Vec<_>) =
                sizes.iter().map(|&size| self.dealing(size)).unzip();
            let rank = self.int(0..=grid.iter().product::<i64>() - 1);
            return darray(order, &sizes, &distributions, &grid, rank, child);
        }
        let mut range = |size: i64| {
            let subsize = if self.one_in(4) { size } else { self.int(0..=size).max(size.min(1)) };
            let subsize = if self.one_in(60) { 0 } else { subsize };
            (subsize, self.int(0..=size - subsize))
        };
        let (subsizes, starts): (Vec<_>, Vec<_>) = sizes.iter().map(|&size| range(size)).unzip();
        subarray(order, &sizes, &subsizes, &starts, child)
    }

    fn dealing(&mut self, size: i64) -> (Distribution, i64) {
        let ranks = self.pick(&[1, 2, 2, 3, 4]);
        let covering = ((size + ranks - 1) / ranks).max(1);
        match self.int(0..=5) {
            0 => (Distribution::Undistributed, 1),
            1 => (Distribution::Block(None), ranks),
            2 => (Distribution::Block(Some(covering + self.int(0..=2))), ranks),
            3 => (Distribution::Cyclic(None), ranks),
            _ => (Distribution::Cyclic(Some(self.int(1..=covering + 1))), ranks),
        }
    }
}
