//! Short, irregular, ascending runs.
//!
//! Typed memory is covered with vectors, and each gets a bit for every lane that is data. One compress packs such a
//! window, and one expand unpacks it, however many runs it holds.

use std::ops::Range;

use super::{AHEAD, Masked};
use crate::heap::{try_collect, try_push};
use crate::kernel::{Direction, Kernel, Operands, Run, Target, VectorUnit, arch};

#[derive(Clone, Copy)]
struct MaskedWindow {
    /// A bit for each lane that is data.
    lanes: u64,
    offset: i32,
    /// Where the window's data starts in the stream.
    position: u32,
}

/// The windows that cover a list of runs. An empty one at the end of the stream comes last.
pub(in crate::kernel) struct Windows {
    windows: Vec<MaskedWindow>,
    prefetches: bool,
}

impl Operands for Windows {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        if self.prefetches {
            visit("prefetching");
        }
    }
}

/// Takes runs in the stream's order. Each method returns `None` if windows cannot cover them.
pub(crate) struct WindowCutter {
    unit: &'static VectorUnit,
    closed: Vec<MaskedWindow>,
    open: MaskedWindow,
    /// The part of the open window that can still take a run.
    free: Range<i64>,
    position: u32,
}

impl WindowCutter {
    /// The first run must be at offset 0.
    pub fn new(unit: &'static VectorUnit) -> Self {
        let open = MaskedWindow { lanes: 0, offset: 0, position: 0 };
        Self { unit, closed: Vec::new(), open, free: 0..unit.bytes as i64, position: 0 }
    }

    pub fn windows(&self) -> usize {
        self.closed.len() + 1
    }

    #[inline(always)]
    pub fn push(&mut self, run: Run) -> Option<()> {
        ((run.offset | run.length as i64) & (self.unit.grain as i64 - 1) == 0).then_some(())?;
        let (mut offset, shift) = (run.offset, self.unit.grain.trailing_zeros());
        while offset < run.end() {
            if !self.free.contains(&offset) {
                try_push(&mut self.closed, self.open).ok()?;
                self.open =
                    MaskedWindow { lanes: 0, offset: offset.try_into().ok()?, position: self.position };
                self.free.end = offset + self.unit.bytes as i64;
            }
            let length = run.end().min(self.free.end) - offset;
            self.open.lanes |=
                u64::MAX >> (64 - (length >> shift)) << ((offset - i64::from(self.open.offset)) >> shift);
            self.position = self.position.checked_add(length as u32)?;
            offset += length;
            self.free.start = offset;
        }
        Some(())
    }

    /// The kernel's iterations are the bytes of the stream.
    pub fn finish(self, target: Target) -> Option<Kernel> {
        let last = [self.open, MaskedWindow { lanes: 0, offset: 0, position: self.position }];
        let windows = try_collect(self.closed.len() + 2, self.closed.iter().copied().chain(last)).ok()?;
        Kernel::new(
            target.pick(self.unit.masked()?.windows),
            Windows { windows, prefetches: target.prefetches },
            self.position as usize,
            1,
        )
    }
}

impl Windows {
    fn size(&self) -> usize {
        self.windows[self.windows.len() - 1].position as usize
    }

    /// The window that holds byte `position` of the stream, or the last for the end.
    #[inline]
    fn locate(&self, position: usize) -> usize {
        match position {
            0 => 0,
            _ if position == self.size() => self.windows.len() - 1,
            _ => self.windows.partition_point(|window| window.position as usize <= position) - 1,
        }
    }
}

#[inline(always)]
pub(in crate::kernel) unsafe fn each_window<V: Masked, const PACK: bool>(
    table: &Windows,
    typed: *mut u8,
    packed: *mut u8,
    first: usize,
    count: usize,
) {
    let direction = if PACK { Direction::Pack } else { Direction::Unpack };
    let (stream, wanted) = (packed.wrapping_sub(first), first..first + count);
    let (mut head, tail) = (table.locate(wanted.start), table.locate(wanted.end));
    // SAFETY: each call moves only data bytes whose positions are in `wanted`.
    unsafe {
        if (table.windows[head].position as usize) < wanted.start {
            run_partly(table.windows[head], V::GRAIN, direction, typed, stream, &wanted);
            if head == tail {
                return;
            }
            head += 1;
        }
        for window in &table.windows[head..tail] {
            let sides = [
                typed.wrapping_offset(window.offset as isize),
                stream.wrapping_add(window.position as usize),
            ];
            if table.prefetches {
                sides.iter().for_each(|side| arch::prefetch(side.wrapping_offset(AHEAD)));
            }
            V::compact::<PACK>(sides[0], sides[1], window.lanes);
        }
        if (table.windows[tail].position as usize) < wanted.end {
            run_partly(table.windows[tail], V::GRAIN, direction, typed, stream, &wanted);
        }
    }
}

/// Moves the bytes of `window` whose positions are in `wanted`, run by run.
unsafe fn run_partly(
    window: MaskedWindow,
    grain: usize,
    direction: Direction,
    typed: *mut u8,
    stream: *mut u8,
    wanted: &Range<usize>,
) {
    let (mut lanes, mut position) = (window.lanes, window.position as usize);
    while lanes != 0 && position < wanted.end {
        let lane = lanes.trailing_zeros();
        let length = (lanes >> lane).trailing_ones() as usize * grain;
        let (start, end) = (position.max(wanted.start), (position + length).min(wanted.end));
        if start < end {
            let typed = typed.wrapping_offset(window.offset as isize);
            let typed = typed.wrapping_add(lane as usize * grain + (start - position));
            // SAFETY: these bytes are data, and the caller asked for them.
            unsafe { direction.copy(typed, stream.wrapping_add(start), end - start) };
        }
        position += length;
        // The carry clears the lowest run of ones.
        lanes &= lanes.wrapping_add(1 << lane);
    }
}
