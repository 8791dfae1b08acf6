//! Cursors whose pieces split elements.

use bytemuck::cast_slice;
use dtpack::{Datatype, Error, Op};

const NUMBERS: [f64; 4] = [1.0, 2.0, 3.0, 4.0];

#[test]
fn a_sum_is_unpacked_from_pieces_of_any_length() {
    let double = Datatype::of::<f64>();
    for length in 1..=32 {
        let mut sums = [10.0; 4];
        let mut unpacker = double.items(4).reduce(Op::Sum).unpacker(&mut sums).unwrap();
        for piece in cast_slice(&NUMBERS).chunks(length) {
            assert_eq!(unpacker.unpack(piece), Ok(piece.len()));
        }
        assert_eq!(unpacker.unpack(&[0]), Err(Error::PackedTooLong { room: 0, found: 1 }));
        assert_eq!(sums, [11.0, 12.0, 13.0, 14.0]);
    }
}

#[test]
fn external32_is_packed_into_pieces_of_any_length() {
    let double = Datatype::of::<f64>();
    for length in 1..=32 {
        let (mut packer, mut packed) = (double.items(4).external32().packer(&NUMBERS).unwrap(), [0; 32]);
        for piece in packed.chunks_mut(length) {
            assert_eq!(packer.pack(piece), Ok(piece.len()));
        }
        assert_eq!(packed, NUMBERS.map(f64::to_be_bytes).as_flattened());
    }
}

#[test]
fn whole_elements_are_split_only_where_none_fits() {
    let (double, mut packed) = (Datatype::of::<f64>(), [0; 48]);
    let mut packer = double.items(4).whole_elements().packer(&NUMBERS).unwrap();
    for (room, length) in [(12, 8), (3, 3), (2, 2), (12, 11), (12, 8), (12, 0)] {
        assert_eq!(packer.pack(&mut packed[packer.position()..][..room]), Ok(length));
    }
    assert_eq!(&packed[..32], cast_slice::<_, u8>(&NUMBERS));
}

#[test]
fn a_sum_is_not_packed_into_part_of_an_element() {
    let (double, mut packed) = (Datatype::of::<f64>(), [0; 12]);
    let mut packer = double.items(4).reduce(Op::Sum).packer(&NUMBERS).unwrap();
    assert_eq!(packer.pack(&mut packed[..3]), Err(Error::InsideElement { offset: 3, start: 0 }));
    assert_eq!(packer.pack(&mut packed), Err(Error::InsideElement { offset: 12, start: 8 }));
    assert_eq!((packer.position(), packed), (0, [0; 12]));
}

#[test]
#[cfg(target_endian = "little")]
fn a_piece_with_a_misfit_leaves_a_carried_element_unwritten() {
    let i686 = dtpack::Dialect { abi: dtpack::Abi::I686, ..dtpack::Dialect::NATIVE };
    let (size, mut sizes) = (i686.basic(dtpack::Element::Usize), [9u32; 6]);
    let stream = [1u64, 2, 3, 4, 5, 1 << 40].map(u64::to_be_bytes);
    let mut unpacker = size.items(6).external32().unpacker(&mut sizes).unwrap();
    let (first, second) = stream.as_flattened().split_at(3);
    assert_eq!(unpacker.unpack(first), Ok(3));
    assert_eq!(
        unpacker.unpack(second),
        Err(Error::DoesNotFit { element: dtpack::Element::Usize, offset: 40 })
    );
    assert_eq!(unpacker.position(), 3);
    assert_eq!(sizes, [9; 6]);
}
