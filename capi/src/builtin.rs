//! Yaksa's predefined types.

use dtpack::Element::{self, *};
use dtpack::{BoundsPolicy, Constructor, Datatype, Dialect, Result};

pub const DIALECT: Dialect = Dialect { bounds: BoundsPolicy::Yaksa, ..Dialect::NATIVE };

/// The handle of the type that has no data and no bounds.
pub const NULL: u64 = 0;

/// The highest handle of a predefined type.
pub const LAST: u64 = ELEMENTS.len() as u64;

/// `int_fast16_t` and `int_fast32_t`, then their unsigned forms, as the target's C library has them.
const FAST: [Element; 4] = cfg_select! {
    all(target_os = "linux", target_env = "gnu") => { [Isize, Isize, Usize, Usize] }
    any(target_vendor = "apple", all(windows, target_env = "gnu")) => { [I16, I32, U16, U32] }
    _ => { [I32, I32, U32, U32] }
};

/// The elements of handles 1 and up, in the order of `yaksa.h` and then `dtpack.h`.
#[rustfmt::skip]
const ELEMENTS: [Element; 71] = [
    Bool, Char, SChar, UChar, WChar,
    I8, I16, I32, I64, U8, U16, U32, U64,
    I32, U32, I16, U16, Long, ULong, I64, U64, // int, short, long, long long
    I8, FAST[0], FAST[1], I64, U8, FAST[2], FAST[3], U64,
    I8, I16, I32, I64, U8, U16, U32, U64, // int_leastN_t
    Byte, I64, U64, Usize, Isize, Usize, Isize, // intmax_t, size_t, intptr_t, ptrdiff_t
    F32, F64, LongDouble, C64, C128, ComplexLongDouble,
    FloatInt, DoubleInt, LongInt, IntInt, ShortInt, LongDoubleInt,
    Logical1, Logical2, Logical4, Logical8, Logical16, I128, U128,
    F16, Bf16, F128, C32, C256, FloatFloat, DoubleDouble, Packed,
];

/// Every predefined type, in the order of the handles.
pub fn all() -> impl Iterator<Item = Result<Datatype>> {
    // Unlike `Dialect::basic`, this reports a lack of memory.
    let basic = |element| DIALECT.build(Constructor::Basic(element));
    let null = basic(Byte).and_then(|byte| Datatype::contig(0, &byte));
    [null].into_iter().chain(ELEMENTS.into_iter().map(basic))
}
