//! Rebuilds a type for another machine, with every byte where it was.

use super::distinct::{Distinct, Part};
use super::{Dialect, Node};
use crate::abi::{Abi, Class, Element, Parts};
use crate::heap::{Arc, try_push, with_room};
use crate::{Error, Result};

impl Node {
    pub fn for_abi(root: &Arc<Self>, abi: &'static Abi) -> Result<Arc<Self>> {
        let dialect = Dialect { abi, ..root.dialect };
        if dialect == root.dialect {
            return Ok(root.clone());
        }
        let parts = Distinct::of(root)?;
        let mut elements = [const { None::<Arc<Self>> }; Element::ALL.len()];
        let mut counterpart = |node: &Self, derived: &[Arc<Self>]| match parts.part(node) {
            Part::Derived(position) => Ok(derived[position].clone()),
            Part::Element(element) => match &mut elements[element as usize] {
                Some(built) => Ok(built.clone()),
                slot => {
                    check_alike(element, root.dialect.abi, abi)?;
                    Ok(slot.insert(with_bounds_of(node, Self::basic(element, dialect)?)?).clone())
                }
            },
        };
        let (mut derived, mut children) = (with_room(parts.nodes.len())?, Vec::new());
        for node in &parts.nodes {
            children.clear();
            node.children().try_for_each(|child| try_push(&mut children, counterpart(child, &derived)?))?;
            derived.push(with_bounds_of(node, Self::build(&node.constructor()?, &children, dialect)?)?);
        }
        counterpart(root, &derived)
    }
}

/// Alignments differ between machines, and with them the padding that an extent gets.
fn with_bounds_of(original: &Node, rebuilt: Arc<Node>) -> Result<Arc<Node>> {
    match original.summary.bounds.outer {
        same if same == rebuilt.summary.bounds.outer => Ok(rebuilt),
        bounds => Node::resized(bounds.start, bounds.length(), &rebuilt),
    }
}

/// Byte order and the sign of a character type do not count: they leave a layout and its conversion alone.
fn check_alike(element: Element, from: &'static Abi, to: &'static Abi) -> Result<()> {
    let float_format = |abi: &Abi| {
        let (Parts::Single(value) | Parts::Complex(value) | Parts::Pair(value, _)) = abi.parts(element);
        if let Class::Float(format) = value.class { Some(format) } else { None }
    };
    if from.size_of(element) != to.size_of(element) {
        return Err(Error::ElementSizeDiffers { element, from, to });
    }
    if float_format(from) != float_format(to) {
        return Err(Error::ElementFormatDiffers { element, from, to });
    }
    Ok(())
}
