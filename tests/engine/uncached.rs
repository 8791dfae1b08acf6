//! Plans change once the data or a list no longer fits the cache.

use dtpack::{Direction, Element, Isa, Strategy};
use dtpack_oracle::spec::*;
use dtpack_oracle::{Case, Domain, Family, Spec, check};

#[test]
fn random_large_transfers() {
    use Family::*;
    let families = &[Strided, Records, List, Runs, Loops, Transpose];
    for case in (Domain { families, budget: 3 << 20, full: true, ..Domain::NATIVE }).sample().take(10) {
        check::whole(&case);
    }
}

/// Checks `count` of `spec`, whose plans must name `kernel` both ways.
fn check_with(kernel: &str, spec: Spec, count: usize) {
    let case = Case::new(spec, count);
    let datatype = case.datatype().with_isa(Isa::Portable).with_strategy(if kernel == "ahead" {
        Strategy::Prefetch
    } else {
        Strategy::Streams
    });
    for direction in [Direction::Pack, Direction::Unpack] {
        let kernels = datatype.items(count).explain(direction).unwrap().kernels;
        assert!(kernels.iter().any(|name| name.ends_with(kernel)), "{kernels:?}");
    }
    check::large(&case);
}

#[test]
fn strided_loops_run_as_streams() {
    let (double, complex) = (&basic(Element::F64), &basic(Element::C128));
    let record = structure(&[1, 1, 2], &[64, 0, 24], &[double.clone(), double.clone(), complex.clone()]);
    check_with("streams", hvector(33_003, 1, -72, double), 1);
    check_with("streams", resized(0, 96, &record), 18_001);
    check_with("streams", hvector(7, 1, 500_000, &hvector(5_001, 1, 80, complex)), 1);
}

#[test]
fn overlapping_rows_keep_their_order() {
    check::large(&Case::new(hvector(100_001, 16, 16, &basic(Element::C128)), 1));
}

#[test]
fn shuffled_lists_are_fetched_ahead() {
    let mut rng = fastrand::Rng::with_seed(1);
    // Some places repeat, so the order of writes shows.
    let places = Vec::from_iter((0..20_001).map(|_| 200 * rng.i64(0..130_000)));
    check_with("ahead", blkhindx(1, &places, &vector(3, 1, 4, &basic(Element::C128))), 1);
}

#[test]
fn long_lists_of_short_runs_are_sorted() {
    let mut rng = fastrand::Rng::with_seed(2);
    let lengths = Vec::from_iter((0..120_000).map(|_| rng.i64(1..=4)));
    let places = Vec::from_iter((0..120_000).map(|i| 6 * i + rng.i64(0..=1)));
    check_with("sorted", indexed(&lengths, &places, &basic(Element::F64)), 1);
}

#[test]
fn large_transposes_go_by_panels_and_are_copied_by_bands() {
    let transpose =
        |rows, columns| hvector(columns, 1, 8, &vector(rows, 1, columns + 3, &basic(Element::F64)));
    let [tall, wide] = [transpose(1031, 131), transpose(131, 1031)].map(|spec| Case::new(spec, 1));
    check::large(&tall);
    check::large(&wide);
    check::copy(&tall, &wide);
}
