//! The tiers of a segment list: from the tree at first, and from the normal form once seeking in the tree costs more.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::{Job, cost};
use crate::form::Form;
use crate::form::segments::{self, Segment};

/// Counting a run on the way to a segment.
const SEEK_CYCLES: usize = 4;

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
        let one = Self { count: 1, ..*self };
        let indexed =
            || segments::start_of(one.earned_form(within.saturating_mul(SEEK_CYCLES))?.item(), within);
        let start = if within == 0 {
            0
        } else {
            indexed().unwrap_or_else(|| segments::count_to(&one.branch(), 0..one.size(), within))
        };
        item * self.item_size() + start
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
