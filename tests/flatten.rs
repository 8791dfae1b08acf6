//! Flattened types: round trips, the fixed format, other machines, and damaged input.

use dtpack::{Abi, BoundsPolicy, Datatype, Dialect, Element, Error, MAX_DEPTH};
use dtpack_oracle::{Domain, Spec, Typemap, bounds_of, cases, for_all};

const SMALL: Domain = Domain { budget: 1 << 11, ..Domain::ANY_ABI };

fn on(abi: &'static Abi, text: &str) -> Datatype {
    Dialect { abi, bounds: BoundsPolicy::Standard }.parse(text).unwrap()
}

fn golden() -> (Datatype, &'static [u8]) {
    let dialect = Dialect { abi: Abi::I686, bounds: BoundsPolicy::Yaksa };
    (
        dialect.parse(include_str!("golden/every-constructor.txt")).unwrap(),
        include_bytes!("golden/every-constructor.flat"),
    )
}

/// Puts a header that passes its checks before `body`.
fn sealed(version: u8, body: &[u8]) -> Vec<u8> {
    let length = (Datatype::FLAT_HEADER_LEN + body.len()) as u64;
    let header =
        [b"DTP", &[version][..], &length.to_le_bytes(), &crc32fast::hash(body).to_le_bytes()].concat();
    [&header, &crc32fast::hash(&header).to_le_bytes()[..], body].concat()
}

#[test]
fn random_types_come_back_as_they_were_built() {
    for_all(2000, cases(SMALL), |case| {
        let (original, flat) = (case.datatype(), case.datatype().flatten());
        assert_eq!(original.flat_size(), flat.len());
        assert_eq!(Datatype::flat_len(&flat[..Datatype::FLAT_HEADER_LEN]), Ok(flat.len()));
        let back = Datatype::unflatten_as_recorded(&flat).unwrap();
        assert_eq!((Spec::of(&back), back.dialect()), (case.spec.clone(), case.dialect));
        assert_eq!((bounds_of(&back), back.flatten()), (bounds_of(&original), flat));
    });
}

#[test]
fn extreme_numbers_and_odd_extents_come_back() {
    for text in [
        "hvector(1,0,-9223372036854775808,i8)",
        "hindexed([0,0,0],[0,9223372036854775807,-9223372036854775808],i8)",
        "indexed([1,2,3],[5,-70000,3000000000],resized(0,-24,i8))",
        "blkindx(0,[1,0],resized(0,9223372036854775805,i8))",
        "blkindx(2,[7,-9],resized(0,0,i8))",
    ] {
        assert_eq!(Datatype::unflatten(&on(Abi::NATIVE, text).flatten()).unwrap().to_string(), text);
    }
}

#[test]
fn the_format_is_as_documented() {
    let body = b"\x06x86_64\x00\x02\x01\x08\x04\x0a\x17\x06\x02\x03\x00\x01\x00\x64\x64\x40\x41";
    assert_eq!(on(Abi::X86_64, "blkhindx(1,[0,100,200],vector(4,2,5,f64))").flatten(), sealed(1, body));
}

#[test]
fn the_golden_file_is_written_and_read() {
    let (datatype, flat) = golden();
    assert_eq!(datatype.flatten(), flat);
    assert_eq!(format!("{:?}", Datatype::unflatten_as_recorded(flat).unwrap()), format!("{datatype:?}"));
}

#[test]
fn a_list_of_short_steps_takes_about_a_byte_an_entry() -> dtpack::Result<()> {
    let displacements = Vec::from_iter((0..10_000i64).map(|i| (1 << 40) + 100 * i + i * i % 97));
    let list = Datatype::indexed_block(1, &displacements, &Datatype::of::<f64>())?;
    assert!(list.flat_size() < 12_000, "{}", list.flat_size());
    assert_eq!(Datatype::unflatten(&list.flatten())?.to_string(), list.to_string());
    Ok(())
}

#[test]
fn shared_children_stay_shared() -> dtpack::Result<()> {
    let twice = |half: Datatype, _| Datatype::structure(&[1, 1], &[0, half.extent()], &[&half, &half]);
    let flat = (0..40).try_fold(on(Abi::X86_64, "i8"), twice)?.flatten();
    assert!(flat.len() < 1000, "{}", flat.len());
    let back = Datatype::unflatten_as_recorded(&flat)?;
    assert_eq!((back.size(), back.flatten()), (1 << 40, flat.clone()));
    assert_eq!(back.for_abi(Abi::S390X)?.flat_size(), flat.len() - 1);
    assert_eq!(back.for_abi(Abi::I686).unwrap_err(), Error::Overflow { what: "the type's size" });
    Ok(())
}

#[test]
fn nesting_takes_no_stack_and_stops_at_the_limit() {
    let check = || {
        let deepest =
            (0..MAX_DEPTH).fold(on(Abi::S390X, "i8"), |child, _| Datatype::contig(1, &child).unwrap());
        assert_eq!(Datatype::unflatten(&deepest.flatten()).unwrap().to_string(), deepest.to_string());

        let varint = |n: u32| [n as u8 | 0x80, (n >> 7) as u8 | 0x80, (n >> 14) as u8];
        let mut body = [&b"\x04i686\x00"[..], &varint(100_000), b"\x00\x02\x06"].concat();
        (0..99_999).for_each(|record| body.extend([0, 2].into_iter().chain(varint(64 + record))));
        body.extend(varint(64 + 99_999));
        assert_eq!(Datatype::unflatten(&sealed(1, &body)).unwrap_err(), Error::TooDeep { limit: MAX_DEPTH });
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    let flat = golden().1;
    for found in 0..flat.len() {
        let expected = if found < Datatype::FLAT_HEADER_LEN { Datatype::FLAT_HEADER_LEN } else { flat.len() };
        assert_eq!(Datatype::unflatten(&flat[..found]).unwrap_err(), Error::FlatLength { expected, found });
    }
    assert!(matches!(Datatype::unflatten(&[flat, &[0]].concat()), Err(Error::FlatLength { .. })));
    for bit in 0..8 * flat.len() {
        let mut damaged = flat.to_vec();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(matches!(Datatype::unflatten_as_recorded(&damaged), Err(Error::BadFlat { .. })), "bit {bit}");
        assert_eq!(Datatype::flat_len(&damaged).is_err(), bit / 8 < Datatype::FLAT_HEADER_LEN, "bit {bit}");
    }
}

#[test]
fn damage_under_valid_checksums_gives_an_error_or_a_sound_type() {
    let body = &golden().1[Datatype::FLAT_HEADER_LEN..];
    for cut in 0..body.len() {
        assert!(Datatype::unflatten_as_recorded(&sealed(1, &body[..cut])).is_err());
    }
    for bit in 0..8 * body.len() {
        let mut damaged = body.to_vec();
        damaged[bit / 8] ^= 1 << (bit % 8);
        if let Ok(other) = Datatype::unflatten_as_recorded(&sealed(1, &damaged)) {
            assert_eq!(bounds_of(&other), bounds_of(&other.dialect().parse(&other.to_string()).unwrap()));
        }
    }
}

#[test]
fn a_malformed_body_is_refused_with_the_reason() {
    let cases: [(&[u8], &str); 9] = [
        (b"\x03vax\x00\x00\x06", "a machine that this version does not know"),
        (b"\x04i686\x07\x00\x06", "a bounds policy is unknown"),
        (b"\x04i686\x00\x00\x3f", "an element is unknown"),
        (b"\x04i686\x00\x00\x06\x06", "goes on after the type"),
        (b"\x04i686\x00\x01\x30\x02\x06\x40", "a constructor is unknown"),
        (b"\x04i686\x00\x01\x00\x02\x40\x40", "used before it is defined"),
        (b"\x04i686\x00\x01\x00\x01\x06\x40", "count is -1, but may not be negative"),
        (b"\x04i686\x00\x01\x06\x02\xff\xff\xff\xff\xff\xff\xff\x7f\x00\x01", "ends too early"),
        (b"\x04i686\x00\x01\x00\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02\x06\x40", "more than 64 bits"),
    ];
    for (body, reason) in cases {
        let message = Datatype::unflatten(&sealed(1, body)).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
    assert_eq!(Datatype::flat_len(&sealed(2, b"")), Err(Error::FlatVersion { found: 2, known: 1 }));
}

#[test]
fn another_machine_gets_the_same_bytes_and_bounds() {
    use Element::*;
    let portable = &[Char, I16, I32, I64, I128, F64, C128, ShortInt, DoubleInt];
    for_all(1500, cases(Domain { elements: portable, ..SMALL }), |case| {
        let original = case.datatype();
        let here = Datatype::unflatten(&original.flatten()).unwrap();
        let there = original.for_abi(Abi::ALL[case.rng().usize(..Abi::ALL.len())]).unwrap();
        assert_eq!(here.dialect(), Dialect { abi: Abi::NATIVE, ..case.dialect });
        for moved in [here, there] {
            assert_eq!(bounds_of(&moved), bounds_of(&original));
            // `Spec::of` forgets the sharing that Yaksa's bounds depend on.
            if case.dialect.bounds == BoundsPolicy::Standard {
                let typemap = Typemap::of(&Spec::of(&moved), moved.dialect()).times(case.count);
                assert_eq!(typemap.entries, case.typemap().entries);
            }
        }
    });
}

#[test]
fn an_element_that_differs_is_named() {
    for (from, to, text, message) in [
        (Abi::X86_64, Abi::I686, "contig(2,ld)", "ld has 16 bytes on x86_64, but 12 on i686"),
        (
            Abi::I686,
            Abi::S390X,
            "struct([1,1],[0,8],[i32,long_int])",
            "long_int has 8 bytes on i686, but 12 on s390x",
        ),
        (Abi::S390X, Abi::X86_64, "cld", "cld is in Binary128 format on s390x, but in X87 on x86_64"),
    ] {
        assert_eq!(on(from, text).for_abi(to).unwrap_err().to_string(), message);
    }
    let foreign = if Abi::NATIVE.size_of(Element::Isize) == 4 { Abi::X86_64 } else { Abi::I686 };
    let refusal = Error::ElementSizeDiffers { element: Element::Isize, from: foreign, to: Abi::NATIVE };
    assert_eq!(Datatype::unflatten(&on(foreign, "isize").flatten()).unwrap_err(), refusal);
}
