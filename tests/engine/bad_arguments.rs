//! Constructors refuse bad arguments with an error that names the cause.

use dtpack::Distribution::{Block, Cyclic, Undistributed};
use dtpack::{Abi, BoundsPolicy, Datatype, Dialect, Distribution, Element, Error, Order};
use dtpack_oracle::spec::*;
use dtpack_oracle::{Spec, bounds_of, for_all};
use proptest::prelude::*;

#[track_caller]
fn refusal(spec: Spec) -> Error {
    spec.build(Dialect::NATIVE).unwrap_err()
}

#[test]
fn negative_counts() {
    let t = &basic(Element::I32);
    let calls = [
        contig(-3, t),
        vector(-3, 1, 1, t),
        vector(0, -3, 1, t),
        hvector(-3, 1, 1, t),
        hvector(1, -3, 1, t),
        indexed(&[1, -3], &[0, 0], t),
        hindexed(&[-3, 1], &[0, 0], t),
        blkindx(-3, &[], t),
        blkhindx(-3, &[0], t),
        structure(&[1, -3], &[0, 0], &[t.clone(), t.clone()]),
        subarray(Order::C, &[-3], &[0], &[0], t),
        subarray(Order::C, &[4], &[-3], &[0], t),
        subarray(Order::C, &[4], &[1], &[-3], t),
        darray(Order::C, &[-3], &[Block(None)], &[1], 0, t),
        darray(Order::C, &[4], &[Block(None)], &[-3], 0, t),
        darray(Order::C, &[4], &[Block(None)], &[1], -3, t),
    ];
    for call in calls {
        assert!(matches!(refusal(call.clone()), Error::Negative { value: -3, .. }), "{call:?}");
    }
}

#[test]
fn lists_of_unequal_length() {
    let t = &basic(Element::I32);
    let calls = [
        indexed(&[1, 1], &[0], t),
        hindexed(&[1, 1], &[0], t),
        structure(&[1, 1], &[0], &[t.clone(), t.clone()]),
        structure(&[1, 1], &[0, 4], std::slice::from_ref(t)),
        subarray(Order::C, &[4, 4], &[1], &[0, 0], t),
        subarray(Order::C, &[4, 4], &[1, 1], &[0], t),
        darray(Order::C, &[4, 4], &[Undistributed], &[1, 1], 0, t),
        darray(Order::C, &[4, 4], &[Undistributed; 2], &[1], 0, t),
    ];
    for call in calls {
        assert!(
            matches!(refusal(call.clone()), Error::LengthMismatch { expected: 2, found: 1, .. }),
            "{call:?}"
        );
    }
}

#[test]
fn arrays_that_make_no_sense() {
    let t = &basic(Element::I32);
    assert_eq!(refusal(subarray(Order::C, &[], &[], &[], t)), Error::NoDimensions);
    assert_eq!(refusal(darray(Order::C, &[], &[], &[], 0, t)), Error::NoDimensions);
    for (start, subsize) in [(3, 2), (0, 5), (5, 0), (i64::MAX, i64::MAX)] {
        let error = refusal(subarray(Order::Fortran, &[9, 4], &[1, subsize], &[0, start], t));
        assert_eq!(error, Error::OutsideArray { dimension: 1, start, subsize, size: 4 });
    }
    let deal =
        |distribution, ranks, rank| refusal(darray(Order::C, &[9], &[distribution], &[ranks], rank, t));
    assert_eq!(deal(Block(None), 2, 2), Error::OutsideGrid { rank: 2, ranks: 2 });
    assert_eq!(deal(Block(None), 0, 0), Error::OutsideGrid { rank: 0, ranks: 0 });
    for distribution in [Undistributed, Block(Some(4)), Block(Some(0)), Cyclic(Some(0)), Cyclic(Some(-1))] {
        assert!(matches!(deal(distribution, 2, 0), Error::BadDistribution { dimension: 0, .. }));
    }
}

#[test]
fn members_for_different_machines() {
    let members = [Abi::X86_64, Abi::I686].map(|abi| Dialect { abi, ..Dialect::NATIVE }.basic(Element::I32));
    assert_eq!(Datatype::structure(&[1, 1], &[0, 4], &members).unwrap_err(), Error::MixedDialects);
}

#[test]
fn overflow_in_every_constructor() {
    const MAX: i64 = i64::MAX;
    let t = &basic(Element::I32);
    let calls = [
        contig(MAX, t),
        contig(3, &resized(0, MAX / 2 + 1, t)),
        vector(1 << 32, 1 << 32, 0, t),
        vector(2, 1, MAX, t),
        hvector(3, 1, i64::MIN, t),
        hvector(2, 1, MAX, t),
        indexed(&[1], &[MAX], t),
        indexed(&[MAX, MAX, 2], &[0, 0, 0], &resized(0, 0, t)),
        hindexed(&[1, 1], &[i64::MIN, 0], t),
        blkindx(1, &[0, i64::MIN], t),
        blkhindx(1, &[MAX], t),
        structure(&[1, 1], &[-8, MAX - 8], &[t.clone(), t.clone()]),
        resized(1, MAX, t),
        subarray(Order::C, &[1 << 31, 1 << 31], &[1, 1], &[0, 0], t),
        darray(Order::C, &[1 << 31, 1 << 31], &[Undistributed; 2], &[1, 1], 0, t),
        darray(Order::C, &[1, 1], &[Cyclic(None); 2], &[1 << 32, 1 << 32], 0, t),
    ];
    for call in calls {
        assert!(matches!(refusal(call.clone()), Error::Overflow { .. }), "{call:?}");
    }
    let byte = Datatype::of::<u8>();
    assert!(matches!(Datatype::contig(u64::MAX, &byte), Err(Error::Overflow { .. })));
    assert!(matches!(Datatype::hindexed(&[u64::MAX], &[0], &byte), Err(Error::Overflow { .. })));
    assert!(matches!(Datatype::hindexed_block(1, &[0, u128::MAX], &byte), Err(Error::Overflow { .. })));
}

/// Any calls, with arguments near zero and near the limits of 32 and 64 bits.
pub fn extreme_calls() -> impl Strategy<Value = Spec> {
    let landmark =
        prop::sample::select(&[0, 0, 0, 2, 2, 2, 1 << 31, 1 << 32, 1 << 61, i64::MAX, -1 << 62][..]);
    let number = (landmark, -1..=2i64).prop_map(|(landmark, step)| landmark.wrapping_add(step));
    let element = prop::sample::select(Element::ALL).prop_map(basic);
    element.prop_recursive(4, 8, 1, move |child| {
        (0..11, prop::array::uniform6(number.clone()), child.clone(), child).prop_map(|(kind, n, t, u)| {
            let dealing: [Distribution; 2] = [Cyclic(Some(n[4])), Block(None)];
            match kind {
                0 => contig(n[0], &t),
                1 => vector(n[0], n[1], n[2], &t),
                2 => hvector(n[0], n[1], n[2], &t),
                3 => indexed(&n[..2], &n[2..4], &t),
                4 => hindexed(&n[..2], &n[2..4], &t),
                5 => blkindx(n[0], &n[1..3], &t),
                6 => blkhindx(n[0], &n[1..4], &t),
                7 => structure(&n[..2], &n[2..4], &[t, u]),
                8 => resized(n[0], n[1], &t),
                9 => subarray(Order::C, &n[..2], &n[2..4], &n[4..], &t),
                _ => darray(Order::Fortran, &n[..2], &dealing, &n[2..4], n[5], &t),
            }
        })
    })
}

#[test]
fn extreme_arguments_give_an_error_or_a_consistent_type() {
    for_all(30_000, extreme_calls(), |spec| {
        for bounds in [BoundsPolicy::Standard, BoundsPolicy::Yaksa] {
            let Ok(datatype) = spec.build(Dialect { bounds, ..Dialect::NATIVE }) else { continue };
            let (size, lb, extent, true_lb, true_extent) = bounds_of(&datatype);
            assert!(isize::try_from(size).is_ok());
            assert!(lb.checked_add(extent).is_some() && true_lb.checked_add(true_extent).is_some());
            assert!(datatype.elements_in(size).is_some());
            assert_eq!(&Spec::of(&datatype), spec);
        }
    });
}

#[test]
fn segments_refuse_the_options_that_they_cannot_obey() {
    let (column, mut matrix) = ("vector(2,1,2,i32)".parse::<Datatype>().unwrap(), [7; 3]);
    let plain = column.items(1);
    for (items, option) in
        [(plain.external32(), "external32"), (plain.reduce(dtpack::Op::Sum), "a reduction")]
    {
        let outcomes = [
            items.segments(0).map(drop),
            items.segment_count().map(drop),
            items.segments_within(4).map(drop),
            items.fill_segments(0, 0, &mut [std::mem::MaybeUninit::uninit(); 2]).map(drop),
            items.io_slices(&matrix).map(drop),
            items.io_slices_mut(&mut matrix).map(drop),
        ];
        assert_eq!(outcomes, [(); 6].map(|()| Err(Error::NoSegments { option })));
    }
}
