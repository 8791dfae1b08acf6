//! From a tree to its normal form.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::effort::Effort;
use super::form::{Form, Leaf, Placed};
use crate::Result;
use crate::abi::{Abi, Element, Parts};
use crate::heap::try_collect;
use crate::tree::{BlockLengths, List, Member, Node, Placement};

/// What the runs of a form are made of.
#[derive(Clone, Copy)]
pub(crate) enum View<'v> {
    /// Bytes, so that all runs that touch can merge.
    Bytes,
    /// The form that stands for each element.
    Elements(&'v dyn Fn(Element) -> Result<Arc<Form>>),
}

/// The form of one item of `tree`, which has data, and whose stream in this view fits `isize`. Its origin is
/// the item's first byte.
pub(super) fn normalise(tree: &Node, view: View, effort: Effort) -> Result<Arc<Form>> {
    Normaliser { view, effort, shared: BTreeMap::new(), structs_open: 0 }.form(tree)
}

struct Normaliser<'v> {
    view: View<'v>,
    effort: Effort,
    /// The forms of nodes that may be met again.
    shared: BTreeMap<*const Node, Arc<Form>>,
    /// Only below a struct can a node be met twice.
    structs_open: usize,
}

// The functions that recurse do little else, so that the deepest type fits a small stack. Even a `?`
// takes room in an unoptimised frame, so they pass results on.
impl Normaliser<'_> {
    fn form(&mut self, node: &Node) -> Result<Arc<Form>> {
        match &node.placement {
            _ if node.summary.segments == 1 && matches!(self.view, View::Bytes) => {
                Ok(Form::run(Leaf::BYTE, node.size() as usize))
            }
            Placement::Element(element) => self.element(*element, node.dialect.abi),
            Placement::Grid { child, .. } | Placement::List { child, .. } => {
                wrap(node, self.effort, self.child(child))
            }
            Placement::Struct(members) => self.members(members),
        }
    }

    fn child(&mut self, child: &crate::heap::Arc<Node>) -> Result<Arc<Form>> {
        let is_element = matches!(child.placement, Placement::Element(_));
        if self.structs_open == 0 || is_element || crate::heap::Arc::strong_count(child) == 1 {
            return self.form(child);
        }
        if let Some(form) = self.shared.get(&child.as_ptr()) {
            return Ok(form.clone());
        }
        self.form(child).inspect(|form| drop(self.shared.insert(child.as_ptr(), form.clone())))
    }

    fn members(&mut self, members: &[Member]) -> Result<Arc<Form>> {
        let mut placed = Vec::new();
        self.structs_open += 1;
        for member in members {
            if member.block > 0 && member.child.size() > 0 {
                push_member(&mut placed, members.len(), member, self.child(&member.child))?;
            }
        }
        self.structs_open -= 1;
        Form::sequence(&placed)
    }

    #[inline(never)]
    fn element(&self, element: Element, abi: &Abi) -> Result<Arc<Form>> {
        let bytes = |count| Form::run(Leaf::BYTE, count);
        match (self.view, abi.parts(element)) {
            (View::Elements(form), _) => form(element),
            (View::Bytes, Parts::Pair(value)) if value.index_offset() > value.size() => {
                let index =
                    Placed { offset: value.index_offset() as i64, form: bytes(abi.size_of(Element::I32)) };
                Form::sequence(&[Placed { offset: 0, form: bytes(value.size()) }, index])
            }
            (View::Bytes, _) => Ok(bytes(abi.size_of(element))),
        }
    }
}

#[inline(never)]
fn push_member(
    placed: &mut Vec<Placed>,
    most: usize,
    member: &Member,
    child: Result<Arc<Form>>,
) -> Result<()> {
    if placed.is_empty() {
        *placed = try_collect(most, std::iter::empty())?;
    }
    let form = Form::repeat(member.block as usize, member.child.extent(), child?);
    placed.push(Placed { offset: member.offset + member.child.summary.ends.start, form });
    Ok(())
}

/// The form of `node`, given that of its one child.
#[inline(never)]
fn wrap(node: &Node, effort: Effort, body: Result<Arc<Form>>) -> Result<Arc<Form>> {
    let body = body?;
    match &node.placement {
        Placement::Grid { loops, .. } => {
            Ok(loops.iter().fold(body, |body, level| Form::repeat(level.count as usize, level.stride, body)))
        }
        Placement::List { list: List { blocks, distances, .. }, child } => match blocks {
            BlockLengths::Same(block) | BlockLengths::Repeated(block) => {
                Form::list(distances.clone(), Form::repeat(*block as usize, child.extent(), body))
            }
            BlockLengths::Each(lengths) => {
                let form = Form::blocks(distances.clone(), lengths.clone(), child.extent(), body);
                if effort == Effort::Everything { form?.spelled_out() } else { form }
            }
        },
        Placement::Element(_) | Placement::Struct(_) => unreachable!("these have no one child"),
    }
}
