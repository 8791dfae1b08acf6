//! Rebuilds a type through the checked constructors, trusting nothing that it reads.

use smallvec::SmallVec;

use super::header::verified_body;
use super::{BLOCK, CYCLIC, FIRST_RECORD, GROUP, ORDERS, POLICIES, UNDISTRIBUTED};
use crate::abi::{Abi, Element};
use crate::heap::Arc;
use crate::heap::{try_grow, with_room};
use crate::tree::arguments::{ArgumentSource, Kind};
use crate::tree::{Constructor, Dialect, Distribution, Node, Order};
use crate::{Error, Result};

const ENDS_EARLY: Error = Error::BadFlat { reason: "its body ends too early" };

/// The type, in the dialect that `flat` records.
pub(crate) fn unflatten(flat: &[u8]) -> Result<Arc<Node>> {
    let mut body = Payload(verified_body(flat)?);
    let dialect =
        Dialect { abi: body.machine()?, bounds: body.choice(&POLICIES, "a bounds policy is unknown")? };
    let mut known = Known { dialect, elements: SmallVec::new(), records: SmallVec::new() };
    let mut children = SmallVec::<_, 4>::new();
    for _ in 0..body.length()? {
        let kind = body.choice(&Kind::ALL, "a constructor is unknown")?;
        let call = body.call(kind)?;
        let child_count = if let Constructor::Struct { blocks, .. } = &call { blocks.len() } else { 1 };
        children.clear();
        try_grow(&mut children, child_count)?;
        for _ in 0..child_count {
            children.push(known.resolve(body.unsigned()?)?);
        }
        try_grow(&mut known.records, 1)?;
        known.records.push(Node::build(&call, &children, dialect)?);
    }
    let root = known.resolve(body.unsigned()?)?;
    if body.0.is_empty() {
        Ok(root)
    } else {
        Err(Error::BadFlat { reason: "its body goes on after the type" })
    }
}

/// What a reference can stand for.
struct Known {
    dialect: Dialect,
    elements: SmallVec<(Element, Arc<Node>), 4>,
    records: SmallVec<Arc<Node>, 4>,
}

impl Known {
    fn resolve(&mut self, reference: u64) -> Result<Arc<Node>> {
        if let Some(record) = reference.checked_sub(FIRST_RECORD) {
            return pick(&self.records, record, "a record is used before it is defined");
        }
        let element = pick(Element::ALL, reference, "an element is unknown")?;
        if let Some((_, node)) = self.elements.iter().find(|(met, _)| *met == element) {
            return Ok(node.clone());
        }
        let node = Node::basic(element, self.dialect)?;
        try_grow(&mut self.elements, 1)?;
        self.elements.push((element, node.clone()));
        Ok(node)
    }
}

fn pick<T: Clone>(choices: &[T], position: u64, reason: &'static str) -> Result<T> {
    usize::try_from(position).ok().and_then(|at| choices.get(at)).cloned().ok_or(Error::BadFlat { reason })
}

/// The bytes not yet read.
struct Payload<'a>(&'a [u8]);

impl<'a> Payload<'a> {
    fn bytes(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or(ENDS_EARLY)
    }

    fn unsigned(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.0.split_off_first().ok_or(ENDS_EARLY)?;
            let bits = u64::from(byte & 0x7f);
            value |= bits << shift;
            if byte < 0x80 && bits.leading_zeros() >= shift {
                return Ok(value);
            }
        }
        Err(Error::BadFlat { reason: "a number has more than 64 bits" })
    }

    /// A number of entries. Each takes a byte at least, so no list outgrows the input by more than a factor.
    fn length(&mut self) -> Result<usize> {
        usize::try_from(self.unsigned()?).ok().filter(|&length| length <= self.0.len()).ok_or(ENDS_EARLY)
    }

    fn choice<T: Clone>(&mut self, choices: &[T], reason: &'static str) -> Result<T> {
        pick(choices, self.unsigned()?, reason)
    }

    fn machine(&mut self) -> Result<&'static Abi> {
        let name = self.length().and_then(|length| self.bytes(length))?;
        let abi = Abi::ALL.iter().copied().find(|abi| abi.name().as_bytes() == name);
        abi.ok_or(Error::BadFlat { reason: "it was made for a machine that this version does not know" })
    }

    fn list(&mut self, mut restore: impl FnMut(i64) -> i64) -> Result<Vec<i64>> {
        let length = self.length()?;
        let mut list = with_room(length)?;
        while list.len() < length {
            let (base, count) = (self.number()?, GROUP.min(length - list.len()));
            let entry = |excess| restore(base.wrapping_add(excess));
            match self.unsigned()? {
                1 => list.extend(self.excesses::<1>(count)?.map(entry)),
                2 => list.extend(self.excesses::<2>(count)?.map(entry)),
                4 => list.extend(self.excesses::<4>(count)?.map(entry)),
                8 => list.extend(self.excesses::<8>(count)?.map(entry)),
                _ => return Err(Error::BadFlat { reason: "a list's width is unknown" }),
            }
        }
        Ok(list)
    }

    fn excesses<const WIDTH: usize>(&mut self, count: usize) -> Result<impl Iterator<Item = i64>> {
        Ok(self.bytes(WIDTH * count)?.as_chunks::<WIDTH>().0.iter().map(|bytes| {
            let mut whole = [0; 8];
            whole[..WIDTH].copy_from_slice(bytes);
            i64::from_le_bytes(whole)
        }))
    }

    fn distribution(&mut self) -> Result<Distribution> {
        match (self.unsigned()?, Some(self.number()?).filter(|&length| length != 0)) {
            (UNDISTRIBUTED, None) => Ok(Distribution::Undistributed),
            (BLOCK, length) => Ok(Distribution::Block(length)),
            (CYCLIC, length) => Ok(Distribution::Cyclic(length)),
            _ => Err(Error::BadFlat { reason: "a distribution is unknown" }),
        }
    }
}

impl ArgumentSource for Payload<'_> {
    type Error = Error;

    fn number(&mut self) -> Result<i64> {
        self.unsigned().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    fn numbers(&mut self) -> Result<Vec<i64>> {
        self.list(|number| number)
    }

    fn displacements(&mut self) -> Result<Vec<i64>> {
        let mut displacement = 0i64;
        self.list(|step| {
            displacement = displacement.wrapping_add(step);
            displacement
        })
    }

    fn order(&mut self) -> Result<Order> {
        self.choice(&ORDERS, "an array's order is unknown")
    }

    fn distributions(&mut self) -> Result<Vec<Distribution>> {
        let length = self.length()?;
        let mut each = with_room(length)?;
        for _ in 0..length {
            each.push(self.distribution()?);
        }
        Ok(each)
    }
}
