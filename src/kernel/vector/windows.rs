//! Short, irregular, ascending runs: a bit for each lane of a window, and one compress or expand for it.

use std::sync::Arc;

use super::Masked;
use crate::kernel::{Axis, Direction, Extra, Kernel, Run, Target, Unit};

#[derive(Clone, Copy)]
struct Window {
    /// A bit for each lane that is data.
    lanes: u64,
    offset: i32,
    /// Where the window's data starts in the stream.
    position: u32,
}

/// The windows that cover a list of runs.
pub(crate) struct Windows {
    unit: &'static Unit,
    /// An empty window at the end of the stream comes last.
    windows: Vec<Window>,
}

impl Windows {
    /// Covers `runs` in their order with at most `most` windows, if they are made of whole lanes.
    pub fn new(unit: &'static Unit, runs: impl Iterator<Item = Run>, most: usize) -> Option<Self> {
        let (bytes, shift) = (unit.bytes as i64, unit.grain.ilog2());
        let mut windows = Vec::<Window>::new();
        // The part of the last window that can still take a run.
        let (mut position, mut free) = (0u32, 0..0);
        for run in runs {
            if (run.offset | run.length as i64) & (unit.grain as i64 - 1) != 0 {
                return None;
            }
            let mut offset = run.offset;
            while offset < run.end() {
                if !free.contains(&offset) {
                    (windows.len() < most && windows.try_reserve(2).is_ok()).then_some(())?;
                    windows.push(Window { lanes: 0, offset: offset.try_into().ok()?, position });
                    free = offset..offset + bytes;
                }
                let (window, length) = (windows.last_mut()?, run.end().min(free.end) - offset);
                window.lanes |=
                    u64::MAX >> (64 - (length >> shift)) << ((offset - i64::from(window.offset)) >> shift);
                position = position.checked_add(length as u32)?;
                offset += length;
                free.start = offset;
            }
        }
        windows.push(Window { lanes: 0, offset: 0, position });
        windows.shrink_to_fit();
        Some(Self { unit, windows })
    }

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

impl Kernel {
    /// Its iterations are the bytes of the stream.
    pub fn windows(target: Target, windows: Arc<Windows>) -> Self {
        let routine = target.pick(windows.unit.masked().expect("windows are for a masked unit").windows);
        let outer = Axis::strided(windows.size(), 0, 1);
        Self { extra: Extra::Windows(windows), ..Self::new(routine, outer) }
    }
}

#[inline(always)]
pub(in crate::kernel) unsafe fn run<V: Masked, const PACK: bool>(
    kernel: &Kernel,
    typed: *mut u8,
    packed: *mut u8,
    first: usize,
    count: usize,
) {
    let Extra::Windows(table) = &kernel.extra else { unreachable!() };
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
            let typed = typed.wrapping_offset(window.offset as isize);
            V::compact::<PACK>(typed, stream.wrapping_add(window.position as usize), window.lanes);
        }
        if (table.windows[tail].position as usize) < wanted.end {
            run_partly(table.windows[tail], V::GRAIN, direction, typed, stream, &wanted);
        }
    }
}

/// Moves the bytes of `window` whose positions are in `wanted`, run by run.
unsafe fn run_partly(
    window: Window,
    grain: usize,
    direction: Direction,
    typed: *mut u8,
    stream: *mut u8,
    wanted: &std::ops::Range<usize>,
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
