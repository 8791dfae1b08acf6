//! The one generator of random types. Bytes decide every choice, and zeros give the simplest type.

mod families;
mod nest;

use std::fmt;
use std::ops::RangeInclusive;

use arbitrary::Unstructured;
use dtpack::{Abi, BoundsPolicy, Datatype, Dialect, Element};

pub use families::Family;

use crate::spec::basic;
use crate::{Spec, Typemap};

/// What a case is drawn from.
#[derive(Clone, Copy, Debug)]
pub struct Domain {
    /// The machines.
    pub abis: &'static [&'static Abi],
    /// The rules for bounds.
    pub policies: &'static [BoundsPolicy],
    /// The basic types.
    pub elements: &'static [Element],
    /// The kinds of layout.
    pub families: &'static [Family],
    /// About the most packed bytes in a case.
    pub budget: i64,
    /// Whether the longest loop takes most of the budget, rather than any part of it.
    pub full: bool,
}

impl Domain {
    /// Every kind of type on this machine.
    pub const NATIVE: Self = Self {
        abis: &[Abi::NATIVE],
        policies: &[BoundsPolicy::Standard, BoundsPolicy::Yaksa],
        elements: Element::ALL,
        families: Family::ALL,
        budget: 1 << 15,
        full: false,
    };

    /// Every kind of type on every known machine.
    pub const ANY_ABI: Self = Self { abis: Abi::ALL, ..Self::NATIVE };

    /// Small trees of any constructors on every known machine.
    pub const TREES: Self =
        Self { families: &[Family::Tree, Family::Array], budget: 1 << 11, ..Self::ANY_ABI };

    /// Endless cases, the same on every run, for a test whose number of cases matters.
    pub fn sample(self) -> impl Iterator<Item = Case> {
        let (mut rng, mut bytes) = (fastrand::Rng::with_seed(1), [0; Case::ENTROPY]);
        std::iter::repeat_with(move || {
            rng.fill(&mut bytes);
            Case::draw(&bytes, self)
        })
    }
}

/// A valid type with a count: the input of every check.
#[derive(Clone)]
pub struct Case {
    /// The type.
    pub spec: Spec,
    /// What it is built for.
    pub dialect: Dialect,
    /// The number of items.
    pub count: usize,
    /// Decides what a check leaves to chance, such as the data and the pieces.
    pub seed: u64,
}

impl Case {
    /// The bytes that are enough to draw any case.
    pub const ENTROPY: usize = 384;

    /// `count` items of `spec` on this machine.
    pub fn new(spec: Spec, count: usize) -> Self {
        Self { spec, dialect: Dialect::NATIVE, count, seed: 0 }
    }

    /// The case that `bytes` choose. Any bytes will do.
    pub fn draw(bytes: &[u8], domain: Domain) -> Self {
        let mut source = Unstructured::new(bytes);
        let seed = u64::from(source.arbitrary::<u16>().unwrap());
        let abi = source.choose(domain.abis).unwrap();
        let dialect = Dialect { abi, bounds: *source.choose(domain.policies).unwrap() };
        let bulk = fastrand::Rng::with_seed(seed);
        let mut draw = Draw { source, bulk, domain, dialect, budget: domain.budget, full: domain.full };
        let (spec, count) = draw.layout();
        Self { spec, dialect, count: count as usize, seed }
    }

    /// A new datatype, with no plan yet.
    pub fn datatype(&self) -> Datatype {
        self.spec.build(self.dialect).unwrap()
    }

    /// The typemap of all the items.
    pub fn typemap(&self) -> Typemap {
        Typemap::of(&self.spec, self.dialect).times(self.count)
    }

    /// Random numbers that follow from the seed.
    pub fn rng(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.seed)
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { spec, dialect: Dialect { abi, bounds }, count, seed } = self;
        write!(f, "{count} of {spec:?} on {} with {bounds:?} bounds, seed {seed}", abi.name())
    }
}

/// The state of one drawing.
struct Draw<'a> {
    source: Unstructured<'a>,
    /// Fills long lists, which would exhaust the source.
    bulk: fastrand::Rng,
    domain: Domain,
    dialect: Dialect,
    budget: i64,
    full: bool,
}

impl Draw<'_> {
    fn int(&mut self, range: RangeInclusive<i64>) -> i64 {
        self.source.int_in_range(range).unwrap()
    }

    /// From `-most` to `most`.
    fn signed(&mut self, most: i64) -> i64 {
        let code = self.int(0..=2 * most);
        if code % 2 == 0 { code / 2 } else { -(code + 1) / 2 }
    }

    fn one_in(&mut self, odds: i64) -> bool {
        self.int(1..=odds) == odds
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.source.choose(choices).unwrap().clone()
    }

    /// From 1 to `most`, with each order of magnitude about as likely.
    fn magnitude(&mut self, most: i64) -> i64 {
        let most = most.max(1);
        let low = 1 << self.int(0..=most.ilog2().into());
        self.int(low..=most.min(2 * low - 1))
    }

    /// How many things of `bytes` each to have in a long loop.
    fn many(&mut self, bytes: i64) -> i64 {
        let room = (self.budget / bytes.max(1)).max(1);
        match self.full {
            true => self.int((room + 1) / 2..=room),
            false => self.magnitude(room).max(self.magnitude(room)),
        }
    }

    fn element(&mut self) -> Spec {
        let common = self.pick(&[Element::I8, Element::I16, Element::F32, Element::F64, Element::C128]);
        let any = self.pick(self.domain.elements);
        basic(if self.one_in(3) || !self.domain.elements.contains(&common) { any } else { common })
    }

    /// Only to choose arguments that suit a child: no expected answer comes from here.
    fn measure(&self, spec: &Spec) -> Datatype {
        spec.build(self.dialect).unwrap_or_else(|error| panic!("{spec:?} is valid, but refused: {error}"))
    }

    fn size(&self, spec: &Spec) -> i64 {
        self.measure(spec).size() as i64
    }

    fn extent(&self, spec: &Spec) -> i64 {
        self.measure(spec).extent()
    }

    /// Draws a part of a type, which leaves room for loops around it.
    fn part<T>(&mut self, budget: i64, draw: impl FnOnce(&mut Self) -> T) -> T {
        let whole = (self.budget, self.full);
        (self.budget, self.full) = (budget.clamp(1, self.budget), false);
        let part = draw(self);
        (self.budget, self.full) = whole;
        part
    }

    /// Whether `spec` keeps to the budget, and to what a 32-bit machine can map several times.
    fn fits(&self, spec: &Spec) -> bool {
        let datatype = self.measure(spec);
        let reach = datatype.true_lb().abs() + datatype.true_extent() + datatype.extent().abs();
        datatype.size() as i64 <= 2 * self.budget && reach <= (8 * self.domain.budget).max(1 << 24)
    }
}
