//! Reductions of single numbers, by the rules in `docs/reductions.md`.

use core::ops::{Add, Mul};

/// What a run is made of.
#[derive(Clone, Copy, PartialEq)]
pub struct Number(u8);

const SIZE_BITS: u8 = 7;
const SIGNED: u8 = 1 << 3;
const REAL: u8 = 1 << 4;

impl Number {
    /// `_Float16`.
    pub const F16: Self = Self(REAL | 1);
    /// `__bf16`.
    pub const BF16: Self = Self(REAL | SIGNED | 1);
    /// `float`.
    pub const F32: Self = Self(REAL | 2);
    /// `double`.
    pub const F64: Self = Self(REAL | 3);

    /// An integer of 1, 2, 4, 8 or 16 bytes.
    pub const fn integer(size: usize, is_signed: bool) -> Self {
        Self(size.trailing_zeros() as u8 | if is_signed { SIGNED } else { 0 })
    }

    /// Its bytes.
    pub const fn size(self) -> u32 {
        1 << (self.0 & SIZE_BITS)
    }

    /// The low bits of a level that is a run of it.
    pub const fn code(self) -> u8 {
        self.0
    }

    pub(crate) const fn from_code(code: u8) -> Self {
        Self(code)
    }
}

/// The reductions that act on one number at a time.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "they are dtpack's `Op`s")]
#[repr(u32)]
pub enum Operation {
    Sum,
    Prod,
    Min,
    Max,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
    BitAnd,
    BitOr,
    BitXor,
}

use Operation::*;

#[inline(always)]
fn of_reals<T: PartialOrd + Add<Output = T> + Mul<Output = T>>(operation: u32, source: T, target: T) -> T {
    match operation {
        _ if operation == Sum as u32 => source + target,
        _ if operation == Prod as u32 => source * target,
        _ if keeps_target(operation, &source, &target) => target,
        _ => source,
    }
}

#[inline(always)]
fn keeps_target<T: PartialOrd>(operation: u32, source: &T, target: &T) -> bool {
    if operation == Min as u32 { target < source } else { target > source }
}

/// A sum or a product of 16-bit reals is exact enough in 32 bits to be rounded only once in effect.
#[inline(always)]
fn of_halves(
    operation: u32,
    source: u16,
    target: u16,
    widen: impl Fn(u16) -> f32,
    round: impl Fn(f32) -> u16,
) -> u16 {
    match operation <= Prod as u32 {
        true => round(of_reals(operation, widen(source), widen(target))),
        false if keeps_target(operation, &widen(source), &widen(target)) => target,
        false => source,
    }
}

/// The two exponents' biases differ by this factor.
const F16_SCALE: f32 = (1u128 << 112) as f32;
const F32_INFINITY: u32 = f32::INFINITY.to_bits();
const F16_INFINITY: u32 = 0x7c00;

#[inline(always)]
fn from_f16(half: u16) -> f32 {
    let magnitude = u32::from(half & 0x7fff);
    let wide = match magnitude >= F16_INFINITY {
        true => magnitude << 13 | F32_INFINITY,
        false => (f32::from_bits(magnitude << 13) * F16_SCALE).to_bits(),
    };
    f32::from_bits(wide | u32::from(half >> 15) << 31)
}

#[inline(always)]
fn to_f16(real: f32) -> u16 {
    let magnitude = real.to_bits() & !(1 << 31);
    let half = if magnitude > F32_INFINITY {
        F16_INFINITY | 1 << 9
    } else if magnitude < (127 - 14) << 23 {
        // The last bit of a half weighs as much as a subnormal's, so this sum rounds the number as needed.
        (f32::from_bits(magnitude) + 0.5).to_bits() - 0.5f32.to_bits()
    } else {
        (rounded_off(magnitude, 13) - (112 << 10)).min(F16_INFINITY)
    };
    (half | real.to_bits() >> 31 << 15) as u16
}

#[inline(always)]
fn to_bf16(real: f32) -> u16 {
    if real.is_nan() { 0x7fc0 } else { rounded_off(real.to_bits(), 16) as u16 }
}

/// To nearest, and a tie to even.
#[inline(always)]
fn rounded_off(number: u32, bits: u32) -> u32 {
    (number + (1 << (bits - 1)) - 1 + (number >> bits & 1)) >> bits
}

macro_rules! of_integers {
    ($($name:ident: $type:ty),*) => {$(
        /// `sign` is the sign bit of a signed number, and otherwise zero.
        #[inline(always)]
        fn $name(operation: u32, source: $type, target: $type, sign: $type) -> $type {
            match operation {
                _ if operation == Sum as u32 => source.wrapping_add(target),
                _ if operation == Prod as u32 => source.wrapping_mul(target),
                _ if operation == LogicalAnd as u32 => (source != 0 && target != 0).into(),
                _ if operation == LogicalOr as u32 => (source | target != 0).into(),
                _ if operation == LogicalXor as u32 => ((source != 0) != (target != 0)).into(),
                _ if operation == BitAnd as u32 => source & target,
                _ if operation == BitOr as u32 => source | target,
                _ if operation == BitXor as u32 => source ^ target,
                _ if keeps_target(operation, &(source ^ sign), &(target ^ sign)) => target,
                _ => source,
            }
        }
    )*};
}

of_integers!(of_words: u64, of_double_words: u128);

/// A GPU refuses a misaligned load or store, and dtpack does not.
#[inline(always)]
unsafe fn load(address: *const u8, size: u32) -> u64 {
    // SAFETY: the caller has so many bytes there, at most eight.
    unsafe {
        match if address.addr() as u32 & (size - 1) == 0 { size } else { 1 } {
            8 => address.cast::<u64>().read(),
            4 => address.cast::<u32>().read().into(),
            2 => address.cast::<u16>().read().into(),
            _ => (0..size).fold(0, |bits, byte| {
                bits | u64::from(address.add(byte as usize).read()).wrapping_shl(8 * byte)
            }),
        }
    }
}

#[inline(always)]
unsafe fn store(address: *mut u8, size: u32, bits: u64) {
    // SAFETY: as for `load`.
    unsafe {
        match if address.addr() as u32 & (size - 1) == 0 { size } else { 1 } {
            8 => address.cast::<u64>().write(bits),
            4 => address.cast::<u32>().write(bits as u32),
            2 => address.cast::<u16>().write(bits as u16),
            _ => {
                (0..size).for_each(|byte| address.add(byte as usize).write(bits.wrapping_shr(8 * byte) as u8))
            }
        }
    }
}

/// # Safety
/// Both must hold such a number, in little-endian order, and the operation must apply to it.
#[inline(always)]
pub(crate) unsafe fn combine(operation: u32, number: Number, source: *const u8, target: *mut u8) {
    let (size, is_signed) = (number.size().min(8), number.0 & SIGNED != 0);
    // SAFETY: the caller's promise.
    unsafe {
        let (a, b) = (load(source, size), load(target, size));
        let result = match number {
            Number::F64 => of_reals(operation, f64::from_bits(a), f64::from_bits(b)).to_bits(),
            Number::F32 => {
                of_reals(operation, f32::from_bits(a as u32), f32::from_bits(b as u32)).to_bits().into()
            }
            Number::F16 => of_halves(operation, a as u16, b as u16, from_f16, to_f16).into(),
            Number::BF16 => of_halves(
                operation,
                a as u16,
                b as u16,
                |half| f32::from_bits(u32::from(half) << 16),
                to_bf16,
            )
            .into(),
            _ if number.size() == 16 => {
                let whole = |low: u64, address: *const u8| {
                    u128::from(low) | u128::from(load(address.add(8), 8)) << 64
                };
                let both = of_double_words(
                    operation,
                    whole(a, source),
                    whole(b, target),
                    u128::from(is_signed) << 127,
                );
                store(target.add(8), 8, (both >> 64) as u64);
                both as u64
            }
            _ => of_words(operation, a, b, u64::from(is_signed).wrapping_shl(8 * size - 1)),
        };
        store(target, size, result);
    }
}
