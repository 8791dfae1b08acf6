//! Plain reference conversions between this machine's byte order and external32.

use dtpack::{Abi, Element, FloatFormat};
use rustc_apfloat::ieee::{Double, Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use crate::arithmetic::{is_logical, read, read_real, sign_extend, write, write_real};

/// The MPI standard's size for an integer or a real.
pub fn size_of(element: Element) -> usize {
    use Element::*;
    match element {
        Byte | Bool | Char | SChar | UChar | I8 | U8 | Logical1 | Packed => 1,
        WChar | I16 | U16 | F16 | Bf16 | Logical2 => 2,
        I32 | U32 | Long | ULong | F32 | Logical4 => 4,
        I64 | U64 | Isize | Usize | F64 | Logical8 => 8,
        I128 | U128 | LongDouble | F128 | Logical16 => 16,
        _ => panic!("{element} is not one number"),
    }
}

/// The bits of an integer of `from` bytes as one of `to` bytes, if its value survives.
fn resize(bits: u128, element: Element, from: usize, to: usize) -> Option<u128> {
    let value = |bits: u128, size: usize| match element {
        Element::Long | Element::Isize => sign_extend(bits, size) as u128,
        _ => bits & u128::MAX >> (128 - 8 * size),
    };
    Some(value(bits, from)).filter(|&wide| value(wide, to) == wide)
}

fn convert<A: FloatConvert<B>, B: Float>(value: A) -> Option<B> {
    Some(value.convert(&mut false).value).filter(|converted| converted.is_finite() == value.is_finite())
}

/// The external form of one integer or real, if it fits.
pub fn encode(element: Element, abi: &Abi, native: &[u8]) -> Option<Vec<u8>> {
    let double = |bytes| convert::<Double, Quad>(read_real(bytes));
    let bits = match (element, abi.long_double_format()) {
        // Infinities and NaNs keep their fraction, where the library would quiet a signalling one.
        (Element::LongDouble, FloatFormat::X87) if read(&native[..10]) >> 63 & 0xffff == 0xffff => {
            read(&native[8..10]) << 112 | (read(&native[..8]) % (1 << 63)) << 49
        }
        (Element::LongDouble, FloatFormat::X87) => {
            convert::<X87DoubleExtended, Quad>(read_real(native))?.to_bits()
        }
        (Element::LongDouble, FloatFormat::Binary64) => double(native)?.to_bits(),
        (Element::LongDouble, FloatFormat::DoubleDouble) => match double(native)? {
            high if high.is_zero() || !high.is_finite() => high.to_bits(),
            high => (high + double(&native[8..])?).value.to_bits(),
        },
        _ => resize(read(native), element, native.len(), size_of(element))?,
    };
    Some(bits.to_be_bytes()[16 - size_of(element)..].to_vec())
}

/// The native form of one integer or real, if it fits.
pub fn decode(element: Element, abi: &Abi, external: &[u8]) -> Option<Vec<u8>> {
    let bits = external.iter().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
    let (quad, mut native) = (Quad::from_bits(bits), vec![0; abi.size_of(element)]);
    match (element, abi.long_double_format()) {
        (Element::LongDouble, FloatFormat::X87) if quad.is_nan() && bits.trailing_zeros() >= 49 => {
            write(bits >> 112 << 64 | 1 << 63 | bits << 16 >> 65, &mut native[..10])
        }
        (Element::LongDouble, FloatFormat::X87) => {
            write_real(convert::<_, X87DoubleExtended>(quad)?, &mut native)
        }
        (Element::LongDouble, FloatFormat::Binary64) => write_real(convert::<_, Double>(quad)?, &mut native),
        (Element::LongDouble, FloatFormat::DoubleDouble) => {
            let high: Double = convert(quad)?;
            write_real(high, &mut native);
            if high.is_finite() {
                write_real(convert::<Quad, Double>((quad - convert(high)?).value)?, &mut native[8..]);
            }
        }
        _ if is_logical(element) => write((bits != 0).into(), &mut native),
        _ => write(resize(bits, element, external.len(), native.len())?, &mut native),
    }
    Some(native)
}
