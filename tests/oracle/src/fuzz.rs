//! The bodies of the fuzz targets. They live here so that `cargo test` can replay the seeds.

use std::convert::Infallible;

use dtpack::{Abi, BoundsPolicy, Constructor, Datatype, Dialect, Direction};

use crate::{Case, Domain, Edge, Family, Guarded, Spec, bounds_of, check};

/// A random type and count through one kind of transfer, at every level of instruction set.
pub fn transfer(bytes: &[u8]) {
    let Some((kind, bytes)) = bytes.split_first() else { return };
    let domain = Domain { budget: 1 << 13, ..Domain::ANY_ABI };
    // These two checks copy the whole span.
    let near = Domain { families: Family::NEAR, budget: 1 << 11, ..domain };
    let case = &Case::draw(bytes, domain);
    match kind % 10 {
        0 | 1 => check::whole(case),
        2 => check::pieces(case),
        3 => check::whole_elements(case),
        4 => check::cursors(case),
        5 => check::raw(&Case::draw(bytes, Domain { abis: &[Abi::NATIVE], ..domain })),
        6 => check::segments(case),
        7 => check::copy(case, &Case::draw(&bytes[bytes.len() / 2..], domain)),
        8 => check::reduction(&Case::draw(bytes, near)),
        _ => check::external32(&Case::draw(bytes, near)),
    }
}

/// The bounds, and the checks of alignment and of buffers, against brute force under every ABI.
pub fn checkers(bytes: &[u8]) {
    let case = &Case::draw(bytes, Domain { budget: 1 << 10, ..Domain::ANY_ABI });
    check::bounds(case);
    check::introspection(case);
    check::element_counts(case);
    check::alignment(case);
    check::buffers(case);
}

/// Any bytes as a flattened type, and as the body of one whose header is valid.
pub fn unflatten(bytes: &[u8]) {
    let mut sealed = Datatype::of::<u8>().flatten()[..4].to_vec();
    sealed.extend(((Datatype::FLAT_HEADER_LEN + bytes.len()) as u64).to_le_bytes());
    sealed.extend(crc32fast::hash(bytes).to_le_bytes());
    sealed.extend(crc32fast::hash(&sealed).to_le_bytes());
    sealed.extend(bytes);
    assert_eq!(Datatype::flat_len(&sealed), Ok(sealed.len()), "the header's format has changed");
    for flat in [bytes, &sealed] {
        let types = [Datatype::unflatten_as_recorded(flat), Datatype::unflatten(flat)];
        types.iter().flatten().for_each(exercise);
    }
}

/// Any text as the notation.
pub fn notation(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for bounds in [BoundsPolicy::Standard, BoundsPolicy::Yaksa] {
        match (Dialect { bounds, ..Dialect::NATIVE }).parse(&text) {
            Ok(datatype) => exercise(&datatype),
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
}

/// A type of any size survives both round trips and a transfer. A small one also meets the oracle.
fn exercise(datatype: &Datatype) {
    let text = datatype.to_string();
    let reread = datatype.dialect().parse(&text).unwrap();
    for copy in [reread, Datatype::unflatten_as_recorded(&datatype.flatten()).unwrap()] {
        assert_eq!(bounds_of(&copy), bounds_of(datatype), "{text}");
        assert_eq!(copy.signature(1), datatype.signature(1), "{text}");
    }
    (0..3).for_each(|count| stays_inside(datatype, count));

    let has_short_numbers = text.split(|c: char| !c.is_ascii_digit()).all(|digits| digits.len() <= 3);
    if text.len() <= 400 && !text.contains('=') && has_short_numbers {
        let case = Case { dialect: datatype.dialect(), ..Case::new(Spec::of(datatype), 2) };
        if effort(&case) <= 1 << 12 {
            check::bounds(&case);
            check::whole(&case);
        }
    }
}

/// Asks everything of `count` items of any type. Each call may refuse, but none may panic or stray.
pub fn stays_inside(datatype: &Datatype, count: usize) {
    let items = datatype.items(count).origin(2048).allow_misaligned();
    let _ = (items.check_alignment(0), items.explain(Direction::Pack));
    let _ = (items.segments_within(1000), items.segments(1).map(|mut rest| rest.nth(3)));
    let Ok(size) = items.packed_size() else { return };
    let (mut typed, mut piece) = (Guarded::new(4096, Edge::End), [0; 100]);
    for offset in [0, size / 2, size.saturating_sub(99)] {
        if let Ok(moved) = items.pack_at(&typed, offset, &mut piece) {
            assert_eq!(moved, piece.len().min(size - offset));
            assert_eq!(items.unpack_at(&piece[..moved], offset, &mut typed), Ok(moved));
        }
    }
}

/// At least the steps that the oracle takes for one item, or the pages that it spans.
fn effort(case: &Case) -> u64 {
    use Constructor::*;
    let at_least_one = |number: &i64| *number.max(&1) as u64;
    let Ok(effort) = case.spec.try_fold(|spec, call: Constructor<u64>| {
        let (factors, child) = match call {
            Basic(_) => (vec![], 1),
            Resized { child, .. } => (vec![], child),
            Contig { count, child } => (vec![count], child),
            Vector { count, block, child, .. } | Hvector { count, block, child, .. } => {
                (vec![count, block], child)
            }
            Indexed { blocks, child, .. } | Hindexed { blocks, child, .. } => {
                (vec![blocks.iter().sum()], child)
            }
            IndexedBlock { block, displacements, child } | HindexedBlock { block, displacements, child } => {
                (vec![block, displacements.len() as i64], child)
            }
            Struct { blocks, children, .. } => {
                (vec![blocks.iter().sum()], children.into_iter().fold(1, u64::max))
            }
            Subarray { sizes, child, .. } | Darray { sizes, child, .. } => (sizes, child),
            _ => panic!("count the entries of the new constructor"),
        };
        let (_, lb, extent, true_lb, true_extent) = bounds_of(&spec.build(case.dialect).unwrap());
        let pages = [lb, extent, true_lb, true_extent].map(|bytes| bytes.unsigned_abs() >> 12);
        let steps = factors.iter().map(at_least_one).fold(child, u64::saturating_mul);
        Ok::<_, Infallible>(pages.into_iter().fold(steps, u64::max))
    });
    effort
}
