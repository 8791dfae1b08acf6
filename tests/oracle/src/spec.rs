//! Trees of constructor calls. The functions here have the names and arguments of the notation.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use dtpack::{Constructor, Datatype, Dialect, Distribution, Element, Order, Result};

/// A tree of constructor calls, for no machine in particular. Clones are shared children.
#[derive(Clone, PartialEq)]
pub struct Spec(Arc<Constructor<Spec>>);

impl Spec {
    /// The calls that made `datatype`, as it reports them. Shared children are expanded.
    pub fn of(datatype: &Datatype) -> Self {
        datatype.constructor().map(|child| Self::of(&child)).into()
    }

    /// The outermost call.
    pub fn call(&self) -> &Constructor<Spec> {
        &self.0
    }

    /// The children of the outermost call.
    pub fn children(&self) -> Vec<Spec> {
        let mut children = Vec::new();
        self.call().clone().map(|child| children.push(child));
        children
    }

    /// Whether this call or any below it satisfies `predicate`.
    pub fn contains(&self, predicate: &impl Fn(&Spec) -> bool) -> bool {
        predicate(self) || self.children().iter().any(|child| child.contains(predicate))
    }

    /// Makes the calls. A shared child is built once.
    pub fn build(&self, dialect: Dialect) -> Result<Datatype> {
        self.try_fold(|_, call| dialect.build(call))
    }

    /// Applies `visit` once to each distinct call, children first, with their results in their places.
    pub fn try_fold<T: Clone, E>(
        &self,
        mut visit: impl FnMut(&Spec, Constructor<T>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut done = HashMap::<_, T>::new();
        let mut pending = vec![(self.clone(), false)];
        while let Some((spec, children_done)) = pending.pop() {
            if children_done {
                let call = spec.call().clone().map(|child| done[&Arc::as_ptr(&child.0)].clone());
                done.insert(Arc::as_ptr(&spec.0), visit(&spec, call)?);
            } else if !done.contains_key(&Arc::as_ptr(&spec.0)) {
                pending.push((spec.clone(), true));
                pending.extend(spec.children().into_iter().map(|child| (child, false)));
            }
        }
        Ok(done[&Arc::as_ptr(&self.0)].clone())
    }
}

impl From<Constructor<Spec>> for Spec {
    fn from(call: Constructor<Spec>) -> Self {
        Self(Arc::new(call))
    }
}

/// The notation, if the calls are valid.
impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.build(Dialect::NATIVE) {
            Ok(datatype) => write!(f, "{datatype}"),
            Err(_) => write!(f, "{:?}", self.0),
        }
    }
}

/// One element.
pub fn basic(element: Element) -> Spec {
    Constructor::Basic(element).into()
}

macro_rules! constructors {
    ($($name:ident => $variant:ident($($argument:ident: $type:ty),*),)*) => {$(
        #[doc = concat!("A call of `Constructor::", stringify!($variant), "`.")]
        pub fn $name($($argument: $type),*) -> Spec {
            Constructor::$variant { $($argument: $argument.to_owned()),* }.into()
        }
    )*};
}

constructors! {
    contig => Contig(count: i64, child: &Spec),
    vector => Vector(count: i64, block: i64, stride: i64, child: &Spec),
    hvector => Hvector(count: i64, block: i64, stride: i64, child: &Spec),
    indexed => Indexed(blocks: &[i64], displacements: &[i64], child: &Spec),
    hindexed => Hindexed(blocks: &[i64], displacements: &[i64], child: &Spec),
    blkindx => IndexedBlock(block: i64, displacements: &[i64], child: &Spec),
    blkhindx => HindexedBlock(block: i64, displacements: &[i64], child: &Spec),
    structure => Struct(blocks: &[i64], displacements: &[i64], children: &[Spec]),
    resized => Resized(lb: i64, extent: i64, child: &Spec),
    subarray => Subarray(order: Order, sizes: &[i64], subsizes: &[i64], starts: &[i64], child: &Spec),
    darray => Darray(
        order: Order, sizes: &[i64], distributions: &[Distribution], grid: &[i64], rank: i64, child: &Spec
    ),
}
