//! Every way in which the engine might run a transfer.

use std::collections::HashSet;
use std::fmt;

use dtpack::{Datatype, Direction, Isa, Items, Strategy};

/// A level of instruction set and a strategy. Without a strategy, a type moves through its tiers as it would for a user.
#[derive(Clone, Copy)]
pub struct Variant {
    /// The highest level.
    pub isa: Isa,
    /// The only strategy.
    pub strategy: Option<Strategy>,
}

impl Variant {
    /// Every one that this processor can run.
    pub fn all() -> impl Iterator<Item = Self> {
        let strategies = || Strategy::ALL.iter().copied().map(Some).chain([None]);
        Isa::available().flat_map(move |isa| strategies().map(move |strategy| Self { isa, strategy }))
    }

    /// The variants that differ in their kernels for the `items` of `datatype`. The direct tier has no names for
    /// its kernels, so it comes at every level.
    pub fn distinct(datatype: &Datatype, items: impl Fn(&Datatype) -> Items) -> Vec<Self> {
        let mut seen = HashSet::new();
        let is_new = |variant: &Self| match variant.strategy {
            None => variant.isa == Isa::best(),
            Some(Strategy::Direct) => true,
            Some(_) => {
                let datatype = variant.of(datatype);
                let kernels = |direction| items(&datatype).explain(direction).ok().map(|plan| plan.kernels);
                seen.insert([Direction::Pack, Direction::Unpack].map(kernels))
            }
        };
        Self::all().filter(is_new).collect()
    }

    /// The type with no plan yet.
    pub fn of(self, datatype: &Datatype) -> Datatype {
        let datatype = datatype.with_isa(self.isa);
        self.strategy.map(|strategy| datatype.with_strategy(strategy)).unwrap_or(datatype)
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.isa, self.strategy.map_or("in tiers", Strategy::name))
    }
}
