//! Random transfers against the oracle, at every level of instruction set and against guard pages.

use dtpack::{Direction, Element};
use dtpack_oracle::spec::{basic, blkhindx, blkindx, contig, hvector, indexed};
use dtpack_oracle::{Case, Domain, Spec, cases, check, for_all};

#[test]
fn whole_transfers() {
    for_all(1500, cases(Domain::ANY_ABI), check::whole);
}

#[test]
fn transfers_in_pieces() {
    for_all(700, cases(Domain::ANY_ABI), check::pieces);
}

#[test]
fn transfers_of_awkward_trees() {
    for_all(1500, cases(Domain::TREES), |case| {
        check::whole(case);
        check::pieces(case);
    });
}

#[test]
fn pieces_of_whole_elements() {
    for_all(300, cases(Domain::ANY_ABI), check::whole_elements);
}

#[test]
fn cursors() {
    for_all(300, cases(Domain::NATIVE), check::cursors);
}

#[test]
fn raw_pointers_and_a_null_base() {
    for_all(400, cases(Domain::NATIVE), check::raw);
}

/// Absolute addresses can have an unmapped page between two of an item's fields.
#[test]
fn no_load_strays_into_a_long_hole() {
    for page in [4096, 16384, 65536] {
        for fields in 17..=24 {
            let before = (0..fields).map(|field| page - 1 - 2 * (fields - 1 - field));
            let after = (0..fields).map(|field| 3 * page + 2 * field);
            let places = Vec::from_iter([0].into_iter().chain(before).chain(after));
            check::raw(&Case::new(hvector(16, 1, 0, &blkhindx(1, &places, &basic(Element::U8))), 1));
        }
    }
}

/// Two plans that random types rarely reach.
#[test]
fn four_reversed_axes_and_a_large_scattered_first_use() {
    let word = &basic(Element::U32);
    let axes = [(9, 4 * 17 * 3 * 5), (5, 4 * 17 * 3), (3, 4 * 17), (17, 4)];
    let reversed =
        axes.iter().fold(word.clone(), |inner, &(count, stride)| hvector(count, 1, stride, &inner));
    for spec in [reversed, hvector(3, 1, 500_000, &hvector(2001, 3, 132, word))] {
        check::whole(&Case::new(spec.clone(), 1));
        check::pieces(&Case::new(spec, 1));
    }
}

#[test]
fn runs_of_every_width() {
    for width in 1..=300 {
        for (count, stride) in [(37, width + 1), (5, width + 200), (19, -width)] {
            check::whole(&Case::new(hvector(count, width, stride, &basic(Element::U8)), 1));
        }
    }
}

/// A first transfer takes its loops as they are spelled, so this reaches each nest for each class of width.
#[test]
fn two_loops_of_each_kind_over_runs_of_each_class() {
    for width in [1, 2, 3, 4, 6, 8, 11, 12, 16, 20, 24, 32, 40, 48, 60, 90, 120, 200] {
        let looped = |kind, count: i64, pitch: i64, child: &Spec| match kind {
            0 => hvector(count, 1, pitch, child),
            1 => hvector(count, 1, pitch + 70, child),
            _ => blkhindx(1, &Vec::from_iter((0..count).map(|i| i * i * i % 17 * pitch)), child),
        };
        for (outer, inner) in (0..9).map(|kinds| (kinds / 3, kinds % 3)) {
            let row = looped(inner, 15, width + 1, &contig(width, &basic(Element::U8)));
            check::whole(&Case::new(looped(outer, 3, 17 * (width + 72), &row), 1));
        }
    }
}

#[test]
fn a_list_of_long_strided_stretches() {
    let stretch = |start: i64, count: i64, stride: i64| (0..count).map(move |i| start + i * stride);
    let places = Vec::from_iter(
        stretch(0, 150, 3).chain([999]).chain(stretch(900, 140, -2)).chain(stretch(7, 130, 5)),
    );
    let lengths = Vec::from_iter((0..places.len()).map(|i| 1 + i64::from(i > 200)));
    for spec in [blkindx(1, &places, &basic(Element::U16)), indexed(&lengths, &places, &basic(Element::U16))]
    {
        let case = Case::new(spec, 2);
        let form = case.datatype().items(1).explain(Direction::Pack).unwrap().normal_form;
        assert!(form.contains("150 at stride 6 of 2 bytes"), "{form}");
        [check::whole, check::pieces, check::segments].iter().for_each(|check| check(&case));
    }
}

#[test]
fn segment_lists() {
    for_all(1000, cases(Domain::ANY_ABI), check::segments);
    for_all(3000, cases(Domain::TREES), check::segments);
}

#[test]
fn copies_between_layouts() {
    for_all(600, (cases(Domain::NATIVE), cases(Domain::NATIVE)), |(from, to)| check::copy(from, to));
}

/// A long list is entered through samples of its lengths, and a short block of strided items is listed item by item.
#[test]
fn long_lists_of_unequal_blocks() {
    let (mut rng, word) = (fastrand::Rng::with_seed(3), basic(Element::U16));
    for (count, longest) in [(512, 3), (513, 3), (1024, 20), (1500, 9)] {
        // Whole samples of empty blocks lie among the others.
        let lengths = Vec::from_iter((0..count).map(|i| if i % 400 < 70 { 0 } else { rng.i64(0..=longest) }));
        let places = Vec::from_iter((0..count).map(|i| i * 23 + rng.i64(0..3)));
        for child in [word.clone(), hvector(2, 1, 6, &word)] {
            let case = Case::new(indexed(&lengths, &places, &child), 1);
            [check::whole, check::pieces, check::segments].iter().for_each(|check| check(&case));
        }
    }
}
