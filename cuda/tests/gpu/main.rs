//! The back end against the oracle. It runs on the mock driver, or with `DTPACK_TEST_GPU=1` on a GPU.

#![cfg(all(target_os = "linux", target_pointer_width = "64", target_endian = "little"))]

mod machine;

use std::ffi::c_int;
use std::sync::RwLock;

use dtpack::Direction::{self, Pack};
use dtpack::{Datatype, Element, Items, Op};
use dtpack_cuda::{Error, Stream, Transfer};
use dtpack_cuda_kernels::KERNELS;
use dtpack_oracle::arithmetic::applies;
use dtpack_oracle::{Case, Domain, Spec, cases, check, for_all};
use machine::Place::{self, Gpu, Pageable, Pinned};
use machine::{Memory, cuda, is_real, new_stream, on_gpu};

const ON_GPU: [Place; 2] = [Gpu(0); 2];

/// A test that counts the mock's launches or allocations has it to itself.
static MOCK: RwLock<()> = RwLock::new(());

fn transfer(
    stream: Stream,
    items: &Items,
    direction: Direction,
    typed: *mut u8,
    offset: usize,
    packed: *mut u8,
    length: usize,
) -> Result<Transfer, Error> {
    // SAFETY: each test gives buffers with these bytes, and waits before it frees them.
    unsafe {
        match direction {
            Pack => stream.pack(items, typed, offset, packed, length),
            Direction::Unpack => stream.unpack(items, packed, length, typed, offset),
        }
    }
}

/// Moves the case with its buffers in these places. Its seed decides their alignment, the pieces and the stream.
fn check_in(places: [Place; 2], case: &Case, op: Option<Op>) {
    thread_local!(static OWN: Stream = new_stream().0);
    check::back_end(case, op, |items, direction, typed, packed| {
        let mut rng = case.rng();
        let shifts = [(); 2].map(|()| if rng.u8(..4) == 0 { rng.usize(..16) } else { 0 });
        let buffers =
            [Memory::holding(places[0], shifts[0], typed), Memory::holding(places[1], shifts[1], packed)];
        let streams = [Stream::DEFAULT, Stream::OWN, OWN.with(|own| *own)];
        let (stream, is_whole) =
            (streams[rng.usize(..if places.contains(&Gpu(1)) { 2 } else { 3 })], rng.bool());
        let (mut offset, mut last) = (0, None);
        while offset < packed.len() {
            let rest = packed.len() - offset;
            let length = if is_whole {
                rest
            } else {
                rest.min(rng.usize(..=packed.len().max(64)) & if rng.bool() { !15 } else { !0 })
            };
            let piece =
                transfer(stream, &items, direction, buffers[0].at(0), offset, buffers[1].at(offset), length)
                    .unwrap();
            assert!(piece.bytes() == length || (op.is_some() && length - piece.bytes() < 32));
            offset += piece.bytes();
            last = Some(piece);
        }
        last.inspect(|last| {
            if is_whole { last.wait() } else { last.event().and_then(|end| end.wait()) }.unwrap()
        });
        buffers[0].read(0, typed);
        buffers[1].read(0, packed);
    });
}

fn for_all_cases(runs: u32, domain: Domain, check: impl Fn(&Case)) {
    let _shared = MOCK.read();
    for_all(runs, cases(domain), |case| {
        let span = case.typemap().span();
        if span.end.max(0) - span.start.min(0) < 1 << 22 {
            check(case);
        }
    });
}

fn some_op(case: &Case) -> Option<Op> {
    let (datatype, mut ops) = (case.datatype(), Op::ALL);
    case.rng().shuffle(&mut ops);
    ops.into_iter().find(|&op| datatype.elements().all(|element| applies(op, element, case.dialect.abi)))
}

fn parsed(notation: &str, count: usize, seed: u64) -> Case {
    Case { seed, ..Case::new(Spec::of(&notation.parse().unwrap()), count) }
}

#[test]
fn random_types_are_copied() {
    for_all_cases(400, Domain::NATIVE, |case| check_in(ON_GPU, case, None));
}

#[test]
fn long_types_are_copied() {
    for_all_cases(60, Domain { budget: 1 << 18, full: true, ..Domain::NATIVE }, |case| {
        check_in(ON_GPU, case, None)
    });
}

#[test]
fn random_types_are_reduced() {
    for_all_cases(300, Domain { budget: 1 << 12, ..Domain::NATIVE }, |case| {
        check_in(ON_GPU, case, some_op(case))
    });
}

#[test]
fn buffers_may_be_anywhere() {
    let mut gpus = 0;
    on_gpu(0, || cuda!(cuDeviceGetCount(&mut gpus => &mut c_int)));
    let places = [Gpu(0), Pinned, Pageable, Gpu(gpus.min(2) - 1)];
    for_all_cases(40, Domain { budget: 1 << 10, ..Domain::NATIVE }, |case| {
        for (typed, packed) in places.into_iter().flat_map(|typed| places.map(|packed| (typed, packed))) {
            check_in([typed, packed], case, some_op(case).filter(|_| case.seed % 2 == 1));
        }
    });
}

#[test]
fn every_operation_applies_to_every_number() {
    let _shared = MOCK.read();
    for (seed, element) in (0..).zip(Element::ALL) {
        // The edges of 16-bit reals take many values to meet.
        let length = if matches!(element, Element::F16 | Element::Bf16) { 10_000 } else { 100 };
        let case = parsed(&format!("vector({length},2,3,{element})"), 1, seed);
        let ops = Op::ALL.into_iter().filter(|&op| applies(op, *element, case.dialect.abi));
        ops.for_each(|op| check_in(ON_GPU, &case, Some(op)));
    }
}

#[test]
fn transposes_are_copied_in_tiles_of_every_shape() {
    let _shared = MOCK.read();
    for (element, width) in [("i8", 1), ("i16", 2), ("f32", 4), ("f64", 8), ("c128", 16)] {
        for (seed, (rows, columns)) in
            (0..).zip([(2, 700), (3, 129), (9, 300), (33, 131), (70, 257), (64, 128)])
        {
            let column = format!("vector({columns},1,{},{element})", rows + 1);
            check_in(ON_GPU, &parsed(&format!("hvector({rows},1,{width},{column})"), 2, seed), None);
            check_in(
                ON_GPU,
                &parsed(&format!("resized(0,-{width},{column})"), rows, seed),
                (seed == 2).then_some(Op::Sum),
            );
        }
    }
}

/// Two blocks of words so far apart that their offsets need 64 bits.
fn check_far_apart(element: &str, width: usize, op: Option<Op>) {
    let distance = (width << 31) + 3 * width;
    let datatype: Datatype =
        format!("hindexed([3,700],[{distance},0],resized(0,{},{element}))", 3 * width).parse().unwrap();
    let items = op.map_or(datatype.items(1), |op| datatype.items(1).reduce(op));
    let stream: Vec<u8> = (0..703 * width).map(|index| (index % 251) as u8).collect();
    let (typed, packed) = (Memory::new(Gpu(0), 0, distance + 9 * width), Memory::holding(Gpu(0), 0, &stream));
    let mut blocks = [(distance, vec![0; 9 * width]), (0, vec![0; 2100 * width])];
    blocks.iter().for_each(|(offset, zeros)| typed.write(*offset, zeros));
    transfer(Stream::DEFAULT, &items, Direction::Unpack, typed.at(0), 0, packed.at(0), stream.len())
        .unwrap()
        .wait()
        .unwrap();
    blocks.iter_mut().for_each(|(offset, bytes)| typed.read(*offset, bytes));
    let expected: Vec<u8> =
        stream.chunks(width).flat_map(|word| [word, &vec![0; 2 * width]].concat()).collect();
    assert!(blocks.map(|(_, bytes)| bytes).concat() == expected, "{element}");
}

#[test]
fn every_kernel_runs_and_is_right() {
    let _alone = MOCK.write();
    let launches = |kernel| {
        let mut launches = 0;
        cuda!(mockLaunches(kernel => usize, &mut launches => &mut usize));
        launches
    };
    // Only the mock counts them.
    let before: Vec<_> = (0..if is_real() { 0 } else { KERNELS.len() }).map(launches).collect();
    let lengths = format!(
        "{:?}",
        (0..700).map(|index| fastrand::Rng::with_seed(index).usize(5..12)).collect::<Vec<_>>()
    );
    let starts = format!("{:?}", (0..700).map(|index| 13 * index + index % 2).collect::<Vec<_>>());
    for (element, width, op) in [
        ("i8", 1, None),
        ("i16", 2, None),
        ("i32", 4, None),
        ("i64", 8, None),
        ("i128", 16, None),
        ("i16", 2, Some(Op::Sum)),
    ] {
        for seed in 0..8 {
            check_in(ON_GPU, &parsed(&format!("vector(3000,1,3,{element})"), 1, seed), op);
            check_in(ON_GPU, &parsed(&format!("indexed({lengths},{starts},{element})"), 1, seed), op);
        }
        check_far_apart(element, width, op);
    }
    for (kernel, before) in before.into_iter().enumerate() {
        assert!(launches(kernel) > before, "{} never ran", KERNELS[kernel].name);
    }
}

#[test]
fn a_piece_may_lie_beyond_four_gibibytes() {
    let _shared = MOCK.read();
    let datatype: Datatype = "hvector(3000000000,1,0,blkindx(1,[2,0,5],i8))".parse().unwrap();
    let (typed, packed) = (Memory::holding(Gpu(0), 0, b"abcdef"), Memory::new(Gpu(0), 0, 7));
    transfer(Stream::DEFAULT, &datatype.items(1), Pack, typed.at(0), 8_999_999_992, packed.at(0), 7)
        .unwrap()
        .wait()
        .unwrap();
    let mut found = [0; 7];
    packed.read(0, &mut found);
    assert_eq!(&found, b"afcafca");
}

#[test]
fn addresses_may_be_absolute_but_not_mixed() {
    let _shared = MOCK.read();
    let [first, second, packed] = [b"ab", b"cd", b"--"].map(|bytes| Memory::holding(Gpu(0), 0, bytes));
    let pack = |addresses: [*const u8; 2]| {
        let both = Datatype::hindexed_block(
            1,
            &addresses.map(<*const u8>::expose_provenance),
            &Datatype::of::<u8>(),
        )
        .unwrap();
        transfer(Stream::DEFAULT, &both.items(1), Pack, std::ptr::null_mut(), 0, packed.at(0), 2)?.wait()
    };
    assert_eq!(pack([second.at(1), first.at(0)].map(<*mut u8>::cast_const)), Ok(()));
    assert_eq!(pack([first.at(0), &0]), Err(Error::MixedMemory));
    assert_eq!(pack([&0, first.at(0)]), Err(Error::MixedMemory));
    let mut found = [0; 2];
    packed.read(0, &mut found);
    assert_eq!(&found, b"da");
}

#[test]
fn a_refusal_names_its_cause_and_changes_nothing() {
    let _shared = MOCK.read();
    let (column, old) = ("vector(2,1,2,f64)".parse::<Datatype>().unwrap(), [7; 32]);
    let [typed, packed] = [&[1; 32], &old].map(|bytes| Memory::holding(Gpu(0), 0, bytes));
    let refusal = |items: Items, shift, offset| {
        transfer(Stream::DEFAULT, &items, Pack, typed.at(shift), offset, packed.at(0), 16).err().unwrap()
    };
    assert!(matches!(refusal(column.items(1), 4, 0), Error::Engine(dtpack::Error::Misaligned { .. })));
    assert!(matches!(refusal(column.items(1), 0, 17), Error::Engine(dtpack::Error::PastEnd { .. })));
    assert!(matches!(
        refusal(column.items(1).reduce(Op::BitOr), 0, 0),
        Error::Engine(dtpack::Error::Unsupported { .. })
    ));
    assert_eq!(refusal(column.items(1).external32(), 0, 0), Error::Unsupported("external32"));

    // No GPU has room to stage a terabyte.
    let endless: Datatype = "hvector(137438953472,1,0,f64)".parse().unwrap();
    let error =
        transfer(Stream::DEFAULT, &endless.items(1), Pack, typed.at(0), 0, [0; 8].as_mut_ptr(), usize::MAX)
            .err()
            .unwrap();
    assert_eq!(error.to_string(), "cuMemAlloc_v2 failed with CUDA error 2: out of memory");

    let (mut found, mut context) = ([0; 32], 1);
    packed.read(0, &mut found);
    cuda!(cuCtxGetCurrent(&mut context => &mut usize));
    assert_eq!((found, context), (old, 0));
}

#[test]
fn a_types_tables_are_made_once_and_freed_with_it() {
    let _alone = MOCK.write();
    let [typed, packed] = [b"abcdefgh"; 2].map(|bytes| Memory::holding(Gpu(0), 0, bytes));
    // A real driver does not say, so there this only runs.
    let allocations = |expected| {
        let mut found = expected;
        (!is_real()).then(|| cuda!(mockAllocations(&mut found => &mut usize)));
        found
    };
    let (before, list) = (allocations(0), "blkindx(1,[7,0,2,3,6],i8)".parse::<Datatype>().unwrap());
    for _ in 0..3 {
        let end = transfer(Stream::OWN, &list.items(1), Pack, typed.at(0), 0, packed.at(0), 5)
            .unwrap()
            .event()
            .unwrap();
        while !end.is_complete().unwrap() {}
        assert_eq!(allocations(before + 1), before + 1);
    }
    let mut found = [0; 8];
    packed.read(0, &mut found);
    drop(list);
    assert_eq!((&found, allocations(before)), (b"hacdgfgh", before));
}
