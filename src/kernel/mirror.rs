//! Copies between two nests that have the same loops over the same runs, without a stream between them.

use super::axis::{opaque, step};
use super::{Action, Axis, Direction, Nest, Target, moves};

/// Whether the two differ only in where their iterations lie.
pub(crate) fn applies(from: &Nest, to: &Nest) -> bool {
    let shape = |axis: Axis| (axis.count, axis.packed_step, axis.lengths);
    shape(from.outer) == shape(to.outer) && shape(from.inner) == shape(to.inner)
}

/// # Safety
/// [`applies`] must hold, and the nests' lists must be alive. The runs of `from` at `source` must be readable, those
/// of `to` at `destination` must be writable, and the two must not overlap.
pub(crate) unsafe fn copy(target: Target, from: &Nest, source: *mut u8, to: &Nest, destination: *mut u8) {
    let (nests, origins, any) =
        ([from, to], [source, destination], Action::Copy(target.towards(Direction::Pack)));
    // SAFETY: each move is one run of both nests.
    unsafe {
        match from.width() {
            _ if from.outer.is_ragged() => (0..from.outer.count).for_each(|index| {
                let length = from.outer.units(index) * from.width();
                any.on_run(from.outer.place(source, index), to.outer.place(destination, index), length)
            }),
            4 => each_run(nests, origins, |from, to| moves::exact::<4>(from, to)),
            8 => each_run(nests, origins, |from, to| moves::exact::<8>(from, to)),
            16 => each_run(nests, origins, |from, to| moves::exact::<16>(from, to)),
            width @ 9..16 => each_run(nests, origins, |from, to| moves::double::<8, 8>(from, to, width)),
            width @ 17..=32 => each_run(nests, origins, |from, to| moves::double::<16, 16>(from, to, width)),
            width => each_run(nests, origins, |from, to| any.on_run(from, to, width)),
        }
    }
}

#[inline(never)]
unsafe fn each_run(nests: [&Nest; 2], origins: [*mut u8; 2], copy: impl Fn(*mut u8, *mut u8)) {
    let loops =
        |nest: &Nest| if nest.is_single() { (nest.inner, nest.outer) } else { (nest.outer, nest.inner) };
    let [(from_rows, from), (to_rows, to)] = nests.map(loops);
    for row in 0..from_rows.count {
        // SAFETY: both nests have these iterations.
        unsafe {
            let (mut source, mut destination) =
                (from_rows.place(origins[0], row), to_rows.place(origins[1], row));
            let mut left = from.count;
            while left >= 4 && !from.is_listed() && !to.is_listed() {
                (0..4).for_each(|index| {
                    copy(step(source, index, from.stride), step(destination, index, to.stride))
                });
                (source, destination) =
                    (opaque(step(source, 4, from.stride)), opaque(step(destination, 4, to.stride)));
                left -= 4;
            }
            (0..left).for_each(|index| copy(from.place(source, index), to.place(destination, index)));
        }
    }
}
