//! Machines for which there are no vector kernels.

use super::Isa;

pub(super) fn has(_: Isa) -> bool {
    false
}

pub(super) fn prefetch(_: *const u8) {}
