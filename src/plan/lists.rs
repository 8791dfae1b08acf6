//! Offers for a copy of a list of short runs: tables that replace the list.

use super::choose::{Choice, Chooser};
use super::{Strategy, cost};
use crate::form::Subform;
use crate::form::walk::{Layout, Places, Repeat};
use crate::kernel::sorted::Sorter;
use crate::kernel::vector::windows::WindowCutter;
use crate::kernel::{Run, cache};

/// The branches of fewer runs are soon predicted.
const FEWEST_SORTED_RUNS: usize = 65;

/// Runs that are longer than this on average outweigh a mispredicted branch each.
const LONGEST_SORTED_RUN: usize = 192;

/// `list` is the loop `repeat` over runs.
pub(super) fn offer(
    chooser: &Chooser,
    list: Subform,
    repeat: &Repeat<Subform>,
    bound: f32,
) -> Option<Choice> {
    let runs =
        (0..repeat.count).map(|index| Run { offset: repeat.offset(index), length: repeat.bytes(index) });
    match chooser.strategy {
        Strategy::Unmasked | Strategy::Streams => sorted(chooser, list.size(), repeat, runs, bound),
        _ => windows(chooser, list, runs, bound),
    }
}

fn windows(chooser: &Chooser, list: Subform, runs: impl Iterator<Item = Run>, bound: f32) -> Option<Choice> {
    let (unit, each) = (chooser.target.masked_unit()?, chooser.hoped(cost::WINDOW));
    let most = ((bound / each) as usize).min(list.term.runs);
    // Runs that do not ascend seldom share a window.
    let fewest = u64::try_from(list.term.end).ok()?.max(list.size() as u64) / unit.bytes as u64;
    let mut cutter = (fewest <= 2 * most as u64).then(|| WindowCutter::new(unit))?;
    for (index, run) in runs.enumerate() {
        cutter.push(run)?;
        // A list that needs too many soon shows it.
        if index % 64 == 0
            && cutter.windows() as f32 > 32.0 + most as f32 * index as f32 / list.term.runs as f32
        {
            return None;
        }
    }
    let cost = Some(cutter.windows() as f32 * each).filter(|&cost| cost < bound)?;
    Choice::of(cutter.finish(chooser.target), cost)
}

fn sorted(
    chooser: &Chooser,
    size: usize,
    list: &Repeat<Subform>,
    mut runs: impl Iterator<Item = Run>,
    bound: f32,
) -> Option<Choice> {
    (list.count >= FEWEST_SORTED_RUNS && size / list.count <= LONGEST_SORTED_RUN).then_some(())?;
    let moves = match (list.places, list.lengths) {
        // Equal runs gain only by being joined, which must make up for the larger entries.
        (Places::List(offsets), None) => Some(list.count - offsets.count_steps_of(list.unit as i64))
            .filter(|&joined| joined <= list.count / 5 * 2)?,
        _ => list.count,
    };
    // Out of cache, a table that is larger than the data costs more than it saves.
    (moves <= size / 4 || !cache::exceeds_private(8 * moves)).then_some(())?;
    let mut sorter = Sorter::new(chooser.target, size, moves)?;
    runs.try_for_each(|run| sorter.push(run))?;
    Choice::of(sorter.finish(), bound / 2.0)
}
