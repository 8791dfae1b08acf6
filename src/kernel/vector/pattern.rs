//! Tables that map a few vectors of typed memory, the windows, to one vector of the stream.

use std::ops::Range;

use smallvec::SmallVec;

use super::Lanes;
use crate::kernel::{Run, Unit};

/// An unmasked load may cover a hole shorter than this, which cannot hide an unmapped page.
const LONGEST_COVERED_HOLE: i64 = 64;

/// One vector's worth of typed memory.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub offset: isize,
    /// Takes this window's lanes into the stream's.
    pub gather: Lanes,
    /// For each of this window's lanes, its lane in the stream.
    pub positions: Lanes,
}

/// How a group of items maps to one vector of the stream.
pub(crate) struct Pattern {
    pub(in crate::kernel) unit: &'static Unit,
    pub(super) windows: Vec<Window>,
    /// Items in a group.
    pub(super) items: usize,
    /// The stream's bytes that a group fills.
    pub(super) bytes: usize,
}

/// The stretches of typed memory that an unmasked load may touch: data, and short holes between data.
#[derive(Default)]
pub(crate) struct Readable(SmallVec<Range<i64>, 4>);

impl Readable {
    pub fn around(runs: impl Iterator<Item = Run>) -> Self {
        let mut stretches: SmallVec<_, 16> = runs.map(|run| run.offset..run.end()).collect();
        stretches.sort_unstable_by_key(|stretch| stretch.start);
        let mut joined = SmallVec::<Range<i64>, 4>::new();
        for stretch in stretches.drain(..) {
            match joined.last_mut() {
                Some(last) if stretch.start - last.end < LONGEST_COVERED_HOLE => {
                    last.end = last.end.max(stretch.end)
                }
                _ => joined.push(stretch),
            }
        }
        Self(joined)
    }

    /// The last place for a load of `bytes` that includes the data byte at `offset`.
    fn load_at(&self, offset: i64, bytes: i64) -> Option<i64> {
        let stretch = self.0.iter().find(|stretch| stretch.contains(&offset))?;
        (stretch.end - stretch.start >= bytes).then(|| offset.min(stretch.end - bytes))
    }
}

/// The windows in which some runs lie.
pub(crate) struct Cover {
    pub unit: &'static Unit,
    /// With their places in the stream, by typed offset.
    runs: Vec<(Run, usize)>,
    starts: SmallVec<i64, 4>,
    bytes: usize,
}

impl Cover {
    /// Covers `runs`, which come in the stream's order, if `unit` can move them as one vector.
    pub fn new(unit: &'static Unit, runs: impl Iterator<Item = Run>, readable: &Readable) -> Option<Self> {
        let mut cover = Self { unit, runs: Vec::with_capacity(16), starts: SmallVec::new(), bytes: 0 };
        for run in runs {
            cover.runs.push((run, cover.bytes));
            cover.bytes += run.length;
            let is_whole_lanes = (run.offset | run.length as i64) & (unit.grain as i64 - 1) == 0;
            (is_whole_lanes && cover.bytes <= unit.bytes).then_some(())?;
        }
        cover.runs.sort_unstable_by_key(|(run, _)| run.offset);
        cover.runs.is_sorted_by(|(a, _), (b, _)| a.end() <= b.offset).then_some(())?;

        let (bytes, mut covered) = (unit.bytes as i64, i64::MIN);
        for (run, _) in &cover.runs {
            while covered < run.end() {
                (cover.starts.len() < unit.most_windows()).then_some(())?;
                let next = covered.max(run.offset);
                let start = if unit.is_masked() { next } else { readable.load_at(next, bytes)? };
                (start & (unit.grain as i64 - 1) == 0).then_some(())?;
                cover.starts.push(start);
                covered = start.saturating_add(bytes);
            }
        }
        Some(cover)
    }

    pub fn windows(&self) -> usize {
        self.starts.len()
    }

    /// The tables, for runs that are those of so many `items`.
    pub fn pattern(&self, items: usize) -> Pattern {
        let mut windows = Vec::new();
        self.add_windows(&mut windows);
        Pattern { unit: self.unit, windows, items, bytes: self.bytes }
    }

    pub(super) fn add_windows(&self, all: &mut Vec<Window>) {
        let (unit, earlier) = (self.unit, all.len());
        let blank =
            |&start| Window { offset: start as isize, gather: Lanes::COUNTING, positions: Lanes::HOLES };
        all.extend(self.starts.iter().map(blank));
        let windows = &mut all[earlier..];
        let (mut current, shift) = (0, unit.grain.ilog2());
        for &(run, position) in &self.runs {
            for byte in (0..run.length >> shift).map(|lane| lane << shift) {
                let offset = run.offset + byte as i64;
                if offset - self.starts[current] >= unit.bytes as i64 {
                    current += 1;
                }
                let (lane, stream_lane) =
                    ((offset - self.starts[current]) as usize >> shift, (position + byte) >> shift);
                windows[current].gather.take(stream_lane, lane);
                windows[current].positions.0[lane] = stream_lane as u8;
            }
        }
    }
}

impl Pattern {
    #[inline(always)]
    pub(super) fn windows<const K: usize>(&self) -> &[Window; K] {
        self.windows.first_chunk().expect("the loop was chosen by the number of windows")
    }
}
