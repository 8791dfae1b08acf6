//! From a tree to its normal form. Each function returns `None` if there is no memory.

use rustc_hash::FxHashMap;

use super::simplify::{Body, Builder, Sequence};
use super::walk::{Layout, Places, Repeat, Shape};
use super::{Branch, Form, Term, View};
use crate::tree::Node;

/// The form of one item of `tree`, which has data, and whose stream in this view fits `isize`.
pub(crate) fn normalise(tree: &Node, view: View) -> Option<Form> {
    let mut normaliser =
        Normaliser { builder: Builder::default(), known: FxHashMap::default(), structs_open: 0 };
    let item = normaliser.term(&Branch::new(tree, 1, view))?;
    normaliser.builder.finish(item)
}

struct Normaliser {
    builder: Builder,
    /// The terms of the lists and structs that may be met again, by their addresses.
    known: FxHashMap<*const (), Term>,
    /// Only below a struct can a node be met twice.
    structs_open: usize,
}

impl Normaliser {
    fn term(&mut self, branch: &Branch) -> Option<Term> {
        match branch.shape() {
            Shape::Run(leaf) => Some(Term::run(leaf, branch.size())),
            Shape::Loop(repeat) => match repeat.places {
                Places::Stride(stride) => {
                    let body = self.term(&repeat.body)?;
                    self.builder.repeat(repeat.count, stride, body)
                }
                Places::List(offsets) => {
                    self.once(std::ptr::from_ref(offsets).cast(), |this| this.list(&repeat))
                }
            },
            Shape::Members(members) => self.once(members.address()?.cast(), |this| this.members(&members)),
        }
    }

    fn once(&mut self, address: *const (), make: impl FnOnce(&mut Self) -> Option<Term>) -> Option<Term> {
        if let Some(&term) = self.known.get(&address) {
            return Some(term);
        }
        let term = make(self)?;
        if self.structs_open > 0 {
            self.known.try_reserve(1).ok()?;
            self.known.insert(address, term);
        }
        Some(term)
    }

    #[inline(never)]
    fn list(&mut self, repeat: &Repeat<Branch>) -> Option<Term> {
        let Places::List(offsets) = repeat.places else { unreachable!("the loop is a list") };
        let Some(lengths) = repeat.lengths else {
            let body = self.term(&repeat.body)?;
            return self.builder.list(offsets.clone(), body);
        };
        let (items, item) = repeat.body.items();
        let body = self.term(&item)?;
        self.builder.blocks(offsets.clone(), lengths.clone(), items.stride, body)
    }

    #[inline(never)]
    fn members(&mut self, members: &Branch) -> Option<Term> {
        // The members' children are few, so the last one seen at each of some addresses is kept.
        let (mut sequence, mut recent) = (Sequence::default(), [(None, (Body::default(), 0)); 16]);
        self.structs_open += 1;
        members.each_member(
            0..members.size(),
            #[inline(always)]
            |offset, member, _| {
                let (items, item) = member.items();
                let (address, known) =
                    &mut recent[item.address().map_or(0, |node| node.addr() / size_of::<Node>() % 16)];
                if address.is_none() || *address != item.address() {
                    (*address, *known) = (item.address(), self.body_of(&item, items.stride)?);
                }
                self.builder.append(&mut sequence, offset, known.1 * items.count as usize, known.0)
            },
        )?;
        self.structs_open -= 1;
        self.builder.finish_sequence(sequence)
    }

    #[inline(never)]
    fn body_of(&mut self, item: &Branch, extent: i64) -> Option<(Body, usize)> {
        let term = self.term(item)?;
        // The half of a pair has no extent of its own.
        self.builder.body_of(term, item.address().map_or(term.end, |_| extent))
    }
}
