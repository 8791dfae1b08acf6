//! Plain reference arithmetic on elements as bytes in this machine's order. Every real is computed in software.

use dtpack::{Abi, Element, FloatFormat, Op};
use rustc_apfloat::{Float, ieee, ppc};

use crate::{Entry, scalars_of};

/// Evaluates `$body` with `$F` as the software type of a format.
macro_rules! with_format {
    ($format:expr, $F:ident => $body:expr) => {
        with_format!(@ $format, $F, $body, Binary16 ieee::Half, Bfloat16 ieee::BFloat, Binary32 ieee::Single,
            Binary64 ieee::Double, X87 ieee::X87DoubleExtended, Binary128 ieee::Quad,
            DoubleDouble ppc::DoubleDouble)
    };
    (@ $format:expr, $F:ident, $body:expr, $($name:ident $type:ty),*) => {
        match $format {
            $(FloatFormat::$name => {
                type $F = $type;
                $body
            })*
            other => panic!("name the software type of {other:?}"),
        }
    };
}

/// The integer in `bytes`, without its sign.
pub(crate) fn read(bytes: &[u8]) -> u128 {
    let append = |value, &byte| value << 8 | u128::from(byte);
    match cfg!(target_endian = "big") {
        true => bytes.iter().fold(0, append),
        false => bytes.iter().rev().fold(0, append),
    }
}

pub(crate) fn sign_extend(value: u128, size: usize) -> i128 {
    (value << (128 - 8 * size)) as i128 >> (128 - 8 * size)
}

pub(crate) fn write(value: u128, bytes: &mut [u8]) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
    if cfg!(target_endian = "big") {
        bytes.reverse();
    }
}

pub(crate) fn read_real<F: Float>(bytes: &[u8]) -> F {
    F::from_bits(in_memory_order::<F>(read(&bytes[..F::BITS / 8])))
}

pub(crate) fn write_real<F: Float>(value: F, bytes: &mut [u8]) {
    write(in_memory_order::<F>(value.to_bits()), &mut bytes[..F::BITS / 8]);
}

/// The larger half of a double-double comes first in either byte order.
fn in_memory_order<F: Float>(bits: u128) -> u128 {
    let is_swapped = cfg!(target_endian = "big") && F::PRECISION == ppc::DoubleDouble::PRECISION;
    if is_swapped { bits.rotate_left(64) } else { bits }
}

pub(crate) fn format_of(element: Element, abi: &Abi) -> Option<FloatFormat> {
    Some(match element {
        Element::F16 => FloatFormat::Binary16,
        Element::Bf16 => FloatFormat::Bfloat16,
        Element::F32 => FloatFormat::Binary32,
        Element::F64 => FloatFormat::Binary64,
        Element::F128 => FloatFormat::Binary128,
        Element::LongDouble => abi.long_double_format(),
        _ => return None,
    })
}

/// The integers and reals in an entry: two for a pair or a complex number.
pub fn numbers_of(entry: Entry, abi: &Abi) -> Vec<Entry> {
    let element = match entry.element {
        Element::C32 => Element::F16,
        Element::C256 => Element::F128,
        Element::C64 => Element::F32,
        Element::C128 => Element::F64,
        Element::ComplexLongDouble => Element::LongDouble,
        _ => return scalars_of(entry, abi).collect(),
    };
    [0, abi.size_of(element) as i64].map(|within| Entry { element, offset: entry.offset + within }).into()
}

fn is_complex(element: Element) -> bool {
    matches!(
        element,
        Element::C32 | Element::C64 | Element::C128 | Element::C256 | Element::ComplexLongDouble
    )
}

pub(crate) fn is_logical(element: Element) -> bool {
    use Element::*;
    matches!(element, Bool | Logical1 | Logical2 | Logical4 | Logical8 | Logical16)
}

/// Whether `op` is defined on `element`.
pub fn applies(op: Op, element: Element, abi: &Abi) -> bool {
    let numbers = numbers_of(Entry { element, offset: 0 }, abi);
    match op {
        _ if is_complex(element) => matches!(op, Op::Sum | Op::Prod),
        Op::MinLoc | Op::MaxLoc => numbers.len() == 2,
        Op::Sum | Op::Prod | Op::Min | Op::Max => !is_logical(element),
        _ if format_of(numbers[0].element, abi).is_some() => false,
        Op::LogicalAnd | Op::LogicalOr | Op::LogicalXor => true,
        _ => !is_logical(element),
    }
}

/// Whether the integer or real in `bytes` is NaN.
pub fn is_nan(element: Element, abi: &Abi, bytes: &[u8]) -> bool {
    format_of(element, abi).is_some_and(|format| with_format!(format, F => read_real::<F>(bytes).is_nan()))
}

fn compare(element: Element, abi: &Abi, a: &[u8], b: &[u8]) -> Option<std::cmp::Ordering> {
    match format_of(element, abi) {
        Some(format) => with_format!(format, F => read_real::<F>(a).partial_cmp(&read_real(b))),
        None if abi.is_signed(element) => {
            sign_extend(read(a), a.len()).partial_cmp(&sign_extend(read(b), b.len()))
        }
        None => read(a).partial_cmp(&read(b)),
    }
}

/// Copies a number, but for the padding of an x87 one.
fn assign(element: Element, abi: &Abi, source: &[u8], target: &mut [u8]) {
    let size = if format_of(element, abi) == Some(FloatFormat::X87) { 10 } else { abi.size_of(element) };
    target[..size].copy_from_slice(&source[..size]);
}

/// MINLOC or MAXLOC on one value and its index.
pub(crate) fn locate(op: Op, elements: [Element; 2], abi: &Abi, source: [&[u8]; 2], target: [&mut [u8]; 2]) {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let [values, indices] = [0, 1].map(|half| compare(elements[half], abi, source[half], target[half]));
    let better = if op == Op::MinLoc { Less } else { Greater };
    if values == Some(better) || (values == Some(Equal) && matches!(indices, Some(Less | Equal))) {
        (0..2).for_each(|half| assign(elements[half], abi, source[half], target[half]));
    }
}

/// `target = op(source, target)` on one packed element.
pub fn combine(op: Op, element: Element, abi: &Abi, source: &[u8], target: &mut [u8]) {
    use std::cmp::Ordering::{Greater, Less};
    let better = Some(if op == Op::Min { Less } else { Greater });
    if let [first, second] = numbers_of(Entry { element, offset: 0 }, abi)[..] {
        let (source, source_2) = source.split_at(abi.size_of(first.element));
        let (target, target_2) = target.split_at_mut(source.len());
        if op == Op::Prod && is_complex(element) {
            with_format!(format_of(first.element, abi).unwrap(), F => {
                let [real, imaginary] = complex_product::<F>([source, source_2, target, target_2].map(read_real));
                write_real(real, target);
                write_real(imaginary, target_2);
            });
        } else if matches!(op, Op::MinLoc | Op::MaxLoc) {
            locate(op, [first.element, second.element], abi, [source, source_2], [target, target_2]);
        } else {
            combine(op, first.element, abi, source, target);
            combine(op, second.element, abi, source_2, target_2);
        }
    } else if matches!(op, Op::Min | Op::Max) {
        if compare(element, abi, target, source) != better {
            assign(element, abi, source, target);
        }
    } else if let Some(format) = format_of(element, abi) {
        with_format!(format, F => {
            let (a, b) = (read_real::<F>(source), read_real::<F>(target));
            write_real(if op == Op::Sum { (a + b).value } else { multiply(a, b) }, target);
        });
    } else {
        let (a, b) = (read(source), read(target));
        let result = match op {
            Op::Sum => a.wrapping_add(b),
            Op::Prod => a.wrapping_mul(b),
            Op::LogicalAnd => (a != 0 && b != 0).into(),
            Op::LogicalOr => (a != 0 || b != 0).into(),
            Op::LogicalXor => ((a != 0) != (b != 0)).into(),
            Op::BitAnd => a & b,
            Op::BitOr => a | b,
            Op::BitXor => a ^ b,
            _ => panic!("{op} does not apply to {element}"),
        };
        write(result, target);
    }
}

/// A double-double product is not correctly rounded, so it is spelled out as POWER computes it.
fn multiply<F: Float>(x: F, y: F) -> F {
    if F::PRECISION != ppc::DoubleDouble::PRECISION {
        return (x * y).value;
    }
    let halves = |z: F| [0, 64].map(|shift| ieee::Double::from_bits((z.to_bits() >> shift) as u64 as u128));
    let ([a, b], [c, d]) = (halves(x), halves(y));
    let ac = (a * c).value;
    let rest = (a.mul_add(d, (b * c).value).value + a.mul_add(c, -ac).value).value;
    let high = if ac.is_finite_non_zero() { (ac + rest).value } else { ac };
    let has_low = ac.is_finite_non_zero() && high.is_finite();
    let low = if has_low { ((ac - high).value + rest).value.to_bits() } else { 0 };
    F::from_bits(low << 64 | high.to_bits())
}

/// (a + bi)(c + di) by the rules of C's Annex G.
fn complex_product<F: Float>(mut parts: [F; 4]) -> [F; 2] {
    let terms = |[a, b, c, d]: [F; 4]| [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| multiply(x, y));
    let product = |parts| {
        let [ac, bd, ad, bc] = terms(parts);
        [(ac - bd).value, (ad + bc).value]
    };
    let plain = product(parts);
    if !plain.iter().all(|x| x.is_nan()) || !parts.iter().chain(&terms(parts)).any(|x| x.is_infinite()) {
        return plain;
    }
    for factor in parts.chunks_mut(2) {
        let is_infinite = factor.iter().any(|x| x.is_infinite());
        for x in factor.iter_mut().filter(|x| is_infinite || x.is_nan()) {
            *x = F::from_u128(x.is_infinite().into()).value.copy_sign(*x);
        }
    }
    product(parts).map(|x| multiply(F::INFINITY, x))
}

/// Writes a random integer or real. Ties, zeros, infinities, NaNs and inexact results all occur.
pub fn draw_number(element: Element, abi: &Abi, rng: &mut fastrand::Rng, bytes: &mut [u8]) {
    let Some(format) = format_of(element, abi) else {
        return write(if rng.bool() { rng.u128(..) } else { rng.i128(-2..3) as u128 }, bytes);
    };
    with_format!(format, F => {
        let magnitude = match rng.u8(..32) {
            0 => F::INFINITY,
            1 => F::NAN,
            2 => F::SMALLEST,
            3 => F::from_u128(3).value.scalbn(F::MAX_EXP - 1),
            4..12 => F::from_u128(rng.u128(..3)).value,
            _ => {
                let digits = rng.u128(..) >> (128 - F::PRECISION);
                F::from_u128(digits).value.scalbn(rng.i32(-4..5) - F::PRECISION as i32)
            }
        };
        write_real(if rng.bool() { magnitude } else { -magnitude }, bytes);
    });
}
