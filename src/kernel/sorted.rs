//! Many short runs of unequal length. Within each chunk of the stream they are sorted by width class, so that
//! no branch depends on the length of a single run.

use std::ops::Range;

use super::cache::{self, LINE};
use super::dispatch::generated::{SORTED_CLASSES, sorted_class};
use super::{Direction, Kernel, Operands, Run, Target, arch};
use crate::heap::{try_push, with_room};

/// Both sides of a chunk stay in the first-level cache while its classes take turns.
const CHUNK: usize = 4096;

/// Taking turns defeats the processor's prefetching, so a long stream prefetches a share of its next chunk
/// after each few moves.
const MOVES_PER_SHARE: usize = 32;

/// A run, or the part of one that lies in a chunk.
#[derive(Clone, Copy, Default)]
pub(super) struct SortedMove {
    pub offset: i32,
    /// In its chunk.
    pub position: u16,
    pub length: u16,
}

/// The moves of one class in one chunk, in the stream's order.
#[derive(Clone, Copy)]
struct Batch {
    class: u16,
    moves: u16,
}

#[derive(Clone, Copy, Default)]
struct Chunk {
    first_move: usize,
    first_batch: usize,
    /// Where its runs lie, unless they are too scattered to prefetch as one stretch.
    low: i32,
    span: u32,
}

pub(super) struct SortedRuns {
    moves: Vec<SortedMove>,
    batches: Vec<Batch>,
    /// An empty one comes last.
    chunks: Vec<Chunk>,
    size: usize,
    prefetches: bool,
}

impl Operands for SortedRuns {}

/// Takes runs in the stream's order. Each method returns `None` if the runs cannot be sorted.
pub(crate) struct Sorter {
    target: Target,
    sorted: SortedRuns,
    pending: Vec<SortedMove>,
}

impl Sorter {
    /// For a stream of `size` bytes whose runs, once those that touch are joined, are at most `most_runs`.
    pub fn new(target: Target, size: usize, most_runs: usize) -> Option<Self> {
        let (moves, prefetches) = (with_room(most_runs + size / CHUNK).ok()?, cache::exceeds_private(size));
        let mut chunks = with_room(size / CHUNK + 2).ok()?;
        chunks.push(Chunk::default());
        let sorted = SortedRuns { moves, batches: Vec::new(), chunks, size: 0, prefetches };
        Some(Self { target, sorted, pending: Vec::new() })
    }

    #[inline]
    pub fn push(&mut self, mut run: Run) -> Option<()> {
        i32::try_from(run.offset).and(i32::try_from(run.end())).ok()?;
        while run.length > 0 {
            let position = self.sorted.size % CHUNK;
            let (offset, length) = (run.offset as i32, run.length.min(CHUNK - position));
            match self.pending.last_mut() {
                Some(last) if last.end() == offset => last.length += length as u16,
                _ => {
                    let next = SortedMove { offset, position: position as u16, length: length as u16 };
                    try_push(&mut self.pending, next).ok()?
                }
            }
            run = Run { offset: run.offset + length as i64, length: run.length - length };
            self.sorted.size += length;
            if position + length == CHUNK {
                self.close_chunk()?;
            }
        }
        Some(())
    }

    fn close_chunk(&mut self) -> Option<()> {
        let Self { sorted, pending, target } = self;
        let (mut next, mut end) = ([0; SORTED_CLASSES], sorted.moves.len());
        (end + pending.len() <= sorted.moves.capacity()).then_some(())?;
        pending.iter().for_each(|run| next[sorted_class(run.length.into())] += 1);
        for (class, next) in next.iter_mut().enumerate().filter(|(_, moves)| **moves > 0) {
            try_push(&mut sorted.batches, Batch { class: class as u16, moves: *next as u16 }).ok()?;
            (*next, end) = (end, end + *next);
        }
        sorted.moves.resize(end, SortedMove::default());
        for &run in &*pending {
            let place = &mut next[sorted_class(run.length.into())];
            sorted.moves[*place] = run;
            *place += 1;
        }

        pending.sort_unstable_by_key(|run| run.offset);
        // Moves that overlap must be unpacked in their given order.
        (target.direction == Direction::Pack || pending.is_sorted_by(|a, b| a.end() <= b.offset))
            .then_some(())?;
        if let (Some(chunk), Some(first), Some(last)) =
            (sorted.chunks.last_mut(), pending.first(), pending.last())
        {
            let span = Some(last.end().abs_diff(first.offset)).filter(|&span| span as usize <= 4 * CHUNK);
            (chunk.low, chunk.span) = (first.offset, span.unwrap_or(0));
        }
        sorted.chunks.push(Chunk { first_move: end, first_batch: sorted.batches.len(), ..Chunk::default() });
        pending.clear();
        Some(())
    }

    /// The kernel's iterations are the bytes of the stream.
    pub fn finish(mut self) -> Option<Kernel> {
        self.close_chunk()?;
        let size = self.sorted.size;
        Kernel::new(self.target.pick(self.target.nests().sorted), self.sorted, size, 1)
    }
}

impl SortedMove {
    fn end(self) -> i32 {
        self.offset + i32::from(self.length)
    }

    #[inline]
    fn positions(self) -> Range<usize> {
        self.position.into()..usize::from(self.position + self.length)
    }
}

/// Takes a class, moves of that class, the typed origin, and the place of their chunk in the stream.
type RunBatch = dyn Fn(usize, &[SortedMove], *mut u8, *mut u8);

#[inline(never)]
pub(super) unsafe fn each_batch(
    runs: &SortedRuns,
    direction: Direction,
    typed: *mut u8,
    packed: *mut u8,
    bytes: Range<usize>,
    batch: &RunBatch,
) {
    for number in bytes.start / CHUNK..bytes.end.div_ceil(CHUNK) {
        let (start, chunk, next) = (number * CHUNK, runs.chunks[number], runs.chunks[number + 1]);
        let stream = packed.wrapping_sub(bytes.start).wrapping_add(start);
        let wanted = bytes.start.saturating_sub(start)..bytes.end - start;
        let is_whole = wanted.start == 0 && wanted.end >= CHUNK.min(runs.size - start);
        let mut rest = &runs.moves[chunk.first_move..next.first_move];
        let mut ahead = runs.prefetches.then(|| {
            let shares = rest.len().div_ceil(MOVES_PER_SHARE);
            let typed = typed.wrapping_offset(next.low as isize);
            [
                Lookahead::new(typed, next.span as usize, shares),
                Lookahead::new(stream.wrapping_add(CHUNK), CHUNK, shares),
            ]
        });
        for &Batch { class, moves: count } in &runs.batches[chunk.first_batch..next.first_batch] {
            let mut moves;
            (moves, rest) = rest.split_at(count.into());
            if !is_whole {
                // SAFETY: the caller vouches for the bytes in `wanted`.
                moves = unsafe { trim(moves, &wanted, direction, typed, stream) };
            }
            for share in moves.chunks(if ahead.is_some() { MOVES_PER_SHARE } else { CHUNK }) {
                ahead.iter_mut().flatten().for_each(Lookahead::advance);
                batch(class.into(), share, typed, stream);
            }
        }
    }
}

/// A stretch of memory that is prefetched in equal shares.
struct Lookahead {
    next: *mut u8,
    lines_left: usize,
    share: usize,
}

impl Lookahead {
    #[inline(always)]
    fn new(start: *mut u8, bytes: usize, shares: usize) -> Self {
        Self { next: start, lines_left: bytes.div_ceil(LINE), share: bytes.div_ceil(LINE * shares) }
    }

    #[inline(always)]
    fn advance(&mut self) {
        for _ in 0..self.share.min(self.lines_left) {
            arch::prefetch(self.next);
            (self.next, self.lines_left) = (self.next.wrapping_add(LINE), self.lines_left - 1);
        }
    }
}

/// The `moves` that lie wholly in `wanted`. Does the wanted part of those that its ends cut.
#[inline(never)]
unsafe fn trim<'m>(
    moves: &'m [SortedMove],
    wanted: &Range<usize>,
    direction: Direction,
    typed: *mut u8,
    stream: *mut u8,
) -> &'m [SortedMove] {
    let moves = &moves[moves.partition_point(|run| run.positions().end <= wanted.start)..];
    let mut moves = &moves[..moves.partition_point(|run| run.positions().start < wanted.end)];
    let head = moves.first().is_some_and(|run| run.positions().start < wanted.start);
    let head = head.then(|| moves.split_off_first()).flatten();
    let tail = moves.last().is_some_and(|run| run.positions().end > wanted.end);
    let tail = tail.then(|| moves.split_off_last()).flatten();
    for run in head.into_iter().chain(tail) {
        let all = run.positions();
        let (start, end) = (all.start.max(wanted.start), all.end.min(wanted.end));
        let typed = typed.wrapping_offset(run.offset as isize).wrapping_add(start - all.start);
        // SAFETY: these bytes are data, and the caller asked for them.
        unsafe { direction.copy(typed, stream.wrapping_add(start), end - start) };
    }
    moves
}
