//! A plan in words.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::Plan;
use super::form::{Form, Places, Shape};
use crate::kernel::Kernel;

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
}

impl Explanation {
    pub(super) fn new(form: &Form, plan: &Plan, count: usize) -> Self {
        let mut explanation = Self::default();
        describe(form, &mut explanation.normal_form);
        let (mut pending, mut seen) = (vec![plan.kernel_for(count)], BTreeSet::<*const Kernel>::new());
        while let Some(kernel) = pending.pop() {
            if seen.insert(kernel) {
                pending.extend(kernel.callees().into_iter().rev());
            }
            if !explanation.kernels.iter().any(|name| name == kernel.name()) {
                explanation.kernels.push(kernel.name().into());
            }
        }
        explanation
    }
}

fn describe(form: &Form, text: &mut String) {
    if text.len() > LONGEST_TEXT {
        return text.push_str("...");
    }
    let count = form.parts();
    let list = |entry: &dyn Fn(usize) -> String| {
        let entries =
            (0..count.min(ENTRIES_SHOWN)).map(entry).chain((count > ENTRIES_SHOWN).then(|| "...".into()));
        entries.collect::<Vec<_>>().join(", ")
    };
    let offsets = || list(&|index| form.part(index).offset.to_string());
    // Writing to a string cannot fail.
    let _ = match &form.shape {
        Shape::Run { .. } => write!(text, "{} bytes", form.size),
        Shape::Loop { places: Places::Stride(stride), .. } => write!(text, "{count} at stride {stride} of "),
        Shape::Loop { .. } => write!(text, "{count} at [{}] of ", offsets()),
        Shape::Blocks(blocks) => {
            let sizes = list(&|index| form.part(index).size.to_string());
            let of = if blocks.is_dense() { "" } else { " from " };
            write!(text, "{count} blocks of [{sizes}] bytes at [{}]{of}", offsets())
        }
        Shape::Sequence(_) => write!(text, "{count} members at [{}]: (", offsets()),
    };
    match &form.shape {
        Shape::Loop { body, .. } => describe(body, text),
        Shape::Blocks(blocks) if !blocks.is_dense() => describe(&blocks.longest, text),
        Shape::Sequence(members) => {
            for (index, member) in members.iter().enumerate() {
                let is_last = text.len() > LONGEST_TEXT || index + 1 == count;
                describe(&member.form, text);
                text.push_str(if is_last { ")" } else { "; " });
                if is_last {
                    break;
                }
            }
        }
        _ => {}
    }
}
