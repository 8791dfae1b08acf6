//! A loop that calls another kernel for each of its iterations.

use super::{Axis, Kernel, Operands, Routine};

struct Calls {
    outer: Axis,
    body: Kernel,
    /// The body's iterations in each of the loop's, or in each unit of a ragged loop's.
    per_unit: usize,
}

impl Operands for Calls {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        self.body.names(visit);
    }
}

/// The blocks of a ragged loop are the first iterations of `body`.
pub(crate) fn kernel(outer: Axis, body: Kernel) -> Option<Kernel> {
    let per_unit = match outer.is_ragged() {
        true => {
            outer.packed_step.checked_div(body.grain).filter(|each| each * body.grain == outer.packed_step)?
        }
        false => body.iterations,
    };
    Kernel::along(outer, &Routine { name: "calls", entry: call_each }, Calls { outer, body, per_unit })
}

unsafe fn call_each(calls: &Calls, typed: *mut u8, mut packed: *mut u8, first: usize, count: usize) {
    let Calls { outer, ref body, per_unit } = *calls;
    for index in first..first + count {
        // SAFETY: this is one of the caller's iterations.
        unsafe {
            let units = outer.units(index);
            body.run(outer.place(typed, index), packed, 0, units * per_unit);
            packed = packed.wrapping_add(units * outer.packed_step);
        }
    }
}
