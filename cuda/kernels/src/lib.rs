//! The GPU kernels of `dtpack-cuda`. They are plain Rust, so tests also run them on the processor.
//!
//! A transfer is cut into words, which are as wide as its addresses, strides and runs allow. Each thread takes some
//! positions in the stream, and finds their places in typed memory by descending through the [`Level`]s of the type.
//! Neighbouring threads take neighbouring words, so that the GPU joins their loads and stores.
//!
//! `cuda/build-kernels` compiles this crate to `cuda/src/kernels.ptx`.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, stdarch_nvptx))]

mod arithmetic;
mod job;
mod locate;
mod threads;

pub use arithmetic::{Number, Operation};
pub use job::{Buffers, CHAIN, Divisor, Job, Level, RUN, Search, THREADS};
use threads::{copy, reduce};

/// One thread's work. It gets the number of its block, and its own within that.
///
/// The job must describe memory at the buffers that is valid for the transfer.
pub type Thread = unsafe fn(&Job, Buffers, u32, u32);

/// A function in the PTX.
pub struct Kernel {
    /// Its name there.
    pub name: &'static str,
    /// The words that each thread moves.
    pub words: u32,
    /// The same function, for the processor.
    pub thread: Thread,
}

/// What a kernel can do. The simpler ones need fewer registers, so more of their threads run at once.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// It follows the job's chain, and counts in 32 bits.
    Chain,
    /// It also follows levels in the tables.
    Tables,
    /// The same in 64 bits.
    Far,
}

macro_rules! kernels {
    ($($name:ident = $thread:ident::<$($type:ty),*; $words:literal, $has_tables:literal>,)*) => {
        /// Every kernel. [`kernel_for`] chooses among them.
        pub const KERNELS: &[Kernel] =
            &[$(Kernel { name: stringify!($name), words: $words, thread: $thread::<$($type,)* $words, $has_tables> }),*];

        $(
            #[cfg(target_arch = "nvptx64")]
            #[unsafe(no_mangle)]
            unsafe extern "ptx-kernel" fn $name(job: Job, typed: *mut u8, packed: *mut u8, tables: *const u8) {
                use core::arch::nvptx::{_block_idx_x, _thread_idx_x};
                let (buffers, block) = (Buffers { typed, packed, tables }, unsafe { _block_idx_x() } as u32);
                // SAFETY: the host has built the job for these buffers.
                unsafe { $thread::<$($type,)* $words, $has_tables>(&job, buffers, block, _thread_idx_x() as u32) }
            }
        )*
    };
}

// A thread loads all its words before it stores any, to keep enough bytes in flight.
kernels! {
    chain_copy_1 = copy::<u32, u8; 8, false>,
    chain_copy_2 = copy::<u32, u16; 8, false>,
    chain_copy_4 = copy::<u32, u32; 8, false>,
    chain_copy_8 = copy::<u32, u64; 4, false>,
    chain_copy_16 = copy::<u32, u128; 2, false>,
    chain_reduce = reduce::<u32; 1, false>,
    copy_1 = copy::<u32, u8; 4, true>,
    copy_2 = copy::<u32, u16; 4, true>,
    copy_4 = copy::<u32, u32; 4, true>,
    copy_8 = copy::<u32, u64; 4, true>,
    copy_16 = copy::<u32, u128; 2, true>,
    reduce_any = reduce::<u32; 1, true>,
    far_copy_1 = copy::<u64, u8; 2, true>,
    far_copy_2 = copy::<u64, u16; 2, true>,
    far_copy_4 = copy::<u64, u32; 4, true>,
    far_copy_8 = copy::<u64, u64; 2, true>,
    far_copy_16 = copy::<u64, u128; 2, true>,
    far_reduce = reduce::<u64; 1, true>,
}

/// The place in [`KERNELS`] of the kernel for words of `1 << word_bits` bytes, at most 16.
pub const fn kernel_for(reach: Reach, word_bits: u32, reduces: bool) -> usize {
    6 * reach as usize + if reduces { 5 } else { word_bits as usize }
}
