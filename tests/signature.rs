//! Signature matching, against the expanded sequences of basic types.

use dtpack::{Abi, Datatype, Dialect, Element, Error, Signature};
use dtpack_oracle::{Case, Domain, cases, for_all};

const WIDE: Dialect = Dialect { abi: Abi::X86_64, ..Dialect::NATIVE };

fn parse(text: &str) -> Datatype {
    WIDE.parse(text).unwrap()
}

fn sequence(case: &Case) -> Vec<Element> {
    case.typemap().scalars().map(|entry| entry.element).collect()
}

fn signature_of(sequence: &[Element]) -> Signature {
    let members = Vec::from_iter(sequence.iter().map(|&element| Datatype::basic(element)));
    let ones = vec![1; members.len()];
    Datatype::structure(&ones, &ones, &members).unwrap().signature(1).unwrap()
}

#[test]
fn any_prefix_is_received_and_nothing_else() {
    let elements =
        Vec::from_iter(Element::ALL.iter().copied().filter(|&element| element != Element::Packed)).leak();
    for_all(1500, cases(Domain { elements, budget: 1 << 9, ..Domain::ANY_ABI }), |case| {
        let (datatype, whole, mut rng) = (case.datatype(), sequence(case), case.rng());
        let receives = |sent: &[Element]| datatype.can_receive(case.count, signature_of(sent));
        assert_eq!(datatype.signature(case.count), Ok(signature_of(&whole)));

        let mut prefix = whole[..rng.usize(..=whole.len())].to_vec();
        assert!(receives(&prefix));
        if !prefix.is_empty() {
            let (at, other) = (rng.usize(..prefix.len()), rng.usize(..prefix.len()));
            prefix.swap(at, other);
            assert_eq!(receives(&prefix), whole.starts_with(&prefix));
            prefix[at] = if whole[at] == Element::Byte { Element::U8 } else { Element::Byte };
            assert!(!receives(&prefix));
        }
        assert!(!receives(&[&whole[..], &[whole.first().copied().unwrap_or(Element::Byte)]].concat()));
    });
}

#[test]
fn two_random_types_match_when_their_sequences_do() {
    let domain =
        Domain { elements: &[Element::I32, Element::F64, Element::DoubleInt], budget: 64, ..Domain::TREES };
    for_all(2000, (cases(domain), cases(domain)), |(sent, receiver)| {
        let signature = sent.datatype().signature(sent.count).unwrap();
        let expected = sequence(receiver).starts_with(&sequence(sent));
        assert_eq!(receiver.datatype().can_receive(receiver.count, signature), expected);
    });
}

#[test]
fn elements_match_by_name_and_pairs_by_their_members() {
    for (sent, receiver, expected) in [
        ("long", "i64", false),
        ("byte", "u8", false),
        ("contig(2,f64)", "c128", false),
        ("contig(2,i32)", "int_int", true),
        ("f32", "float_int", true),
        ("short_int", "struct([1,1],[4,0],[i16,i32])", true),
        ("short_int", "struct([1,1],[4,0],[i32,i16])", false),
        ("contig(0,f64)", "contig(0,i8)", true),
        ("i8", "contig(0,i8)", false),
        ("contig(2,f64)", "MPI_2DOUBLE_PRECISION", true),
        ("MPI_LOGICAL", "i32", false),
        ("contig(12,MPI_PACKED)", "double_int", true),
        ("contig(13,packed)", "double_int", false),
        ("contig(12,byte)", "double_int", false),
        ("double_int", "contig(12,packed)", true),
        ("double_int", "struct([8,4],[0,8],[packed,byte])", false),
    ] {
        assert_eq!(
            parse(receiver).can_receive(1, parse(sent).signature(1).unwrap()),
            expected,
            "{sent} as {receiver}"
        );
    }
}

#[test]
fn huge_types_are_never_expanded() -> dtpack::Result<()> {
    // The two Thue-Morse sequences collide under every polynomial hash modulo 2^64.
    let join = |a: &Datatype, b: &Datatype| Datatype::structure(&[1, 1], &[0, 0], &[a, b]).unwrap();
    let grow = |steps| (0..steps).fold((parse("i8"), parse("u8")), |(a, b), _| (join(&a, &b), join(&b, &a)));
    let ((whole, opposite), (half, other_half)) = (grow(40), grow(39));
    assert_eq!(whole.signature(1)?.elements(), 1 << 40);
    assert!(whole.can_receive(1, join(&half, &grow(20).1).signature(1)?));
    assert!(!whole.can_receive(1, opposite.signature(1)?));
    assert!(!whole.can_receive(usize::MAX, other_half.signature(1)?));

    let bytes = parse("contig(0x4000_0000_0000_0000,i8)");
    assert!(bytes.can_receive(usize::MAX, bytes.signature(3)?));
    assert_eq!(bytes.signature(4), Err(Error::Overflow { what: "the number of elements" }));
    Ok(())
}

#[test]
fn the_wire_form_is_fixed_and_the_same_for_every_machine() {
    // `long` is 17 and `i32` is 9, so this is 17 + 9 X modulo 2^127 - 1.
    let hash = (17 + 9 * 31_415_926_535_897_932_384_626_433_832_795_028_846) % (u128::MAX >> 1);
    let wire = [&2u64.to_le_bytes()[..], &hash.to_le_bytes()].concat();
    for &abi in Abi::ALL {
        let signature = Dialect { abi, ..WIDE }.basic(Element::LongInt).signature(1).unwrap();
        assert_eq!(signature.to_bytes()[..], wire);
        assert_eq!(Signature::from_bytes(signature.to_bytes()), signature);
    }
}
