//! One pack or unpack, whichever function asked for it.

use std::ffi::{c_int, c_void};

use dtpack::{Datatype, Direction, Items};

use crate::arguments::Out;
use crate::fault::{Fault, Outcome, status};
use crate::info::Info;
use crate::op::Operation;
use crate::types::Type;

/// No data lies below this address.
const FIRST_PAGE: i64 = 4096;

/// The arguments that all packs and unpacks share.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub direction: Direction,
    pub typed: *const c_void,
    pub count: usize,
    pub datatype: Type,
    pub offset: usize,
    pub packed: *const c_void,
    pub length: usize,
    pub info: Info,
    pub op: Operation,
}

impl Transfer {
    /// Makes a whole, planned copy with nothing unusual about it, or does nothing.
    ///
    /// # Safety
    /// The buffers must keep the C contract.
    #[inline(always)]
    pub unsafe fn try_quickly(self) -> Option<usize> {
        let (typed, packed) = (self.typed.cast_mut().cast::<u8>(), self.packed.cast_mut().cast::<u8>());
        let is_plain =
            self.op == Operation::REPLACE && self.offset == 0 && !typed.is_null() && !packed.is_null();
        (is_plain && self.info.is_plain()).then_some(())?;
        let items = self.datatype.find_near()?.items(self.count).allow_misaligned();
        // SAFETY: the C contract is what this asks for.
        unsafe { items.try_raw(self.direction, typed, packed, self.length) }
    }

    /// Takes any arguments. `adjust` adds options.
    ///
    /// # Safety
    /// The buffers must keep the C contract.
    #[inline(always)]
    pub unsafe fn run_with(self, moved: Out<usize>, adjust: fn(Items) -> Items) -> Outcome {
        let (datatype, moved) = (self.datatype.get()?, moved.required("moved")?);
        let items = adjust(self.op.apply_to(items_of(datatype, self.count, self.info)?)?);
        if self.count == 0 || datatype.size() == 0 {
            return moved.set(0);
        }
        if self.packed.is_null() && self.length != 0 && self.offset < items.packed_size()? {
            return Err(Fault::Null("packed"));
        }
        if self.length != 0 && self.offset == 0 {
            check_base(self.typed, datatype)?;
        }
        // SAFETY: the caller's promise. A null packed buffer gets here only if no byte will move.
        moved.set(unsafe { self.move_bytes(items) }?)
    }

    #[inline(always)]
    unsafe fn move_bytes(self, items: Items) -> dtpack::Result<usize> {
        let (typed, packed) = (self.typed.cast::<u8>(), self.packed.cast::<u8>());
        // SAFETY: the C contract is what these two ask for.
        unsafe {
            match self.direction {
                Direction::Pack => items.pack_raw(typed, self.offset, packed.cast_mut(), self.length),
                Direction::Unpack => items.unpack_raw(packed, self.length, typed.cast_mut(), self.offset),
            }
        }
    }
}

pub(crate) fn items_of(datatype: &Datatype, count: usize, info: Info) -> Outcome<Items<'_>> {
    let items = datatype.items(count);
    let checks_alignment = info.admit_transfer()?;
    Ok(if checks_alignment { items } else { items.allow_misaligned() })
}

/// A null base makes displacements addresses. This refuses the ones that plainly are not.
pub(crate) fn check_base(typed: *const c_void, datatype: &Datatype) -> Outcome {
    let in_first_page = datatype.true_lb() >= 0 && datatype.true_lb() + datatype.true_extent() <= FIRST_PAGE;
    match typed.is_null() && in_first_page {
        true => Err(Fault::Invalid("the typed buffer is null, but the displacements are not addresses")),
        false => Ok(()),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn dtpack_check_alignment(typed: *const c_void, count: usize, datatype: Type) -> c_int {
    status("dtpack_check_alignment", || Ok(datatype.get()?.items(count).check_alignment(typed.addr())?))
}
