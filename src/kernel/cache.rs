//! The sizes of this machine's caches, in bytes.

use std::fs::File;
use std::io::Read;
use std::mem::MaybeUninit;
use std::sync::LazyLock;

pub(crate) const LINE: usize = 64;

/// Every processor keeps this much close to its core, so smaller transfers need not ask.
pub(crate) const SMALLEST_PRIVATE: usize = scaled(128 << 10);

/// What a core keeps to itself.
pub(crate) fn private() -> usize {
    static BYTES: LazyLock<usize> =
        LazyLock::new(|| reported("/sys/devices/system/cpu/cpu0/cache/index2/size").unwrap_or(1 << 20));
    scaled(*BYTES).max(SMALLEST_PRIVATE)
}

/// What the last level holds.
pub(crate) fn shared() -> usize {
    static BYTES: LazyLock<usize> =
        LazyLock::new(|| reported("/sys/devices/system/cpu/cpu0/cache/index3/size").unwrap_or(16 << 20));
    scaled(*BYTES).max(private())
}

#[inline]
pub(crate) fn exceeds_private(bytes: usize) -> bool {
    bytes > SMALLEST_PRIVATE && bytes > private()
}

/// Linux writes a size as `1024K`. A transfer may be the first to ask, so this does not allocate.
fn reported(path: &str) -> Option<usize> {
    let mut text = [0; 16];
    let length = (!cfg!(miri)).then(|| File::open(path).ok())??.read(&mut text).ok()?;
    str::from_utf8(&text[..length]).ok()?.strip_suffix("K\n")?.parse::<usize>().ok()?.checked_mul(1024)
}

/// A fuzzer's inputs are small, so its caches are too.
const fn scaled(bytes: usize) -> usize {
    if cfg!(fuzzing) { bytes >> 8 } else { bytes }
}

/// Room on the stack that starts on a line, through which data passes while it stays in the cache.
#[repr(align(64))]
pub(crate) struct Stage<const BYTES: usize>(pub [MaybeUninit<u8>; BYTES]);

impl<const BYTES: usize> Stage<BYTES> {
    pub const EMPTY: Self = Self([MaybeUninit::uninit(); BYTES]);
}
