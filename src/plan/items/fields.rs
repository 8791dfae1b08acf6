//! An item cut into fields, of which each pass takes a few.

use smallvec::SmallVec;

use super::{ItemLoop, slice};
use crate::heap::{try_grow, try_push, with_room};
use crate::kernel::bundle::{self, Move};
use crate::kernel::passes::{self, Pass};
use crate::kernel::vector::pattern::{Cover, Readable};
use crate::kernel::vector::permute;
use crate::kernel::vector::shuffle::{self, GroupSize};
use crate::kernel::{Action, Axis, Nest, Run, VectorUnit};
use crate::plan::choose::Choice;
use crate::plan::cost;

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
    per_item: f32,
}

impl ItemLoop<'_> {
    /// The choice for items that are one bundle of moves.
    pub fn bundled(&self) -> Option<Choice> {
        let fields = (self.runs.len() <= bundle::MOVES).then(|| self.moved_fields())??;
        (fields.passes() == 1 && fields.long_runs.is_empty() && self.may_reorder_runs()).then_some(())?;
        Choice::of(
            bundle::kernel(self.chooser.target, self.outer, &fields.moves),
            fields.per_item * self.outer.count as f32,
        )
    }

    pub(super) fn by_fields(&self, bound: f32) -> Option<Choice> {
        (self.runs.len() > 1 && self.may_reorder_runs()).then_some(())?;
        let (target, block) = (self.chooser.target, passes::block(&self.outer, self.runs.len()));
        let per_pass = cost::REVISIT + cost::PASS / block.min(self.outer.count) as f32;
        let total = |fields: &Fields| {
            self.outer.count as f32 * (fields.per_item + (fields.passes() - 1) as f32 * per_pass)
        };
        let masked = target.masked_unit().and_then(|unit| self.masked_fields(unit));
        let unmasked = target
            .unmasked_units()
            .filter(|unit| !target.may_mask && self.packs() && self.size() >= unit.bytes);
        let ways = self
            .moved_fields()
            .into_iter()
            .chain(masked)
            .chain(unmasked.filter_map(|unit| self.shuffled_fields(unit)));
        let best = ways.min_by(|a, b| total(a).total_cmp(&total(b))).filter(|best| total(best) < bound)?;
        (self.packs() || best.passes() == 1 || self.items_are_disjoint(block)).then_some(())?;
        Choice::of(passes::kernel(self.outer, best.to_passes()?, block), total(&best))
    }

    fn may_reorder_runs(&self) -> bool {
        self.packs() || self.runs_are_apart(0)
    }

    fn moved_fields(&self) -> Option<Fields<'_>> {
        let mut fields = Fields::new(self);
        self.runs_of(1).try_fold(0, |position, run| fields.push_moves(run, position, 0))?;
        Some(fields)
    }

    /// As many whole runs as one permute takes, or else one run.
    fn masked_fields(&self, unit: &'static VectorUnit) -> Option<Fields<'_>> {
        let (mut fields, mut rest, mut position) = (Fields::new(self), &self.runs[..], 0);
        while let Some(&(first, _)) = rest.first() {
            let runs = |taken: usize| rest[..taken].iter().map(|&(run, _)| run);
            let mut bytes = 0;
            let most =
                runs(rest.len()).take_while(|run| (bytes += run.length, bytes <= unit.bytes).1).count();
            // Each failure halves the number of runs.
            let mut tries =
                std::iter::successors(Some(most), |taken| Some(taken / 2)).take_while(|&taken| taken > 1);
            let gains =
                |taken, windows| self.vector_cost(unit, windows, self.size()) < cost::of_moves(runs(taken));
            let covered = |taken| {
                gains(taken, fewest_windows(unit, runs(taken))).then_some(())?;
                let cover = Cover::new(unit, runs(taken), &Readable::default())?;
                gains(taken, cover.windows).then_some((taken, cover))
            };
            match tries.find_map(covered) {
                Some((taken, cover)) => {
                    fields.push_vector(cover, position)?;
                    (position, rest) = (position + cover.bytes(), &rest[taken..]);
                }
                None => (position, rest) = (fields.push_moves(first, position, 0)?, &rest[1..]),
            }
        }
        Some(fields)
    }

    /// Whole vectors of the stream wherever its runs are short. The last may overlap the one before.
    fn shuffled_fields(&self, unit: &'static VectorUnit) -> Option<Fields<'_>> {
        let (mut fields, readable) = (Fields::new(self), Readable::around(self.runs_of(1))?);
        let runs_from = |index: usize| self.runs[index..].iter().map(|&(run, _)| run);
        let (mut done, mut position) = (0, 0);
        for (index, run) in runs_from(0).enumerate() {
            let end = position + run.length;
            if done + unit.bytes <= end {
                let length = (end - done) / unit.bytes * unit.bytes;
                let length = if length > 4 * unit.bytes { end - done } else { length };
                done = fields.push_moves(
                    Run { offset: run.offset + (done - position) as i64, length },
                    done,
                    0,
                )?;
            }
            if done < end {
                let start = done.min(self.size() - unit.bytes);
                let saved = cost::of_moves(slice(runs_from(index), position, done..start + unit.bytes));
                let (runs, first) =
                    if start == done { (runs_from(index), position) } else { (runs_from(0), 0) };
                let runs = slice(runs, first, start..start + unit.bytes);
                let may_gain =
                    self.vector_cost(unit, fewest_windows(unit, runs.clone()), self.size()) < saved;
                let cover = may_gain.then(|| Cover::new(unit, runs, &readable)).flatten();
                done = match cover.filter(|cover| fields.cost_of(cover) < saved) {
                    Some(cover) => fields.push_vector(cover, start)?,
                    None => fields.push_moves(run, position, done - position)?,
                };
            }
            position = end;
        }
        Some(fields)
    }
}

impl<'l> Fields<'l> {
    fn new(items: &'l ItemLoop) -> Self {
        let (most_moves, widest) = bundle::limits(items.chooser.target, &items.outer);
        Self {
            items,
            most_moves,
            widest,
            moves: SmallVec::new(),
            long_runs: Vec::new(),
            vectors: Vec::new(),
            per_item: 0.0,
        }
    }

    /// Moves `run`, which is at `position` in the stream, but for its first `done` bytes. Returns its end there.
    fn push_moves(&mut self, run: Run, position: usize, mut done: usize) -> Option<usize> {
        if run.length - done > LONGEST_BUNDLED_RUN {
            try_push(&mut self.long_runs, (position, run)).ok()?;
            (self.per_item, done) = (self.per_item + cost::of_move(run.length), run.length);
        }
        while done < run.length {
            // One move that reaches back over bytes that are done is better than two.
            let width = (run.length - done).next_power_of_two().min(1 << run.length.min(self.widest).ilog2());
            let start = done.min(run.length - width);
            try_grow(&mut self.moves, 1).ok()?;
            self.moves.push(Move {
                offset: (run.offset + start as i64) as isize,
                position: position + start,
                width,
            });
            (self.per_item, done) = (self.per_item + cost::of_move(width), start + width);
        }
        Some(position + run.length)
    }

    fn cost_of(&self, cover: &Cover) -> f32 {
        self.items.vector_cost(cover.unit, cover.windows, self.items.size())
    }

    /// Returns the end of a whole vector in the stream.
    fn push_vector(&mut self, cover: Cover, position: usize) -> Option<usize> {
        self.per_item += self.cost_of(&cover);
        try_push(&mut self.vectors, (position, cover)).ok().map(|()| position + cover.unit.bytes)
    }

    fn most_vectors(&self) -> usize {
        self.vectors.first().map_or(1, |(_, cover)| cover.unit.most_vectors(&self.items.outer))
    }

    fn passes(&self) -> usize {
        self.moves.len().div_ceil(self.most_moves)
            + self.long_runs.len()
            + self.vectors.len().div_ceil(self.most_vectors())
    }

    fn to_passes(&self) -> Option<Vec<Pass>> {
        let (target, outer) = (self.items.chooser.target, self.items.outer);
        let vectors = evenly(&self.vectors, self.most_vectors()).map(|vectors| match vectors {
            [(position, cover)] if cover.unit.is_masked() => {
                (0, *position, permute::kernel(target, None, outer, cover, 1))
            }
            _ => (0, 0, shuffle::kernel(target, outer, GroupSize { items: 1, reach: 1 }, vectors, None)),
        });
        let bundles =
            evenly(&self.moves, self.most_moves).map(|moves| (0, 0, bundle::kernel(target, outer, moves)));
        let long_runs = self.long_runs.iter().map(|&(position, run)| {
            (
                run.offset as isize,
                position,
                Action::Copy(target).nest_kernel(Nest::double(outer, Axis::once(run.length))),
            )
        });
        let mut passes = with_room(self.passes()).ok()?;
        for (offset, position, kernel) in vectors.chain(bundles).chain(long_runs) {
            passes.push(Pass { offset, position, kernel: kernel? });
        }
        Some(passes)
    }
}

/// No cover of `runs` has fewer windows, and this is much quicker to find.
fn fewest_windows(unit: &VectorUnit, runs: impl Iterator<Item = Run>) -> usize {
    let widen = |(windows, covered): (usize, i64), run: Run| match run.end() > covered {
        true => (windows + 1, run.offset.max(covered).saturating_add(unit.bytes as i64)),
        false => (windows, covered),
    };
    runs.fold((0, i64::MIN), widen).0
}

/// `all` in the fewest pieces of at most `most`, whose lengths differ little.
fn evenly<T>(all: &[T], most: usize) -> impl Iterator<Item = &[T]> {
    let pieces = all.len().div_ceil(most);
    (0..pieces).map(move |piece| &all[piece * all.len() / pieces..(piece + 1) * all.len() / pieces])
}
