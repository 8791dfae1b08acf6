//! Yaksa's operations.

use dtpack::Items;

use crate::fault::{Fault, Outcome};

/// `yaksa_op_t`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operation(pub u64);

impl Operation {
    pub const REPLACE: Self = Self(10);

    pub(crate) fn apply_to(self, items: Items<'_>) -> Outcome<Items<'_>> {
        match self.0 {
            0..10 => Err(Fault::Unsupported("a reduction")),
            10 => Ok(items),
            value => Err(Fault::BadConstant { value: value.into(), expected: "an operation" }),
        }
    }
}
