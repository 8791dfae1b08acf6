//! An item cut into fields, of which each pass takes a few.

use smallvec::SmallVec;

use super::{ItemLoop, cost, largest, slice};
use crate::kernel::{Axis, Cover, GroupSize, Kernel, Move, Pass, Readable, Run, Unit};

/// A longer run has a pass to itself.
const LONGEST_BUNDLED_RUN: usize = 128;

/// Each field has its position in the item's stream.
struct Fields<'l> {
    items: &'l ItemLoop<'l>,
    /// The limits of a bundle.
    most_moves: usize,
    widest: usize,
    moves: SmallVec<Move, 8>,
    long_runs: Vec<(usize, Run)>,
    /// All for one unit.
    vectors: Vec<(usize, Cover)>,
    cost: usize,
}

impl ItemLoop<'_> {
    /// The kernel for items that are one bundle of moves.
    pub fn bundled(&self) -> Option<Kernel> {
        let fields =
            Some(self).filter(|items| (2..=Kernel::MOST_BUNDLED).contains(&items.runs.len()))?.moved_fields();
        (fields.passes() == 1 && self.may_reorder_runs())
            .then(|| Kernel::bundle(self.target, self.outer.clone(), &fields.moves))
    }

    pub(super) fn by_fields(&self, plain: Kernel, has_call_per_item: bool, lasts: bool) -> Kernel {
        if self.runs.len() == 1 {
            return self.for_one_set().unwrap_or(plain);
        } else if !self.may_reorder_runs() {
            return plain;
        }
        let block = Kernel::pass_block(self.outer, self.runs.len());
        let items = block.min(self.outer.count);
        let total = |fields: &Fields| {
            items * fields.cost + (fields.passes() - 1) * (items * cost::REVISIT + cost::PASS)
        };
        let masked = self.target.masked_unit().map(|unit| self.masked_fields(unit));
        let unmasked = self.target.unmasked_units().filter(|unit| self.packs() && self.size() >= unit.bytes);
        let ways = masked.into_iter().chain(unmasked.map(|unit| self.shuffled_fields(unit)));
        let best = ways.fold(self.moved_fields(), |best, next| std::cmp::min_by_key(best, next, total));
        let is_cheaper = total(&best) < items * self.plain_cost(&plain, has_call_per_item);
        match is_cheaper && (self.packs() || best.passes() == 1 || self.items_are_disjoint(block, lasts)) {
            true => Kernel::passes(self.outer.clone(), best.into_passes(), block),
            false => plain,
        }
    }

    /// Stores that share a few sets of the cache evict each other's lines, and more so from an unrolled loop.
    fn for_one_set(&self) -> Option<Kernel> {
        let Axis { stride, count, offsets, .. } = self.outer;
        let thrashes = !self.packs() && offsets.is_none() && stride % 1024 == 0 && *count >= 32;
        let fields = thrashes.then(|| self.moved_fields()).filter(|fields| fields.moves.len() == 1)?;
        Some(Kernel::bundle(self.target, self.outer.clone(), &fields.moves))
    }

    fn plain_cost(&self, plain: &Kernel, has_call_per_item: bool) -> usize {
        let (runs, is_even) =
            (self.runs.len(), self.runs.iter().all(|run| run.length == self.runs[0].length));
        let per_item = match runs {
            // Runs of unequal length also take a branch each.
            _ if has_call_per_item => cost::CALL + if is_even { 0 } else { runs * cost::BRANCH },
            // So short a row never gets the unrolled loop going.
            ..=4 => 2 * cost::ROW,
            _ => cost::ROW / 2,
        };
        let entries = if plain.has_inner_list() { runs * cost::LIST_ENTRY } else { 0 };
        cost::of_moves(self.runs_of(1)) + entries + per_item
    }

    fn may_reorder_runs(&self) -> bool {
        self.packs() || self.runs_are_apart(0)
    }

    fn moved_fields(&self) -> Fields<'_> {
        let mut fields = Fields::new(self);
        self.runs.iter().fold(0, |position, &run| fields.push_moves(run, position, 0));
        fields
    }

    /// As many whole runs as one permute takes, or else one run.
    fn masked_fields(&self, unit: &'static Unit) -> Fields<'_> {
        let (mut fields, mut rest, mut position) = (Fields::new(self), &self.runs[..], 0);
        while let Some(&first) = rest.first() {
            let runs = |taken: usize| rest[..taken].iter().copied();
            let found = largest(rest.len(), |taken| Cover::new(unit, runs(taken), &Readable::default()));
            match found.filter(|(taken, cover)| fields.cost_of(cover) < cost::of_moves(runs(*taken))) {
                Some((taken, cover)) => {
                    fields.push_vector(cover, position);
                    position += runs(taken).map(|run| run.length).sum::<usize>();
                    rest = &rest[taken..];
                }
                None => (position, rest) = (fields.push_moves(first, position, 0), &rest[1..]),
            }
        }
        fields
    }

    /// Whole vectors of the stream wherever its runs are short. The last may overlap the one before.
    fn shuffled_fields(&self, unit: &'static Unit) -> Fields<'_> {
        let (mut fields, readable) = (Fields::new(self), Readable::around(self.runs_of(1)));
        let (mut done, mut position) = (0, 0);
        for (index, &run) in self.runs.iter().enumerate() {
            let end = position + run.length;
            if done + unit.bytes <= end {
                let length = (end - done) / unit.bytes * unit.bytes;
                let length = if length > 4 * unit.bytes { end - done } else { length };
                done =
                    fields.push_moves(Run { offset: run.offset + (done - position) as i64, length }, done, 0);
            }
            if done < end {
                let (start, later) = (done.min(self.size() - unit.bytes), &self.runs[index..]);
                let saved = cost::of_moves(slice(later.iter().copied(), position, done..start + unit.bytes));
                let (runs, first) = if start == done { (later, position) } else { (&self.runs[..], 0) };
                let cover = Cover::new(
                    unit,
                    slice(runs.iter().copied(), first, start..start + unit.bytes),
                    &readable,
                );
                done = match cover.filter(|cover| fields.cost_of(cover) < saved) {
                    Some(cover) => fields.push_vector(cover, start),
                    None => fields.push_moves(run, position, done - position),
                };
            }
            position = end;
        }
        fields
    }
}

impl<'l> Fields<'l> {
    fn new(items: &'l ItemLoop) -> Self {
        let (most_moves, widest) = Kernel::bundle_limits(items.target, items.outer);
        Self {
            items,
            most_moves,
            widest,
            moves: SmallVec::new(),
            long_runs: Vec::new(),
            vectors: Vec::new(),
            cost: 0,
        }
    }

    /// Moves `run`, which is at `position` in the stream, but for its first `done` bytes. Returns its end there.
    fn push_moves(&mut self, run: Run, position: usize, mut done: usize) -> usize {
        if run.length - done > LONGEST_BUNDLED_RUN {
            self.long_runs.push((position, run));
            (self.cost, done) = (self.cost + cost::of_move(run.length), run.length);
        }
        while done < run.length {
            // One move that reaches back over bytes that are done is better than two.
            let width = (run.length - done).next_power_of_two().min(1 << run.length.min(self.widest).ilog2());
            let start = done.min(run.length - width);
            self.moves.push(Move {
                offset: (run.offset + start as i64) as isize,
                position: position + start,
                width,
            });
            (self.cost, done) = (self.cost + cost::of_move(width), start + width);
        }
        position + run.length
    }

    fn cost_of(&self, cover: &Cover) -> usize {
        cost::of_vector(cover, self.items.packs(), self.items.size())
    }

    /// Returns the end of a whole vector in the stream.
    fn push_vector(&mut self, cover: Cover, position: usize) -> usize {
        let end = position + cover.unit.bytes;
        self.cost += self.cost_of(&cover);
        self.vectors.push((position, cover));
        end
    }

    fn most_vectors(&self) -> usize {
        self.vectors.first().map_or(1, |(_, cover)| cover.unit.most_vectors(self.items.outer))
    }

    fn passes(&self) -> usize {
        self.moves.len().div_ceil(self.most_moves)
            + self.long_runs.len()
            + self.vectors.len().div_ceil(self.most_vectors())
    }

    fn into_passes(self) -> Vec<Pass> {
        let (target, outer) = (self.items.target, || self.items.outer.clone());
        let at_origin = |kernel| Pass { offset: 0, position: 0, kernel };
        let bundles = evenly(&self.moves, self.most_moves)
            .map(|moves| at_origin(Kernel::bundle(target, outer(), moves)));
        let vectors = evenly(&self.vectors, self.most_vectors()).map(|vectors| match vectors {
            &[(position, ref cover)] if cover.unit.is_masked() => {
                Pass { offset: 0, position, kernel: Kernel::permute(target, outer(), cover.pattern(1)) }
            }
            _ => at_origin(Kernel::shuffle(target, outer(), GroupSize { items: 1, reach: 1 }, vectors, None)),
        });
        let long_runs = self.long_runs.iter().map(|&(position, run)| {
            let kernel = Kernel::double(target, outer(), Axis::strided(1, 0, run.length));
            Pass { offset: run.offset as isize, position, kernel }
        });
        vectors.chain(bundles).chain(long_runs).collect()
    }
}

/// `all` in the fewest pieces of at most `most`, whose lengths differ little.
fn evenly<T>(all: &[T], most: usize) -> impl Iterator<Item = &[T]> {
    let pieces = all.len().div_ceil(most);
    (0..pieces).map(move |piece| &all[piece * all.len() / pieces..(piece + 1) * all.len() / pieces])
}
