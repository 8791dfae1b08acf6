//! Chooses kernels for the terms of a form, by one strategy.
//!
//! Each family of kernels that applies to a loop makes an offer, and the one with the least estimated cost is built.
//! A term that gets no kernel is walked, which is always right. So a lack of memory here only makes a plan slower.

use super::direct::{axis_of, nest_of};
use super::items::ItemLoop;
use super::{Strategy, Task, cost, crossing, lists, uncached};
use crate::abi::Abi;
use crate::form::walk::{Layout, Repeat, Shape};
use crate::form::{Leaf, Subform};
use crate::kernel::{Action, Axis, Kernel, Nest, Target, bundle, calls};

/// A shorter row needs no kernel of its own: plain loops do as well, also for the part of it that ends a piece.
const FEWEST_RUNS_IN_PLANNED_ROW: usize = 16;

/// A way to do a whole term.
#[derive(Clone, Default)]
pub(super) struct Choice {
    pub kernel: Option<Kernel>,
    pub cost: f32,
}

impl Choice {
    pub fn of(kernel: Option<Kernel>, cost: f32) -> Option<Self> {
        kernel.map(|kernel| Self { kernel: Some(kernel), cost })
    }
}

pub(super) struct Chooser {
    pub task: Task,
    pub abi: &'static Abi,
    pub target: Target,
    pub strategy: Strategy,
    /// By the terms' numbers, as far as any has been chosen.
    pub parts: Vec<Option<Choice>>,
}

impl Chooser {
    pub fn action(&self, leaf: Leaf) -> Action {
        self.task.action(leaf, self.abi, self.target)
    }

    /// The cost at which a technique whose gain is in doubt competes.
    pub fn hoped(&self, cost: f32) -> f32 {
        if self.strategy.is_hopeful() { cost * 0.4 } else { cost }
    }

    /// The choice for a term below the root, which is made once.
    pub fn part(&mut self, subform: Subform) -> Choice {
        let index = subform.id as usize;
        if let Some(Some(known)) = self.parts.get(index) {
            return known.clone();
        }
        let choice = self.choose(subform);
        if self.parts.try_reserve((index + 1).saturating_sub(self.parts.len())).is_ok() {
            self.parts.resize(self.parts.len().max(index + 1), None);
            self.parts[index] = Some(choice.clone());
        }
        choice
    }

    /// The choice for one item. A few fields are moved without a loop over them.
    pub fn item(&mut self, item: Subform) -> Choice {
        let is_record = self.task == Task::Copy && (2..=bundle::MOVES).contains(&item.term.runs);
        let bundled = is_record.then(|| ItemLoop::new(self, Axis::once(item.size()), item)?.bundled());
        bundled.flatten().unwrap_or_else(|| self.choose(item))
    }

    pub fn choose(&mut self, subform: Subform) -> Choice {
        match subform.shape() {
            Shape::Run(leaf) => {
                let action = self.action(leaf);
                Choice {
                    kernel: action.run_kernel(subform.size()),
                    cost: cost::of_run(&action, subform.size()),
                }
            }
            Shape::Loop(repeat) => match axis_of(&repeat) {
                Some(outer) => {
                    let choice = self.looped(subform, &repeat, outer);
                    uncached::around(self, subform, &repeat, outer, choice)
                }
                None => Choice { kernel: None, cost: self.calling(subform, &repeat).cost },
            },
            Shape::Members(_) => self.members(subform),
        }
    }

    fn members(&mut self, sequence: Subform) -> Choice {
        let mut total = 0.0;
        sequence.each_member(0..sequence.size(), |_, member, _| {
            total += cost::CALL
                + match self.parts.get(member.id as usize) {
                    Some(Some(known)) => known.cost,
                    // The walk copies a run in line.
                    _ if member.is_run() && self.task == Task::Copy => cost::of_move(member.size()),
                    _ => self.part(member).cost,
                };
            Some(())
        });
        Choice { kernel: None, cost: total }
    }

    /// The body's choice, at the cost of calling it for every iteration.
    fn calling(&mut self, subform: Subform, repeat: &Repeat<Subform>) -> Choice {
        let body = self.part(repeat.body);
        let bodies = subform.size() as f32 / repeat.body.size() as f32;
        Choice { cost: repeat.count as f32 * cost::CALL + bodies * body.cost, ..body }
    }

    fn looped(&mut self, subform: Subform, repeat: &Repeat<Subform>, outer: Axis) -> Choice {
        let (nest, body) = (nest_of(repeat, subform.size()), repeat.body);
        if let Some(choice) = crossing::offer(self, subform, repeat, outer) {
            return choice;
        }
        // The best offer so far. The plain nest is built last, if it still stands.
        let nest_cost = nest.map(|(leaf, nest)| cost::of_nest(&self.action(leaf), &nest, subform.size()));
        let mut best = Choice { kernel: None, cost: nest_cost.unwrap_or(f32::INFINITY) };
        if !self.strategy.is_plain() {
            best = self.patterned(subform, repeat, outer, best.cost).unwrap_or(best);
        }
        if (nest.is_none() && best.kernel.is_none()) || body.term.runs >= FEWEST_RUNS_IN_PLANNED_ROW {
            let calling = self.calling(subform, repeat);
            if calling.cost < best.cost && (calling.kernel.is_some() || best.cost.is_infinite()) {
                return Choice {
                    kernel: calling.kernel.and_then(|body| calls::kernel(outer, body)),
                    ..calling
                };
            }
        }
        match nest {
            Some((leaf, nest)) if best.kernel.is_none() => Choice { kernel: self.plain(leaf, nest), ..best },
            _ => best,
        }
    }

    /// The best offer of the kernels that need tables, if it costs less than `bound`.
    #[inline(never)]
    fn patterned(
        &mut self,
        subform: Subform,
        repeat: &Repeat<Subform>,
        outer: Axis,
        bound: f32,
    ) -> Option<Choice> {
        let first = match repeat.body.shape() {
            _ if self.task != Task::Copy => None,
            Shape::Run(_) if outer.is_listed() => lists::offer(self, subform, repeat, bound),
            Shape::Loop(row) => {
                ItemLoop::of_row(self, &row).and_then(|items| items.in_rows(outer, subform.size(), bound))
            }
            _ => None,
        };
        let bound = first.as_ref().map_or(bound, |first| first.cost);
        ItemLoop::of_loop(self, subform, repeat, outer).and_then(|items| items.offer(bound)).or(first)
    }

    pub fn plain(&self, leaf: Leaf, nest: Nest) -> Option<Kernel> {
        let is_one_move = nest.is_single()
            && !nest.outer.is_ragged()
            && nest.width().is_power_of_two()
            && nest.width() <= 16;
        match self.strategy {
            // Stores that share a few sets of the cache evict each other's lines less often from a loop that is not unrolled.
            Strategy::Narrow if self.task == Task::Copy && is_one_move => bundle::kernel(
                self.target,
                nest.outer,
                &[bundle::Move { offset: 0, position: 0, width: nest.width() }],
            ),
            Strategy::Unmasked | Strategy::Streams => self.action(leaf).nest_kernel(nest.in_reversed_fours()),
            _ => self.action(leaf).nest_kernel(nest),
        }
    }
}
