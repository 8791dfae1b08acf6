//! Segment lists, and copies from one layout to another.

use std::mem::MaybeUninit;

use dtpack::{Datatype, Element, Error, Segment, Strategy};

use super::Variant;
use super::memory::Memory;
use crate::spec::{basic, contig, resized, structure};
use crate::{Case, Edge, Run, Typemap};

/// The count, any window of the list, the segments within a budget, and the `IoSlice`s.
pub fn segments(case: &Case) {
    let (datatype, map) = (case.datatype(), case.typemap());
    // From the tree, from the normal form, and from whichever is repaid.
    for tier in
        [datatype.with_strategy(Strategy::Direct), datatype.with_strategy(Strategy::Estimated), datatype]
    {
        lists(case, &tier, &map);
    }
    io_slices(case, &map);
}

fn lists(case: &Case, datatype: &Datatype, map: &Typemap) {
    let mut rng = case.rng();
    let (items, runs) = (datatype.items(case.count), map.segments());
    let run = |segment: Segment| Run { offset: segment.offset as i64, len: segment.len };
    assert_eq!(items.segment_count(), Ok(runs.len()));
    assert!(items.segments(0).unwrap().map(run).eq(runs.iter().copied()), "the whole list differs");

    for _ in 0..8 {
        let (first, room, base) = (rng.usize(..=runs.len()), rng.usize(..70), rng.usize(..1000));
        let window = &runs[first..runs.len().min(first + room)];
        let listed: Vec<_> = items.segments(first).unwrap().take(room).map(run).collect();
        assert_eq!(listed, window, "from segment {first}");

        let mut out = vec![MaybeUninit::new(Segment { offset: 0, len: 0 }); room];
        assert_eq!(items.fill_segments(first, base, &mut out), Ok(window.len()));
        // SAFETY: every entry was initialised above.
        let filled = out.iter().map(|segment| run(unsafe { segment.assume_init() }));
        let shifted = window.iter().map(|run| Run { offset: run.offset + base as i64, ..*run });
        let untouched = std::iter::repeat(Run { offset: 0, len: 0 });
        assert_eq!(
            Vec::from_iter(filled),
            Vec::from_iter(shifted.chain(untouched).take(room)),
            "from {first}"
        );

        let bytes: usize = runs[..first].iter().map(|run| run.len).sum();
        let spare = runs.get(first).map_or(1000, |next| next.len - 1);
        for budget in [bytes, bytes + spare] {
            assert_eq!(items.segments_within(budget), Ok((first, bytes)), "within {budget} bytes");
        }

        let start = rng.usize(..=map.size());
        let (range, mut position) = (start..rng.usize(start..=map.size()), 0);
        let clipped = runs.iter().filter_map(|run| {
            let (from, to) = (range.start.max(position), range.end.min(position + run.len));
            let offset = run.offset + (from - position) as i64;
            position += run.len;
            (from < to).then(|| Run { offset, len: to - from })
        });
        let listed = items.fill_segments_in(range.clone(), 0, &mut out).unwrap();
        assert!(listed.iter().copied().map(run).eq(clipped.take(room)), "in bytes {range:?}");
    }
}

fn io_slices(case: &Case, map: &Typemap) {
    let (datatype, mut typed) = (case.datatype(), Memory::for_slices(map, Edge::End, &mut case.rng()));
    let items = datatype.items(case.count).origin(typed.origin as usize).allow_misaligned();
    let base = typed.bytes.as_ptr().addr() + typed.origin as usize;
    let run = |slice: &[u8]| Run {
        offset: slice.as_ptr().addr().wrapping_sub(base) as isize as i64,
        len: slice.len(),
    };
    let mut runs = map.segments();
    assert!(items.io_slices(&typed.bytes).unwrap().map(|slice| run(&slice)).eq(runs.iter().copied()));

    let writable =
        items.io_slices_mut(&mut typed.bytes).map(|all| all.iter().map(|slice| run(slice)).eq(runs.clone()));
    runs.sort_unstable_by_key(|run| run.offset);
    match runs.windows(2).any(|pair| pair[0].offset + pair[0].len as i64 > pair[1].offset) {
        true => assert!(matches!(writable, Err(Error::Overlap { .. })), "lent the same byte twice"),
        false => assert_eq!(writable, Ok(true)),
    }
}

/// A copy between the layouts of two cases, whose elements are taken as bytes, equals pack and then unpack.
pub fn copy(from: &Case, to: &Case) {
    let size = from.typemap().size().max(to.typemap().size());
    let (from, to) = (&padded(from, size), &padded(to, size));
    let (source_map, target_map, mut rng) = (from.typemap(), to.typemap(), from.rng());
    let edge = if rng.bool() { Edge::Start } else { Edge::End };
    let source = Memory::for_slices(&source_map, edge, &mut rng);
    let mut target = Memory::for_slices(&target_map, edge, &mut rng);
    let stream = source_map.pack(&source.bytes, source.origin);
    let expected = target.after(|bytes, origin| target_map.unpack(&stream, 0, bytes, origin));
    let (read, written) = (from.datatype(), to.datatype());
    for variant in Variant::distinct(&written, |datatype| datatype.items(to.count)) {
        let (reader, writer) = (variant.of(&read), variant.of(&written));
        let reader = reader.items(from.count).origin(source.origin as usize).allow_misaligned();
        let writer = writer.items(to.count).origin(target.origin as usize).allow_misaligned();
        assert_eq!(reader.copy_to(&source.bytes, &writer, &mut target.bytes), Ok(size));
        target.expect(&expected, &format!("{variant}: copying"));
    }
}

/// `case`, followed by enough plain bytes to have `size` in all.
fn padded(case: &Case, size: usize) -> Case {
    let map = case.typemap();
    if map.size() == size {
        return case.clone();
    }
    let filler = resized(0, 0, &contig((size - map.size()) as i64, &basic(Element::I8)));
    let spec = structure(&[case.count as i64, 1], &[0, map.span().end], &[case.spec.clone(), filler]);
    Case { spec, count: 1, ..case.clone() }
}
