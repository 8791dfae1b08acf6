//! Transposes with one short side: records of a few fields on one side, a row for each field on the other.
//!
//! `F` vectors of records hold one vector of each row, so each output merges lanes from all `F` inputs.

use super::{Lanes, Shuffle};
use crate::kernel::dispatch::Weaves;
use crate::kernel::{Axis, Direction, Extra, Kernel, Target};

/// Shuffles bytes within each span of a vector. The spans work side by side, on records of their own.
pub(in crate::kernel) trait Weaver: Shuffle {
    const SPAN: usize = Self::BYTES;

    /// Loads span `i` from `from + i * pitch`.
    #[inline(always)]
    unsafe fn load_spans(from: *const u8, _pitch: usize) -> Self::Vector {
        // SAFETY: the caller's promise, for the only span.
        unsafe { Self::load(from) }
    }

    #[inline(always)]
    unsafe fn store_spans(to: *mut u8, _pitch: usize, value: Self::Vector) {
        // SAFETY: the caller's promise, for the only span.
        unsafe { Self::store(to, value) }
    }
}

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
            let fields = fields?;
            // Work grows with the square of the fields, so a tile that they fill is better than a short span.
            let suits = |weaves: &&Weaves| {
                width.is_power_of_two()
                    && records * width >= weaves.bytes
                    && (weaves.span > 16 || fields * width < 16 || (fields == 2 && width < 16))
            };
            let weaves = target.weaves().find(suits)?;
            Some((side, fields, weaves.span, *weaves.by_fields.get(fields.checked_sub(2)?)?))
        });
        let Some((side, fields, lanes, routine)) = choice else { return self };

        let separates = (side == Fields::Outer) == (target.direction == Direction::Pack);
        let mut tables = vec![Lanes::COUNTING; fields * fields];
        // All of these are powers of two but `fields`.
        let (lane_bits, within_run) = (lanes.ilog2(), width - 1);
        for field in 0..fields {
            for lane in 0..lanes {
                let in_records = (lane & !within_run) * fields + field * width + (lane & within_run);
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

#[inline(always)]
pub(in crate::kernel) unsafe fn run<V: Weaver, const F: usize>(
    kernel: &Kernel,
    typed: *mut u8,
    packed: *mut u8,
    first: usize,
    count: usize,
) {
    let Extra::Weave(weave) = &kernel.extra else { unreachable!() };
    let (width, packed_row) = (kernel.inner.packed_step, kernel.outer.packed_step);
    let memory = typed.wrapping_add(first * width);
    // Overlapping rows must be written in their given order.
    let overlaps = weave.separates && count * width > kernel.inner.stride.unsigned_abs();
    let (records, rows, pitch, row_bytes, done) = match weave.fields {
        Fields::Outer if count >= F => (memory, packed, packed_row as isize, packed_row, F),
        Fields::Inner if count * width >= V::BYTES && !overlaps => {
            (packed, memory, kernel.inner.stride, count * width, count)
        }
        // SAFETY: the caller's promise.
        _ => return unsafe { kernel.fall_back(typed, packed, first, count) },
    };
    // SAFETY: the rows and the records are the two sides of the first `done` of the caller's iterations.
    unsafe {
        match weave.separates {
            true => along_rows::<V, F, true>(&weave.tables, records, rows, pitch, row_bytes),
            false => along_rows::<V, F, false>(&weave.tables, records, rows, pitch, row_bytes),
        }
        if done < count {
            kernel.fall_back(typed, packed.add(done * packed_row), first + done, count - done);
        }
    }
}

/// `F` rows, `pitch` apart, each of which fills at least a vector.
#[inline(always)]
unsafe fn along_rows<V: Weaver, const F: usize, const SEPARATES: bool>(
    lanes: &[Lanes],
    records: *mut u8,
    rows: *mut u8,
    pitch: isize,
    row_bytes: usize,
) {
    // SAFETY: each step covers one vector of each row, inside the row, and the same elements as records.
    // A last step overlaps the one before, which is harmless in a copy.
    unsafe {
        let mut tables = [[V::table(&Lanes::COUNTING); F]; F];
        for (table, lanes) in tables.as_flattened_mut().iter_mut().zip(&lanes[..F * F]) {
            *table = V::table(lanes);
        }
        for byte in (0..row_bytes).step_by(V::BYTES) {
            let byte = byte.min(row_bytes - V::BYTES);
            let row = |field| crate::kernel::axis::step(rows, field, pitch).wrapping_add(byte);
            let record = |vector: usize| records.wrapping_add(byte * F + vector * V::SPAN);
            let mut inputs = [tables[0][0]; F];
            for (index, input) in inputs.iter_mut().enumerate() {
                *input =
                    if SEPARATES { V::load_spans(record(index), F * V::SPAN) } else { V::load(row(index)) };
            }
            for (index, tables) in tables.iter().enumerate() {
                let mut output = V::permute(inputs[0], tables[0]);
                for input in 1..F {
                    output = V::merge(output, inputs[input], tables[input]);
                }
                match SEPARATES {
                    true => V::store(row(index), output),
                    false => V::store_spans(record(index), F * V::SPAN, output),
                }
            }
        }
    }
}
