//! The engine's checks of a caller's buffer, against brute force.

use dtpack::Error;

use super::memory::{Memory, noise};
use crate::{Case, Edge, Entry};

/// An address is accepted exactly when every element is aligned, and a refusal names one that is not.
pub fn alignment(case: &Case) {
    let (datatype, map) = (case.datatype(), case.typemap());
    let items = datatype.items(case.count);
    let page = case.rng().usize(..) & !31;
    for address in page..=page + 31 {
        match items.check_alignment(address) {
            Ok(()) => assert_eq!(map.misaligned(address).next(), None, "accepted {address:#x}"),
            Err(Error::Misaligned { element, offset, found, needed }) => {
                let named = Entry { element, offset };
                assert!(map.misaligned(address).any(|entry| entry == named), "{named:?} at {address:#x}");
                let place = address.wrapping_add(offset as usize);
                assert_eq!((found, needed), (1 << place.trailing_zeros(), map.abi.align_of(element)));
            }
            Err(other) => panic!("at {address:#x}: {other}"),
        }
    }
}

/// A slice is accepted exactly when it holds all the data, aligned; a refused call changes nothing.
pub fn buffers(case: &Case) {
    const SLACK: usize = 2;
    let (datatype, map, mut rng) = (case.datatype(), case.typemap(), case.rng());
    let span = map.span();
    let displacements = span.start.min(0) - SLACK as i64..span.end.max(0) + SLACK as i64;
    let edge = if rng.bool() { Edge::Start } else { Edge::End };
    let mut typed = Memory::new(&map, displacements.clone(), edge, &mut rng);
    let (stream, right) = (noise(map.size(), &mut rng), map.pack(&typed.bytes, typed.origin));
    let aligned = map.misaligned(typed.bytes.as_ptr().addr() + typed.origin as usize).next().is_none();

    for _ in 0..8 {
        let start = (span.start.min(0) + rng.i64(-2..=1)).min(0);
        let end = (span.end + rng.i64(-1..=2)).max(start);
        let slice = (start - displacements.start) as usize..(end - displacements.start) as usize;
        let strict = rng.bool();
        let items = datatype.items(case.count).origin(-start as usize);
        let items = if strict { items } else { items.allow_misaligned() };
        let inside = stream.is_empty() || (start <= span.start && span.end <= end);

        let mut out = stream.clone();
        let packing = items.pack(&typed.bytes[slice.clone()], &mut out).map(drop);
        let unpacking = items.unpack(&stream, &mut typed.bytes[slice.clone()]);
        assert_eq!(packing, unpacking);
        match packing {
            Ok(()) => assert!(inside && (aligned || !strict) && out == right, "accepted {start}..{end}"),
            Err(Error::OutOfBounds { start: first, end: last, length }) if !inside => {
                assert_eq!((first, last, length), (span.start - start, span.end - start, slice.len()));
            }
            Err(Error::Misaligned { .. }) if strict && !aligned => {}
            Err(error) => panic!("refused {start}..{end}: {error}"),
        }
        if unpacking.is_ok() {
            typed.reset();
        } else {
            assert!(out == stream, "a refused pack wrote");
            typed.expect_unchanged("a refused unpack");
        }
    }
}
