//! From a record's fields to its datatype.

use super::cache::datatype_of;
use super::{FieldVisitor, Record};
use crate::{Datatype, Primitive, Result};

#[derive(Default)]
struct FieldList {
    primitive: Option<Datatype>,
    counts: Vec<usize>,
    offsets: Vec<usize>,
    children: Vec<Result<&'static Datatype>>,
}

impl FieldVisitor for FieldList {
    fn primitive<P: Primitive>(&mut self) {
        self.primitive = Some(Datatype::of::<P>());
    }

    fn array<F: Record>(&mut self, offset: usize, count: usize) {
        if count * F::PACKED_SIZE > 0 {
            self.counts.push(count);
            self.offsets.push(offset);
            self.children.push(datatype_of::<F>());
        }
    }
}

impl FieldList {
    fn into_datatype(self, extent: usize) -> Result<Datatype> {
        if let Some(primitive) = self.primitive {
            return Ok(primitive);
        }
        let children = self.children.into_iter().collect::<Result<Vec<_>>>()?;
        match (&self.counts[..], &children[..]) {
            (&[1], &[child]) if child.extent() as usize == extent => Ok(child.clone()),
            (&[count], [child]) if count * child.extent() as usize == extent => {
                Datatype::contig(count, child)
            }
            _ => Datatype::resized(0, extent, &Datatype::structure(&self.counts, &self.offsets, &children)?),
        }
    }
}

pub(super) fn describe<T: Record>() -> Result<Datatype> {
    let mut members = FieldList::default();
    T::fields(&mut members);
    members.into_datatype(size_of::<T>())
}
