//! The alignment and bounds checkers.

use dtpack::{Abi, Datatype, Dialect, Element, Error};
use dtpack_oracle::spec::{basic, blkhindx, hvector};
use dtpack_oracle::{Case, Domain, Edge, Guarded, cases, check, for_all};

#[test]
fn alignment_agrees_with_brute_force() {
    for_all(4000, cases(Domain::TREES), check::alignment);
    for_all(500, cases(Domain { budget: 1 << 12, ..Domain::ANY_ABI }), check::alignment);
}

#[test]
fn a_slice_is_accepted_exactly_when_it_holds_the_data() {
    for_all(2000, cases(Domain::TREES), check::buffers);
    for_all(500, cases(Domain { budget: 1 << 12, ..Domain::ANY_ABI }), check::buffers);
}

#[test]
fn ints_two_bytes_off_are_refused_unless_allowed() {
    let ints = Datatype::vector(2, 1, 2, &Datatype::of::<i32>()).unwrap();
    let mut page = Guarded::new(14, Edge::Start);
    page.copy_from_slice(b"..abcd....efgh");
    let error = ints.pack_to_vec(&page[2..]).unwrap_err();
    assert_eq!(error, Error::Misaligned { element: Element::I32, offset: 0, found: 2, needed: 4 });
    assert_eq!(error.to_string(), "the i32 at offset 0 is aligned to 2 bytes, but needs 4");
    assert_eq!(ints.items(1).allow_misaligned().pack_to_vec(&page[2..]).unwrap(), b"abcdefgh");
}

#[test]
fn long_doubles_at_multiples_of_four_suit_i686_only() {
    let spec = blkhindx(1, &[4, 80, 164], &hvector(3, 1, 20, &basic(Element::LongDouble)));
    let on = |abi| Case { dialect: Dialect { abi, ..Dialect::NATIVE }, ..Case::new(spec.clone(), 1) };
    let mut page = Guarded::new(256, Edge::Start);
    page.iter_mut().zip(0..=255).for_each(|(byte, value)| *byte = value);

    let starts = [4, 24, 44, 80, 100, 120, 164, 184, 204];
    let expected: Vec<u8> = starts.iter().flat_map(|&start| start..start + 12).collect();
    assert_eq!(on(Abi::I686).datatype().pack_to_vec(&page[..]), Ok(expected));
    let refusal = on(Abi::X86_64).datatype().pack_to_vec(&page[..]);
    assert!(matches!(refusal, Err(Error::Misaligned { needed: 16, .. })), "{refusal:?}");
}

#[test]
fn checking_does_not_visit_the_elements() {
    let many = Datatype::hvector(1 << 28, 1, 4, &Datatype::of::<u16>()).unwrap();
    let odd_extent = Datatype::resized(0, 1, &many).unwrap();
    for _ in 0..10_000 {
        assert_eq!(odd_extent.items(1).check_alignment(2), Ok(()));
        assert!(matches!(odd_extent.items(2).check_alignment(2), Err(Error::Misaligned { found: 1, .. })));
    }
}
