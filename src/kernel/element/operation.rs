//! The reductions: what each computes, and which loops serve each kind of number.

use std::fmt;
use std::marker::PhantomData;
use std::num::Wrapping;
use std::ops::{Add, Mul, Sub};

use half::{bf16, f16};
use num_traits::PrimInt;

use super::Loops;
use super::long_double::{Binary128, DoubleDouble, X87};
use super::rule::{Both, Code, Rule, Stored};
use crate::abi::{Class, FloatFormat, Scalar};
use crate::kernel::Isa;

/// A way to combine the value that arrives (the source) with the one already there (the destination).
///
/// ```
/// use dtpack::{Datatype, Op};
///
/// assert!(Datatype::of::<f64>().supports(Op::Max));
/// assert!(!Datatype::of::<f64>().supports(Op::BitXor));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// The sum. Integers wrap.
    Sum,
    /// The product. Integers wrap.
    Prod,
    /// The lesser value; the source if they are equal or either is NaN.
    Min,
    /// The greater value; the source if they are equal or either is NaN.
    Max,
    /// 1 if both are non-zero, else 0.
    LogicalAnd,
    /// 1 if either is non-zero, else 0.
    LogicalOr,
    /// 1 if exactly one is non-zero, else 0.
    LogicalXor,
    /// The bits set in both.
    BitAnd,
    /// The bits set in either.
    BitOr,
    /// The bits set in exactly one.
    BitXor,
    /// The pair with the lesser value, or on a tie the lower index; the destination if either value is NaN.
    MinLoc,
    /// The pair with the greater value, or on a tie the lower index; the destination if either value is NaN.
    MaxLoc,
}

impl Op {
    /// Every operation.
    pub const ALL: [Op; 12] = {
        use Op::*;
        [Sum, Prod, Min, Max, LogicalAnd, LogicalOr, LogicalXor, BitAnd, BitOr, BitXor, MinLoc, MaxLoc]
    };
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A real or an integer.
trait Number: Stored {
    /// What its commonest operation, the sum, deserves.
    const CODE: Code;
}

macro_rules! numbers {
    ($code:ident: $($type:ty),*) => { $(impl Number for $type { const CODE: Code = Code::$code; })* };
}

numbers!(Unrolled: i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
numbers!(Scalar: i128, u128, f16, bf16, X87<12>, X87<16>, Binary128, DoubleDouble);

impl<T: Number> Number for Wrapping<T>
where
    Self: Stored,
{
    const CODE: Code = T::CODE;
}

const fn rarer(code: Code) -> Code {
    match code {
        Code::Scalar => Code::Scalar,
        _ => Code::Vectors,
    }
}

macro_rules! rules {
    ($($name:ident($($bound:tt)*), $code:expr, |$source:ident, $target:ident| $result:expr;)*) => {$(
        struct $name<T>(PhantomData<T>);

        impl<T: Number + $($bound)*> Rule for $name<T> {
            type Source = T;
            type Target = T;
            const CODE: Code = $code;

            #[inline(always)]
            fn apply($source: T, target: impl FnOnce() -> T) -> T {
                let $target = target();
                $result
            }
        }
    )*};
}

rules! {
    Sum(Add<Output = T>), T::CODE, |a, b| a + b;
    Prod(Mul<Output = T>), rarer(T::CODE), |a, b| a * b;
    Min(PartialOrd), rarer(T::CODE), |a, b| if b < a { b } else { a };
    Max(PartialOrd), rarer(T::CODE), |a, b| if b > a { b } else { a };
    LogicalAnd(PrimInt), rarer(T::CODE), |a, b| truth(!a.is_zero() & !b.is_zero());
    LogicalOr(PrimInt), rarer(T::CODE), |a, b| truth(!(a | b).is_zero());
    LogicalXor(PrimInt), rarer(T::CODE), |a, b| truth(a.is_zero() != b.is_zero());
    BitAnd(PrimInt), rarer(T::CODE), |a, b| a & b;
    BitOr(PrimInt), rarer(T::CODE), |a, b| a | b;
    BitXor(PrimInt), rarer(T::CODE), |a, b| a ^ b;
}

#[inline(always)]
fn truth<T: PrimInt>(holds: bool) -> T {
    if holds { T::one() } else { T::zero() }
}

trait Real: Stored + PartialOrd + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    fn of(value: f32) -> Self;

    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    fn is_infinite(self) -> bool {
        self == Self::of(f32::INFINITY) || self == Self::of(f32::NEG_INFINITY)
    }
}

macro_rules! reals {
    ($convert:ident: $($type:ty),*) => {$(
        impl Real for $type {
            fn of(value: f32) -> Self {
                Self::$convert(value)
            }
        }
    )*};
}

reals!(from_f32: f16);
reals!(from: f32, f64, X87<12>, X87<16>, Binary128, DoubleDouble);

struct ComplexProd<T>(PhantomData<T>);

impl<T: Real> Rule for ComplexProd<T> {
    type Source = Both<T, T>;
    type Target = Both<T, T>;
    const CODE: Code = Code::Scalar;

    #[inline(always)]
    fn apply(source: Both<T, T>, target: impl FnOnce() -> Both<T, T>) -> Both<T, T> {
        let target = target();
        let product = schoolbook_product(source, target);
        match product.0.is_nan() && product.1.is_nan() {
            true => infinite_product(source, target).unwrap_or(product),
            false => product,
        }
    }
}

#[inline(always)]
fn schoolbook_product<T: Real>(Both(a, b): Both<T, T>, Both(c, d): Both<T, T>) -> Both<T, T> {
    Both(a * c - b * d, a * d + b * c)
}

/// C's Annex G: a product with an infinite factor, or one that overflowed, is an infinity, not NaN.
#[cold]
fn infinite_product<T: Real>(x: Both<T, T>, y: Both<T, T>) -> Option<Both<T, T>> {
    let (zero, infinity) = (T::of(0.0), T::of(f32::INFINITY));
    if ![x.0, x.1, y.0, y.1, x.0 * y.0, x.1 * y.1, x.0 * y.1, x.1 * y.0].into_iter().any(T::is_infinite) {
        return None;
    }
    // A zero's sign cannot show in the result, which is an infinity or NaN.
    let direction = |z: Both<T, T>| {
        let part = |part: T| match z.0.is_infinite() || z.1.is_infinite() {
            true if part.is_infinite() => T::of(if part > zero { 1.0 } else { -1.0 }),
            false if !part.is_nan() => part,
            _ => zero,
        };
        Both(part(z.0), part(z.1))
    };
    let Both(real, imaginary) = schoolbook_product(direction(x), direction(y));
    Some(Both(infinity * real, infinity * imaginary))
}

/// MAXLOC or MINLOC, on pairs with `FROM` bytes of padding in the source and `TO` in the target.
struct Locate<T, I, const MAX: bool, const FROM: usize, const TO: usize>(PhantomData<(T, I)>);

impl<T: Stored + PartialOrd, I: Stored + PartialOrd, const MAX: bool, const FROM: usize, const TO: usize> Rule
    for Locate<T, I, MAX, FROM, TO>
{
    type Source = Both<T, I, FROM>;
    type Target = Both<T, I, TO>;
    const CODE: Code = Code::Scalar;

    #[inline(always)]
    fn apply(Both(value, index): Self::Source, target: impl FnOnce() -> Self::Target) -> Self::Target {
        let old = target();
        let is_better = if MAX { value > old.0 } else { value < old.0 };
        if is_better || (value == old.0 && index <= old.1) { Both(value, index) } else { old }
    }
}

/// Evaluates `$body` with `$T` as the type of a real that C has complex numbers and pairs of.
macro_rules! with_real {
    ($scalar:expr, $T:ident => $body:expr) => {
        with_real!(@ $scalar, $T, $body, (Binary32, _) f32, (Binary64, _) f64, (X87, 12) X87<12>,
            (X87, 16) X87<16>, (Binary128, _) Binary128, (DoubleDouble, _) DoubleDouble)
    };
    (@ $scalar:expr, $T:ident, $body:expr, $(($format:ident, $size:pat) $type:ty),*) => {
        match ($scalar.class, $scalar.size()) {
            $((Class::Float(FloatFormat::$format), $size) => {
                type $T = $type;
                $body
            })*
            _ => None,
        }
    };
}

impl Op {
    /// The loops for integers or reals, if the operation applies to them.
    pub(crate) fn on_scalars(self, scalar: Scalar, isa: Isa) -> Option<Loops> {
        let signed = scalar.class == Class::Signed;
        match (scalar.class, scalar.size()) {
            (Class::Bool, _) if !matches!(self, Op::LogicalAnd | Op::LogicalOr | Op::LogicalXor) => None,
            (Class::Float(FloatFormat::Binary16), _) => self.on_reals::<f16>(isa),
            (Class::Float(FloatFormat::Bfloat16), _) => self.on_reals::<bf16>(isa),
            (Class::Float(_), _) => with_real!(scalar, T => self.on_reals::<T>(isa)),
            (_, 1) => self.on_integers::<u8, i8>(signed, isa),
            (_, 2) => self.on_integers::<u16, i16>(signed, isa),
            (_, 4) => self.on_integers::<u32, i32>(signed, isa),
            (_, 8) => self.on_integers::<u64, i64>(signed, isa),
            _ => self.on_integers::<u128, i128>(signed, isa),
        }
    }

    /// The loops for the product of complex numbers with parts of this kind.
    pub(crate) fn complex_product(part: Scalar, isa: Isa) -> Option<Loops> {
        match part.class {
            Class::Float(FloatFormat::Binary16) => Some(Loops::of::<ComplexProd<f16>>(isa)),
            _ => with_real!(part, T => Some(Loops::of::<ComplexProd<T>>(isa))),
        }
    }

    /// The loops of MINLOC or MAXLOC for pairs with this kind of value. Only the typed side has padding.
    pub(crate) fn on_pairs(self, value: Scalar, index: Scalar, to_typed: bool, isa: Isa) -> Option<Loops> {
        match (value.class, value.size()) {
            (_, 4) if index != Scalar::INT => self.locate::<f32, f32, 0, 0>(isa),
            _ if index != Scalar::INT => self.locate::<f64, f64, 0, 0>(isa),
            (Class::Signed, 2) if to_typed => self.locate::<i16, i32, 0, 2>(isa),
            (Class::Signed, 2) => self.locate::<i16, i32, 2, 0>(isa),
            (Class::Signed, 4) => self.locate::<i32, i32, 0, 0>(isa),
            (Class::Signed, 8) => self.locate::<i64, i32, 0, 0>(isa),
            _ => with_real!(value, T => self.locate::<T, i32, 0, 0>(isa)),
        }
    }

    fn locate<T: Stored + PartialOrd, I: Stored + PartialOrd, const FROM: usize, const TO: usize>(
        self,
        isa: Isa,
    ) -> Option<Loops> {
        match self {
            Op::MinLoc => Some(Loops::of::<Locate<T, I, false, FROM, TO>>(isa)),
            Op::MaxLoc => Some(Loops::of::<Locate<T, I, true, FROM, TO>>(isa)),
            _ => None,
        }
    }

    fn on_reals<T: Number + PartialOrd + Add<Output = T> + Mul<Output = T>>(self, isa: Isa) -> Option<Loops> {
        match self {
            Op::Sum => Some(Loops::of::<Sum<T>>(isa)),
            Op::Prod => Some(Loops::of::<Prod<T>>(isa)),
            Op::Min => Some(Loops::of::<Min<T>>(isa)),
            Op::Max => Some(Loops::of::<Max<T>>(isa)),
            _ => None,
        }
    }

    /// Only comparisons depend on the sign, so the rest use the unsigned type `U` for both.
    fn on_integers<U: Number + PrimInt, S: Number + PrimInt>(self, signed: bool, isa: Isa) -> Option<Loops>
    where
        Wrapping<U>: Number + Add<Output = Wrapping<U>> + Mul<Output = Wrapping<U>>,
    {
        Some(match self {
            Op::Sum => Loops::of::<Sum<Wrapping<U>>>(isa),
            Op::Prod => Loops::of::<Prod<Wrapping<U>>>(isa),
            Op::Min if signed => Loops::of::<Min<S>>(isa),
            Op::Max if signed => Loops::of::<Max<S>>(isa),
            Op::Min => Loops::of::<Min<U>>(isa),
            Op::Max => Loops::of::<Max<U>>(isa),
            Op::LogicalAnd => Loops::of::<LogicalAnd<U>>(isa),
            Op::LogicalOr => Loops::of::<LogicalOr<U>>(isa),
            Op::LogicalXor => Loops::of::<LogicalXor<U>>(isa),
            Op::BitAnd => Loops::of::<BitAnd<U>>(isa),
            Op::BitOr => Loops::of::<BitOr<U>>(isa),
            Op::BitXor => Loops::of::<BitXor<U>>(isa),
            Op::MinLoc | Op::MaxLoc => return None,
        })
    }
}
