//! How much memory types and transfers take, by counting each thread's allocations.

use std::alloc::{GlobalAlloc, Layout, System};
use std::assert_matches;
use std::cell::Cell;

use dtpack::{Datatype, Direction, Error, Isa, Op};
use dtpack_oracle::{Domain, Edge, Family, Guarded, cases, for_all};

use crate::tiers::{A_LONG_LIFE, memory};

#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    allocations: usize,
    held: isize,
    peak: isize,
}

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage { allocations: 0, held: 0, peak: 0 }) };
    /// How many allocations succeed before one fails.
    static BEFORE_FAILURE: Cell<Option<usize>> = const { Cell::new(None) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn fails() -> bool {
    BEFORE_FAILURE.replace(BEFORE_FAILURE.get().and_then(|left| left.checked_sub(1))) == Some(0)
}

fn record(change: isize) {
    let Usage { allocations, held, peak } = USAGE.get();
    let held = held.wrapping_add(change);
    USAGE.set(Usage { allocations: allocations + usize::from(change > 0), held, peak: peak.max(held) });
}

// SAFETY: every call fails, or goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if fails() {
            return std::ptr::null_mut();
        }
        record(layout.size() as isize);
        // SAFETY: the caller keeps this method's contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if size > layout.size() && fails() {
            return std::ptr::null_mut();
        }
        record(size as isize - layout.size() as isize);
        // SAFETY: the caller keeps this method's contract.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        record(-(layout.size() as isize));
        // SAFETY: the caller keeps this method's contract.
        unsafe { System.dealloc(block, layout) }
    }
}

fn measure<T>(work: impl FnOnce() -> T) -> (T, Usage) {
    USAGE.take();
    (work(), USAGE.get())
}

#[test]
fn a_time_step_allocates_nothing() {
    use dtpack::{Order, Pack, fields};
    #[derive(Datatype, Clone)]
    struct Atom(u8, [f64; 3]);

    let (mut atoms, mut packed) = (vec![Atom(1, [2.0; 3]); 500], vec![0; 1 << 17]);
    let mut grid = ndarray::Array3::<f64>::zeros([50; 3]);
    let boxes = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]].map(|corner| {
        Datatype::subarray(Order::C, &[50; 3], &[20; 3], &corner.map(|far| 30 * far), &Datatype::of::<f64>())
            .unwrap()
    });
    let mut step = |step: usize| {
        let indices = [step % 500, 7, step % 13];
        atoms.records().at(&indices)?.pack(&mut packed)?;
        atoms.records_mut().at(&indices)?.only(fields!(Atom: 1)).reduce(Op::Sum).unpack(&[0; 72])?;
        for width in [1, 2] {
            grid.slice(ndarray::s![.., .., ..width]).pack(&mut packed)?;
        }
        grid.slice(ndarray::s![.., .., 2..4]).pack_at(800, &mut packed[..4000])?;
        let cells = grid.as_slice_mut().unwrap();
        boxes[1..].iter().try_for_each(|far| far.items(1).copy_within(&boxes[0].items(1), cells).map(drop))
    };
    (0..A_LONG_LIFE).try_for_each(&mut step).unwrap();
    let (outcome, usage) = measure(|| (0..20).try_for_each(step));
    assert_eq!((outcome, usage.allocations), (Ok(()), 0));
}

#[test]
fn a_prepared_transfer_allocates_nothing() {
    for_all(300, cases(Domain::NATIVE), |case| {
        let map = case.typemap();
        let origin = (-map.span().start).max(0);
        let mut typed = Guarded::new((origin + map.span().end) as usize, Edge::End);
        let mut packed = vec![0; map.size()];
        for isa in Isa::available() {
            let datatype = case.datatype().with_isa(isa);
            let items = datatype.items(case.count).origin(origin as usize).allow_misaligned();
            items.prepare(Direction::Pack).unwrap();
            items.prepare(Direction::Unpack).unwrap();
            items.external32().prepare(Direction::Pack).unwrap();
            assert_eq!(items.reduce(Op::Sum).prepare(Direction::Unpack).is_ok(), datatype.supports(Op::Sum));
            let mut transfers = || {
                let third = packed.len() / 3;
                items.pack(&typed, &mut packed).unwrap();
                items.unpack(&packed, &mut typed).unwrap();
                items.pack_at(&typed, third, &mut packed[..third]).unwrap();
                items.unpack_at(&packed[..third], third, &mut typed).unwrap();
                items.packer(&typed[..]).unwrap().pack(&mut packed).unwrap();
                assert_eq!(
                    items.reduce(Op::Sum).unpack(&packed, &mut typed).is_ok(),
                    datatype.supports(Op::Sum)
                );
                let outcome = items.external32().pack_at(&typed, 0, &mut packed);
                assert!(matches!(outcome, Ok(_) | Err(Error::DoesNotFit { .. })));
            };
            // Small types at the best level go on through their races.
            let rounds = if isa == Isa::best() && map.size() < 2000 { A_LONG_LIFE / 5 } else { 2 };
            assert_eq!(measure(|| (0..rounds).for_each(|_| transfers())).1.allocations, 0, "{isa:?}");
        }
    });
}

#[test]
fn the_first_transfers_of_a_small_type_allocate_nothing() {
    let (column, mut matrix) = ("vector(64,1,8,f64)".parse::<Datatype>().unwrap(), [0.0; 512]);
    let first_uses = || {
        column.pack(&matrix, &mut [0; 512]).unwrap();
        column.items(1).reduce(Op::Sum).unpack(&[0; 512], &mut matrix).unwrap();
    };
    // The process reads its environment once.
    Datatype::vector(2, 1, 2, &Datatype::of::<u8>()).unwrap().items(1).prepare(Direction::Pack).unwrap();
    assert_eq!(measure(first_uses).1.allocations, 0);
}

#[test]
fn any_allocation_of_a_plan_may_fail() {
    for_all(200, cases(Domain { families: Family::NEAR, budget: 1 << 12, ..Domain::NATIVE }), |case| {
        let (typed, origin) = memory(case);
        let (expected, sample) = (case.typemap().pack(&typed, origin), case.datatype());
        // The process reads its environment once.
        sample.items(case.count).prepare(Direction::Pack).unwrap();
        for isa in Isa::available() {
            for before in (0..).map(|step| step + step * step / 16) {
                let datatype = sample.with_isa(isa);
                let items = datatype.items(case.count).origin(origin as usize).allow_misaligned();
                let tasks = [items, items.external32(), items.reduce(Op::Sum)];
                BEFORE_FAILURE.set(Some(before));
                let outcomes =
                    tasks.map(|items| [Direction::Pack, Direction::Unpack].map(|way| items.prepare(way)));
                let has_failed = BEFORE_FAILURE.take().is_none();
                for outcome in outcomes.as_flattened() {
                    assert_matches!(
                        outcome,
                        Ok(()) | Err(Error::OutOfMemory { .. } | Error::Unsupported { .. })
                    );
                }
                assert!(items.pack_to_vec(&typed).unwrap() == expected);
                if !has_failed {
                    break;
                }
            }
        }
    });
}

#[test]
fn a_copy_goes_on_without_memory_for_its_plan() {
    let word = Datatype::of::<u32>();
    let lengths = Vec::from_iter((0..20_000).map(|i| i * i / 7 % 3));
    let (places, words) = (Vec::from_iter((0..20_000).map(|i| 4 * i)), lengths.iter().sum::<usize>());
    let (from, source) = (Datatype::vector(words, 1, 2, &word).unwrap(), vec![1u32; 2 * words]);
    let shortages = (0..12).filter(|&left| {
        let (to, mut target) = (Datatype::indexed(&lengths, &places, &word).unwrap(), vec![0u32; 80_000]);
        BEFORE_FAILURE.set(Some(left));
        for _ in 0..100 {
            from.items(1).copy_to(&source, &to.items(1).reduce(Op::Sum), &mut target).unwrap();
        }
        let was_short = BEFORE_FAILURE.take().is_none();
        assert_eq!(target.iter().filter(|&&word| word == 100).count(), words);
        was_short
    });
    assert!(shortages.count() > 0);
}

/// Packs and unpacks `count` items until their races are over, and returns the heap that the type then holds.
fn heap_after_heavy_use(count: usize, uses: usize, build: impl Fn() -> Datatype) -> isize {
    let sample = build();
    let mut typed = vec![0u8; count * sample.extent() as usize];
    let mut packed = vec![0; sample.items(count).packed_size().unwrap()];
    let mut live = |datatype: Datatype| {
        for _ in 0..uses {
            datatype.items(count).allow_misaligned().pack(&typed, &mut packed).unwrap();
            datatype.items(count).allow_misaligned().unpack(&packed, &mut typed).unwrap();
        }
        datatype
    };
    live(sample);
    measure(|| live(build())).1.held
}

#[test]
fn a_small_vector_stays_small() {
    // The last two may keep tables for vector kernels.
    for (text, most) in
        [("vector(16,1,80,f64)", 1400), ("vector(64,1,2,f64)", 2000), ("vector(100,3,5,u8)", 2500)]
    {
        let held = heap_after_heavy_use(1, A_LONG_LIFE, || text.parse().unwrap());
        assert!(held <= most, "{text} holds {held} bytes");
    }
}

#[test]
fn blocks_of_one_record_share_its_plan() {
    const MEMBERS: usize = 100_000;
    let record: Datatype = "struct([1,1,2],[0,8,24],[i32,f64,f32])".parse().unwrap();
    let lengths = Vec::from_iter((0..MEMBERS as u64).map(|i| 1 + i * i / 7 % 3));
    let (places, records) = (Vec::from_iter((0..MEMBERS).map(|i| 128 * i)), vec![record; MEMBERS]);
    let held = heap_after_heavy_use(1, 40, || Datatype::structure(&lengths, &places, &records).unwrap());
    assert!(held <= 100 * MEMBERS as isize, "{held}");
}

#[test]
fn a_resized_type_shares_the_plan_of_its_child() {
    let places = Vec::from_iter((0..100_000).map(|i: u64| 4 * i + i * i / 7 % 3));
    let list = Datatype::indexed_block(1, &places, &Datatype::of::<f32>()).unwrap();
    list.items(1).prepare(Direction::Pack).unwrap();
    let wrap = || Datatype::resized(0, 2_000_000, &list).unwrap().items(3).prepare(Direction::Pack).unwrap();
    let usage = measure(wrap).1;
    assert!(usage.peak < 1000, "{usage:?}");
}

#[test]
fn the_plan_of_a_long_block_is_small() {
    let list: Datatype = "hindexed([8,1073741824,8],[0,4096,16],u8)".parse().unwrap();
    assert!(peak_of_plans(&list) < 1 << 16);
}

#[test]
fn a_byte_that_is_named_very_often_is_refused_in_little_memory() {
    let same_byte: Datatype = "hvector(100000000,1,0,u8)".parse().unwrap();
    let (outcome, usage) = measure(|| same_byte.items(1).io_slices_mut(&mut [0u8]).map(drop));
    assert_eq!(outcome, Err(Error::Overlap { offset: 0 }));
    assert!(usage.peak < 1 << 20, "{usage:?}");
}

#[test]
fn ten_million_irregular_blocks_take_at_most_24_bytes_each() {
    const BLOCKS: usize = 10_000_000;
    let scramble =
        |i: usize| (i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23).wrapping_mul(i as u64);
    let lengths: Vec<u8> = (0..BLOCKS).map(|i| 1 + (scramble(i) >> 62) as u8).collect();
    let places: Vec<u32> = (0..BLOCKS).map(|i| 8 * i as u32 + (scramble(i) >> 40) as u32 % 4).collect();
    let mut typed = vec![0u8; 8 * BLOCKS];
    places.iter().for_each(|&place| typed[place as usize] = 1);

    let (datatype, usage) = measure(|| {
        let datatype = Datatype::hindexed(&lengths, &places, &Datatype::of::<u8>()).unwrap();
        let (items, mut piece) = (datatype.items(1), [0; 16 << 10]);
        let mut first_bytes = 0;
        for offset in (0..items.packed_size().unwrap()).step_by(piece.len()) {
            let moved = items.pack_at(&typed, offset, &mut piece).unwrap();
            first_bytes += piece[..moved].iter().filter(|&&byte| byte == 1).count();
            items.unpack_at(&piece[..moved], offset, &mut typed).unwrap();
        }
        assert_eq!(first_bytes, BLOCKS);
        assert_eq!(items.segments(0).unwrap().count(), BLOCKS);
        datatype
    });
    assert!(usage.peak <= 24 * BLOCKS as isize, "{usage:?} for {} bytes", datatype.size());
}

#[test]
fn a_type_that_doubles_forty_times_stays_small() {
    let ((), usage) = measure(|| {
        let datatype = Datatype::unflatten(&crate::limits::doubled().flatten()).unwrap();
        for _ in 0..2 {
            datatype.items(2).pack_at(&[0u8; 256], 12345, &mut [0; 100]).unwrap();
        }
        datatype.items(1).explain(Direction::Unpack).unwrap();
    });
    assert!(usage.peak < 4 << 20, "{usage:?}");
    assert_eq!(usage.held, 0, "leaked");
}

/// The greatest memory in use while `datatype` is planned for a pack and a sum.
fn peak_of_plans(datatype: &Datatype) -> isize {
    let items = datatype.items(1);
    let plans = || (items.prepare(Direction::Pack), items.reduce(Op::Sum).prepare(Direction::Unpack));
    let (outcomes, usage) = measure(plans);
    assert_eq!(outcomes, (Ok(()), Ok(())));
    usage.peak
}

#[test]
fn the_plan_of_a_large_item_is_not_repeated() {
    let word = Datatype::of::<f32>();
    let lengths = Vec::from_iter((0..250).map(|i| 1 + i * i % 29));
    let ragged = Datatype::indexed(&lengths, &Vec::from_iter((0..250).map(|i| 30 * i)), &word).unwrap();
    let stretches = Vec::from_iter((0..200).flat_map(|range| 0..65 + range * range % 7));
    assert!(peak_of_plans(&Datatype::indexed_block(1, &stretches, &ragged).unwrap()) < 1 << 20);

    // Members that overlap, so that each is staged by itself.
    let rows = Vec::from_iter((0..150).map(|i| Datatype::vector(100 + i % 2, 1, 2, &word).unwrap()));
    let item = Datatype::structure(&[1; 150], &Vec::from_iter((0..150).map(|i| 816 * i)), &rows).unwrap();
    let lengths = Vec::from_iter((0..150).map(|i| 2 + i * i % 7));
    assert!(peak_of_plans(&Datatype::structure(&lengths, &[0; 150], &vec![item; 150]).unwrap()) < 4 << 20);
}
