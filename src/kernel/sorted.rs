//! Many short runs of unequal length. Within each chunk of the stream they are sorted by width class, so that
//! no branch depends on the length of a single run.

use std::ops::Range;
use std::sync::Arc;

use super::cache::{LINE, PRIVATE};
use super::dispatch::generated::{SORTED_CLASSES, sorted_class};
use super::{Axis, Direction, Extra, Kernel, Run, Target, arch};

/// Both sides of a chunk stay in the first-level cache while its classes take turns.
const CHUNK: usize = 4096;

/// Taking turns defeats the processor's prefetching, so a long stream prefetches a share of its next chunk
/// after each few moves.
const MOVES_PER_SHARE: usize = 32;

/// A run, or the part of one that lies in a chunk.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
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

pub(crate) struct SortedRuns {
    moves: Vec<Entry>,
    batches: Vec<Batch>,
    /// An empty one comes last.
    chunks: Vec<Chunk>,
    size: usize,
    /// Whether no two moves in a chunk overlap, so that they can be unpacked in any order.
    pub is_disjoint: bool,
}

/// Takes runs in the stream's order.
pub(crate) struct Sorter {
    sorted: SortedRuns,
    pending: Vec<Entry>,
    most_moves: usize,
    has_failed: bool,
}

impl Sorter {
    /// For a stream of `size` bytes whose runs, once those that touch are joined, are at most `most_runs`.
    pub fn new(size: usize, most_runs: usize) -> Option<Self> {
        let (mut moves, most_moves) = (Vec::new(), most_runs + size / CHUNK);
        moves.try_reserve_exact(most_moves).ok()?;
        let sorted = SortedRuns {
            moves,
            batches: Vec::new(),
            chunks: vec![Chunk::default()],
            size: 0,
            is_disjoint: true,
        };
        Some(Self { sorted, pending: Vec::new(), most_moves, has_failed: false })
    }

    #[inline]
    pub fn push(&mut self, mut run: Run) {
        self.has_failed |= i32::try_from(run.offset).is_err() || i32::try_from(run.end()).is_err();
        while run.length > 0 && !self.has_failed {
            let position = self.sorted.size % CHUNK;
            let (offset, length) = (run.offset as i32, run.length.min(CHUNK - position));
            match self.pending.last_mut() {
                Some(last) if last.end() == offset => last.length += length as u16,
                _ => self.pending.push(Entry { offset, position: position as u16, length: length as u16 }),
            }
            run = Run { offset: run.offset + length as i64, length: run.length - length };
            self.sorted.size += length;
            if position + length == CHUNK {
                self.close_chunk();
            }
        }
    }

    fn close_chunk(&mut self) {
        let Self { sorted, pending, .. } = self;
        let (mut next, mut end) = ([0; SORTED_CLASSES], sorted.moves.len());
        self.has_failed |= end + pending.len() > self.most_moves;
        if self.has_failed {
            return;
        }
        pending.iter().for_each(|run| next[sorted_class(run.length.into())] += 1);
        for (class, next) in next.iter_mut().enumerate().filter(|(_, moves)| **moves > 0) {
            sorted.batches.push(Batch { class: class as u16, moves: *next as u16 });
            (*next, end) = (end, end + *next);
        }
        sorted.moves.resize(end, Entry::default());
        for &run in &*pending {
            let place = &mut next[sorted_class(run.length.into())];
            sorted.moves[*place] = run;
            *place += 1;
        }

        pending.sort_unstable_by_key(|run| run.offset);
        sorted.is_disjoint &= pending.is_sorted_by(|a, b| a.end() <= b.offset);
        if let (Some(chunk), Some(first), Some(last)) =
            (sorted.chunks.last_mut(), pending.first(), pending.last())
        {
            let span = Some(last.end().abs_diff(first.offset)).filter(|&span| span as usize <= 4 * CHUNK);
            (chunk.low, chunk.span) = (first.offset, span.unwrap_or(0));
        }
        sorted.chunks.push(Chunk { first_move: end, first_batch: sorted.batches.len(), ..Chunk::default() });
        pending.clear();
    }

    /// `None` if there were too many runs, or an offset needed 64 bits.
    pub fn finish(mut self) -> Option<SortedRuns> {
        self.close_chunk();
        (!self.has_failed).then_some(self.sorted)
    }
}

impl Entry {
    fn end(self) -> i32 {
        self.offset + i32::from(self.length)
    }

    #[inline]
    fn positions(self) -> Range<usize> {
        self.position.into()..usize::from(self.position + self.length)
    }
}

impl Kernel {
    /// Its iterations are the bytes of the stream.
    pub fn sorted(target: Target, runs: Arc<SortedRuns>) -> Self {
        assert!(runs.is_disjoint || target.direction == Direction::Pack);
        let outer = Axis::strided(runs.size, 0, 1);
        Self { extra: Extra::Sorted(runs), ..Self::new(target.pick(target.nests().sorted), outer) }
    }
}

/// Takes a class, moves of that class, the typed origin, and the place of their chunk in the stream.
type RunBatch = dyn Fn(usize, &[Entry], *mut u8, *mut u8);

#[inline(never)]
pub(super) unsafe fn run(
    kernel: &Kernel,
    direction: Direction,
    typed: *mut u8,
    packed: *mut u8,
    bytes: Range<usize>,
    batch: &RunBatch,
) {
    let Extra::Sorted(runs) = &kernel.extra else { unreachable!() };
    for number in bytes.start / CHUNK..bytes.end.div_ceil(CHUNK) {
        let (start, chunk, next) = (number * CHUNK, runs.chunks[number], runs.chunks[number + 1]);
        let stream = packed.wrapping_sub(bytes.start).wrapping_add(start);
        let wanted = bytes.start.saturating_sub(start)..bytes.end - start;
        let is_whole = wanted.start == 0 && wanted.end >= CHUNK.min(runs.size - start);
        let mut rest = &runs.moves[chunk.first_move..next.first_move];
        let mut ahead = (runs.size >= PRIVATE).then(|| {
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
    moves: &'m [Entry],
    wanted: &Range<usize>,
    direction: Direction,
    typed: *mut u8,
    stream: *mut u8,
) -> &'m [Entry] {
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
