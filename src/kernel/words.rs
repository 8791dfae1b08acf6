//! Several narrow values in one register, so that they take one load or store between them.

use std::mem::MaybeUninit;

use super::moves;

/// Whether the optimiser can be kept from turning one load back into several.
const HAS_WORDS: bool =
    cfg!(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_endian = "little", not(miri)));

/// `BYTES` at `from` in the low end of a word. They may be uninitialised, so they pass through assembly.
#[inline(always)]
unsafe fn load<const BYTES: usize>(from: *const u8) -> u64 {
    let mut bytes = MaybeUninit::<u64>::zeroed();
    // SAFETY: the caller vouches for the bytes, and the assembly has no instruction.
    unsafe {
        moves::exact::<BYTES>(from, bytes.as_mut_ptr().cast());
        cfg_select! {
            any(target_arch = "x86_64", target_arch = "aarch64") => {
                let word;
                std::arch::asm!("/* {} */", inout(reg) bytes => word, options(pure, nomem, nostack, preserves_flags));
                word
            }
            _ => { unreachable!("there are no words") }
        }
    }
}

/// `N` entries of a list.
///
/// # Safety
/// The list must have them.
#[inline(always)]
pub unsafe fn entries<const N: usize>(list: *const i32) -> [isize; N] {
    // SAFETY: each load is of one entry, or of an even one with the next.
    std::array::from_fn(
        #[inline(always)]
        |index| unsafe {
            match HAS_WORDS && N.is_multiple_of(2) {
                true => (load::<8>(list.add(index & !1).cast()) >> (index % 2 * 32)) as i32 as isize,
                false => *list.add(index) as isize,
            }
        },
    )
}

/// Moves four adjacent runs of `W` bytes, which is at most four, to their own places, in this `order`.
///
/// # Safety
/// As for each of the moves.
#[inline(always)]
pub unsafe fn scatter<const W: usize>(from: *const u8, to: *mut u8, offsets: [isize; 4], order: [usize; 4]) {
    let to = offsets.map(|offset| to.wrapping_offset(offset));
    // SAFETY: each load is of some of the runs, and each store is one run.
    unsafe {
        let words = match (HAS_WORDS, W) {
            (false, _) => None,
            (true, 1) => Some([load::<4>(from), 0]),
            (true, 2) => Some([load::<8>(from), 0]),
            (true, _) => Some([load::<8>(from), load::<8>(from.add(8))]),
        };
        for index in order {
            let byte = index * W;
            match words {
                Some(words) => {
                    moves::exact::<W>((words[byte / 8] >> (byte % 8 * 8)).to_le_bytes().as_ptr(), to[index])
                }
                None => moves::exact::<W>(from.add(byte), to[index]),
            }
        }
    }
}
