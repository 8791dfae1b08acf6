//! Kernels for data that is out of cache. They keep more requests to memory in flight than one plain loop does.

use super::axis::step;
use super::dispatch::Routine;
use super::{Axis, Extra, Kernel, arch};

/// How a strided loop runs as streams.
pub(crate) struct Streams {
    /// Fewer iterations than this stay in the cache, and run as they are.
    pub fewest: usize,
    /// A turn is so many iterations of the strided loop that lies `depth` parts further in.
    pub turn: usize,
    pub depth: usize,
    /// A kernel for the same loop that suits the streams better.
    pub kernel: Option<Kernel>,
}

impl Kernel {
    pub const STREAMS: usize = 4;

    /// Runs the quarters of this kernel's strided loop side by side, so that the processor prefetches for each.
    /// They must not overlap.
    pub fn streams(self, streams: Streams) -> Self {
        self.fronted_by(Routine { name: "streams", entry: run_streams }, Extra::Streams(Box::new(streams)))
    }

    /// The kernel that runs for so many iterations: this one, unless they are too few for its streams.
    pub fn for_iterations(&self, count: usize) -> &Self {
        match (&self.extra, &self.fallback) {
            (Extra::Streams(streams), Some(plain)) if count < streams.fewest => plain,
            _ => self,
        }
    }

    /// Prefetches `lines` of each iteration of this kernel's narrow list, a `turn` of iterations ahead.
    pub fn ahead(self, turn: usize, lines: Axis) -> Self {
        assert!(self.outer.offsets.is_some() && self.outer.blocks.is_none() && self.outer.is_narrow());
        let routine = Routine { name: "ahead", entry: run_ahead };
        Self { inner: lines, width: turn, ..self.fronted_by(routine, Extra::Ahead) }
    }
}

/// The distances from each stream to the next.
#[derive(Clone, Copy)]
struct Gaps {
    typed: isize,
    packed: usize,
}

unsafe fn run_streams(kernel: &Kernel, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let Extra::Streams(streams) = &kernel.extra else { unreachable!() };
    // SAFETY: the caller's promise.
    unsafe {
        match count < streams.fewest {
            true => kernel.fall_back(typed, packed, first, count),
            false => run_quarters(kernel, typed, packed, first, count, streams),
        }
    }
}

#[inline(never)]
unsafe fn run_quarters(
    kernel: &Kernel,
    typed: *mut u8,
    packed: *mut u8,
    first: usize,
    count: usize,
    streams: &Streams,
) {
    let plain = streams.kernel.as_ref().or(kernel.fallback.as_deref()).expect("streams front a kernel");
    let (stride, size, each) = (kernel.outer.stride, kernel.outer.packed_step, count / Kernel::STREAMS);
    let (gaps, done) =
        (Gaps { typed: stride.wrapping_mul(each as isize), packed: each * size }, Kernel::STREAMS * each);
    // SAFETY: the streams are the first `done` of the caller's iterations, and the rest follows.
    unsafe {
        take_turns(plain, streams.depth, streams.turn, step(typed, first, stride), packed, gaps, each);
        if done < count {
            plain.run(typed, packed.add(done * size), first + done, count - done);
        }
    }
}

/// The first `count` iterations of `kernel` in each stream.
unsafe fn take_turns(
    kernel: &Kernel,
    depth: usize,
    turn: usize,
    typed: *mut u8,
    packed: *mut u8,
    gaps: Gaps,
    count: usize,
) {
    let part = (depth > 0).then(|| kernel.part(0).expect("the loop has a loop inside"));
    for done in (0..count).step_by(if part.is_some() { 1 } else { turn }) {
        let (typed, packed) =
            (step(typed, done, kernel.outer.stride), packed.wrapping_add(done * kernel.outer.packed_step));
        // SAFETY: these are some of the caller's iterations, at the same place in each stream.
        unsafe {
            if let Some(part) = part {
                take_turns(part, depth - 1, turn, typed, packed, gaps, part.iterations());
                continue;
            }
            for stream in 0..Kernel::STREAMS {
                let packed = packed.wrapping_add(stream * gaps.packed);
                kernel.run(step(typed, stream, gaps.typed), packed, 0, turn.min(count - done));
            }
        }
    }
}

unsafe fn run_ahead(kernel: &Kernel, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let (turn, Some(plain)) = (kernel.width, &kernel.fallback) else { unreachable!() };
    let (offsets, lines, mut done) = (kernel.outer.narrow_list(), kernel.inner.narrow_list(), 0);
    while done < count {
        let turn = turn.min(count - done);
        for &offset in offsets[first + done + turn..].iter().take(turn) {
            lines.iter().for_each(|&line| {
                arch::prefetch(typed.wrapping_offset(offset as isize).wrapping_offset(line as isize))
            });
        }
        // SAFETY: these are some of the caller's iterations.
        unsafe { plain.run(typed, packed.add(done * kernel.outer.packed_step), first + done, turn) };
        done += turn;
    }
}
