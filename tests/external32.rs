//! external32, against the oracle and against bytes that every machine must write and read alike.

use std::ffi::{c_long, c_ulong};

use bytemuck::bytes_of;
use dtpack::{Abi, ByteOrder, Datatype, Dialect, Element, Error, FloatFormat};
use dtpack_oracle::spec::{basic, blkindx, contig, vector};
use dtpack_oracle::{Case, Domain, cases, check, for_all};

#[test]
fn random_types_convert_as_the_oracle_does() {
    for_all(500, cases(Domain { budget: 1 << 12, ..Domain::NATIVE }), check::external32);
    for_all(500, cases(Domain { budget: 1 << 10, ..Domain::ANY_ABI }), check::external32);
}

#[test]
fn long_types_of_plain_elements_convert_as_the_oracle_does() {
    use Element::*;
    let mixed = [I8, I16, F32, F64, C128, I128, DoubleInt, ShortInt];
    for elements in [&[I16][..], &[F32], &[F64], &[C64], Vec::leak(mixed.into())] {
        for_all(40, cases(Domain { elements, full: true, ..Domain::NATIVE }), check::external32);
    }
}

#[test]
fn every_element_of_every_machine_in_every_kind_of_loop() {
    let list = [40, 3, 17, 9, 3, 30, 22, 50, 1, 12, 44];
    for (&abi, seed) in Abi::ALL.iter().zip(0..) {
        for one in Element::ALL.iter().map(|&element| basic(element)) {
            for spec in [contig(63, &one), vector(5, 3, 70, &one), blkindx(1, &list, &one)] {
                check::external32(&Case {
                    spec,
                    dialect: Dialect { abi, ..Dialect::NATIVE },
                    count: 1,
                    seed,
                });
            }
        }
    }
}

fn hex(digits: &str) -> Vec<u8> {
    let digits = digits.replace(' ', "");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

fn encode(datatype: &Datatype, native: &[u8]) -> Result<Vec<u8>, Error> {
    datatype.items(1).allow_misaligned().external32().pack_to_vec(native)
}

fn decode(datatype: &Datatype, external: &str) -> Result<Vec<u8>, Error> {
    let mut native = vec![0xee; datatype.true_extent() as usize];
    datatype.items(1).allow_misaligned().external32().unpack(&hex(external), &mut native)?;
    Ok(native)
}

/// The machines whose numbers this one can read.
fn dialects() -> impl Iterator<Item = Dialect> {
    let order = if cfg!(target_endian = "big") { ByteOrder::Big } else { ByteOrder::Little };
    Abi::ALL
        .iter()
        .filter(move |abi| abi.byte_order() == order)
        .map(|&abi| Dialect { abi, ..Dialect::NATIVE })
}

/// 1.0 and -2.5.
fn long_doubles(abi: &Abi) -> [Vec<u8>; 2] {
    let values = match abi.long_double_format() {
        FloatFormat::X87 => ["0000000000000080 ff3f", "00000000000000a0 00c0"].map(hex),
        FloatFormat::Binary128 => [0x3fff_0000u128, 0xc000_4000].map(|top| (top << 96).to_ne_bytes().into()),
        _ => [1f64, -2.5].map(|value| value.to_ne_bytes().into()),
    };
    values.map(|mut bytes| {
        bytes.resize(abi.size_of(Element::LongDouble), 0);
        bytes
    })
}

#[test]
fn every_machine_writes_and_reads_the_same_record() {
    use Element::*;
    const GOLDEN: &str = "41 fffe 01020304 fffffffe fffffffe fffffffffffffffd 20ac 3fc00000 c004000000000000 \
        3f800000bf800000 3fff0000000000000000000000000000 c0004000000000000000000000000000";
    for dialect in dialects() {
        let integer = |element, value: i64| {
            let size = dialect.abi.size_of(element);
            let start = if cfg!(target_endian = "big") { 8 - size } else { 0 };
            (element, value.to_ne_bytes()[start..][..size].to_vec())
        };
        let [one, minus_two_and_a_half] = long_doubles(dialect.abi);
        let fields = [
            integer(Char, 0x41),
            integer(I16, -2),
            integer(I32, 0x0102_0304),
            integer(Long, -2),
            integer(ULong, 0xffff_fffe),
            integer(Isize, -3),
            integer(WChar, 0x20ac),
            (F32, 1.5f32.to_ne_bytes().into()),
            (F64, (-2.5f64).to_ne_bytes().into()),
            (C64, bytes_of(&[1f32, -1.0]).into()),
            (LongDouble, one),
            (LongDouble, minus_two_and_a_half),
        ];
        let (mut record, mut offsets) = (Vec::new(), Vec::new());
        for (element, bytes) in &fields {
            record.resize(record.len().next_multiple_of(dialect.abi.align_of(*element)), 0xee);
            offsets.push(record.len() as i64);
            record.extend(bytes);
        }
        let members = fields.map(|(element, _)| basic(element));
        let datatype = dtpack_oracle::spec::structure(&[1; 12], &offsets, &members).build(dialect).unwrap();
        assert_eq!(encode(&datatype, &record), Ok(hex(GOLDEN)), "{}", dialect.abi.name());
        assert_eq!(decode(&datatype, GOLDEN), Ok(record), "{}", dialect.abi.name());
    }
}

#[test]
fn a_value_that_does_not_fit_is_refused_before_anything_is_written() {
    let (longs, mut packed) = (Datatype::basic(Element::Long), [7; 12]);
    let outcome = longs.items(3).external32().pack(&[1, -1, c_long::MIN], &mut packed);
    if size_of::<c_ulong>() == 8 {
        assert_eq!(
            (outcome, packed),
            (Err(Error::DoesNotFit { element: Element::Long, offset: 8 }), [7; 12])
        );
    } else {
        assert_eq!((outcome, &packed[..]), (Ok(12), &hex("00000001 ffffffff 80000000")[..]));
    }

    for dialect in dialects() {
        let refused = |element| Err(Error::DoesNotFit { element, offset: 0 });
        let address = decode(&dialect.basic(Element::Isize), "00000001 00000000");
        assert_eq!(address == refused(Element::Isize), dialect.abi.size_of(Element::Isize) == 4);

        let two_to_the_1024 =
            decode(&dialect.basic(Element::LongDouble), "43ff0000 00000000 00000000 00000000");
        let reaches_it =
            matches!(dialect.abi.long_double_format(), FloatFormat::X87 | FloatFormat::Binary128);
        assert_eq!(two_to_the_1024 == refused(Element::LongDouble), !reaches_it);
    }
}

#[test]
#[cfg(target_endian = "little")]
fn x87_numbers_are_rounded_to_the_nearest() {
    let real = Dialect { abi: Abi::I686, ..Dialect::NATIVE }.basic(Element::LongDouble);
    for (external, native) in [
        ("3fff 0000000000000001 000000000000", "0000000000000080 ff3f 0000"), // A tie, down to even.
        ("3fff 0000000000000003 000000000000", "0200000000000080 ff3f 0000"), // A tie, up to even.
        ("3fff 0000000000000001 000000000001", "0100000000000080 ff3f 0000"),
        ("3fff ffffffffffffffff ffffffffffff", "0000000000000080 0040 0000"), // Into the exponent.
        ("0000 ffffffffffffffff ffffffffffff", "0000000000000080 0100 0000"), // Out of the subnormals.
        ("7fff 0000000000000000 000000000001", "00000000000000c0 ff7f 0000"), // Still a NaN.
    ] {
        assert_eq!(decode(&real, external), Ok(hex(native)), "{external}");
    }
    let too_large = decode(&real, "7ffe ffffffffffffffff ffffffffffff");
    assert_eq!(too_large, Err(Error::DoesNotFit { element: Element::LongDouble, offset: 0 }));
}

#[test]
#[cfg(target_endian = "little")]
fn a_copy_converts_between_machines_or_changes_nothing() {
    let on = |abi, element| Dialect { abi, ..Dialect::NATIVE }.basic(element);
    for element in [Element::Long, Element::Isize] {
        let (wide, narrow) = (on(Abi::X86_64, element), on(Abi::I686, element));
        let (mut source, mut target) = (Vec::from_iter(-5000..5000i64), vec![7i32; 10_000]);
        let (from, to) =
            (wide.items(10_000).allow_misaligned().external32(), narrow.items(10_000).external32());
        let size = from.packed_size().unwrap();

        source[9999] = 1 << 31;
        let refusal = Error::DoesNotFit { element, offset: size / 10_000 * 9999 };
        assert_eq!(from.copy_to(&source, &to, &mut target), Err(refusal));
        assert_eq!(target, [7; 10_000]);

        source[9999] = 4999;
        assert_eq!(from.copy_to(&source, &to, &mut target), Ok(size));
        assert_eq!(target, Vec::from_iter(-5000..5000));
    }
}

#[test]
fn any_bool_but_zero_unpacks_as_true() {
    let (flag, mut flags) = (Datatype::of::<bool>(), [9u8; 4]);
    flag.items(4).external32().unpack(&[0, 1, 2, 0x80], &mut flags).unwrap();
    assert_eq!(flags, [0, 1, 1, 1]);
}
