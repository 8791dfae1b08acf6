//! Which of the generated kernels a plan may use.

use super::dispatch::{Combinations, Nests, Pair, Routine, Tiles, Unit, Weaves, generated};
use super::{Axis, Direction, Isa};

/// The kernels for one direction on one level that this processor has.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    isa: Isa,
    pub direction: Direction,
    may_mask: bool,
}

impl Target {
    pub fn new(cap: Option<Isa>, direction: Direction) -> Self {
        Self { isa: cap.map_or_else(Isa::best, Isa::capped), direction, may_mask: true }
    }

    /// The same without masked moves, if it would have used any.
    pub fn without_masks(self) -> Option<Self> {
        self.masked_unit().map(|_| Self { may_mask: false, ..self })
    }

    pub fn towards(self, direction: Direction) -> Self {
        Self { direction, ..self }
    }

    pub fn isa(self) -> Isa {
        self.isa
    }

    pub(super) fn pick(self, pair: Pair) -> Routine {
        pair[self.direction as usize]
    }

    pub(super) fn nests(self) -> &'static Nests {
        generated::nests(self.isa)
    }

    /// Widest first.
    fn units(self) -> impl Iterator<Item = &'static Unit> {
        generated::UNITS.iter().rev().filter(move |unit| unit.isa <= self.isa)
    }

    pub(super) fn bundles(self, outer: &Axis) -> Combinations {
        let (strided, listed) = self.nests().bundles;
        if outer.offsets.is_some() { listed[self.direction as usize] } else { strided }
    }

    /// Widest first.
    pub fn unmasked_units(self) -> impl Iterator<Item = &'static Unit> {
        self.units().filter(|unit| !unit.is_masked())
    }

    /// The widest unit whose masked moves are worth using.
    pub fn masked_unit(self) -> Option<&'static Unit> {
        self.units().find(|unit| self.may_mask && unit.is_masked() && super::arch::has_fast_masked_stores())
    }

    /// The same, if all the blocks of `axis` are whole lanes of it.
    pub fn masked_unit_for_blocks(self, axis: &Axis) -> Option<&'static Unit> {
        let bits =
            || axis.blocks.as_ref().map_or(1, |blocks| blocks.bits() as usize).wrapping_mul(axis.packed_step);
        self.masked_unit().filter(|unit| unit.grain == 1 || bits().is_multiple_of(unit.grain))
    }

    /// Widest first.
    pub(super) fn weaves(self) -> impl Iterator<Item = &'static Weaves> {
        generated::WEAVES.iter().rev().filter(move |weaves| weaves.isa <= self.isa)
    }

    /// Narrowest first.
    pub(super) fn tiles(self) -> impl Iterator<Item = &'static Tiles> {
        generated::TILES.iter().filter(move |tiles| tiles.isa <= self.isa)
    }
}
