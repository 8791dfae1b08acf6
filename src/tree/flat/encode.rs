//! Writes the flattened form, or only measures it.

use super::header::{HEADER_LEN, seal};
use super::{BLOCK, CYCLIC, FIRST_RECORD, GROUP, ORDERS, POLICIES, UNDISTRIBUTED};
use crate::heap::with_room;
use crate::ints::Ints;
use crate::tree::arguments::{Argument, Kind};
use crate::tree::constructor::{Call, exact_division};
use crate::tree::distinct::{Distinct, Part};
use crate::tree::{BlockLengths, Distribution, List, Measure, Node, Placement};
use crate::{Error, Result};

impl Node {
    pub fn flatten(&self) -> Result<Vec<u8>> {
        let mut flat = with_room(128)?;
        flat.resize(HEADER_LEN, 0);
        let mut written = Written(Ok(flat));
        written.body(self)?;
        let mut flat = written.0?;
        seal(&mut flat);
        Ok(flat)
    }

    pub fn flat_size(&self) -> Result<usize> {
        let mut size = Size(HEADER_LEN);
        size.body(self).map(|()| size.0)
    }
}

trait Sink: Sized {
    fn byte(&mut self, byte: u8);

    /// Each value's excess over `base`, in `WIDTH` bytes.
    fn excesses<const WIDTH: usize>(&mut self, values: &[i64], base: i64);

    fn body(&mut self, root: &Node) -> Result<()> {
        let (parts, machine) = (Distinct::of(root)?, root.dialect.abi.name());
        self.unsigned(machine.len() as u64);
        machine.bytes().for_each(|byte| self.byte(byte));
        self.choice(&POLICIES, root.dialect.bounds);
        self.unsigned(parts.nodes.len() as u64);
        for node in &parts.nodes {
            self.call(node)?;
            node.children().for_each(|child| self.reference(parts.part(child)));
        }
        self.reference(parts.part(root));
        Ok(())
    }

    fn reference(&mut self, part: Part) {
        self.unsigned(match part {
            Part::Element(element) => element as u64,
            Part::Derived(position) => FIRST_RECORD + position as u64,
        });
    }

    fn call(&mut self, node: &Node) -> Result<()> {
        if let (Call::Indexed { measure, erased: None }, Placement::List { list, child }) =
            (&node.call, &node.placement)
        {
            self.indexed_in_place(list, *measure, child);
            return Ok(());
        }
        let call = node.constructor()?;
        let (kind, arguments) = call.arguments();
        self.unsigned(kind as u64);
        for argument in arguments {
            match argument {
                Argument::Number(number) => self.signed(number),
                Argument::Numbers(numbers) => self.list(numbers, |number| number),
                Argument::Displacements(displacements) => self.list(displacements, steps()),
                Argument::Order(order) => self.choice(&ORDERS, order),
                Argument::Distributions(each) => self.distributions(each),
            }
        }
        Ok(())
    }

    /// Spares a long list the copy, and the division of each entry, that [`Node::constructor`] makes.
    fn indexed_in_place(&mut self, list: &List, measure: Measure, child: &Node) {
        let by_measure =
            |extents: Kind, bytes: Kind| if measure == Measure::Extents { extents } else { bytes } as u64;
        match &list.blocks {
            &BlockLengths::Same(block) => {
                self.unsigned(by_measure(Kind::IndexedBlock, Kind::HindexedBlock));
                self.signed(block as i64);
            }
            &BlockLengths::Repeated(block) => {
                self.unsigned(by_measure(Kind::Indexed, Kind::Hindexed));
                self.ints(&list.distances, |_| block as i64);
            }
            BlockLengths::Each(blocks) => {
                self.unsigned(by_measure(Kind::Indexed, Kind::Hindexed));
                self.ints(blocks, |block| block);
            }
        }
        let (in_units, mut step, first) = (exact_division(measure.in_bytes(child)), steps(), list.first);
        self.ints(&list.distances, move |distance| step(in_units(first + distance)));
    }

    fn distributions(&mut self, each: &[Distribution]) {
        self.unsigned(each.len() as u64);
        for distribution in each {
            let (code, length) = match *distribution {
                Distribution::Undistributed => (UNDISTRIBUTED, None),
                Distribution::Block(length) => (BLOCK, length),
                Distribution::Cyclic(length) => (CYCLIC, length),
            };
            self.unsigned(code);
            self.signed(length.unwrap_or(0));
        }
    }

    fn ints(&mut self, ints: &Ints, stored: impl FnMut(i64) -> i64) {
        match ints {
            Ints::Narrow(entries) => self.list(entries, stored),
            Ints::Wide(entries) => self.list(entries, stored),
        }
    }

    fn list(&mut self, entries: &[impl Copy + Into<i64>], mut stored: impl FnMut(i64) -> i64) {
        self.unsigned(entries.len() as u64);
        let mut group = [0; GROUP];
        for entries in entries.chunks(GROUP) {
            let (group, mut least, mut greatest) = (&mut group[..entries.len()], i64::MAX, i64::MIN);
            for (value, &entry) in group.iter_mut().zip(entries) {
                *value = stored(entry.into());
                (least, greatest) = (least.min(*value), greatest.max(*value));
            }
            match greatest.abs_diff(least) {
                ..0x100 => self.group::<1>(group, least),
                0x100..0x1_0000 => self.group::<2>(group, least),
                0x1_0000..0x1_0000_0000 => self.group::<4>(group, least),
                _ => self.group::<8>(group, least),
            }
        }
    }

    fn group<const WIDTH: usize>(&mut self, values: &[i64], base: i64) {
        self.signed(base);
        self.unsigned(WIDTH as u64);
        self.excesses::<WIDTH>(values, base);
    }

    fn choice<T: PartialEq>(&mut self, choices: &[T], chosen: T) {
        self.unsigned(choices.iter().take_while(|&choice| *choice != chosen).count() as u64);
    }

    fn signed(&mut self, value: i64) {
        self.unsigned(((value << 1) ^ (value >> 63)) as u64);
    }

    fn unsigned(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.byte(value as u8 | 0x80);
            value >>= 7;
        }
        self.byte(value as u8);
    }
}

/// The bytes so far, or the first failure to make room for more.
struct Written(Result<Vec<u8>>);

impl Written {
    #[inline]
    fn with_room_for(&mut self, more: usize) -> Option<&mut Vec<u8>> {
        let flat = self.0.as_mut().ok()?;
        if flat.try_reserve(more).is_err() {
            self.0 = Err(Error::OutOfMemory { length: flat.len() + more });
        }
        self.0.as_mut().ok()
    }
}

impl Sink for Written {
    fn byte(&mut self, byte: u8) {
        if let Some(flat) = self.with_room_for(1) {
            flat.push(byte);
        }
    }

    fn excesses<const WIDTH: usize>(&mut self, values: &[i64], base: i64) {
        let Some(flat) = self.with_room_for(WIDTH * values.len()) else { return };
        let start = flat.len();
        flat.resize(start + WIDTH * values.len(), 0);
        for (bytes, value) in flat[start..].as_chunks_mut::<WIDTH>().0.iter_mut().zip(values) {
            bytes.copy_from_slice(&value.wrapping_sub(base).to_le_bytes()[..WIDTH]);
        }
    }
}

struct Size(usize);

impl Sink for Size {
    fn byte(&mut self, _: u8) {
        self.0 += 1;
    }

    fn excesses<const WIDTH: usize>(&mut self, values: &[i64], _: i64) {
        self.0 += WIDTH * values.len();
    }
}

/// Turns each value into its distance from the one before.
fn steps() -> impl FnMut(i64) -> i64 {
    let mut previous = 0;
    move |value| value.wrapping_sub(std::mem::replace(&mut previous, value))
}
