//! A hindexed type of millions of irregular blocks. Ten times the blocks should take ten times as long.

use std::hint::black_box;

use dtpack::Datatype;
use dtpack_bench::Buffer;
use dtpack_bench::report::SUBJECT;

use crate::Suite;
use crate::transfers::{list_segments, pack_in_pieces};

pub fn scaling(suite: &mut Suite) {
    for millions in [1, 10] {
        let (count, mut rng) = (millions * 1_000_000, fastrand::Rng::with_seed(1));
        let (mut lengths, mut starts, mut end) = (Vec::new(), Vec::new(), 0);
        for _ in 0..count {
            let (gap, length) = (rng.u32(1..=6), rng.u32(1..=6));
            starts.push(end + gap);
            lengths.push(length);
            end += gap + length;
        }
        // Out of order, so that no kernel for ascending lists applies.
        for list in [&mut lengths, &mut starts] {
            list.chunks_mut(2).for_each(<[u32]>::reverse);
        }
        let create = || Datatype::hindexed(&lengths, &starts, &Datatype::of::<u8>()).unwrap();
        let (list, typed) = (create(), Buffer::noise(end as usize, 0));
        let by_hand = |packed: &mut Vec<u8>| {
            packed.clear();
            for (&start, &length) in starts.iter().zip(&lengths) {
                packed.extend_from_slice(&typed[start as usize..][..length as usize]);
            }
        };
        let (case, items) = (format!("{millions} million blocks"), list.items(1));
        let (mut packed, mut expected, mut listed) = (vec![0; list.size() as usize], Vec::new(), 0);
        by_hand(&mut expected);
        pack_in_pieces(items, &typed, &mut packed);
        list_segments(items, |window| listed += window.len());
        assert!(packed == expected && listed == count, "the list of {case} is wrong");

        let copy_arrays = || (lengths.clone(), starts.clone());
        suite.time("hindexed create", &case, SUBJECT, create);
        suite.time("hindexed create", &case, "copy the arrays", copy_arrays);
        suite.time("hindexed pieces", &case, SUBJECT, || pack_in_pieces(items, &typed, &mut packed));
        suite.time("hindexed pieces", &case, "hand loop", || by_hand(black_box(&mut packed)));
        suite.time("hindexed segments", &case, SUBJECT, || {
            list_segments(items, |window| _ = black_box(window))
        });
        suite.time("hindexed segments", &case, "copy the arrays", copy_arrays);
    }
}
