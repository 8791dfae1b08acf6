//! Overlaps, copies within one buffer, and the segments of a range, against lists of every byte.

use std::collections::HashSet;

use dtpack::{Datatype, Items, Order};
use dtpack_oracle::{Domain, cases, for_all};

fn bytes_of(segments: impl Iterator<Item = dtpack::Segment>) -> Vec<isize> {
    segments.flat_map(|segment| segment.offset..segment.offset + segment.len as isize).collect()
}

const SMALL: Domain = Domain { budget: 1 << 8, ..Domain::NATIVE };

#[test]
fn overlaps_and_ranges_of_segments_follow_the_typemap() {
    for_all(1500, cases(SMALL), |case| {
        let (datatype, runs, mut rng) = (case.datatype(), case.typemap().segments(), case.rng());
        let items = datatype.items(case.count);
        let bytes = Vec::from_iter(
            runs.iter().flat_map(|run| run.offset as isize..run.offset as isize + run.len as isize),
        );
        match items.overlap().unwrap() {
            Some(twice) => assert!(bytes.iter().filter(|&&byte| byte == twice).count() > 1),
            None => assert_eq!(HashSet::<_>::from_iter(&bytes).len(), bytes.len()),
        }

        let start = rng.usize(..=bytes.len());
        let range = start..rng.usize(start..=bytes.len());
        let segments = items.segments_in(range.clone()).unwrap();
        let listed = Vec::from_iter(segments.clone());
        assert_eq!(bytes_of(segments.clone()), bytes[range]);
        assert_eq!((segments.len(), segments.clone().nth(2)), (listed.len(), listed.get(2).copied()));
        assert!(items.segments_in(0..bytes.len() + 1).is_err());
    });
}

#[test]
fn an_endless_search_for_an_overlap_is_refused() {
    let woven = "struct([1,1],[0,2],[hvector(20000000,1,4,i8),hvector(20000000,1,4,i16)])";
    let outcome = woven.parse::<Datatype>().unwrap().items(1).overlap();
    assert!(matches!(outcome, Err(dtpack::Error::TooManySegments { limit: 0x100_0000, .. })), "{outcome:?}");
}

fn check_copy(from: Items, to: Items, length: usize) {
    let mut buffer = vec![0u8; length];
    fastrand::Rng::with_seed(1).fill(&mut buffer);
    let mut expected = buffer.clone();
    to.unpack(&from.pack_to_vec(&buffer).unwrap(), &mut expected).unwrap();
    assert_eq!(from.copy_within(&to, &mut buffer), from.packed_size());
    assert!(buffer == expected);
}

#[test]
fn a_copy_within_a_buffer_packs_everything_first() {
    for_all(600, cases(SMALL), |case| {
        let (datatype, span, shift) = (case.datatype(), case.typemap().span(), case.rng().usize(..40));
        let (items, origin) = (datatype.items(case.count).allow_misaligned(), (-span.start).max(0) as usize);
        if span.end.max(0) - span.start.min(0) < 1 << 20 {
            check_copy(
                items.origin(origin),
                items.origin(origin + shift),
                origin + span.end.max(0) as usize + shift,
            );
        }
    });
}

/// These are too long for one stage, so a copy that wrongly took them to be apart would give other bytes.
#[test]
fn boxes_of_one_array_are_copied_however_they_meet() {
    let (mut rng, sizes) = (fastrand::Rng::with_seed(2), [24usize, 30, 40]);
    for _ in 0..300 {
        let subsizes = sizes.map(|size| rng.usize(size / 3..=size * 2 / 3));
        let [from, to] = [(); 2].map(|()| {
            let starts = [0, 1, 2].map(|axis| rng.usize(..=sizes[axis] - subsizes[axis]));
            Datatype::subarray(Order::C, &sizes, &subsizes, &starts, &Datatype::of::<u64>()).unwrap()
        });
        check_copy(from.items(1).allow_misaligned(), to.items(1).allow_misaligned(), from.extent() as usize);
    }
}
