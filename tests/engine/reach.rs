//! Finds types for each generated kernel, and checks it on them.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::catch_unwind;

use dtpack::{Direction, Element, Isa};
use dtpack_oracle::check::Variant;
use dtpack_oracle::spec::{basic, blkhindx, hindexed, hvector};
use dtpack_oracle::{Case, Domain, check};

const GENERATED: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.rs"));

const DRAWS: usize = 6000;
const CHECKS_PER_KERNEL: usize = 4;

/// A kernel's name without its width class or its number of windows or fields.
fn family(name: &str) -> String {
    let words = name.split('_').map(|word| match word.parse::<Isa>() {
        Ok(_) => word,
        Err(_) => word.trim_end_matches(|c: char| c.is_ascii_digit()),
    });
    words.filter(|word| !matches!(*word, "" | "upto" | "long")).collect::<Vec<_>>().join("_")
}

fn can_run(name: &str) -> bool {
    let level = name.rsplit('_').next().and_then(|word| word.parse().ok());
    level.is_none_or(|level| Isa::available().any(|isa| isa == level))
}

fn kernels_of(case: &Case) -> BTreeSet<String> {
    let datatype = case.datatype();
    let of = |variant: Variant| {
        let datatype = variant.of(&datatype);
        [Direction::Pack, Direction::Unpack]
            .map(|way| datatype.items(case.count).explain(way).unwrap().kernels)
    };
    Variant::all().filter(|variant| variant.strategy.is_some()).flat_map(of).flatten().collect()
}

fn generated() -> BTreeSet<&'static str> {
    let names = GENERATED.split("name: \"").skip(1).filter_map(|rest| rest.split('"').next());
    names.filter(|name| can_run(name)).collect()
}

/// Checks each kernel of `kind` on the blocks of bytes, as lengths and offsets, that `item` makes of its numbers.
fn check_combinations(kind: &str, item: impl Fn(&str, &[i64]) -> (Vec<i64>, Vec<i64>)) {
    for name in generated().into_iter().filter(|name| name.contains(&format!("_{kind}_"))) {
        let numbers = Vec::from_iter(name.split('_').filter_map(|word| word.parse().ok()));
        let (lengths, offsets) = item(name, &numbers);
        let item = hindexed(&lengths, &offsets, &basic(Element::U8));
        let places = Vec::from_iter((0..11).map(|index| index * index % 23 * 1000));
        let spec =
            if name.contains("hvector") { hvector(11, 1, 1000, &item) } else { blkhindx(1, &places, &item) };
        let case = Case::new(spec, 1);
        assert!(kernels_of(&case).contains(name), "{name} is not among {:?}", kernels_of(&case));
        check::whole(&case);
        check::pieces(&case);
    }
}

#[test]
fn every_bundle() {
    check_combinations("bundle", |name, widths| {
        // A long run has a pass to itself, and no permute can take it. So even one move is a bundle.
        let mut lengths = [widths, &[130]].concat();
        // These have only one order, into which the planner must put the moves.
        if widths.len() == 4 || name.contains("blkhindx") {
            lengths.reverse();
        }
        (lengths, (0..=widths.len() as i64).map(|index| index * (140 + index)).collect())
    });
}

#[test]
fn every_shuffle() {
    check_combinations("shuffle", |name, windows| {
        // Each vector takes its lanes from its windows in turn, last first.
        let (lanes, lane) = if name.ends_with("avx2") { (8, 4) } else { (16, 1) };
        let vector = |(index, &windows): (i64, _)| {
            (0..lanes).rev().map(move |at| 200 * index + 50 * (at % windows) + at * lane)
        };
        let offsets = Vec::from_iter((0..).zip(windows.iter().rev()).flat_map(vector));
        (vec![lane; offsets.len()], offsets)
    });
}

#[test]
fn every_family_of_kernels_is_reached_at_every_level() {
    let mut uses = BTreeMap::<_, usize>::new();
    for case in Domain::NATIVE.sample().take(DRAWS) {
        // Bundles are many, and have a test of their own.
        let key = |name: String| if name.contains("bundle") { family(&name) } else { name };
        let count_use = |name| *uses.entry(key(name)).and_modify(|uses| *uses += 1).or_insert(1);
        if kernels_of(&case).into_iter().map(count_use).min().is_some_and(|uses| uses <= CHECKS_PER_KERNEL) {
            let outcome = catch_unwind(|| [check::whole, check::pieces].map(|check| check(&case)));
            assert!(outcome.is_ok(), "{case:?}");
        }
    }

    let generated = generated();
    let unused: Vec<_> =
        generated.iter().filter(|&&name| !uses.contains_key(name) && !name.contains("bundle")).collect();
    println!("{} kernels can run here; bundles apart, these were never chosen: {unused:?}", generated.len());
    assert!(generated.len() > 100, "the generated code no longer names its kernels this way");

    let reached: BTreeSet<_> = uses.keys().map(|name| family(name)).collect();
    let mut missed: BTreeSet<_> = generated.iter().map(|name| family(name)).collect();
    missed.retain(|family| !reached.contains(family));
    assert_eq!(missed, BTreeSet::new());
}
