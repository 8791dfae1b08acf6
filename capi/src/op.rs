//! Yaksa's operations, and dtpack's two more.

use std::ffi::c_int;

use dtpack::{Items, Op};

use crate::arguments::Out;
use crate::fault::{Fault, Outcome, status};
use crate::types::Type;

/// `yaksa_op_t`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operation(pub u64);

impl Operation {
    pub const REPLACE: Self = Self(10);

    /// `None` for a plain copy.
    fn reduction(self) -> Outcome<Option<Op>> {
        Ok(Some(match self.0 {
            0 => Op::Max,
            1 => Op::Min,
            2 => Op::Sum,
            3 => Op::Prod,
            4 => Op::LogicalAnd,
            5 => Op::BitAnd,
            6 => Op::LogicalOr,
            7 => Op::BitOr,
            8 => Op::LogicalXor,
            9 => Op::BitXor,
            10 => return Ok(None),
            256 => Op::MinLoc,
            257 => Op::MaxLoc,
            value => return Err(Fault::BadConstant { value: value.into(), expected: "an operation" }),
        }))
    }

    pub(crate) fn apply_to(self, items: Items<'_>) -> Outcome<Items<'_>> {
        Ok(self.reduction()?.map_or(items, |op| items.reduce(op)))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn dtpack_type_supports(datatype: Type, op: Operation, supported: Out<c_int>) -> c_int {
    status("dtpack_type_supports", || {
        let datatype = datatype.get()?;
        supported.required("supported")?.set(op.reduction()?.is_none_or(|op| datatype.supports(op)).into())
    })
}
