//! Reductions and conversions of small items: one field of many items at a time, or their bytes permuted.

use smallvec::SmallVec;

use super::{ItemLoop, MOST_FIELDS};
use crate::form::Leaf;
use crate::heap::with_room;
use crate::kernel::element::Conversion;
use crate::kernel::passes::{self, Pass};
use crate::kernel::{Axis, Kernel, Nest, Run};
use crate::plan::choose::Choice;
use crate::plan::{Task, cost};

/// Below this many items, a call for each column costs more than a call for each item.
const FEWEST_ITEMS: usize = 6;

/// The items whose columns are done out of order.
const BLOCK: usize = 64;

impl ItemLoop<'_> {
    pub(super) fn of_numbers(&self, bound: f32) -> Option<Choice> {
        let each =
            |&(run, leaf): &(Run, Leaf)| cost::of_run(&self.chooser.action(leaf), run.length) + cost::REVISIT;
        let per_item = self.runs.iter().map(each).sum::<f32>()
            + self.runs.len() as f32 * cost::PASS / BLOCK.min(self.outer.count) as f32;
        let cost = per_item * self.outer.count as f32;
        let is_cheaper = self.runs.len() > 1 && self.outer.count >= FEWEST_ITEMS && cost < bound;
        let by_columns = is_cheaper.then(|| Choice::of(self.by_columns(), cost)).flatten();
        self.permuted(by_columns.as_ref().map_or(bound, |columns| columns.cost)).or(by_columns)
    }

    /// A pass for each run, which suits any task and any count.
    pub(super) fn by_columns(&self) -> Option<Kernel> {
        (self.packs() || self.runs.len() == 1 || self.items_are_disjoint(BLOCK)).then_some(())?;
        let (mut passes, mut position) = (with_room(self.runs.len()).ok()?, 0);
        for &(run, leaf) in &self.runs {
            let width = run.length / usize::from(leaf.span) * usize::from(leaf.size);
            let kernel =
                self.chooser.action(leaf).nest_kernel(Nest::double(self.outer, Axis::once(width)))?;
            passes.push(Pass { offset: run.offset as isize, position, kernel });
            position += width;
        }
        passes::kernel(self.outer, passes, BLOCK)
    }

    /// external32 of plain numbers, as a copy that takes each number's bytes from last to first.
    fn permuted(&self, bound: f32) -> Option<Choice> {
        let only_reverses =
            |(_, leaf): &(Run, Leaf)| Conversion::only_reorders(leaf.element, self.chooser.abi);
        let suits = self.chooser.task == Task::External32
            && cfg!(target_endian = "little")
            && self.size() <= MOST_FIELDS;
        (suits && self.runs.iter().all(only_reverses)).then_some(())?;
        let mut runs = SmallVec::try_with_capacity(self.size()).ok()?;
        for &(run, leaf) in &self.runs {
            let numbers = (run.offset..run.end()).step_by(leaf.size.into());
            let bytes = numbers.flat_map(|start| (start..start + i64::from(leaf.size)).rev());
            runs.extend(bytes.map(|offset| (Run { offset, length: 1 }, Leaf::BYTE)));
        }
        let bytes = Self { runs, ..*self };
        bytes.in_groups(bound, || self.by_columns()).or_else(|| bytes.by_fields(bound))
    }
}
