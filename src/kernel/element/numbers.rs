//! Element loops as kernels: on a run, or on a nest of runs.

use std::slice::from_raw_parts;

use super::Loops;
use super::rows::{Layers, Ragged, Rows};
use crate::kernel::axis::step;
use crate::kernel::{Axis, Direction, Kernel, Nest, Operands, Routine};

/// The loops that apply one rule to one kind of number, in one direction.
#[derive(Clone, Copy)]
pub(crate) struct Numbers {
    pub loops: Loops,
    pub direction: Direction,
    /// A number's bytes in the stream, and in typed memory.
    pub size: u8,
    pub span: u8,
}

impl Operands for Numbers {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        visit(self.loops.name);
    }
}

impl Operands for (Numbers, Nest) {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        self.0.callees(visit);
    }
}

/// Each unsafe method has the contract of the same one of `Action`.
impl Numbers {
    /// How many numbers have so many `bytes` of the stream.
    #[inline(always)]
    pub fn count(&self, bytes: usize) -> usize {
        if self.size.is_power_of_two() {
            bytes >> self.size.trailing_zeros()
        } else {
            bytes / usize::from(self.size)
        }
    }

    #[inline(always)]
    pub unsafe fn on_run(&self, typed: *mut u8, packed: *mut u8, bytes: usize) {
        let (source, target) = self.direction.orient(typed, packed);
        // SAFETY: the caller's promise.
        unsafe { self.loops.run(target, source, self.count(bytes)) }
    }

    pub unsafe fn on_nest(&self, nest: &Nest, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
        let (Nest { outer, inner, .. }, width) = (nest, self.count(nest.width()));
        let to_list = self.direction == Direction::Unpack;
        let rows = |typed: *mut u8, packed: *mut u8, along: &Axis, count| {
            let ((source, source_step), (target, target_step)) =
                self.direction.orient((typed, along.stride), (packed, along.packed_step as isize));
            Rows { target, source, target_step, source_step, count, width }
        };
        // SAFETY: the caller's promise; each call gets some of its iterations, whose lists are alive.
        unsafe {
            let places =
                if outer.is_listed() { from_raw_parts(outer.offsets.add(first), count) } else { &[] };
            let start = step(typed, first, outer.stride);
            if outer.is_ragged() {
                let lengths = from_raw_parts(outer.lengths.add(first), count);
                let blocks = Ragged {
                    listed: typed,
                    adjacent: packed,
                    offsets: places,
                    lengths,
                    unit: width,
                    to_list,
                };
                self.loops.ragged(&blocks, self.size.into(), nest.mean == u8::MAX);
            } else if inner.is_listed() {
                for index in 0..count {
                    let (typed, packed) =
                        (outer.place(typed, first + index), packed.add(index * outer.packed_step));
                    let row = rows(typed, packed, inner, inner.count);
                    self.loops.listed(&row, from_raw_parts(inner.offsets, inner.count), to_list);
                }
            } else if inner.count > 1 {
                let ((source_pitch, from), (target_pitch, to)) =
                    self.direction.orient((outer.stride, places), (outer.packed_step as isize, &[]));
                let layers = Layers { count, target_pitch, source_pitch, lists: (to, from) };
                self.loops.strided(&rows(start, packed, inner, inner.count), &layers);
            } else if outer.is_listed() {
                self.loops.listed(&rows(typed, packed, outer, count), places, to_list);
            } else {
                self.loops.strided(&rows(start, packed, outer, count), &Layers::ONE);
            }
        }
    }

    /// Its iterations are the numbers.
    pub fn run_kernel(self, bytes: usize) -> Option<Kernel> {
        unsafe fn entry(numbers: &Numbers, typed: *mut u8, packed: *mut u8, first: usize, count: usize) {
            let (source, target) = numbers.direction.orient(step(typed, first, numbers.span.into()), packed);
            // SAFETY: the caller's promise.
            unsafe { numbers.loops.run(target, source, count) }
        }
        Kernel::new(&Routine { name: "apply_contig", entry }, self, self.count(bytes), self.size.into())
    }

    pub fn nest_kernel(self, nest: Nest) -> Option<Kernel> {
        unsafe fn entry(
            operands: &(Numbers, Nest),
            typed: *mut u8,
            packed: *mut u8,
            first: usize,
            count: usize,
        ) {
            // SAFETY: the caller's promise.
            unsafe { operands.0.on_nest(&operands.1, typed, packed, first, count) }
        }
        Kernel::along(nest.outer, &Routine { name: "apply_nest", entry }, (self, nest))
    }
}
