//! A plan in words.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::planned::Plan;
use super::{Job, Strategy};
use crate::form::Subform;
use crate::form::walk::{Layout, Places, Repeat, Shape};
use crate::{Error, Result};

const ENTRIES_SHOWN: usize = 8;
const LONGEST_TEXT: usize = 400;

/// How a transfer will run. The wording is for people, and may change between releases.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The loops that remain after normalising, outermost first, with long lists cut short.
    pub normal_form: String,
    /// The names of the kernels that run, outermost first.
    pub kernels: Vec<String>,
    /// The strategy that chose those kernels: the one that has won, or that leads so far.
    pub strategy: Option<Strategy>,
    /// The strategies whose plans are still to be measured. It is empty once the choice is made.
    pub rivals: Vec<Strategy>,
}

impl Job<'_> {
    pub fn explain(&self) -> Result<Explanation> {
        let form = self.form().ok_or(Error::OutOfMemory { length: self.tree.summary.entries as usize })?;
        let (plan, mut explanation) = (self.prepare()?, Explanation::default());
        describe(form.with(&form.items(self.count, self.tree.extent())), &mut explanation.normal_form);
        explanation.strategy = Some(plan.as_ref().map_or(Strategy::Direct, |plan| plan.strategy));
        explanation.kernels = plan.map_or_else(Vec::new, |plan| kernel_names(&plan));
        let served = if self.goes_by_item() { Self { count: 1, ..*self } } else { *self };
        explanation.rivals = served.slot().map_or_else(Vec::new, |slot| slot.rivals());
        Ok(explanation)
    }
}

/// Each name once. A term without a kernel is walked.
fn kernel_names(plan: &Plan) -> Vec<String> {
    let (mut names, mut pending, mut seen) = (Vec::<String>::new(), vec![plan.root()], BTreeSet::new());
    let mut note = |name: &'static str| {
        if !names.iter().any(|known| known == name) {
            names.push(name.into());
        }
    };
    while let Some(subform) = pending.pop() {
        match (plan.kernels().of(Some(subform.id)), subform.shape()) {
            (Some(kernel), _) => kernel.names(&mut note),
            (None, Shape::Run(_)) => {}
            (None, shape) => {
                note("walk");
                let parts = if matches!(shape, Shape::Members(_)) { subform.parts() } else { 1 };
                pending.extend(
                    (0..parts).rev().map(|index| subform.part(index).1).filter(|part| seen.insert(part.id)),
                );
            }
        }
    }
    names
}

fn describe(subform: Subform, text: &mut String) {
    if text.len() > LONGEST_TEXT {
        return text.push_str("...");
    }
    let count = subform.parts();
    let list = |entry: &dyn Fn(usize) -> String| {
        let entries =
            (0..count.min(ENTRIES_SHOWN)).map(entry).chain((count > ENTRIES_SHOWN).then(|| "...".into()));
        entries.collect::<Vec<_>>().join(", ")
    };
    let offsets = || list(&|index| subform.part(index).0.to_string());
    // Writing to a string cannot fail.
    let _ = match subform.shape() {
        Shape::Run(_) => write!(text, "{} bytes", subform.size()),
        Shape::Loop(Repeat { places: Places::Stride(stride), .. }) => {
            write!(text, "{count} at stride {stride} of ")
        }
        Shape::Loop(Repeat { lengths: None, .. }) => write!(text, "{count} at [{}] of ", offsets()),
        Shape::Loop(Repeat { body, .. }) => {
            let sizes = list(&|index| subform.part(index).2.to_string());
            let of = if body.is_run() { "" } else { " from " };
            write!(text, "{count} blocks of [{sizes}] bytes at [{}]{of}", offsets())
        }
        Shape::Members(_) => write!(text, "{count} members at [{}]: (", offsets()),
    };
    match subform.shape() {
        Shape::Loop(Repeat { body, lengths, .. }) if lengths.is_none() || !body.is_run() => {
            describe(body, text)
        }
        Shape::Members(_) => {
            for index in 0..count {
                let is_last = text.len() > LONGEST_TEXT || index + 1 == count;
                describe(subform.part(index).1, text);
                text.push_str(if is_last { ")" } else { "; " });
                if is_last {
                    break;
                }
            }
        }
        _ => {}
    }
}
