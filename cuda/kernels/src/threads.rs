//! The work of one thread. Each function has the contract of [`Thread`](crate::Thread).

use core::array::from_fn;

use crate::arithmetic::{Number, combine};
use crate::job::{Buffers, Job, THREADS};
use crate::locate::{Cursor, Index, Width, locate};

/// One of a thread's words.
#[derive(Clone, Copy)]
struct Word<I> {
    /// A word outside the piece stands in for its first, so that nothing branches until the store.
    is_wanted: bool,
    /// From the piece's first word.
    packed: I,
    typed: Cursor<I>,
}

#[inline(always)]
unsafe fn words_of<I: Index, const N: usize, const HAS_TABLES: bool>(
    job: &Job,
    tables: *const u8,
    block: u32,
    thread: u32,
) -> [Word<I>; N] {
    let low_bits = |number: u32, bits: u32| number & (1u32.wrapping_shl(bits) - 1);
    let of = |number: u32| I::of(number.into());
    let (tile_row, step) = (job.tiles.quotient(block), THREADS.wrapping_shr(job.row_bits));
    let tile_column = block - tile_row * job.tiles.value as u32;
    let above = thread.wrapping_shr(job.column_bits);
    let row = of(tile_row) * of(1u32.wrapping_shl(job.row_bits)) + of(low_bits(above, job.row_bits));
    let within =
        low_bits(thread, job.column_bits) | above.wrapping_shr(job.row_bits).wrapping_shl(job.column_bits);
    let column = of(tile_column) * of(step * N as u32) + of(within);

    let start = I::of(job.first_row.wrapping_sub(job.first)) + row * I::of(job.row);
    let columns: [I; N] = from_fn(|k| column + of(k as u32 * step));
    let is_wanted: [bool; N] =
        from_fn(|k| (columns[k] < I::of(job.row)) & (start + columns[k] < I::of(job.length)));
    let packed: [I; N] = from_fn(|k| if is_wanted[k] { start + columns[k] } else { I::of(0) });
    // SAFETY: these positions lie in the piece.
    let typed = unsafe { locate::<I, N, HAS_TABLES>(job, tables, from_fn(|k| I::of(job.first) + packed[k])) };
    from_fn(|k| Word { is_wanted: is_wanted[k], packed: packed[k], typed: typed[k] })
}

impl<I: Index> Word<I> {
    /// The source and the target, for words of `1 << word_bits` bytes.
    #[inline(always)]
    fn sides(self, job: &Job, buffers: Buffers, word_bits: u32) -> (*mut u8, *mut u8) {
        let typed = (self.typed.offset + self.typed.position).signed().wrapping_shl(word_bits);
        let typed = buffers.typed.wrapping_offset(typed as isize);
        let packed = buffers.packed.wrapping_add(self.packed.unsigned().wrapping_shl(word_bits) as usize);
        if job.unpacks != 0 { (packed, typed) } else { (typed, packed) }
    }
}

#[inline(always)]
pub unsafe fn copy<W: Width, T: Copy, const N: usize, const HAS_TABLES: bool>(
    job: &Job,
    buffers: Buffers,
    block: u32,
    thread: u32,
) {
    // SAFETY: the job is for these buffers, and its words are aligned on both sides.
    unsafe {
        let words = words_of::<W::Index, N, HAS_TABLES>(job, buffers.tables, block, thread);
        let sides: [_; N] = from_fn(|k| words[k].sides(job, buffers, size_of::<T>().trailing_zeros()));
        let values: [T; N] = from_fn(|k| sides[k].0.cast::<T>().read());
        for k in 0..N {
            if words[k].is_wanted {
                sides[k].1.cast::<T>().write(values[k]);
            }
        }
    }
}

/// A number may have several words. The thread with its first one does the work.
#[inline(always)]
pub unsafe fn reduce<W: Width, const N: usize, const HAS_TABLES: bool>(
    job: &Job,
    buffers: Buffers,
    block: u32,
    thread: u32,
) {
    // SAFETY: the job is for these buffers, and no two of its numbers overlap in the target.
    unsafe {
        for word in words_of::<W::Index, N, HAS_TABLES>(job, buffers.tables, block, thread) {
            let number = Number::from_code(word.typed.level as u8);
            let byte = (word.typed.position.unsigned() as u32).wrapping_shl(job.word_bits);
            if word.is_wanted && byte & (number.size() - 1) == 0 {
                let (source, target) = word.sides(job, buffers, job.word_bits);
                combine(job.operation, number, source, target);
            }
        }
    }
}
