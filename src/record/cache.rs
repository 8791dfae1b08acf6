//! One datatype for each Rust type. A generic function cannot have a static of its own, so all types share a
//! hash table that only grows, and is read without a lock.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use super::{Record, describe};
use crate::{Datatype, Result};

pub(super) type NextEntry = OnceLock<Box<Entry>>;

pub(super) struct Entry {
    id: TypeId,
    datatype: Datatype,
    next: NextEntry,
}

static BUCKETS: [NextEntry; 256] = [const { NextEntry::new() }; 256];

/// Transfers call this and not [`Record::datatype`], which an implementation could replace with any layout.
#[inline]
pub(super) fn datatype_of<T: Record>() -> Result<&'static Datatype> {
    // Unlike `TypeId::of`, this accepts types with lifetimes, which cannot change a layout.
    let id = typeid::of::<T>();
    find_or_insert(bucket(id), id, &describe::describe::<T>)
}

#[inline(always)]
pub(super) fn find_or_insert<'l>(
    mut link: &'l NextEntry,
    id: TypeId,
    describe: &dyn Fn() -> Result<Datatype>,
) -> Result<&'l Datatype> {
    while let Some(entry) = link.get() {
        if entry.id == id {
            return Ok(&entry.datatype);
        }
        link = &entry.next;
    }
    insert(link, id, describe)
}

#[cold]
fn insert<'l>(
    mut link: &'l NextEntry,
    id: TypeId,
    describe: &dyn Fn() -> Result<Datatype>,
) -> Result<&'l Datatype> {
    // Describing a type inserts its fields' types, so it cannot happen while a link is being filled.
    let datatype = describe()?;
    loop {
        let entry =
            link.get_or_init(|| Box::new(Entry { id, datatype: datatype.clone(), next: NextEntry::new() }));
        if entry.id == id {
            return Ok(&entry.datatype);
        }
        link = &entry.next;
    }
}

#[inline]
fn bucket(id: TypeId) -> &'static NextEntry {
    let mut hasher = FoldedBytes(0);
    id.hash(&mut hasher);
    &BUCKETS[usize::from(hasher.0)]
}

/// A `TypeId` is a hash already, and the compiler reduces this to a constant.
struct FoldedBytes(u8);

impl Hasher for FoldedBytes {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |folded, byte| folded ^ byte);
    }

    fn finish(&self) -> u64 {
        self.0.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_that_share_a_link_keep_their_own_datatypes() {
        static SHARED: NextEntry = NextEntry::new();
        let narrow = || insert(&SHARED, TypeId::of::<u8>(), &describe::describe::<u8>).unwrap();
        let wide = || insert(&SHARED, TypeId::of::<u64>(), &describe::describe::<u64>).unwrap();
        assert_eq!((narrow().size(), wide().size()), (1, 8));
        assert!(std::ptr::eq(narrow(), narrow()) && std::ptr::eq(wide(), wide()));
    }
}
