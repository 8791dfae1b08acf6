//! Loops whose items lie where the processor does not look for them: each turn first asks for the next turn's lines.

use super::cache::LINE;
use super::{Axis, Kernel, Operands, Routine, Run, arch};
use crate::heap::try_push;

/// The cache lines that are fetched ahead.
const LINES_AHEAD: usize = 16;

struct Ahead {
    outer: Axis,
    plain: Kernel,
    /// Offsets that between them name each cache line that an item can touch.
    lines: Vec<isize>,
    turn: usize,
}

impl Operands for Ahead {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        self.plain.names(visit);
    }
}

/// `plain` is the kernel of `outer`, whose items have these `runs`.
pub(crate) fn kernel(outer: Axis, runs: &[Run], plain: Kernel) -> Option<Kernel> {
    let is_even = !outer.is_ragged() && plain.grain == outer.packed_step;
    (is_even && outer.packed_step <= LINES_AHEAD * LINE).then_some(())?;
    let mut lines = Vec::new();
    for run in runs {
        // So short a run seldom crosses a line.
        let last = (run.length > 8).then_some(run.end() - 1);
        for offset in (run.offset..run.end()).step_by(LINE).chain(last).map(|offset| offset as isize) {
            let is_near = |before: isize| offset.wrapping_sub(before) as usize <= LINE;
            match lines[..] {
                [.., before, ref mut last] if is_near(before) && (before..=offset).contains(last) => {
                    *last = offset
                }
                _ => try_push(&mut lines, offset).ok()?,
            }
        }
    }
    let turn = (LINES_AHEAD / lines.len()).max(1).next_multiple_of(4);
    Kernel::along(outer, &Routine { name: "ahead", entry: in_turns }, Ahead { outer, plain, lines, turn })
}

unsafe fn in_turns(ahead: &Ahead, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let (Ahead { outer, plain, lines, turn }, mut next, end) = (ahead, first, first + count);
    while next < end {
        let stop = end.min(next + turn);
        // SAFETY: these are some of the caller's iterations.
        unsafe {
            for item in (stop..end.min(stop + turn)).map(|index| outer.place(typed, index)) {
                lines.iter().for_each(|&line| arch::prefetch(item.wrapping_offset(line)));
            }
            plain.run(typed, packed.add((next - first) * outer.packed_step), next, stop - next);
        }
        next = stop;
    }
}
