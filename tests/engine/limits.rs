//! Extreme but legal types, careless transfers, and threads.

use std::assert_matches;
use std::sync::Barrier;
use std::thread;

use dtpack::{Abi, Datatype, Dialect, Direction, Element, Error, Isa, MAX_DEPTH, Op, Order};
use dtpack_oracle::spec::*;
use dtpack_oracle::{Case, Domain, Family, Spec, Typemap, cases, check, for_all};

use crate::bad_arguments::extreme_calls;

fn on_a_small_stack(work: impl FnOnce() + Send) {
    thread::scope(|scope| {
        thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work).unwrap();
    });
}

/// Ways to nest one level deeper. No plan can merge the levels of the last three.
const NESTINGS: [fn(&Spec, i64) -> Spec; 7] = [
    |child, _| contig(1, child),
    |child, level| resized(0, level + 2, child),
    |child, _| blkhindx(1, &[1], child),
    |child, _| subarray(Order::C, &[1], &[1], &[0], child),
    |child, level| structure(&[1, 1], &[0, 2 * level + 2], &[child.clone(), basic(Element::U8)]),
    |child, _| structure(&[1, 1], &[0, 2], &[basic(Element::U8), child.clone()]),
    |child, level| match level % (MAX_DEPTH as i64 / 8) {
        0 => hvector(2, 1, 7 * level + 3, child),
        _ => structure(&[1, 1], &[3, 0], &[child.clone(), basic(Element::U8)]),
    },
];

#[test]
fn the_deepest_types_work_on_a_small_stack() {
    for nest in NESTINGS {
        let spec = (0..MAX_DEPTH as i64).fold(basic(Element::U8), |child, level| nest(&child, level));
        let map = Typemap::of(&spec, Dialect::NATIVE).times(2);
        let typed: Vec<u8> = (0..map.span().end).map(|i| (i % 251) as u8).collect();
        let (stream, mut expected) = (map.pack(&typed, 0), vec![0; typed.len()]);
        map.unpack(&stream, 0, &mut expected, 0);
        let datatype = spec.build(Dialect::NATIVE).unwrap();
        on_a_small_stack(move || {
            assert_eq!(Datatype::contig(1, &datatype).unwrap_err(), Error::TooDeep { limit: MAX_DEPTH });
            let reread: Datatype = datatype.to_string().parse().unwrap();
            for datatype in [Datatype::unflatten(&datatype.flatten()).unwrap(), reread, datatype] {
                let (items, half) = (datatype.items(2), stream.len() / 2 - 1);
                let mut unpacked = vec![0u8; typed.len()];
                for _ in 0..2 {
                    assert!(items.pack_to_vec(&typed).unwrap() == stream);
                    items.unpack_at(&stream[..half], 0, &mut unpacked).unwrap();
                    items.unpack_at(&stream[half..], half, &mut unpacked).unwrap();
                    assert!(unpacked == expected);
                    items.reduce(Op::Max).unpack(&stream, &mut unpacked).unwrap();
                    assert!(unpacked == expected);
                    items.copy_to(&typed, &items, &mut unpacked).unwrap();
                    assert!(unpacked == expected);
                }
                assert!(!items.explain(Direction::Pack).unwrap().kernels.is_empty());
                assert_eq!(items.segments(0).unwrap().count(), map.segments().len());
            }
        });
    }
}

#[test]
fn the_deepest_types_are_described_and_freed_on_a_small_stack() {
    for nest in NESTINGS {
        let dialect = Dialect::NATIVE;
        let spec = (0..MAX_DEPTH as i64).fold(basic(Element::U8), |child, level| nest(&child, level));
        let datatype = spec.build(dialect).unwrap();
        on_a_small_stack(move || {
            let (text, signature) = (datatype.to_string(), datatype.signature(1).unwrap());
            let foreign = datatype.for_abi(Abi::I686).unwrap();
            for again in [dialect.parse(&text).unwrap(), Datatype::unflatten(&foreign.flatten()).unwrap()] {
                assert!(again.to_string() == text && again.can_receive(1, signature));
            }
            assert_eq!(datatype.elements_in(datatype.size() - 1), Some(signature.elements() - 1));
            assert!(format!("{:?}", datatype.constructor()).len() < 300);
        });
    }
    on_a_small_stack(|| {
        let deepest = (0..MAX_DEPTH).try_fold(Datatype::of::<u16>(), |child, _| Datatype::contig(1, &child));
        assert_matches!(
            deepest.unwrap().items(1).check_alignment(1),
            Err(Error::Misaligned { needed: 2, .. })
        );
    });
}

#[test]
fn a_struct_of_many_members_and_many_children_is_summarised_exactly() {
    let mut rng = fastrand::Rng::with_seed(1);
    for kinds in [1, 5, 40, 1000] {
        let child =
            |kind: usize| vector(kind as i64 % 3, 1, 2, &basic(Element::ALL[kind % Element::ALL.len()]));
        let children = Vec::from_iter((1..=kinds).map(child));
        let members = Vec::from_iter((0..500).map(|_| children[rng.usize(..kinds)].clone()));
        let blocks = Vec::from_iter((0..500).map(|_| rng.i64(0..3)));
        let offsets = Vec::from_iter((0..500).map(|_| 16 * rng.i64(-500..500)));
        let case = Case::new(structure(&blocks, &offsets, &members), 2);
        for check in [check::bounds, check::element_counts, check::alignment, check::segments] {
            check(&case);
        }
    }
}

#[test]
fn a_darray_of_too_many_dimensions_is_refused() {
    on_a_small_stack(|| {
        let (ones, dealing) = (vec![1; 100_000], vec![dtpack::Distribution::Cyclic(None); 100_000]);
        let darray = Datatype::darray(Order::C, &ones, &dealing, &ones, 0, &Datatype::of::<u8>());
        assert_eq!(darray.unwrap_err(), Error::TooDeep { limit: MAX_DEPTH });
    });
}

#[test]
fn a_subarray_of_very_many_dimensions_works() {
    on_a_small_stack(|| {
        let (mut sizes, starts) = (vec![1; 100_000], vec![0; 100_000]);
        let subsizes = sizes.clone();
        sizes[500] = 2;
        let corner = Datatype::subarray(Order::C, &sizes, &subsizes, &starts, &Datatype::of::<u8>()).unwrap();
        assert_eq!(corner.items(2).pack_to_vec(b"abcd").unwrap(), b"ac");
    });
}

/// A struct of two shared children, 40 times over or as often as the machine allows. Byte `i` of its stream
/// comes from the displacement that [`doubled_place`] gives.
pub fn doubled() -> Datatype {
    let levels = 0..40.min(isize::BITS - 3);
    levels.fold(Datatype::of::<u8>(), |half, level| {
        let other = Datatype::resized(0, 1, &half).unwrap();
        Datatype::structure(&[1, 1], &[0, 2 + level % 3], &[half, other]).unwrap()
    })
}

fn doubled_place(i: usize) -> u8 {
    (0..usize::BITS).filter(|level| i >> level & 1 == 1).map(|level| 2 + level as u8 % 3).sum()
}

#[test]
fn a_type_that_doubles_forty_times_can_be_entered_anywhere() {
    let typed: Vec<u8> = (0..=255).collect();
    for isa in Isa::available() {
        let datatype = doubled().with_isa(isa);
        let (items, mut piece) = (datatype.items(1), [0; 300]);
        let size = items.packed_size().unwrap();
        for offset in [0, size / 3, size / 2 - 100, size - 300] {
            assert_eq!(items.pack_at(&typed, offset, &mut piece), Ok(300));
            assert_eq!(piece[..], Vec::from_iter((offset..offset + 300).map(doubled_place)));
            assert_eq!(items.reduce(Op::BitXor).pack_at(&typed, offset, &mut piece), Ok(300));
            assert_eq!(piece, [0; 300]);
        }
        assert!(items.explain(Direction::Pack).unwrap().normal_form.len() < 1 << 20);
    }
}

#[test]
#[cfg(target_pointer_width = "64")]
fn offsets_beyond_4_gib() {
    use dtpack_oracle::{Edge, Guarded};

    let byte = Datatype::of::<u8>();
    let triples = Datatype::vector(1i64 << 31, 3, 4, &byte).unwrap();
    let triple = Datatype::resized(0, 4, &Datatype::contig(3, &byte).unwrap()).unwrap();
    let listed = Datatype::indexed(&[1i64 << 30, 1 << 30], &[0i64, 1 << 30], &triple).unwrap();
    let mut typed = Guarded::new((1 << 33) - 1, Edge::End);
    for items in [triples.items(1), triple.items(1 << 31), listed.items(1)] {
        for first in [(1 << 32) / 3 - 1, (1 << 30) - 2, (1 << 31) - 4] {
            let (place, mut piece) = (4 * first..4 * first + 15, [0; 11]);
            typed[place.clone()].fill(b'.');
            assert_eq!(items.unpack_at(b"bcdefghijkl", 3 * first + 1, &mut typed), Ok(11));
            assert_eq!(&typed[place], b".bc.def.ghi.jkl");
            assert_eq!(items.pack_at(&typed, 3 * first + 1, &mut piece), Ok(11));
            assert_eq!(&piece, b"bcdefghijkl");
        }
    }
}

#[test]
fn offsets_at_the_end_of_their_range_are_planned_without_overflow() {
    let places =
        Vec::from_iter([0, i64::MAX - 5].into_iter().chain((1..=25).map(|i| 2 * i + i % 2 * (i / 7) % 2)));
    let rows = hvector(4, 1, 0, &blkhindx(1, &places, &basic(Element::U8))).build(Dialect::NATIVE).unwrap();
    assert_eq!(rows.items(1).explain(Direction::Pack).is_ok(), cfg!(target_pointer_width = "64"));
}

#[test]
fn careless_transfers_are_refused_and_change_nothing() {
    let column = Datatype::vector(3, 1, 2, &Datatype::of::<u16>()).unwrap();
    let (items, mut typed, mut packed) = (column.items(1), [1u16; 5], [2u8; 8]);

    assert_eq!(items.pack(&typed, &mut packed[..5]), Err(Error::PackedTooShort { needed: 6, found: 5 }));
    assert_eq!(items.unpack(&packed[..5], &mut typed), Err(Error::PackedTooShort { needed: 6, found: 5 }));
    assert_eq!(items.unpack(&packed[..7], &mut typed), Err(Error::PackedTooLong { room: 6, found: 7 }));
    assert_eq!(items.unpack_at(&packed[..3], 4, &mut typed), Err(Error::PackedTooLong { room: 2, found: 3 }));
    for offset in [7, usize::MAX] {
        assert_eq!(items.pack_at(&typed, offset, &mut packed), Err(Error::PastEnd { offset, end: 6 }));
        assert_eq!(items.unpack_at(&[], offset, &mut typed), Err(Error::PastEnd { offset, end: 6 }));
    }
    assert_eq!(items.pack_at(&typed, 6, &mut packed), Ok(0));

    let outside = Error::OutOfBounds { start: 0, end: 10, length: 8 };
    assert_eq!(items.pack_at(&typed[..4], 0, &mut packed[..2]), Err(outside.clone()));
    assert_eq!(items.unpack(&packed[..6], &mut typed[..4]), Err(outside.clone()));
    assert_eq!(items.packer(&typed[..4]).err(), Some(outside.clone()));
    assert_eq!(items.unpacker(&mut typed[..4]).err(), Some(outside));
    for origin in [2, usize::MAX / 2 - 1, usize::MAX - 1] {
        assert!(items.origin(origin).unpack(&packed[..6], &mut typed).is_err());
    }
    for count in [usize::MAX, usize::MAX / 6, usize::MAX / 10] {
        let refusal = column.items(count).pack_at(&typed, 0, &mut packed).unwrap_err();
        // On 32 bits the span fits the bounds' 64, so the error can give it.
        assert!(matches!(
            (refusal, usize::BITS),
            (Error::Overflow { .. }, 64) | (Error::OutOfBounds { .. }, 32)
        ));
    }
    assert_eq!((typed, packed), ([1; 5], [2; 8]));
}

#[test]
#[cfg(target_pointer_width = "64")] // A 32-bit process can get 2 GiB.
fn a_stream_too_long_for_memory_is_an_error() {
    let same_byte = Datatype::resized(0, 0, &Datatype::of::<u8>()).unwrap();
    let refusal = same_byte.items(isize::MAX as usize).pack_to_vec(&[0u8]);
    assert!(matches!(refusal, Err(Error::OutOfMemory { .. })));
}

#[test]
fn any_number_of_empty_items_takes_no_time() {
    let empty = Datatype::contig(i64::MAX, &Datatype::contig(0, &Datatype::of::<f64>()).unwrap()).unwrap();
    assert_eq!(empty.items(usize::MAX).pack_to_vec::<u8>(&[]), Ok(Vec::new()));
    let lone_byte = Datatype::structure(&[i64::MAX, 1], &[0, 1], &[empty, Datatype::of::<u8>()]).unwrap();
    assert_eq!(lone_byte.pack_to_vec(b"ab").unwrap(), b"b");
}

#[test]
fn extreme_types_stay_inside_their_slices() {
    let counts = proptest::sample::select(&[0, 1, 1, 2, 3, 1 << 31, usize::MAX / 8, usize::MAX][..]);
    for_all(30_000, (extreme_calls(), counts), |(spec, count)| {
        if let Ok(datatype) = spec.build(Dialect::NATIVE) {
            dtpack_oracle::fuzz::stays_inside(&datatype, *count);
        }
    });
}

#[test]
fn eight_threads_build_on_use_and_drop_a_shared_type() {
    let near = Domain { families: Family::NEAR, budget: 1 << 12, ..Domain::NATIVE };
    for_all(100, cases(near), |case| {
        let map = case.typemap();
        let origin = (-map.span().start).max(0);
        let mut typed = vec![0u8; (origin + map.span().end) as usize];
        case.rng().fill(&mut typed);
        let (expected, start) = (map.pack(&typed, origin), Barrier::new(8));
        let packs = |datatype: &Datatype, count| {
            let items = datatype.items(count).origin(origin as usize).allow_misaligned();
            assert!(items.pack_to_vec(&typed).unwrap() == expected);
        };
        thread::scope(|scope| {
            for shared in vec![case.datatype(); 8] {
                scope.spawn(|| {
                    start.wait();
                    packs(&shared, case.count);
                    packs(&shared, case.count);
                    let parent = Datatype::contig(case.count, &shared).unwrap();
                    drop(shared);
                    packs(&parent, 1);
                });
            }
        });
    });
}

/// Memory that two threads write at once, each its own bytes.
struct Shared(*mut u8);

// SAFETY: the threads below never touch the same byte.
unsafe impl Sync for Shared {}

/// A kernel that stored a hole's old value would undo the other thread's stores.
#[test]
fn two_threads_unpack_interleaved_layouts_into_one_buffer() {
    let byte = &basic(Element::U8);
    let mut rng = fastrand::Rng::with_seed(1);
    let regular =
        [1, 2, 3, 4, 8, 12, 16, 40].map(|width| Vec::from_iter((0..4096).map(|i| i / width % 2 == 0)));
    let irregular = [1, 4].map(|width| (0..4096 / width).flat_map(|_| vec![rng.bool(); width]).collect());
    for (owners, isa) in
        regular.iter().chain(&irregular).flat_map(|o| Isa::available().map(move |isa| (o, isa)))
    {
        let mut buffer = vec![0u8; owners.len()];
        let (shared, start) = (&Shared(buffer.as_mut_ptr()), &Barrier::new(2));
        let write_own_bytes = |me| {
            let places: Vec<_> = (0..owners.len() as i64).filter(|&i| owners[i as usize] == me).collect();
            let datatype = blkhindx(1, &places, byte).build(Dialect::NATIVE).unwrap().with_isa(isa);
            start.wait();
            for round in 0..400 {
                let stream = vec![round as u8; places.len()];
                // SAFETY: the places lie inside the buffer, and belong to this thread alone.
                unsafe {
                    datatype.items(1).unpack_raw(stream.as_ptr(), stream.len(), shared.0, 0).unwrap();
                    assert!(places.iter().all(|&at| *shared.0.add(at as usize) == round as u8), "{isa:?}");
                }
            }
        };
        thread::scope(|scope| {
            scope.spawn(|| write_own_bytes(true));
            write_own_bytes(false);
        });
    }
}

/// Visiting each block for each item would take 10^11 steps.
#[test]
fn empty_blocks_cost_nothing_for_each_item() {
    let (mut lengths, mut places) = (vec![0; 300_000], vec![0; 300_000]);
    (lengths[0], lengths[299_999], places[299_999]) = (1, 1, 2);
    let ends = Datatype::hindexed(&lengths, &places, &Datatype::of::<u8>()).unwrap();
    assert!(ends.items(300_000).pack_to_vec(&b"a-b".repeat(300_000)).unwrap() == b"ab".repeat(300_000));
}

/// Counting its runs one by one would take minutes.
#[test]
#[cfg(target_pointer_width = "64")]
fn a_late_segment_of_many_touching_runs_is_found() {
    let nearly_dense = Vec::from_iter((0..999_999).chain([1_000_000]));
    let row = Datatype::indexed_block(1, &nearly_dense, &Datatype::of::<u8>()).unwrap();
    let rows = Datatype::hvector(1_000_000, 1, 2_000_000, &row).unwrap();
    let found = rows.items(1).segments(60_001).unwrap().next().unwrap();
    assert_eq!((found.offset, found.len), (30_000 * 2_000_000 + 1_000_000, 1));
}
