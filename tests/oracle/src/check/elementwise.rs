//! Reductions and external32, through every entry point at every instruction-set level.

use std::collections::HashSet;
use std::convert::Infallible;
use std::ops::Range;

use dtpack::{Abi, ByteOrder, Constructor, Datatype, Direction, Error, Items, Op};

use super::Variant;
use crate::arithmetic::{applies, combine, draw_number, is_logical, is_nan, locate, numbers_of};
use crate::{Case, Entry, Spec, Typemap, external32, scalars_of};

/// Moves the piece of the stream at an offset.
type MovePiece<'a> = dyn FnMut(usize, &mut [u8]) -> Result<usize, Error> + 'a;

/// The two buffers of a transfer.
struct Buffers {
    typed: Vec<u8>,
    origin: usize,
    packed: Vec<u8>,
    /// The typed bytes within a vector of some data. A sparse type has too many others to look at.
    near: Vec<Range<usize>>,
}

fn draw_stream(map: &Typemap, rng: &mut fastrand::Rng) -> Vec<u8> {
    let mut stream = Vec::new();
    for number in numbers(map) {
        let start = stream.len();
        stream.resize(start + map.abi.size_of(number.element), 0x5a);
        draw_number(number.element, map.abi, rng, &mut stream[start..]);
    }
    stream
}

fn numbers(map: &Typemap) -> impl Iterator<Item = Entry> {
    map.entries.iter().flat_map(|&entry| numbers_of(entry, map.abi))
}

impl Buffers {
    fn draw(map: &Typemap, rng: &mut fastrand::Rng) -> Self {
        let origin = (-map.span().start).max(0);
        let mut typed = vec![0; (origin + map.span().end) as usize];
        let (mut runs, mut near) = (map.segments(), Vec::<Range<usize>>::new());
        runs.sort_by_key(|run| run.offset);
        for run in runs {
            let start = (origin + run.offset) as usize;
            let end = typed.len().min(start + run.len + 64);
            match near.last_mut() {
                Some(last) if start <= last.end + 1024 => last.end = last.end.max(end),
                _ => near.push(start.saturating_sub(64)..end),
            }
        }
        near.iter().for_each(|range| typed[range.clone()].fill(0xa5));
        map.unpack(&draw_stream(map, rng), 0, &mut typed, origin);
        Self { typed, origin: origin as usize, packed: draw_stream(map, rng), near }
    }

    fn copy(&self) -> Self {
        let (typed, packed) = (vec![0; self.typed.len()], self.packed.clone());
        let mut copy = Self { typed, packed, near: self.near.clone(), origin: self.origin };
        copy.restore(self);
        copy
    }

    fn restore(&mut self, from: &Self) {
        self.packed.copy_from_slice(&from.packed);
        self.near
            .iter()
            .for_each(|range| self.typed[range.clone()].copy_from_slice(&from.typed[range.clone()]));
    }

    /// The first byte at which `found` and `expected`, two targets, differ.
    fn difference(&self, direction: Direction, found: &[u8], expected: &[u8]) -> Option<usize> {
        let whole = 0..found.len();
        let ranges = if direction == Direction::Pack { std::slice::from_ref(&whole) } else { &self.near };
        let range = ranges.iter().find(|&range| found[range.clone()] != expected[range.clone()])?;
        range.clone().find(|&at| found[at] != expected[at])
    }

    fn place(&self, scalar: Entry, abi: &Abi) -> Range<usize> {
        let start = (self.origin as i64 + scalar.offset) as usize;
        start..start + abi.size_of(scalar.element)
    }

    fn target(&mut self, direction: Direction) -> &mut Vec<u8> {
        match direction {
            Direction::Pack => &mut self.packed,
            Direction::Unpack => &mut self.typed,
        }
    }

    fn move_whole(&mut self, items: Items, direction: Direction) -> Result<(), Error> {
        match direction {
            Direction::Pack => {
                items.pack(&self.typed, &mut self.packed).map(|n| assert_eq!(n, self.packed.len()))
            }
            Direction::Unpack => items.unpack(&self.packed, &mut self.typed),
        }
    }

    /// Moves everything by the entry point numbered `way`. `boundaries` are the elements' in the stream.
    fn move_by(&mut self, way: usize, items: Items, direction: Direction, boundaries: &[usize], seed: u64) {
        let Self { typed, packed, .. } = self;
        let (mut rng, total) = (fastrand::Rng::with_seed(seed), packed.len());
        let mut in_pieces = |step: &mut MovePiece| {
            let mut offset = 0;
            while offset < total {
                let most = if rng.bool() { 40 } else { total };
                let end = total.min(offset + rng.usize(..=most));
                let expected =
                    boundaries[boundaries.partition_point(|&boundary| boundary <= end) - 1] - offset;
                assert_eq!(step(offset, &mut packed[offset..end]), Ok(expected), "in {offset}..{end}");
                offset += expected;
            }
        };
        let base = typed.as_mut_ptr();
        match (way, direction) {
            (0, Direction::Pack) => in_pieces(&mut |offset, piece| items.pack_at(typed, offset, piece)),
            (0, Direction::Unpack) => in_pieces(&mut |offset, piece| items.unpack_at(piece, offset, typed)),
            (1, Direction::Pack) => in_pieces(&mut |offset, piece| {
                // SAFETY: `typed` holds all the data.
                unsafe { items.pack_raw(base, offset, piece.as_mut_ptr(), piece.len()) }
            }),
            (1, Direction::Unpack) => in_pieces(&mut |offset, piece| {
                // SAFETY: `typed` holds all the data.
                unsafe { items.unpack_raw(piece.as_ptr(), piece.len(), base, offset) }
            }),
            (2, Direction::Pack) => {
                let mut packer = items.packer(typed).unwrap();
                let reduces = std::io::Read::read(&mut packer, &mut []).is_err();
                let mut offset = 0;
                for end in cuts(total, seed) {
                    offset += match packer.pack(&mut packed[offset..end]) {
                        Err(Error::InsideElement { start, .. }) if reduces => {
                            assert_eq!(start, boundaries[boundaries.partition_point(|&at| at <= end) - 1]);
                            packer.pack(&mut packed[offset..start]).unwrap()
                        }
                        moved => moved.inspect(|length| assert_eq!(offset + length, end)).unwrap(),
                    };
                }
                assert_eq!(packer.remaining(), 0);
            }
            (2, Direction::Unpack) => {
                let mut unpacker = items.unpacker(typed).unwrap();
                for end in cuts(total, seed) {
                    let piece = &packed[unpacker.position()..end];
                    assert_eq!(unpacker.unpack(piece), Ok(piece.len()));
                }
                assert_eq!(unpacker.remaining(), 0);
            }
            (3, Direction::Unpack) => {
                // Two halves in the wrong order, so that the copy must stage them.
                let (byte, half) = (Datatype::of::<u8>(), total / 2);
                let halves = Datatype::hindexed(&[half, total - half], &[total - half, 0], &byte).unwrap();
                let source = [&packed[half..], &packed[..half]].concat();
                assert_eq!(halves.items(1).copy_to(&source, &items, typed), Ok(total));
            }
            _ => self.move_whole(items, direction).unwrap(),
        }
    }
}

/// The ends of random pieces of a stream, which take no notice of its elements.
fn cuts(total: usize, seed: u64) -> impl Iterator<Item = usize> {
    let mut rng = fastrand::Rng::with_seed(seed);
    std::iter::successors(Some(0), move |&end| {
        let most = [3, 40, total][rng.usize(..3)];
        (end < total).then(|| total.min(end + rng.usize(..=most)))
    })
}

/// What a transfer should leave in its target, or that it should be refused.
struct Expected {
    target: Option<Vec<u8>>,
    /// Where a NaN of any sign and payload will do, or anything if later writes overlapped it.
    nans: Vec<(Range<usize>, Option<dtpack::Element>)>,
}

fn compare(
    case: &Case,
    option: impl Fn(Items) -> Items,
    direction: Direction,
    before: &Buffers,
    boundaries: &[usize],
    expected: &Expected,
) {
    let mut after = before.copy();
    let built = case.datatype();
    for variant in Variant::distinct(&built, |datatype| option(datatype.items(case.count))) {
        let datatype = variant.of(&built);
        let items = option(datatype.items(case.count).origin(before.origin).allow_misaligned());
        let Some(target) = &expected.target else {
            after.move_whole(items, direction).unwrap_err();
            let changed = before.difference(Direction::Unpack, &after.typed, &before.typed);
            assert!(changed.is_none() && after.packed == before.packed, "a refused call wrote");
            continue;
        };
        assert_eq!(items.packed_size(), Ok(before.packed.len()));
        // The entry points differ only above the tiers, so a fixed strategy needs just one in pieces.
        for &way in if variant.strategy.is_none() { &[4, 0, 1, 2, 3, 4][..] } else { &[4, 0] } {
            after.restore(before);
            after.move_by(way, items, direction, boundaries, case.seed + way as u64);
            let found = after.target(direction);
            for (place, element) in &expected.nans {
                assert!(
                    element.is_none_or(|e| is_nan(e, case.dialect.abi, &found[place.clone()])),
                    "at {place:?}"
                );
                found[place.clone()].copy_from_slice(&target[place.clone()]);
            }
            if let Some(at) = before.difference(direction, found, target) {
                panic!(
                    "{direction:?} at {variant} by way {way}: byte {at} is {}, not {}",
                    found[at], target[at]
                );
            }
        }
    }
}

fn has_native_order(abi: &Abi) -> bool {
    (abi.byte_order() == ByteOrder::Big) == cfg!(target_endian = "big")
}

fn reduced(map: &Typemap, op: Op, direction: Direction, mut buffers: Buffers) -> Expected {
    let (abi, mut nans, mut next) = (map.abi, Vec::new(), 0);
    let (mut uncertain, mut overlaps) = (vec![false; buffers.target(direction).len()], false);
    let mut written = vec![false; uncertain.len()];
    for &entry in &map.entries {
        let typed: Vec<_> = scalars_of(entry, abi).flat_map(|scalar| buffers.place(scalar, abi)).collect();
        let packed: Vec<_> = (next..next + typed.len()).collect();
        next += typed.len();
        let gather = |places: &[usize], bytes: &[u8]| places.iter().map(|&at| bytes[at]).collect::<Vec<_>>();
        let (from_typed, from_packed) = (gather(&typed, &buffers.typed), gather(&packed, &buffers.packed));
        let (source, mut value, places) = match direction {
            Direction::Pack => (from_typed, from_packed, packed),
            Direction::Unpack => (from_packed, from_typed, typed),
        };
        combine(op, entry.element, abi, &source, &mut value);
        for (&at, &byte) in places.iter().zip(&value) {
            buffers.target(direction)[at] = byte;
            overlaps |= std::mem::replace(&mut written[at], true);
        }

        let (was_uncertain, mut start) = (places.iter().any(|&at| uncertain[at]), 0);
        for Entry { element, .. } in numbers_of(entry, abi) {
            let size = abi.size_of(element);
            if was_uncertain || matches!(op, Op::Sum | Op::Prod) && is_nan(element, abi, &value[start..]) {
                uncertain[places[start]..][..size].fill(true);
                nans.push((places[start]..places[start] + size, Some(element)));
            }
            start += size;
        }
    }
    nans.iter_mut().for_each(|(_, element)| *element = element.filter(|_| !overlaps));
    Expected { target: Some(std::mem::take(buffers.target(direction))), nans }
}

/// Whether all data lies in structs of the same two single numbers.
fn is_struct_pairs(case: &Case) -> bool {
    let number = |spec: &Spec| match *spec.call() {
        Constructor::Basic(element) => Some(element).filter(|&element| {
            !is_logical(element) && numbers_of(Entry { element, offset: 0 }, case.dialect.abi).len() == 1
        }),
        _ => None,
    };
    // Each kind of pair that occurs, and `None` for an element outside any.
    let Ok(kinds) = case.spec.try_fold(|spec, call: Constructor<HashSet<_>>| {
        let mut kinds = HashSet::new();
        match (spec.call(), call) {
            _ if spec.build(case.dialect).unwrap().size() == 0 => {}
            (Constructor::Basic(_), _) => kinds.extend([None]),
            (Constructor::Struct { blocks, children, .. }, _)
                if blocks == &[1, 1] && children.iter().all(|child| number(child).is_some()) =>
            {
                kinds.extend([number(&children[0]).zip(number(&children[1]))]);
            }
            (_, Constructor::Struct { blocks, children, .. }) => {
                kinds.extend(
                    blocks.iter().zip(children).filter(|(block, _)| **block > 0).flat_map(|(_, kinds)| kinds),
                );
            }
            (_, call) => drop(call.map(|child| kinds.extend(child))),
        }
        Ok::<_, Infallible>(kinds)
    });
    kinds.len() == 1 && !kinds.contains(&None)
}

/// MINLOC or MAXLOC, where each two entries are a value and its index.
fn located(map: &Typemap, op: Op, direction: Direction, mut buffers: Buffers) -> Expected {
    let mut next = 0;
    for pair in map.entries.as_chunks::<2>().0 {
        let typed = pair.map(|entry| buffers.place(entry, map.abi));
        let packed = typed.clone().map(|place| {
            next += place.len();
            next - place.len()..next
        });
        let mut sides = [(&mut buffers.typed, typed), (&mut buffers.packed, packed)];
        if direction == Direction::Unpack {
            sides.reverse();
        }
        let [source, mut value] =
            sides.each_ref().map(|(bytes, places)| places.clone().map(|place| bytes[place].to_vec()));
        let (source, halves) =
            (source.each_ref().map(Vec::as_slice), value.each_mut().map(Vec::as_mut_slice));
        locate(op, pair.map(|entry| entry.element), map.abi, source, halves);
        let [_, (bytes, places)] = sides;
        places.into_iter().zip(value).for_each(|(place, half)| bytes[place].copy_from_slice(&half));
    }
    Expected { target: Some(std::mem::take(buffers.target(direction))), nans: Vec::new() }
}

/// Packing and unpacking with `op`, or the refusal to.
pub fn reduction_with(case: &Case, op: Op) {
    let map = case.typemap();
    let before = Buffers::draw(&map, &mut case.rng());
    let in_structs = matches!(op, Op::MinLoc | Op::MaxLoc) && is_struct_pairs(case);
    let supported = has_native_order(map.abi)
        && (in_structs || case.datatype().elements().all(|e| applies(op, e, map.abi)));
    let boundaries = Vec::from_iter(map.boundaries().into_iter().step_by(if in_structs { 2 } else { 1 }));
    assert_eq!(case.datatype().supports(op), supported, "{op}");
    for direction in [Direction::Pack, Direction::Unpack] {
        let expected = match supported {
            true if in_structs => located(&map, op, direction, before.copy()),
            true => reduced(&map, op, direction, before.copy()),
            false => Expected { target: None, nans: Vec::new() },
        };
        compare(case, |items| items.reduce(op), direction, &before, &boundaries, &expected);
    }
}

/// Packing and unpacking with an operation that the seed picks, mostly one that applies.
pub fn reduction(case: &Case) {
    let (datatype, mut ops) = (case.datatype(), Op::ALL);
    case.rng().shuffle(&mut ops);
    let applicable =
        ops.into_iter().find(|&op| datatype.elements().all(|e| applies(op, e, case.dialect.abi)));
    reduction_with(case, applicable.filter(|_| !case.seed.is_multiple_of(16)).unwrap_or(ops[0]));
}

/// Packing to and unpacking from external32. Some seeds leave in values that do not fit.
pub fn external32(case: &Case) {
    let (map, mut rng) = (case.typemap(), case.rng());
    let (abi, keep_misfits) = (map.abi, case.seed % 8 == 7);
    let mut before = Buffers::draw(&map, &mut rng);
    let mut boundaries = vec![0];
    before.packed.clear();
    for &entry in &map.entries {
        for number in numbers_of(entry, abi) {
            let (place, size) = (before.place(number, abi), external32::size_of(number.element));
            let mut external: Vec<_> = (0..size).map(|_| rng.u8(..)).collect();
            if !keep_misfits
                && external32::encode(number.element, abi, &before.typed[place.clone()]).is_none()
            {
                before.typed[place.clone()].fill(0);
            }
            if rng.bool() || !keep_misfits && external32::decode(number.element, abi, &external).is_none() {
                external =
                    external32::encode(number.element, abi, &before.typed[place]).unwrap_or(vec![0; size]);
                // Not what the typed side holds already.
                external[size - 1] ^= 1;
            }
            before.packed.extend(external);
        }
        boundaries.push(before.packed.len());
    }

    let encode =
        |number: Entry| external32::encode(number.element, abi, &before.typed[before.place(number, abi)]);
    let packed = numbers(&map).map(encode).collect::<Option<Vec<_>>>().map(|values| values.concat());
    let mut rest = &before.packed[..];
    let unpacked = numbers(&map).try_fold(before.copy().typed, |mut typed, number| {
        let external = rest.split_off(..external32::size_of(number.element)).unwrap();
        typed[before.place(number, abi)].copy_from_slice(&external32::decode(number.element, abi, external)?);
        Some(typed)
    });
    for (direction, target) in [(Direction::Pack, packed), (Direction::Unpack, unpacked)] {
        let expected = Expected { target: target.filter(|_| has_native_order(abi)), nans: Vec::new() };
        compare(case, |items| items.external32(), direction, &before, &boundaries, &expected);
    }
}
