//! Runs a check on seeded random input, and shrinks what fails.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner, contextualize_config};

use crate::{Case, Domain};

/// Random cases. Shrinking lowers the bytes that they are drawn from, and low bytes make simple types.
pub fn cases(domain: Domain) -> impl Strategy<Value = Case> {
    prop::collection::vec(any::<u8>(), Case::ENTROPY).prop_map(move |bytes| Case::draw(&bytes, domain))
}

/// Panics with the simplest value found on which `check` panics.
///
/// `PROPTEST_CASES` overrides `runs`, and `PROPTEST_RNG_SEED` the fixed seed.
#[track_caller]
pub fn for_all<S: Strategy>(runs: u32, values: S, check: impl Fn(&S::Value)) {
    let config = contextualize_config(ProptestConfig {
        cases: runs,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 8192,
        max_shrink_time: 30_000,
        ..ProptestConfig::default()
    });
    let outcome = TestRunner::new(config).run(&values, |value| {
        check(&value);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}
