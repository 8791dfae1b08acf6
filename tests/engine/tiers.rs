//! A type moves from the direct tier through a race to one plan, and gives the same bytes all the way.

use std::sync::Barrier;
use std::thread;

use dtpack::{Datatype, Direction, Op, Strategy};
use dtpack_oracle::{Case, Domain, Family, cases, check, for_all};

/// More transfers than any type needs to be planned and to finish its race.
pub const A_LONG_LIFE: usize = 2500;

const NEAR: Domain = Domain { families: Family::NEAR, budget: 1 << 12, ..Domain::NATIVE };

fn is_settled(datatype: &Datatype, count: usize, direction: Direction) -> bool {
    datatype.items(count).explain(direction).unwrap().rivals.is_empty()
}

/// Typed memory for `case`, and the place of displacement 0 in it.
pub fn memory(case: &Case) -> (Vec<u8>, i64) {
    let span = case.typemap().span();
    let origin = (-span.start).max(0);
    let mut typed = vec![0u8; (origin + span.end) as usize];
    case.rng().fill(&mut typed);
    (typed, origin)
}

/// The pieces are of equal length, so that they are timed, and each change of plan falls between two of them.
#[test]
fn plans_change_between_the_pieces_of_a_stream() {
    for_all(100, cases(NEAR), |case| {
        let (map, datatype, (typed, origin)) = (case.typemap(), case.datatype(), memory(case));
        let items = datatype.items(case.count).origin(origin as usize).allow_misaligned();
        let (stream, blank) = (map.pack(&typed, origin), vec![0u8; typed.len()]);
        let mut unpacked = blank.clone();
        map.unpack(&stream, 0, &mut unpacked, origin);
        let piece = stream.len().div_ceil(5).max(1);
        for _ in 0..A_LONG_LIFE / 4 {
            let (mut packed, mut target) = (vec![0; stream.len()], blank.clone());
            for (index, (out, part)) in packed.chunks_mut(piece).zip(stream.chunks(piece)).enumerate() {
                assert_eq!(items.pack_at(&typed, index * piece, out), Ok(part.len()));
                assert_eq!(items.unpack_at(part, index * piece, &mut target), Ok(part.len()));
            }
            assert!(packed == stream && target == unpacked);
        }
    });
}

#[test]
fn plans_change_while_other_threads_transfer() {
    for_all(40, cases(NEAR), |case| {
        let (datatype, (typed, origin)) = (case.datatype(), memory(case));
        let (expected, start) = (case.typemap().pack(&typed, origin), Barrier::new(4));
        let items = datatype.items(case.count).origin(origin as usize).allow_misaligned();
        let live = || (0..A_LONG_LIFE).for_each(|_| assert!(items.pack_to_vec(&typed).unwrap() == expected));
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (start.wait(), live()));
            }
        });
        // Threads that meet do not time their transfers, so the race may need some more.
        live();
        assert!(is_settled(&datatype, case.count, Direction::Pack));
    });
}

/// A short copy is repeated while it is timed. A sum must not be.
#[test]
fn a_race_adds_each_number_once() {
    let column: Datatype = "vector(200,3,5,u32)".parse().unwrap();
    let (ones, mut sums) = (vec![1u32; 600], vec![0u32; 1000]);
    let items = column.items(1).reduce(Op::Sum);
    assert!(
        items.explain(Direction::Unpack).unwrap().rivals.len() > 1 || dtpack::Isa::available().count() == 1
    );
    for done in 1..=A_LONG_LIFE as u32 {
        items.unpack(bytemuck::cast_slice(&ones), &mut sums).unwrap();
        assert!(sums.as_chunks().0.iter().all(|row| *row == [done, done, done, 0, 0]));
    }
    assert_eq!(items.explain(Direction::Unpack).unwrap().rivals, []);
}

#[test]
fn a_fixed_strategy_has_no_rivals() {
    let column: Datatype = "vector(200,1,40,u64)".parse().unwrap();
    assert!(!is_settled(&column, 1, Direction::Pack));
    for &strategy in Strategy::ALL {
        let plan = column.with_strategy(strategy).items(1).explain(Direction::Pack).unwrap();
        assert_eq!((plan.strategy, plan.rivals), (Some(strategy), vec![]));
        assert_eq!(plan.kernels.is_empty(), strategy == Strategy::Direct);
        assert_eq!(format!(" {} ", strategy.name().to_uppercase()).parse(), Ok(strategy));
    }
}

#[test]
fn copies_between_equal_layouts() {
    for_all(600, cases(Domain::NATIVE), |case| check::copy(case, case));
}
