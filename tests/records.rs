//! Derived records and selections, against copying each field by hand.

#![forbid(unsafe_code)]

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::num::Wrapping;
use std::sync::Mutex;

use dtpack::{Append, Datatype, Error, Op, Order, Pack, Record, Selection, fields};

#[derive(Datatype, Clone, Debug, PartialEq)]
struct Cell(u8, Wrapping<u32>);

#[derive(Datatype, Clone, Debug, PartialEq)]
struct Particle {
    kind: u8,
    position: [f64; 3],
    #[dtpack(skip)]
    label: String,
    cells: [Cell; 2],
    charge: i16,
}

impl Particle {
    fn new(seed: usize, label: &str) -> Self {
        let cell = |n: usize| Cell(n as u8, Wrapping((n as u32).wrapping_mul(0x0101_0307)));
        Self {
            kind: seed as u8,
            position: [0.1, 0.2, 0.3].map(|x| x + seed as f64),
            label: label.to_owned(),
            cells: [cell(seed + 1), cell(seed + 2)],
            charge: !(seed as i16),
        }
    }

    fn by_hand(&self) -> Vec<u8> {
        let mut bytes = vec![self.kind];
        bytes.extend(self.position.iter().flat_map(|x| x.to_ne_bytes()));
        for Cell(narrow, wide) in &self.cells {
            bytes.push(*narrow);
            bytes.extend(wide.0.to_ne_bytes());
        }
        bytes.extend(self.charge.to_ne_bytes());
        bytes
    }
}

impl Default for Particle {
    fn default() -> Self {
        Self::new(99, "new")
    }
}

fn particles(seeds: std::ops::Range<usize>, label: &str) -> Vec<Particle> {
    seeds.map(|seed| Particle::new(seed, label)).collect()
}

fn by_hand<'a>(particles: impl IntoIterator<Item = &'a Particle>) -> Vec<u8> {
    particles.into_iter().flat_map(Particle::by_hand).collect()
}

#[test]
fn slices_move_their_fields_and_leave_skipped_ones() {
    for count in [0, 1, 2, 8, 9, 9, 17, 500] {
        let sent = particles(0..count, "sent");
        let packed = sent.pack_to_vec().unwrap();
        assert_eq!(packed, by_hand(&sent));
        assert_eq!(sent.packed_size(), Ok(count * 37));

        let mut received = particles(1000..1000 + count, "kept");
        received.unpack(&packed).unwrap();
        assert_eq!(received, particles(0..count, "kept"));
    }
}

#[test]
fn one_record_moves_alone() {
    let sent = Particle::new(5, "");
    let mut space = [MaybeUninit::uninit(); Particle::PACKED_SIZE + 1];
    let packed = sent.pack_uninit(&mut space).unwrap();
    assert_eq!(packed, sent.by_hand());

    let mut received = Particle::new(9, "");
    received.unpack(packed).unwrap();
    assert_eq!(received, sent);
}

#[test]
fn pieces_start_and_stop_at_any_byte() {
    let sent = particles(0..9, "");
    let whole = by_hand(&sent);
    for length in [1, 5, 37, 100] {
        let mut received = particles(50..59, "");
        for (index, expected) in whole.chunks(length).enumerate().rev() {
            let mut piece = vec![0; length];
            let moved = sent.pack_at(index * length, &mut piece).unwrap();
            assert_eq!(&piece[..moved], expected);
            assert_eq!(received.unpack_at(expected, index * length), Ok(moved));
        }
        assert_eq!(received, sent);
    }
}

#[test]
fn streams_take_exactly_their_own_bytes() {
    let (sent, every_second) = (particles(0..4000, ""), Selection::vector(2000, 1, 2).unwrap());
    let mut file = Vec::new();
    sent.pack_to(&mut file).unwrap();
    every_second.pack_to(&sent[1..], &mut file).unwrap();
    assert_eq!(file, by_hand(sent.iter().chain(sent[1..].iter().step_by(2))));

    let (mut reader, mut received) = (&file[..], particles(1..4001, ""));
    received.unpack_from(&mut reader).unwrap();
    assert_eq!(received, sent);
    every_second.unpack_from(&mut reader, &mut received).unwrap();
    assert!(received.chunks(2).zip(sent.chunks(2)).all(|(received, sent)| received[0] == sent[1]));
    assert_eq!(received.unpack_from(reader).unwrap_err().kind(), std::io::ErrorKind::UnexpectedEof);
}

#[test]
fn wrong_lengths_change_nothing() {
    for count in [1, 20] {
        let (mut records, size) = (particles(0..count, ""), count * 37);
        let mut short = vec![7; size - 1];
        let too_short = Error::PackedTooShort { needed: size, found: size - 1 };
        assert_eq!(records.pack(&mut short), Err(too_short.clone()));
        assert_eq!(records.unpack(&short), Err(too_short));
        assert_eq!(
            records.unpack(&vec![7; size + 1]),
            Err(Error::PackedTooLong { room: size, found: size + 1 })
        );
        assert_eq!(records.unpack_at(&[7; 2], size - 1), Err(Error::PackedTooLong { room: 1, found: 2 }));
        assert_eq!(
            records.pack_at(size + 1, &mut short),
            Err(Error::PastEnd { offset: size + 1, end: size })
        );
        assert_eq!((records, short), (particles(0..count, ""), vec![7; size - 1]));
    }
}

#[derive(Datatype)]
struct Tagged<'a, T, Local, const N: usize = 1>
where
    T: Copy,
{
    tag: u8,
    values: [T; N],
    unit: PhantomData<Local>,
    #[dtpack(skip)]
    _owner: Option<&'a Mutex<Local>>,
}

#[test]
fn each_instance_of_a_generic_has_its_own_cached_datatype() {
    fn check<T: Record + Copy, const N: usize>(values: [T; N]) -> &'static Datatype {
        let owner = Mutex::new(false);
        let record = |tag| Tagged { tag, values, unit: PhantomData, _owner: Some(&owner) };
        let records: Vec<_> = (0..100).map(record).collect();
        let expected = (0..100).flat_map(|tag| [vec![tag], values.pack_to_vec().unwrap()].concat());
        assert_eq!(records.pack_to_vec().unwrap(), expected.collect::<Vec<u8>>());

        let datatype = Tagged::<T, bool, N>::datatype().unwrap();
        assert_eq!((datatype.lb(), datatype.extent()), (0, size_of_val(&records[0]) as i64));
        datatype
    }
    let all =
        || [check([1u16]), check([1u16, 2, 3]), check([1.5f64]), check([u128::MAX - 1]), check([0u8; 0])];
    let (here, there) = std::thread::scope(|scope| {
        let other = scope.spawn(all);
        (all(), other.join().unwrap())
    });
    assert_eq!(here.map(Datatype::size), [3, 7, 9, 17, 1]);
    assert!(here.iter().zip(there).all(|(&here, there)| std::ptr::eq(here, there)));
}

#[test]
fn packed_structs_have_misaligned_fields() {
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    #[repr(C, packed)]
    struct Wire {
        tag: u8,
        value: u64,
    }
    let sent: Vec<Wire> = (0..30).map(|tag| Wire { tag, value: u64::from(tag) << 20 }).collect();
    let packed = sent.pack_to_vec().unwrap();
    assert_eq!(packed[9..18], [&[1][..], &(1u64 << 20).to_ne_bytes()].concat());

    let mut received = [Wire { tag: 0, value: 0 }; 30];
    received.unpack(&packed).unwrap();
    assert_eq!(received[..], sent);
}

#[test]
fn alignment_padding_is_part_of_the_extent() {
    use dtpack as renamed;
    #[derive(Datatype, Clone, Copy)]
    #[dtpack(crate = renamed)]
    #[repr(align(64))]
    struct Line(u8);
    let lines: Vec<Line> = (0..200).map(Line).collect();
    assert_eq!(lines.pack_to_vec().unwrap(), (0..200).collect::<Vec<u8>>());
}

#[test]
fn records_without_data_pack_to_nothing() {
    #[derive(Datatype, Clone, Copy)]
    struct Nothing;
    assert_eq!([Nothing; usize::MAX].pack_to_vec(), Ok(vec![]));
    assert_eq!([Nothing; 1000][..].unpack(&[]), Ok(()));
}

#[test]
fn selections_move_the_records_that_they_name() {
    let cases: [(Selection<Particle>, &[usize]); 5] = [
        (Selection::indices(&[11, 0, 4, 4]).unwrap(), &[11, 0, 4, 4]),
        (Selection::indices(&[0; 0]).unwrap(), &[]),
        (Selection::indexed(&[2, 0, 3], &[9, 99, 1]).unwrap(), &[9, 10, 1, 2, 3]),
        (Selection::vector(3, 2, 5).unwrap(), &[0, 1, 5, 6, 10, 11]),
        (Selection::subarray(Order::C, &[3, 4], &[2, 2], &[1, 1]).unwrap(), &[5, 6, 9, 10]),
    ];
    let sent = particles(0..12, "");
    for (selection, indices) in cases.iter().chain(&cases) {
        let whole = by_hand(indices.iter().map(|&index| &sent[index]));
        assert_eq!(selection.pack_to_vec(&sent).unwrap(), whole);

        let (mut packed, half) = (vec![0; selection.packed_size()], whole.len() / 2);
        assert_eq!(selection.pack(&sent, &mut packed), Ok(whole.len()));
        assert_eq!(selection.pack_at(&sent, half, &mut packed), Ok(whole.len() - half));
        assert_eq!(packed[..whole.len() - half], whole[half..]);

        let [mut expected, mut at_once, mut in_halves] = [(); 3].map(|()| particles(50..62, ""));
        indices.iter().for_each(|&index| expected[index] = sent[index].clone());
        selection.unpack(&whole, &mut at_once).unwrap();
        selection.unpack_at(&whole[..half], 0, &mut in_halves).unwrap();
        selection.unpack_at(&whole[half..], half, &mut in_halves).unwrap();
        assert_eq!((&at_once, &in_halves), (&expected, &expected));
    }
}

#[test]
fn selections_outside_the_slice_are_refused() {
    let mut records = particles(0..4, "");
    for selection in [Selection::indices(&[0, 4]), Selection::indices(&[-1, 0]), Selection::vector(2, 1, -1)]
    {
        let selection = selection.unwrap();
        assert!(matches!(
            selection.pack_to_vec(&records),
            Err(Error::OutsideSlice { index: 4 | -1, length: 4 })
        ));
        assert!(matches!(
            selection.unpack(&[7; 74], &mut records),
            Err(Error::OutsideSlice { index: 4 | -1, length: 4 })
        ));
    }
    assert_eq!(records, particles(0..4, ""));
}

#[test]
fn indices_move_the_records_that_they_name() {
    let (sent, indices) = (particles(0..12, ""), [11u32, 0, 4, 4]);
    let whole = by_hand(indices.map(|index| &sent[index as usize]));
    let chosen = sent.records().at(&indices).unwrap();
    let mut piece = [0; 50];
    assert_eq!((chosen.pack_to_vec().as_ref(), chosen.pack_at(30, &mut piece)), (Ok(&whole), Ok(50)));
    assert_eq!(piece, whole[30..80]);

    let [mut expected, mut at_once, mut streamed] = [(); 3].map(|()| particles(50..62, ""));
    indices.iter().for_each(|&index| expected[index as usize] = sent[index as usize].clone());
    at_once.records_mut().at(&indices).unwrap().unpack(&whole).unwrap();
    streamed.records_mut().at(&indices).unwrap().unpack_from(&whole[..]).unwrap();
    assert_eq!((&at_once, &streamed), (&expected, &expected));
}

#[test]
fn an_index_outside_the_slice_is_named() {
    let (few, many) = ([0u8; 4], vec![0u8; 70_000]);
    let outside = |index, length| Some(Error::OutsideSlice { index, length });
    assert_eq!(few[..].records().at(&[3usize, 4, 9]).err(), outside(4, 4));
    assert_eq!(few[..].records().at(&[0, i64::MIN]).err(), outside(i64::MIN.into(), 4));
    assert_eq!(few[..].records().at(&[u64::MAX]).err(), outside(u64::MAX.into(), 4));
    assert_eq!(few[..0].records().at(&[0]).err(), outside(0, 0));
    assert_eq!(many.records().at(&[-1i16]).err(), outside(-1, 70_000));
    assert_eq!(many[..40_000].records().at(&[40_000u16]).err(), outside(40_000, 40_000));
    assert!(many.records().at(&[u16::MAX, 0]).is_ok() && many.records().at(&[i16::MAX]).is_ok());
    assert_eq!(few[..0].records().at(&[0; 0]).unwrap().pack_to_vec(), Ok(vec![]));
}

#[test]
fn chosen_fields_move_alone_and_in_their_order() {
    let (choice, indices) = (fields!(Particle: charge, position), Vec::from_iter((0..40).rev()));
    let (sent, selection) = (particles(0..40, ""), Selection::indices(&indices).unwrap());
    let of = |particle: &Particle| [&particle.by_hand()[35..], &particle.by_hand()[1..25]].concat();
    let (forwards, backwards) =
        (Vec::from_iter(sent.iter().flat_map(of)), Vec::from_iter(sent.iter().rev().flat_map(of)));
    assert_eq!(sent.records().only(choice).pack_to_vec().unwrap(), forwards);
    assert_eq!(sent[..2].records().only(choice).pack_to_vec().unwrap(), forwards[..52]);
    assert_eq!(sent.records().at(&indices).unwrap().only(choice).pack_to_vec().unwrap(), backwards);
    assert_eq!(sent.records().only(choice).select(&selection).pack_to_vec().unwrap(), backwards);
    assert_eq!(selection.pack_to_vec(&sent).unwrap(), by_hand(sent.iter().rev()));

    let mut received = particles(100..140, "");
    sent.records().only(choice).copy_to(&mut received.records_mut().select(&selection).only(choice)).unwrap();
    let expected = sent.iter().rev().zip(100..).map(|(sent, seed)| Particle {
        charge: sent.charge,
        position: sent.position,
        ..Particle::new(seed, "")
    });
    assert_eq!(received, Vec::from_iter(expected));
}

#[test]
fn a_selection_of_skipped_fields_is_still_held_inside_the_slice() {
    #[derive(Datatype)]
    struct Hidden(#[dtpack(skip)] u8);
    let (records, choice) = ([Hidden(7)], fields!(Hidden: 0));
    let pack =
        |index| records[..].records().select(&Selection::indices(&[index])?).only(choice).pack_to_vec();
    assert_eq!((pack(0), pack(1)), (Ok(vec![7]), Err(Error::OutsideSlice { index: 1, length: 1 })));
}

#[test]
fn sums_by_loop_and_by_engine_agree() {
    #[derive(Datatype, Clone, Copy, Debug, PartialEq)]
    struct Totals(u8, [f64; 2], i32, f32, u64);
    let (indices, value) = ([2, 0, 2], Totals(200, [0.5, -1.0], i32::MAX, 0.25, u64::MAX));
    let (common, selection) = (fields!(Totals: 1, 2, 3, 4), Selection::indices(&indices).unwrap());
    let [mut by_loop, mut by_engine, mut whole] = [[value; 3]; 3];
    let terms = whole[..].records().only(common).pack_to_vec().unwrap();
    by_loop[..].records_mut().at(&indices).unwrap().only(common).reduce(Op::Sum).unpack(&terms).unwrap();
    by_engine[..].records_mut().select(&selection).only(common).reduce(Op::Sum).unpack(&terms).unwrap();
    let expected =
        [Totals(200, [1.0, -2.0], -2, 0.5, !1), value, Totals(200, [1.5, -3.0], i32::MAX - 2, 0.75, !2)];
    assert_eq!((by_loop, by_engine), (expected, expected));

    let terms = whole.pack_to_vec().unwrap();
    whole[..].records_mut().at(&indices).unwrap().reduce(Op::Sum).unpack(&terms).unwrap();
    assert_eq!(
        whole.map(|totals| (totals.0, totals.1)),
        [(144, [1.0, -2.0]), (200, [0.5, -1.0]), (88, [1.5, -3.0])]
    );
    assert_eq!(whole.records().reduce(Op::Sum).pack_to_vec(), Err(Error::NothingToCombine));
    assert!(matches!(whole.records_mut().reduce(Op::BitOr).unpack(&terms), Err(Error::Unsupported { .. })));
}

#[test]
fn records_stream_in_external32() {
    let (cells, mut file) = (Vec::from_iter((0..60_000).map(|n| Cell(n as u8, Wrapping(n)))), Vec::new());
    cells.records().external32().pack_to(&mut file).unwrap();
    assert_eq!(
        file,
        Vec::from_iter(cells.iter().flat_map(|cell| [&[cell.0][..], &cell.1.0.to_be_bytes()].concat()))
    );
    let mut received = vec![Cell(0, Wrapping(0)); cells.len()];
    received.records_mut().external32().unpack_from(&file[..]).unwrap();
    assert_eq!(received, cells);
}

#[test]
fn fields_can_be_borrowed_for_vectored_io() {
    let (sent, mut received) = (particles(0..3, ""), particles(7..10, ""));
    let bytes = Vec::from_iter(sent.records().io_slices().unwrap().flat_map(|slice| slice.to_vec()));
    assert_eq!(bytes, by_hand(&sent));
    std::io::Read::read_vectored(&mut &bytes[..], &mut received.records_mut().io_slices_mut().unwrap())
        .unwrap();
    assert_eq!(received, sent);
    assert!(matches!(
        received.records_mut().at(&[1, 1]).unwrap().io_slices_mut(),
        Err(Error::Overlap { .. })
    ));
}

#[test]
fn records_are_appended_with_their_structs_own_defaults() {
    #[derive(Datatype, Debug, PartialEq)]
    struct Couple(u8, [Particle; 2]);

    let packed = Couple(3, [Particle::new(1, ""), Particle::new(2, "")]).pack_to_vec().unwrap().repeat(2);
    let mut couples = Vec::<Couple>::new();
    assert_eq!(couples.append_packed(&packed[1..]), Err(Error::PartialRecord { found: 149, each: 75 }));
    assert_eq!((couples.append_packed(&packed), couples.append_packed(&[])), (Ok(2), Ok(0)));
    assert_eq!(couples, [(); 2].map(|()| Couple(3, [Particle::new(1, "new"), Particle::new(2, "new")])));
}
