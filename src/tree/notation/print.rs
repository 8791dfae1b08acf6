//! Writes a type's text, which grows with its description and not with its expansion.

use std::fmt::{self, Display, Formatter};

use crate::heap::or_abort;
use crate::tree::arguments::{Argument, Kind};
use crate::tree::distinct::{Distinct, Part};
use crate::tree::{BoundsPolicy, Distribution, Node, Order, Placement};

/// A child is written out at each use if it has no more names and numbers than this.
const REPEATABLE_WORDS: usize = 24;

impl Display for Node {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parts = or_abort(Distinct::of(self));
        let printer = Printer { labels: labels(&parts), parts };
        for (node, label) in printer.parts.nodes.iter().zip(&printer.labels) {
            if let Some(label) = label {
                write!(f, "t{label}=")?;
                printer.write(f, node)?;
                f.write_str(";")?;
            }
        }
        printer.write(f, self)
    }
}

/// Numbers the parts that are to be defined once and then used by name.
fn labels(parts: &Distinct) -> Vec<Option<usize>> {
    let derived = |child| if let Part::Derived(position) = parts.part(child) { Some(position) } else { None };
    let mut uses = vec![0usize; parts.nodes.len()];
    parts
        .nodes
        .iter()
        .flat_map(|node| node.children())
        .filter_map(derived)
        .for_each(|child| uses[child] += 1);

    let (mut labels, mut words_at_use, mut next_label) = (Vec::new(), Vec::new(), 1..);
    for (node, uses) in parts.nodes.iter().zip(uses) {
        let in_children = node.children().map(|child| derived(child).map_or(1, |child| words_at_use[child]));
        let words = in_children.fold(own_words(node), usize::saturating_add);
        // Yaksa's bounds depend on whether a struct's members are one type or only alike.
        let named = uses > 1 && (words > REPEATABLE_WORDS || node.dialect.bounds == BoundsPolicy::Yaksa);
        labels.push(if named { next_label.next() } else { None });
        words_at_use.push(if named { 1 } else { words });
    }
    labels
}

fn own_words(node: &Node) -> usize {
    let words = |argument: &Argument| match argument {
        Argument::Number(_) | Argument::Order(_) => 1,
        Argument::Numbers(list) | Argument::Displacements(list) => list.len(),
        Argument::Distributions(list) => list.len(),
    };
    1 + or_abort(node.constructor()).arguments().1.iter().map(words).sum::<usize>()
}

struct Printer<'a> {
    parts: Distinct<'a>,
    labels: Vec<Option<usize>>,
}

impl Printer<'_> {
    /// Writes the call that made `root`, even if it has a label.
    fn write(&self, f: &mut Formatter<'_>, root: &Node) -> fmt::Result {
        if let Placement::Element(element) = root.untagged().placement {
            return f.write_str(element.name());
        }
        let mut open = vec![(root, open_call(f, root)?, 0)];
        while let Some((node, closing, next)) = open.last_mut() {
            let Some(child) = node.child(*next) else {
                f.write_str(closing)?;
                open.pop();
                continue;
            };
            if *next > 0 {
                f.write_str(",")?;
            }
            *next += 1;
            match self.parts.part(child) {
                Part::Element(element) => f.write_str(element.name())?,
                Part::Derived(position) => match self.labels[position] {
                    Some(label) => write!(f, "t{label}")?,
                    None => open.push((child, open_call(f, child)?, 0)),
                },
            }
        }
        Ok(())
    }
}

/// Writes a call up to its first child, and returns what follows the last.
fn open_call(f: &mut Formatter<'_>, node: &Node) -> Result<&'static str, fmt::Error> {
    let call = or_abort(node.constructor());
    let (kind, arguments) = call.arguments();
    write!(f, "{}(", kind.name())?;
    for argument in arguments {
        match argument {
            Argument::Number(number) => write!(f, "{number}"),
            Argument::Numbers(numbers) | Argument::Displacements(numbers) => write_list(f, numbers.iter()),
            Argument::Order(Order::C) => f.write_str("C"),
            Argument::Order(Order::Fortran) => f.write_str("F"),
            Argument::Distributions(each) => write_list(f, each.iter().map(distribution_text)),
        }?;
        f.write_str(",")?;
    }
    if kind == Kind::Struct { f.write_str("[").map(|()| "])") } else { Ok(")") }
}

fn write_list(f: &mut Formatter<'_>, entries: impl Iterator<Item = impl Display>) -> fmt::Result {
    f.write_str("[")?;
    for (index, entry) in entries.enumerate() {
        write!(f, "{}{entry}", if index > 0 { "," } else { "" })?;
    }
    f.write_str("]")
}

fn distribution_text(distribution: &Distribution) -> String {
    match distribution {
        Distribution::Block(None) => "block".to_owned(),
        Distribution::Block(Some(length)) => format!("block({length})"),
        Distribution::Cyclic(None) => "cyclic".to_owned(),
        Distribution::Cyclic(Some(length)) => format!("cyclic({length})"),
        Distribution::Undistributed => "none".to_owned(),
    }
}
