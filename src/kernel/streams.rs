//! Strided loops whose data is out of cache.
//!
//! The four quarters of the outermost loop take turns, so that the processor prefetches for each of them and keeps
//! more requests to memory in flight than one plain loop does. The quarters must not overlap.

use super::axis::step;
use super::cache::SMALLEST_PRIVATE;
use super::{Axis, Kernel, Operands, Routine};

const STREAMS: usize = 4;

struct Streams {
    /// Strided, outermost first.
    loops: Vec<Axis>,
    /// For the outermost loop, and for the innermost.
    whole: Kernel,
    innermost: Kernel,
    /// The iterations of the innermost loop in one turn.
    turn: usize,
}

impl Operands for Streams {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        self.innermost.names(visit);
    }
}

/// `whole` is the kernel of the first of `loops`, and `innermost` is that of the last.
pub(crate) fn kernel(loops: Vec<Axis>, whole: Kernel, innermost: Kernel, turn: usize) -> Option<Kernel> {
    let (outer, inner) = (*loops.first()?, loops.last()?);
    (outer.count >= STREAMS && whole.grain == outer.packed_step && innermost.grain == inner.packed_step)
        .then_some(())?;
    Kernel::along(
        outer,
        &Routine { name: "streams", entry: in_quarters },
        Streams { loops, whole, innermost, turn },
    )
}

unsafe fn in_quarters(streams: &Streams, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
    let Axis { stride, packed_step: size, .. } = streams.loops[0];
    // Short streams end before the processor has noticed them.
    let each = if count * size < SMALLEST_PRIVATE { 0 } else { count / STREAMS };
    let (gaps, done) = ((stride.wrapping_mul(each as isize), each * size), STREAMS * each);
    // SAFETY: the streams are the first `done` of the caller's iterations, and the rest follows.
    unsafe {
        streams.take_turns(&streams.loops, each, step(typed, first, stride), packed, gaps);
        if done < count {
            streams.whole.run(typed, packed.add(done * size), first + done, count - done);
        }
    }
}

impl Streams {
    /// Does `count` iterations of the first of `loops` in each stream. `gaps` are the typed and the packed distance
    /// from one stream to the next.
    unsafe fn take_turns(
        &self,
        loops: &[Axis],
        count: usize,
        typed: *mut u8,
        packed: *mut u8,
        gaps: (isize, usize),
    ) {
        let [outer, inner @ ..] = loops else { return };
        for done in (0..count).step_by(if inner.is_empty() { self.turn } else { 1 }) {
            let (typed, packed) =
                (step(typed, done, outer.stride), packed.wrapping_add(done * outer.packed_step));
            // SAFETY: these are some of the caller's iterations, at the same place in each stream.
            unsafe {
                if let Some(next) = inner.first() {
                    self.take_turns(inner, next.count, typed, packed, gaps);
                    continue;
                }
                for stream in 0..STREAMS {
                    let packed = packed.wrapping_add(stream * gaps.1);
                    self.innermost.run(step(typed, stream, gaps.0), packed, 0, self.turn.min(count - done));
                }
            }
        }
    }
}
