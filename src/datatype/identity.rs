//! Comparing types, and tagging them with the caller's own handles.

use std::hash::{Hash, Hasher};

use super::Datatype;
use crate::Result;
use crate::tree::Node;

/// # Tags
///
/// A tag is a number of the caller's, such as an MPI's handle. It changes no layout, and the children that
/// [`constructor`](Self::constructor) gives back keep theirs. Tags mean nothing to another process, so the notation
/// and the flattened form leave them out.
///
/// ```
/// use dtpack::{Constructor, Datatype};
///
/// let integer = Datatype::of::<i32>().tagged(7)?;
/// let Constructor::Contig { child, .. } = Datatype::contig(3, &integer)?.constructor() else { panic!() };
/// assert_eq!((child.tag(), &child), (Some(7), &integer));
///
/// // A duplicate is a second tag around the first.
/// let duplicate = integer.tagged(8)?;
/// assert_eq!(duplicate.before_tag().and_then(|original| original.tag()), Some(7));
/// # Ok::<(), dtpack::Error>(())
/// ```
impl Datatype {
    /// The same type with this tag around it. It shares the plans that this one has.
    ///
    /// # Errors
    /// A tag counts as a level of nesting, so it can be [too deep](crate::Error::TooDeep). Memory can run out.
    pub fn tagged(&self, tag: u64) -> Result<Self> {
        Node::tagged(tag, &self.tree).map(|tree| self.parent(tree))
    }

    /// The last tag that the type was given.
    pub fn tag(&self) -> Option<u64> {
        self.tree.tag().map(|(tag, _)| tag)
    }

    /// The type that was given that tag.
    pub fn before_tag(&self) -> Option<Self> {
        self.tree.tag().map(|(_, tree)| self.parent(tree.clone()))
    }
}

/// Types are equal if the same constructors, arguments and tags made them, for the same machine. Two descriptions of
/// one layout are not equal. The time follows the description, not the size.
///
/// ```
/// use dtpack::Datatype;
///
/// let row = Datatype::contig(4, &Datatype::of::<f64>())?;
/// assert_eq!(row, "contig(4,f64)".parse()?);
/// assert_ne!(row, "vector(1,4,4,f64)".parse()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl PartialEq for Datatype {
    fn eq(&self, other: &Self) -> bool {
        *self.tree == *other.tree
    }
}

impl Eq for Datatype {}

impl Hash for Datatype {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Node::hash(&self.tree, state);
    }
}
