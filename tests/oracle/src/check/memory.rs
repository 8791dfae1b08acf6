//! The typed side of a transfer. Only the bytes near data are filled and compared, so it may span gigabytes.

use std::ops::Range;

use fastrand::Rng;

use crate::{Edge, Guarded, Typemap};

/// How far from data a stray write is looked for, which is two of the widest vectors.
const MARGIN: usize = 128;

/// Each hole that is made inaccessible costs a system call.
const MOST_HOLES: usize = 8;

pub struct Memory {
    pub bytes: Guarded,
    /// Where displacement 0 lies in `bytes`.
    pub origin: i64,
    windows: Vec<Range<usize>>,
    /// What the windows held at first.
    pub before: Vec<u8>,
}

impl Memory {
    /// Random bytes at the `displacements`, which must include all the data of `map`.
    pub fn new(map: &Typemap, displacements: Range<i64>, edge: Edge, rng: &mut Rng) -> Self {
        let (origin, len) = (-displacements.start, (displacements.end - displacements.start) as usize);
        let mut runs = map.segments();
        runs.sort_unstable_by_key(|run| run.offset);
        let mut windows = Vec::<Range<usize>>::new();
        for run in runs {
            let start = (origin + run.offset) as usize;
            let window = start.saturating_sub(MARGIN)..len.min(start + run.len + MARGIN);
            match windows.last_mut() {
                Some(last) if window.start <= last.end => last.end = last.end.max(window.end),
                _ => windows.push(window),
            }
        }
        let before = noise(windows.iter().map(Range::len).sum(), rng);
        let mut memory = Self { bytes: Guarded::new(len, edge), origin, windows, before };
        memory.reset();
        memory
    }

    /// The least that the safe API can address, whose origin cannot lie before its slice.
    pub fn for_slices(map: &Typemap, edge: Edge, rng: &mut Rng) -> Self {
        Self::new(map, map.span().start.min(0)..map.span().end, edge, rng)
    }

    pub fn reset(&mut self) {
        let mut rest = &self.before[..];
        for window in &self.windows {
            self.bytes[window.clone()].copy_from_slice(rest.split_off(..window.len()).unwrap());
        }
    }

    /// What the windows hold after `change`, which is then undone.
    pub fn after(&mut self, change: impl FnOnce(&mut [u8], i64)) -> Vec<u8> {
        change(&mut self.bytes, self.origin);
        let windows: Vec<_> = self.windows.iter().map(|window| &self.bytes[window.clone()]).collect();
        let image = windows.concat();
        self.reset();
        image
    }

    /// Compares the windows with `image`, then puts back what they held at first.
    #[track_caller]
    pub fn expect(&mut self, mut image: &[u8], what: &str) {
        for window in &self.windows {
            let expected = image.split_off(..window.len()).unwrap();
            let first = window.start as i64 - self.origin;
            if let Some(at) = difference(&self.bytes[window.clone()], expected) {
                panic!("{what}: wrong byte at displacement {}", first + at as i64);
            }
        }
        self.reset();
    }

    #[track_caller]
    pub fn expect_unchanged(&mut self, what: &str) {
        self.expect(&self.before.clone(), what);
    }

    /// Runs `action` on the address of displacement 0, while some pages without data are inaccessible.
    pub fn with_base<T>(&mut self, action: impl FnOnce(*mut u8) -> T) -> T {
        let gaps = self.windows.windows(2).map(|pair| pair[0].end - MARGIN..pair[1].start + MARGIN);
        let holes: Vec<_> = gaps.filter(|gap| gap.len() >= 4096).take(MOST_HOLES).collect();
        let origin = self.origin as isize;
        self.bytes.with_holes(&holes, |start| {
            start.expose_provenance();
            action(start.wrapping_offset(origin))
        })
    }
}

pub fn noise(len: usize, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; len];
    rng.fill(&mut bytes);
    bytes
}

fn difference(found: &[u8], expected: &[u8]) -> Option<usize> {
    (found != expected).then(|| found.iter().zip(expected).take_while(|(a, b)| a == b).count())
}

/// Like `assert_eq!`, without printing whole streams.
#[track_caller]
pub fn same_stream(found: &[u8], expected: &[u8], what: &str) {
    if let Some(at) = difference(found, expected) {
        panic!("{what}: {} bytes for {}, which differ first at {at}", found.len(), expected.len());
    }
}
