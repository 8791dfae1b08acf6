//! Small cases of faults that have been reported in other engines, with the right answers on x86-64.

use std::sync::Barrier;
use std::thread;

use dtpack::{Abi, BoundsPolicy, Datatype, Dialect, Error};
use dtpack_oracle::{Bounds, Case, Edge, Guarded, Spec, bounds_of, check};

const POLICIES: [BoundsPolicy; 2] = [BoundsPolicy::Standard, BoundsPolicy::Yaksa];

fn on(abi: &'static Abi, text: &str) -> [Datatype; 2] {
    POLICIES.map(|bounds| Dialect { abi, bounds }.parse(text).unwrap())
}

/// Asserts the bounds under each policy. Small types are also moved, whole and in pieces.
#[track_caller]
fn disputed(text: &str, standard: Bounds, yaksa: Bounds) -> [Datatype; 2] {
    let types = on(Abi::X86_64, text);
    assert_eq!(types.each_ref().map(bounds_of), [standard, yaksa]);
    for datatype in types.iter().filter(|datatype| datatype.size() < 1000) {
        for count in 0..4 {
            let case = Case { dialect: datatype.dialect(), ..Case::new(Spec::of(datatype), count) };
            check::bounds(&case);
            check::whole(&case);
            check::pieces(&case);
        }
    }
    types
}

#[track_caller]
fn agreed(text: &str, bounds: Bounds) -> [Datatype; 2] {
    disputed(text, bounds, bounds)
}

/// Asserts that `count` items pack the runs of `width` bytes at `starts`, counted in `unit`s.
#[track_caller]
fn packs(types: &[Datatype], count: usize, width: i32, unit: i32, starts: &[i32]) {
    let typed: Vec<u8> = (0..=255).collect();
    let expected = starts.iter().flat_map(|start| (0..width).map(move |i| (128 + start * unit + i) as u8));
    for datatype in types {
        let packed = datatype.items(count).origin(128).allow_misaligned().pack_to_vec(&typed);
        assert_eq!(packed, Ok(expected.clone().collect()));
    }
}

#[test]
fn a_child_with_a_negative_extent() {
    let types = agreed("contig(3,resized(6,-9,contig(4,i8)))", (12, -12, 9, -18, 22));
    packs(&types, 2, 4, 1, &[0, -9, -18, 9, 0, -9]);
}

#[test]
fn a_negative_stride_is_not_contiguous() {
    packs(&agreed("vector(4,1,-1,i32)", (16, -12, 16, -12, 16)), 1, 4, 4, &[0, -1, -2, -3]);
}

#[test]
fn an_overlap_does_not_cancel_a_gap() {
    packs(&agreed("indexed([2,1,1],[0,1,3],i32)", (16, 0, 16, 0, 16)), 1, 4, 4, &[0, 1, 1, 3]);
}

#[test]
fn a_darray_that_mixes_cyclic_and_block() {
    use dtpack::Distribution::{Block, Cyclic};
    let ints = [0, 1, 4, 5, 16, 17, 20, 21];
    packs(&agreed("resized(0,96,blkindx(2,[0,4,16,20],i32))", (32, 0, 96, 0, 88)), 1, 4, 4, &ints);
    let share =
        |int| Datatype::darray(dtpack::Order::C, &[6, 4], &[Cyclic(Some(2)), Block(None)], &[2, 2], 0, &int);
    let shares = on(Abi::X86_64, "i32").map(|int| share(int).unwrap());
    assert_eq!(shares.each_ref().map(bounds_of), [(32, 0, 96, 0, 88); 2]);
    packs(&shares, 1, 4, 4, &ints);
}

#[test]
fn a_resized_member_fixes_the_bounds_of_its_struct() {
    disputed("struct([1,1],[0,0],[f64,resized(0,4,i32)])", (12, 0, 4, 0, 8), (12, 0, 8, 0, 8));
}

#[test]
fn only_empty_blocks() {
    agreed("indexed([0],[0],c128)", (0, 0, 0, 0, 0));
}

#[test]
fn an_hvector_without_data() {
    disputed("hvector(2,0,8,i32)", (0, 0, 0, 0, 0), (0, 0, 8, 0, 8));
}

#[test]
fn a_list_without_blocks() {
    agreed("hindexed([],[],i8)", (0, 0, 0, 0, 0));
}

#[test]
fn an_empty_type_keeps_explicit_bounds() {
    disputed("contig(10,resized(-8,20,contig(0,i32)))", (0, -8, 200, 0, 0), (0, 0, 0, 0, 0));
}

#[test]
fn a_fragment_may_end_inside_an_element() {
    let stream: Vec<u8> = (1..=48).collect();
    let expected = [&stream[..16], &[0; 8], &stream[16..32], &[0; 8], &stream[32..]].concat();
    for datatype in agreed("vector(3,2,3,f64)", (48, 0, 64, 0, 64)) {
        for cut in 0..=48 {
            let mut typed = Guarded::new(64, Edge::End);
            assert_eq!(datatype.items(1).unpack_at(&stream[..cut], 0, &mut typed), Ok(cut));
            assert_eq!(datatype.items(1).unpack_at(&stream[cut..], cut, &mut typed), Ok(48 - cut));
            assert_eq!(*typed, expected, "cut at {cut}");
        }
    }
}

#[test]
fn a_short_unpack_resumes_at_the_count_it_reported() {
    let stream: Vec<u8> = (1..=48).collect();
    for datatype in agreed("vector(2,2,3,struct([1,1],[0,8],[i32,f64]))", (48, 0, 80, 0, 80)) {
        let mut expected = Guarded::new(80, Edge::End);
        datatype.unpack(&stream, &mut expected).unwrap();
        for piece in 8..=48 {
            let (mut typed, mut done) = (Guarded::new(80, Edge::End), 0);
            while done < 48 {
                let offered = &stream[done..(done + piece).min(48)];
                let taken = datatype.items(1).whole_elements().unpack_at(offered, done, &mut typed).unwrap();
                assert!(taken > 0 && matches!((done + taken) % 12, 0 | 4));
                done += taken;
            }
            assert_eq!(*typed, *expected, "pieces of {piece}");
        }
    }
}

#[test]
fn count_times_block_length_exceeds_32_bits() {
    const SIZE: i64 = 6442450941;
    agreed("vector(3,2147483647,2147483647,i8)", (SIZE as u64, 0, SIZE, 0, SIZE));
    for byte in on(Abi::I686, "i8") {
        assert!(matches!(Datatype::vector(3, i32::MAX, i32::MAX, &byte), Err(Error::Overflow { .. })));
    }
}

#[test]
fn a_struct_with_a_member_of_4_gib() {
    let text = "struct([1,1],[0,8],[i32,contig(1073741824,i32)])";
    for datatype in agreed(text, (4294967300, 0, 4294967304, 0, 4294967304)) {
        let Ok(size) = usize::try_from(datatype.size()) else {
            assert!(matches!(datatype.items(1).packed_size(), Err(Error::Overflow { .. })));
            continue;
        };
        let (mut typed, mut piece) = (Guarded::new(size + 4, Edge::End), [0; 8]);
        typed[..12].copy_from_slice(b"head....then");
        typed[size - 4..].copy_from_slice(b"the end.");
        for (offset, expected) in [(0, b"headthen"), (size - 8, b"the end.")] {
            assert_eq!(datatype.items(1).pack_at(&typed, offset, &mut piece), Ok(8));
            assert_eq!(&piece, expected);
        }
    }
}

#[test]
fn the_size_of_long_double_is_not_its_alignment() {
    agreed("struct([1,1,1],[0,16,32],[i8,ld,i8])", (18, 0, 48, 0, 33));
    assert_eq!(on(Abi::I686, "struct([1,1,1],[0,4,16],[i8,ld,i8])").map(|t| t.extent()), [20; 2]);
    assert_eq!(on(Abi::S390X, "struct([1,1,1],[0,8,24],[i8,ld,i8])").map(|t| t.extent()), [32; 2]);
}

#[test]
fn displacements_are_not_divided_by_the_element_size() {
    let text = "hvector(2,1,20,ld)";
    let (wide, narrow) = (disputed(text, (32, 0, 48, 0, 36), (32, 0, 36, 0, 36)), on(Abi::I686, text));
    assert!(wide.iter().all(|t| matches!(t.items(1).check_alignment(0), Err(Error::Misaligned { .. }))));
    assert!(narrow.iter().all(|t| t.items(1).check_alignment(0).is_ok()));
    packs(&wide, 1, 16, 1, &[0, 20]);
    packs(&narrow, 1, 12, 1, &[0, 20]);
}

#[test]
fn the_padding_of_long_double_is_copied() {
    packs(&agreed("vector(2,1,2,ld)", (32, 0, 48, 0, 48)), 1, 16, 1, &[0, 32]);
}

#[test]
fn threads_use_a_type_for_the_first_time_at_once() {
    for _ in 0..50 {
        let (types, start) = (on(Abi::X86_64, "indexed([2,1,1],[0,1,3],i32)"), Barrier::new(8));
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    start.wait();
                    packs(&types, 1, 4, 4, &[0, 1, 1, 3]);
                    packs(&types, 2, 4, 4, &[0, 1, 1, 3, 4, 5, 5, 7]);
                });
            }
        });
    }
}

#[test]
fn a_type_with_one_kind_of_element_is_padded() {
    disputed("hvector(2,1,5,i32)", (8, 0, 12, 0, 9), (8, 0, 9, 0, 9));
}

#[test]
fn an_empty_member_does_not_move_the_bounds() {
    disputed("struct([1,1],[0,100],[i32,contig(0,f64)])", (4, 0, 4, 0, 4), (4, 0, 100, 0, 100));
}

#[test]
fn the_segments_that_fit_a_budget() {
    for datatype in agreed("vector(4,2,3,i32)", (32, 0, 44, 0, 44)) {
        assert_eq!(datatype.items(1).segments_within(20), Ok((2, 16)));
    }
}
