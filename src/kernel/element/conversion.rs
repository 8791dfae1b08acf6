//! Numbers to and from external32: big-endian, in the sizes that the MPI standard fixes.

use std::marker::PhantomData;

use num_traits::PrimInt;
use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert};

use super::Loops;
use super::long_double::{DoubleDouble, X87};
use super::rule::{Code, Rule, Stored};
use crate::abi::{Abi, Class, Element, FloatFormat, Parts, Scalar};
use crate::kernel::Isa;

/// Finds the first of so many adjacent, readable source values that does not fit.
pub(crate) type Scan = unsafe fn(*const u8, usize) -> Option<usize>;

/// How one kind of scalar crosses in one direction.
#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    pub loops: Loops,
    /// `None` if every value fits.
    pub first_misfit: Option<Scan>,
}

impl Conversion {
    /// Between `scalar` and its `external` bytes.
    pub fn of(scalar: Scalar, external: usize, to_typed: bool, isa: Isa) -> Self {
        use {Class::*, FloatFormat as F};
        let between = match (scalar.class, scalar.size(), external) {
            (Bool, 1, _) if to_typed => Self::truth::<u8>,
            (Bool, 2, _) if to_typed => Self::truth::<u16>,
            (Bool, 4, _) if to_typed => Self::truth::<u32>,
            (Bool, 8, _) if to_typed => Self::truth::<u64>,
            (Bool, _, _) if to_typed => Self::truth::<u128>,
            (Float(F::X87), 12, _) => Self::between::<PaddedX87<12>, u128>,
            (Float(F::X87), _, _) => Self::between::<PaddedX87<16>, u128>,
            (Float(F::DoubleDouble), _, _) => Self::between::<DoubleDouble, u128>,
            (Float(F::Binary64), _, 16) => Self::between::<Binary64, u128>,
            (Signed, 8, 4) => Self::between::<i64, i32>,
            (Signed, 4, 8) => Self::between::<i32, i64>,
            (_, 8, 4) => Self::between::<u64, u32>,
            (_, 4, 8) => Self::between::<u32, u64>,
            (_, 4, 2) => Self::between::<u32, u16>,
            (_, 1, _) => Self::reordering::<u8>,
            (_, 2, _) => Self::reordering::<u16>,
            (_, 4, _) => Self::reordering::<u32>,
            (_, 8, _) => Self::reordering::<u64>,
            _ => Self::reordering::<u128>,
        };
        between(to_typed, isa)
    }

    /// Whether external32 holds just the bytes of `element`, each scalar's in big-endian order.
    pub fn only_reorders(element: Element, abi: &Abi) -> bool {
        let (Parts::Single(value) | Parts::Complex(value) | Parts::Pair(value, _)) = abi.parts(element);
        element.external_size() == abi.size_of(element)
            && !matches!(
                value.class,
                Class::Bool | Class::Float(FloatFormat::X87 | FloatFormat::DoubleDouble)
            )
    }

    fn truth<T: Stored + PrimInt>(_: bool, isa: Isa) -> Self {
        Self { loops: Loops::of::<Truth<T>>(isa), first_misfit: None }
    }

    fn reordering<T: Stored + PrimInt>(_: bool, isa: Isa) -> Self {
        Self { loops: Loops::of::<Reorder<T>>(isa), first_misfit: None }
    }

    fn between<N, E>(to_typed: bool, isa: Isa) -> Self
    where
        N: Stored + Default + TryFrom<E>,
        E: Stored + PrimInt + TryFrom<N>,
    {
        // Widening always fits, and binary128 holds the range of every `long double`.
        match to_typed {
            true => Self {
                loops: Loops::of::<Decode<N, E>>(isa),
                first_misfit: (N::SIZE <= E::SIZE).then_some(|source, count| {
                    // SAFETY: the caller of `first_misfit` vouches for the values.
                    unsafe { position(source, count, |value| N::try_from(E::from_be(value)).is_err()) }
                }),
            },
            false => Self {
                loops: Loops::of::<Encode<N, E>>(isa),
                first_misfit: (N::SIZE > E::SIZE).then_some(|source, count| {
                    // SAFETY: the caller of `first_misfit` vouches for the values.
                    unsafe { position(source, count, |value: N| E::try_from(value).is_err()) }
                }),
            },
        }
    }
}

/// # Safety
/// `count` adjacent values at `source` are readable.
unsafe fn position<T: Stored>(source: *const u8, count: usize, is_it: impl Fn(T) -> bool) -> Option<usize> {
    // SAFETY: the caller's.
    (0..count).position(|index| is_it(unsafe { T::load(source.add(index * T::SIZE)) }))
}

struct Reorder<T>(PhantomData<T>);

impl<T: Stored + PrimInt> Rule for Reorder<T> {
    type Source = T;
    type Target = T;
    const CODE: Code = if T::SIZE < 16 { Code::Unrolled } else { Code::Scalar };

    #[inline(always)]
    fn apply(source: T, _: impl FnOnce() -> T) -> T {
        source.to_be()
    }
}

/// In external32 anything but zero is true, while C, Rust and gfortran allow only 0 and 1.
struct Truth<T>(PhantomData<T>);

impl<T: Stored + PrimInt> Rule for Truth<T> {
    type Source = T;
    type Target = T;
    const CODE: Code = if T::SIZE == 1 { Code::Vectors } else { Code::Scalar };

    #[inline(always)]
    fn apply(source: T, _: impl FnOnce() -> T) -> T {
        if source.is_zero() { source } else { T::one() }
    }
}

/// From the native `N` to the external `E`. A scan has shown that the value fits.
struct Encode<N, E>(PhantomData<(N, E)>);

impl<N: Stored, E: Stored + PrimInt + TryFrom<N>> Rule for Encode<N, E> {
    type Source = N;
    type Target = E;
    const CODE: Code = Code::Scalar;

    #[inline(always)]
    fn apply(source: N, _: impl FnOnce() -> E) -> E {
        E::try_from(source).unwrap_or(E::zero()).to_be()
    }
}

/// The reverse of `Encode`.
struct Decode<N, E>(PhantomData<(N, E)>);

impl<N: Stored + Default + TryFrom<E>, E: Stored + PrimInt> Rule for Decode<N, E> {
    type Source = E;
    type Target = N;
    const CODE: Code = Code::Scalar;

    #[inline(always)]
    fn apply(source: E, _: impl FnOnce() -> N) -> N {
        N::try_from(E::from_be(source)).unwrap_or_default()
    }
}

/// A finite number that would round to infinity.
pub(super) struct TooLarge;

/// An x87 number whose padding is never read but is written as zeros.
#[derive(Clone, Copy)]
struct PaddedX87<const SIZE: usize>(X87<SIZE>);

impl<const SIZE: usize> Stored for PaddedX87<SIZE> {
    const SIZE: usize = SIZE;

    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        // SAFETY: the caller's.
        Self(unsafe { X87::load(from) })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: the padding belongs to the element.
        unsafe {
            self.0.store(to);
            to.add(10).write_bytes(0, SIZE - 10);
        }
    }
}

impl<const SIZE: usize> Default for PaddedX87<SIZE> {
    fn default() -> Self {
        Self(X87 { significand: 0, sign_and_exponent: 0 })
    }
}

// The two formats share their sign and exponent. x87 spells out the leading bit, and has a shorter fraction.
const FRACTION_BITS: u32 = 112;
const EXTRA_BITS: u32 = FRACTION_BITS - 63;
const LEADING_BIT: u64 = 1 << 63;
const QUIET_BIT: u64 = 1 << 62;
const TOP_EXPONENT: u16 = 0x7fff;

impl<const SIZE: usize> From<PaddedX87<SIZE>> for u128 {
    #[inline]
    fn from(PaddedX87(X87 { significand, sign_and_exponent: head }): PaddedX87<SIZE>) -> u128 {
        let (head, fraction) = match (head & TOP_EXPONENT, significand & LEADING_BIT) {
            (0, 0) | (1.., LEADING_BIT) => (head, significand & !LEADING_BIT),
            // The unit reads a leading one under exponent 0 as under exponent 1, and a missing one as NaN.
            (0, _) => (head | 1, significand & !LEADING_BIT),
            _ => (head | TOP_EXPONENT, significand | QUIET_BIT),
        };
        u128::from(head) << FRACTION_BITS | u128::from(fraction) << EXTRA_BITS
    }
}

impl<const SIZE: usize> TryFrom<u128> for PaddedX87<SIZE> {
    type Error = TooLarge;

    #[inline]
    fn try_from(bits: u128) -> Result<Self, TooLarge> {
        let exponent = |bits: u128| (bits >> FRACTION_BITS) as u16 & TOP_EXPONENT;
        let (last_kept, extra) = (bits >> EXTRA_BITS & 1, (1 << EXTRA_BITS) - 1);
        let rounded = match exponent(bits) {
            // A NaN must not lose its whole payload.
            TOP_EXPONENT if bits & extra != 0 => bits | u128::from(QUIET_BIT) << EXTRA_BITS,
            TOP_EXPONENT => bits,
            // To nearest, ties to even; a carry moves into the exponent.
            _ => {
                Some(bits + extra / 2 + last_kept).filter(|&r| exponent(r) < TOP_EXPONENT).ok_or(TooLarge)?
            }
        };
        let leading = if exponent(rounded) == 0 { 0 } else { LEADING_BIT };
        let significand = (rounded >> EXTRA_BITS) as u64 & !LEADING_BIT | leading;
        Ok(Self(X87 { significand, sign_and_exponent: (rounded >> FRACTION_BITS) as u16 }))
    }
}

/// A `long double` that is only a `double`.
#[derive(Clone, Copy, Default)]
struct Binary64(u64);

impl Stored for Binary64 {}

#[inline(never)]
fn to_quad(double: u64) -> Quad {
    Double::from_bits(double.into()).convert(&mut false).value
}

#[inline(never)]
fn to_double(quad: Quad) -> Result<u64, TooLarge> {
    let double: Double = quad.convert(&mut false).value;
    if double.is_finite() == quad.is_finite() { Ok(double.to_bits() as u64) } else { Err(TooLarge) }
}

impl From<Binary64> for u128 {
    fn from(Binary64(bits): Binary64) -> u128 {
        to_quad(bits).to_bits()
    }
}

impl TryFrom<u128> for Binary64 {
    type Error = TooLarge;

    fn try_from(bits: u128) -> Result<Self, TooLarge> {
        to_double(Quad::from_bits(bits)).map(Self)
    }
}

impl From<DoubleDouble> for u128 {
    #[inline(never)]
    fn from(DoubleDouble(high, low): DoubleDouble) -> u128 {
        let (high, low) = (to_quad(high), to_quad(low));
        if high.is_finite_non_zero() { (high + low).value } else { high }.to_bits()
    }
}

impl TryFrom<u128> for DoubleDouble {
    type Error = TooLarge;

    #[inline(never)]
    fn try_from(bits: u128) -> Result<Self, TooLarge> {
        let quad = Quad::from_bits(bits);
        let high = to_double(quad)?;
        Ok(Self(high, if quad.is_finite() { to_double((quad - to_quad(high)).value)? } else { 0 }))
    }
}
