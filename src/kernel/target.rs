//! Which of the generated kernels may be used.

use super::bundle::Bundle;
use super::dispatch::{Combinations, Nests, Pair, Tiles, VectorUnit, Weaves, generated};
use super::{Axis, Direction, Isa, Routine};

/// The kernels for one direction on one level that this processor has.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub(crate) struct Target {
    isa: Isa,
    pub direction: Direction,
    pub may_mask: bool,
    /// Whether transposes may go by tiles.
    pub may_tile: bool,
    /// Whether masked kernels prefetch.
    pub prefetches: bool,
}

impl Target {
    /// Masked moves are presumed to be fast only with AVX-512: some processors run AVX2's as microcode.
    #[inline(always)]
    pub fn new(cap: Option<Isa>, direction: Direction) -> Self {
        let isa = if let Some(cap) = cap { cap.capped() } else { Isa::best() };
        Self { isa, direction, may_mask: isa == Isa::Avx512, may_tile: true, prefetches: false }
    }

    pub fn towards(self, direction: Direction) -> Self {
        Self { direction, ..self }
    }

    /// The same at no more than the level `cap`, which is portable or one of x86's.
    pub fn at_most(self, cap: Isa) -> Self {
        Self {
            isa: if self.isa == Isa::Neon && cap > Isa::Portable { self.isa } else { self.isa.min(cap) },
            ..self
        }
    }

    pub fn allowing(self, may_mask: bool, may_tile: bool, prefetches: bool) -> Self {
        Self { may_mask, may_tile, prefetches, ..self }
    }

    pub fn isa(self) -> Isa {
        self.isa
    }

    #[inline]
    pub(super) fn pick<O>(self, pair: &'static Pair<O>) -> &'static Routine<O> {
        &pair[self.direction as usize]
    }

    #[inline]
    pub(super) fn nests(self) -> &'static Nests {
        generated::nests(self.isa)
    }

    /// Widest first.
    fn units(self) -> impl Iterator<Item = &'static VectorUnit> {
        generated::UNITS.iter().rev().filter(move |unit| unit.isa <= self.isa)
    }

    pub(super) fn bundles(self, outer: &Axis) -> &'static Combinations<Bundle> {
        let (strided, listed) = self.nests().bundles;
        if outer.is_listed() { &listed[self.direction as usize] } else { strided }
    }

    /// Widest first.
    pub fn unmasked_units(self) -> impl Iterator<Item = &'static VectorUnit> {
        self.units().filter(|unit| !unit.is_masked())
    }

    /// The widest unit with masks, if they may be used.
    pub fn masked_unit(self) -> Option<&'static VectorUnit> {
        self.units().find(|unit| self.may_mask && unit.is_masked())
    }

    /// Widest first.
    pub(super) fn weaves(self) -> impl Iterator<Item = &'static Weaves> {
        generated::WEAVES.iter().rev().filter(move |weaves| self.may_tile && weaves.isa <= self.isa)
    }

    /// Widest first.
    pub(super) fn tiles(self) -> impl Iterator<Item = &'static Tiles> {
        generated::TILES.iter().rev().filter(move |tiles| self.may_tile && tiles.isa <= self.isa)
    }
}
