//! Arithmetic on the formats of `long double` that Rust has no type for.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Sub};

use rustc_apfloat::ieee::{Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, ppc};

use super::rule::{Both, Stored};

/// The x87 unit's ten bytes, in `SIZE` bytes of storage whose padding is neither read nor written.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct X87<const SIZE: usize> {
    pub significand: u64,
    pub sign_and_exponent: u16,
}

#[derive(Clone, Copy)]
pub(super) struct Binary128(u128);

/// The larger part, then the smaller, in either byte order.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct DoubleDouble(pub u64, pub u64);

impl Stored for Binary128 {}
impl Stored for DoubleDouble {}

impl<const SIZE: usize> Stored for X87<SIZE> {
    const SIZE: usize = SIZE;

    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        // SAFETY: these ten are the value's data bytes.
        let Both::<_, _>(significand, sign_and_exponent) = unsafe { Both::load(from) };
        Self { significand, sign_and_exponent }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: these ten are the value's data bytes.
        unsafe { Both::<_, _>(self.significand, self.sign_and_exponent).store(to) }
    }
}

#[derive(Clone, Copy)]
enum Arithmetic {
    Add,
    Sub,
    Mul,
}

/// A format that `rustc_apfloat` can compute in.
trait Emulated: Copy {
    type Soft: Float;

    fn to_bits(self) -> u128;
    fn from_bits(bits: u128) -> Self;

    fn from_single(value: f32) -> Self;

    #[inline(always)]
    fn compute(self, arithmetic: Arithmetic, other: Self) -> Self {
        Self::from_bits(soft_compute::<Self::Soft>(self.to_bits(), arithmetic, other.to_bits()))
    }

    #[inline(always)]
    fn compare(self, other: Self) -> Option<Ordering> {
        soft_compare::<Self::Soft>(self.to_bits(), other.to_bits())
    }
}

#[inline(never)]
fn soft_compute<F: Float>(a: u128, arithmetic: Arithmetic, b: u128) -> u128 {
    let (a, b) = (F::from_bits(a), F::from_bits(b));
    let result = match arithmetic {
        Arithmetic::Add => a + b,
        Arithmetic::Sub => a - b,
        Arithmetic::Mul => a * b,
    };
    result.value.to_bits()
}

#[inline(never)]
fn soft_compare<F: Float>(a: u128, b: u128) -> Option<Ordering> {
    F::from_bits(a).partial_cmp(&F::from_bits(b))
}

fn widen<F: Float>(value: f32) -> u128
where
    Single: FloatConvert<F>,
{
    Single::from_bits(value.to_bits().into()).convert(&mut false).value.to_bits()
}

impl Emulated for Binary128 {
    type Soft = Quad;

    fn to_bits(self) -> u128 {
        self.0
    }

    fn from_bits(bits: u128) -> Self {
        Self(bits)
    }

    fn from_single(value: f32) -> Self {
        Self(widen::<Quad>(value))
    }
}

impl Emulated for DoubleDouble {
    type Soft = ppc::DoubleDouble;

    fn to_bits(self) -> u128 {
        u128::from(self.1) << 64 | u128::from(self.0)
    }

    fn from_bits(bits: u128) -> Self {
        Self(bits as u64, (bits >> 64) as u64)
    }

    fn from_single(value: f32) -> Self {
        Self(f64::from(value).to_bits(), 0)
    }

    /// C's product on POWER fuses one of the two cross terms, and so differs from the library's in its last bits.
    #[inline(never)]
    fn compute(self, arithmetic: Arithmetic, other: Self) -> Self {
        if !matches!(arithmetic, Arithmetic::Mul) {
            return Self::from_bits(soft_compute::<Self::Soft>(self.to_bits(), arithmetic, other.to_bits()));
        }
        let [a, a_low, b, b_low] = [self.0, self.1, other.0, other.1].map(f64::from_bits);
        let leading = a * b;
        if leading == 0.0 || !leading.is_finite() {
            return Self(leading.to_bits(), 0);
        }
        let rest = a.mul_add(b_low, a_low * b) + a.mul_add(b, -leading);
        let high = leading + rest;
        Self(high.to_bits(), if high.is_finite() { (leading - high + rest).to_bits() } else { 0 })
    }
}

/// Loads `$second` and then `$first` into the x87 unit, and runs `$code`, which must pop both.
#[allow(unused_macros, reason = "only x86 has the unit")]
macro_rules! x87 {
    ($first:expr, $second:expr, $code:literal $(, $flag:ident)*) => {
        // SAFETY: both operands point to ten bytes of a local, and the unit's stack is left empty as it was found.
        unsafe {
            std::arch::asm!(
                "fld tbyte ptr [{1}]", "fld tbyte ptr [{0}]", $code,
                in(reg) $first, in(reg) $second, $(lateout(reg_byte) $flag,)*
                out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
                out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
                options(nostack),
            )
        }
    };
}

impl<const SIZE: usize> Emulated for X87<SIZE> {
    type Soft = X87DoubleExtended;

    fn to_bits(self) -> u128 {
        u128::from(self.sign_and_exponent) << 64 | u128::from(self.significand)
    }

    fn from_bits(bits: u128) -> Self {
        Self { significand: bits as u64, sign_and_exponent: (bits >> 64) as u16 }
    }

    fn from_single(value: f32) -> Self {
        Self::from_bits(widen::<X87DoubleExtended>(value))
    }

    cfg_if::cfg_if! {
        // Windows sets the unit to round to 53 bits.
        if #[cfg(all(any(target_arch = "x86", target_arch = "x86_64"), not(windows), not(miri)))] {
            #[inline(always)]
            fn compute(mut self, arithmetic: Arithmetic, other: Self) -> Self {
                match arithmetic {
                    Arithmetic::Add => x87!(&raw mut self, &raw const other, "faddp; fstp tbyte ptr [{0}]"),
                    Arithmetic::Sub => x87!(&raw mut self, &raw const other, "fsub st, st(1); fstp tbyte ptr [{0}]; fstp st(0)"),
                    Arithmetic::Mul => x87!(&raw mut self, &raw const other, "fmulp; fstp tbyte ptr [{0}]"),
                }
                self
            }

            #[inline(always)]
            fn compare(self, other: Self) -> Option<Ordering> {
                let (unordered, less, equal): (u8, u8, u8);
                x87!(
                    &raw const self, &raw const other, "fucomip st, st(1); fstp st(0); setp {2}; setb {3}; sete {4}",
                    unordered, less, equal
                );
                (unordered == 0).then_some(match (less, equal) {
                    (0, 0) => Ordering::Greater,
                    (0, _) => Ordering::Equal,
                    _ => Ordering::Less,
                })
            }
        }
    }
}

macro_rules! operators {
    ($($type:ty),*) => {$(
        operators!(@ $type, Add add, Sub sub, Mul mul);

        impl From<f32> for $type {
            fn from(value: f32) -> Self {
                Self::from_single(value)
            }
        }

        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                self.compare(*other) == Some(Ordering::Equal)
            }
        }

        impl PartialOrd for $type {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.compare(*other)
            }
        }
    )*};
    (@ $type:ty, $($operator:ident $method:ident),*) => {$(
        impl $operator for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.compute(Arithmetic::$operator, other)
            }
        }
    )*};
}

operators!(X87<12>, X87<16>, Binary128, DoubleDouble);
