//! Transposes with one short side: records of a few fields on one side, a row for each field on the other.
//!
//! `F` vectors of records hold one vector of each row, so each output merges lanes from all `F` inputs.

use super::{Lanes, Shuffle};
use crate::kernel::{Axis, Direction, Extra, Kernel, Target};

/// Which loop of the kernel counts the fields.
#[derive(Clone, Copy, PartialEq)]
enum Fields {
    /// Typed memory holds the records.
    Outer,
    /// The stream holds the records.
    Inner,
}

pub(in crate::kernel) struct Weave {
    fields: Fields,
    /// Whether records are the source.
    separates: bool,
    /// For each output, a table for each input.
    tables: Vec<Lanes>,
}

impl Kernel {
    /// Weaves this kernel's rows, each a strided `inner` loop over runs, if one side is short records.
    pub fn weave(self, target: Target, inner: &Axis) -> Self {
        let width = inner.packed_step;
        let record_fields = (inner.stride > 0 && inner.stride.unsigned_abs().is_multiple_of(width))
            .then(|| inner.stride.unsigned_abs() / width)
            .filter(|&fields| fields <= self.outer.count);
        let shapes = [
            (Fields::Outer, record_fields, inner.count),
            (Fields::Inner, Some(inner.count), self.outer.count),
        ];
        let choice = shapes.into_iter().find_map(|(side, fields, records)| {
            let fits = |unit: &&crate::kernel::Unit| {
                width.is_power_of_two()
                    && (unit.grain..unit.bytes).contains(&width)
                    && records * width >= unit.bytes
            };
            let unit = target.units().find(fits)?;
            Some((side, fields?, unit, *unit.weaves.get(fields?.checked_sub(2)?)?))
        });
        let Some((side, fields, unit, routine)) = choice else { return self };

        let separates = (side == Fields::Outer) == (target.direction == Direction::Pack);
        let (lanes, run_lanes) = (unit.bytes / unit.grain, width / unit.grain);
        let mut tables = vec![Lanes::COUNTING; fields * fields];
        // All of these are powers of two but `fields`.
        let (lane_bits, within_run) = (lanes.ilog2(), run_lanes - 1);
        for field in 0..fields {
            for lane in 0..lanes {
                let in_records = (lane & !within_run) * fields + field * run_lanes + (lane & within_run);
                let (vector, record_lane) = (in_records >> lane_bits, in_records & (lanes - 1));
                match separates {
                    true => tables[field * fields + vector].take(lane, record_lane),
                    false => tables[vector * fields + field].take(record_lane, lane),
                }
            }
        }
        let weave = Extra::Weave(Box::new(Weave { fields: side, separates, tables }));
        Self { inner: inner.clone(), ..self.fronted_by(routine, weave) }
    }
}

/// `F` vectors, `pitch` apart, which move on by `pace` bytes for each byte of a row.
#[derive(Clone, Copy)]
struct Side {
    start: *mut u8,
    pitch: isize,
    pace: usize,
}

#[inline(always)]
pub(in crate::kernel) unsafe fn run<V: Shuffle, const F: usize>(
    kernel: &Kernel,
    typed: *mut u8,
    packed: *mut u8,
    first: usize,
    count: usize,
) {
    let Extra::Weave(weave) = &kernel.extra else { unreachable!() };
    let (width, packed_row) = (kernel.inner.packed_step, kernel.outer.packed_step);
    let memory = typed.wrapping_add(first * width);
    let records = |start| Side { start, pitch: V::BYTES as isize, pace: F };
    let rows = |start, pitch| Side { start, pitch, pace: 1 };
    // Overlapping rows must be written in their given order.
    let overlaps = weave.separates && count * width > kernel.inner.stride.unsigned_abs();
    let (records, rows, row_bytes, done) = match weave.fields {
        Fields::Outer if count >= F => (records(memory), rows(packed, packed_row as isize), packed_row, F),
        Fields::Inner if count * width >= V::BYTES && !overlaps => {
            (records(packed), rows(memory, kernel.inner.stride), count * width, count)
        }
        // SAFETY: the caller's promise.
        _ => return unsafe { kernel.fall_back(typed, packed, first, count) },
    };
    let (from, to) = if weave.separates { (records, rows) } else { (rows, records) };

    // SAFETY: each step covers one vector of each row, inside the row, and the same elements as records.
    // A last step overlaps the one before, which is harmless in a copy.
    unsafe {
        let mut tables = [[V::table(&Lanes::COUNTING); F]; F];
        for (table, lanes) in tables.as_flattened_mut().iter_mut().zip(&weave.tables[..F * F]) {
            *table = V::table(lanes);
        }
        for byte in (0..row_bytes).step_by(V::BYTES) {
            let byte = byte.min(row_bytes - V::BYTES);
            let at = |side: Side, vector| {
                crate::kernel::axis::step(side.start, vector, side.pitch).wrapping_add(byte * side.pace)
            };
            let mut inputs = [V::load(at(from, 0)); F];
            for (vector, input) in inputs.iter_mut().enumerate().skip(1) {
                *input = V::load(at(from, vector));
            }
            for (vector, tables) in tables.iter().enumerate() {
                let mut output = V::permute(inputs[0], tables[0]);
                for input in 1..F {
                    output = V::merge(output, inputs[input], tables[input]);
                }
                V::store(at(to, vector), output);
            }
        }
        if done < count {
            kernel.fall_back(typed, packed.add(done * packed_row), first + done, count - done);
        }
    }
}
