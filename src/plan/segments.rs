//! The tiers of a segment list: from the tree at first, and from the normal form once seeking in the tree costs more.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::{Job, cost};
use crate::form::Form;
use crate::form::segments::{self, Segment};
use crate::heap::Arc;

/// Counting a run on the way to a segment.
const SEEK_CYCLES: usize = 4;

/// Where children are shared, the estimate of planning can be far too high.
const MOST_COUNTED_RUNS: usize = 1 << 16;

impl Job<'_> {
    /// The byte of the stream at which `segment`, which must exist, starts.
    pub fn start_of_segment(&self, segment: usize) -> usize {
        let (summary, extent) = (&self.tree.summary, self.tree.extent());
        // Where items join, each has one segment fewer that starts in it.
        let joins = usize::from(summary.joins_at(extent));
        let (item, within) = match summary.segments as usize - joins {
            each if segment < each + joins => (0, segment),
            each => ((segment - joins) / each, (segment - joins) % each + joins),
        };
        item * self.item_size() + if within == 0 { 0 } else { Self { count: 1, ..*self }.seek(within) }
    }

    /// The same within one item. Counting runs stops once the form's index would have cost less.
    fn seek(&self, segment: usize) -> usize {
        let indexed = |form: Option<&Arc<Form>>| segments::start_of(form?.item(), segment);
        let counted = |most_runs| {
            let (start, runs) = segments::count_to(&self.branch(), segment, most_runs)?;
            self.earned_form(runs.saturating_mul(SEEK_CYCLES));
            Some(start)
        };
        let most_runs = cost::of_planning(self.tree, self.target()) as usize / SEEK_CYCLES;
        indexed(self.known_form())
            .or_else(|| counted(most_runs.min(MOST_COUNTED_RUNS)))
            .or_else(|| indexed(self.form()))
            .or_else(|| counted(usize::MAX))
            .expect("the segment exists")
    }

    /// Writes the segments in `bytes` of the stream until `out` is full. `base` is the offset of the first data byte.
    pub fn list_segments<'o>(
        &self,
        base: isize,
        bytes: Range<usize>,
        out: &'o mut [MaybeUninit<Segment>],
    ) -> &'o mut [Segment] {
        let form = self.known_form().map(|form| &**form).or_else(|| {
            // A form saves the walk over members, and has an index for its lists.
            let summary = &self.tree.summary;
            let items = (out.len() as f32 / summary.segments as f32).min(self.count as f32);
            let seeking = if bytes.start > 0 { summary.entries as f32 / 8.0 } else { 0.0 };
            self.earned_form((summary.overhead as f32 * items + seeking + cost::CALL) as usize)
        });
        match form {
            Some(form) => {
                segments::list(&form.with(&form.items(self.count, self.tree.extent())), base, bytes, out)
            }
            None => segments::list(&self.branch(), base, bytes, out),
        }
    }

    fn earned_form(&self, saved: usize) -> Option<&Form> {
        let earned = || self.earns(saved.try_into().unwrap_or(u32::MAX)).then(|| self.form())?;
        Some(self.known_form().or_else(earned)?)
    }
}
