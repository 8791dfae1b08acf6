//! Tables that map a few vectors of typed memory, the windows, to one vector of the stream.

use smallvec::SmallVec;

use super::{Lanes, MAX_BYTES};
use crate::ints::vectorised;
use crate::kernel::{Run, VectorUnit};

/// The most windows that any kernel draws on for one vector.
const MOST_WINDOWS: usize = 4;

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

/// The stretches of typed memory that an unmasked load may touch: data, and short holes between data.
#[derive(Default)]
pub(crate) struct Readable(SmallVec<(i64, i64), 16>);

impl Readable {
    pub fn around(runs: impl Iterator<Item = Run>) -> Option<Self> {
        let mut stretches = SmallVec::<(i64, i64), 16>::new();
        for run in runs {
            stretches.try_reserve(1).ok()?;
            stretches.push((run.offset, run.end()));
        }
        stretches.sort_unstable();
        stretches.dedup_by(|next, last| {
            let joins = next.0 - last.1 < LONGEST_COVERED_HOLE;
            last.1 = if joins { last.1.max(next.1) } else { last.1 };
            joins
        });
        Some(Self(stretches))
    }

    /// If this is one stretch: the same, with the end that lies towards `distance` moved so much further.
    pub fn repeated(self, distance: i64) -> Option<Self> {
        let &[(start, end)] = &self.0[..] else { return None };
        Some(Self(SmallVec::from([(start + distance.min(0), end + distance.max(0))])))
    }

    /// The last place for a load of `bytes` that includes the data byte at `offset`.
    fn load_at(&self, offset: i64, bytes: i64) -> Option<i64> {
        let stretch = self.0.iter().find(|stretch| (stretch.0..stretch.1).contains(&offset))?;
        (stretch.1 - stretch.0 >= bytes).then(|| offset.min(stretch.1 - bytes))
    }
}

/// The windows in which the lanes of one vector of the stream lie.
#[derive(Clone, Copy)]
pub(crate) struct Cover {
    pub unit: &'static VectorUnit,
    pub windows: usize,
    starts: [i32; MOST_WINDOWS],
    lanes: usize,
    /// For each lane of the stream: its window times 64, plus its lane in that window.
    sources: [u8; MAX_BYTES],
}

impl Cover {
    /// Covers `runs`, which come in the stream's order, if `unit` can move them as one vector.
    pub fn new(
        unit: &'static VectorUnit,
        runs: impl Iterator<Item = Run>,
        readable: &Readable,
    ) -> Option<Self> {
        // The typed offset of each lane. Eight are written at a time, so there is room for some more.
        let (mut offsets, mut lanes, shift) = ([0; MAX_BYTES + 8], 0, unit.grain.trailing_zeros());
        for run in runs {
            let is_whole_lanes = (run.offset | run.length as i64) & (unit.grain as i64 - 1) == 0;
            let end = lanes + (run.length >> shift);
            (is_whole_lanes && end <= unit.bytes >> shift && run.offset.unsigned_abs() < 1 << 30)
                .then_some(())?;
            for lane in (lanes..end).step_by(8) {
                let first = run.offset as i32 + (((lane - lanes) as i32) << shift);
                *offsets[lane..].first_chunk_mut()? =
                    [0, 1, 2, 3, 4, 5, 6, 7].map(|next| first + (next << shift));
            }
            lanes = end;
        }
        Self::of_offsets(unit, &mut offsets, lanes, readable)
    }

    #[inline(never)]
    fn of_offsets(
        unit: &'static VectorUnit,
        offsets: &mut [i32],
        lanes: usize,
        readable: &Readable,
    ) -> Option<Self> {
        let first = offsets[0];
        if unit.bytes / unit.grain <= 16 {
            offsets[lanes..16].fill(first);
            return vectorised(
                #[inline(always)]
                || Self::of_lanes::<16>(unit, offsets.first_chunk()?, lanes, readable),
            );
        }
        offsets[lanes..].fill(first);
        vectorised(
            #[inline(always)]
            || Self::of_lanes::<MAX_BYTES>(unit, offsets.first_chunk()?, lanes, readable),
        )
    }

    /// Entries of `offsets` after the first so many `lanes` repeat the first, so that every loop has one length.
    #[inline(always)]
    fn of_lanes<const N: usize>(
        unit: &'static VectorUnit,
        offsets: &[i32; N],
        lanes: usize,
        readable: &Readable,
    ) -> Option<Self> {
        let (bytes, shift) = (unit.bytes as i32, unit.grain.trailing_zeros());
        let (mut starts, mut windows, mut sources) = ([0; MOST_WINDOWS], 0, [0; N]);
        let (mut covered, highest) =
            (i32::MIN, offsets.iter().fold(i32::MIN, |high, &offset| high.max(offset)));
        while covered <= highest {
            (windows < unit.most_windows()).then_some(())?;
            let next = offsets
                .iter()
                .fold(highest, |low, &offset| low.min(if offset < covered { highest } else { offset }));
            let start =
                if unit.is_masked() { next } else { readable.load_at(next.into(), bytes.into())? as i32 };
            (start & (unit.grain as i32 - 1) == 0).then_some(())?;
            for (source, &offset) in sources.iter_mut().zip(offsets) {
                *source = if offset < covered {
                    *source
                } else {
                    (windows << 6) as i32 | offset.wrapping_sub(start) >> shift
                };
            }
            (starts[windows], covered, windows) = (start, start + bytes, windows + 1);
        }
        let sources = std::array::from_fn(|lane| sources.get(lane).map_or(0, |&source| source as u8));
        // If two lanes have one source, one of them is not found there again.
        let mut lane_of = [0; 256];
        (0..).zip(&sources[..lanes]).for_each(|(lane, &source)| lane_of[usize::from(source)] = lane);
        let is_disjoint =
            (0..).zip(&sources[..lanes]).all(|(lane, &source): (u8, _)| lane_of[usize::from(source)] == lane);
        is_disjoint.then_some(Self { unit, windows, starts, lanes, sources })
    }

    /// The stream's bytes that it covers.
    pub fn bytes(&self) -> usize {
        self.lanes * self.unit.grain
    }

    /// Appends its windows' tables to `all`, which has room for them.
    pub(super) fn add_windows(&self, all: &mut Vec<Window>) {
        for (number, &start) in (0..).zip(&self.starts[..self.windows]) {
            let mut window =
                Window { offset: start as isize, gather: Lanes::COUNTING, positions: Lanes::HOLES };
            for (lane, &source) in self.sources.iter().enumerate() {
                let is_here = (source >> 6 == number) & (lane < self.lanes);
                window.gather.0[lane] = if is_here { Lanes::TAKEN | source } else { lane as u8 };
            }
            all.push(window);
        }
        let first = all.len() - self.windows;
        for (stream_lane, &source) in (0..).zip(&self.sources[..self.lanes]) {
            all[first + usize::from(source >> 6)].positions.0[usize::from(source & 63)] = stream_lane;
        }
    }
}
