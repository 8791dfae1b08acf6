//! MINLOC and MAXLOC on packed pairs of any value and any index. There are too many kinds for a loop each.

use std::cmp::Ordering;

use half::{bf16, f16};

use super::long_double::{Binary128, DoubleDouble, X87};
use super::rule::Stored;
use crate::abi::{Class, FloatFormat, Scalar};

type Compare = unsafe fn(*const u8, *const u8) -> Option<Ordering>;

/// Both numbers must be readable.
unsafe fn compare<T: Stored + PartialOrd>(a: *const u8, b: *const u8) -> Option<Ordering> {
    // SAFETY: the caller's promise.
    unsafe { T::load(a).partial_cmp(&T::load(b)) }
}

/// How to compare such numbers, and their bytes without padding.
fn comparison(number: Scalar) -> (Compare, usize) {
    use {Class::*, FloatFormat as F};
    let function = match (number.class, number.size()) {
        (Float(F::X87), _) => return (compare::<X87<12>>, 10),
        (Float(F::Binary16), _) => compare::<f16>,
        (Float(F::Bfloat16), _) => compare::<bf16>,
        (Float(F::Binary32), _) => compare::<f32>,
        (Float(F::Binary64), _) => compare::<f64>,
        (Float(F::Binary128), _) => compare::<Binary128>,
        (Float(F::DoubleDouble), _) => compare::<DoubleDouble>,
        (Signed, 1) => compare::<i8>,
        (Signed, 2) => compare::<i16>,
        (Signed, 4) => compare::<i32>,
        (Signed, 8) => compare::<i64>,
        (Signed, _) => compare::<i128>,
        (_, 1) => compare::<u8>,
        (_, 2) => compare::<u16>,
        (_, 4) => compare::<u32>,
        (_, 8) => compare::<u64>,
        _ => compare::<u128>,
    };
    (function, number.size())
}

/// Spares the commonest numbers a call. The contract is that of `copy_nonoverlapping`.
#[inline(always)]
unsafe fn copy(source: *const u8, target: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match bytes {
            4 => u32::load(source).store(target),
            8 => u64::load(source).store(target),
            _ => target.copy_from_nonoverlapping(source, bytes),
        }
    }
}

/// Keeps in `target` the pair of each two whose value is `better`.
///
/// # Safety
/// Each side must have so many `bytes` of whole pairs, and they must not overlap.
pub(crate) unsafe fn locate(
    pair: [Scalar; 2],
    better: Ordering,
    source: *const u8,
    target: *mut u8,
    bytes: usize,
) {
    let ([(values, value_bytes), (indices, index_bytes)], index) = (pair.map(comparison), pair[0].size());
    for start in (0..bytes).step_by(index + pair[1].size()) {
        // SAFETY: the caller's promise; a pair starts there on both sides.
        unsafe {
            let (new, old) = (source.add(start), target.add(start));
            let wins = match values(new, old) {
                Some(Ordering::Equal) => indices(new.add(index), old.add(index)).is_some_and(Ordering::is_le),
                order => order == Some(better),
            };
            if wins {
                copy(new, old, value_bytes);
                copy(new.add(index), old.add(index), index_bytes);
            }
        }
    }
}
