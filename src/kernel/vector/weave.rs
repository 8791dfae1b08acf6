//! Transposes with one short side: records of a few fields on one side, a row for each field on the other.
//!
//! `F` vectors of records hold one vector of each row, so each output merges lanes from all `F` inputs.
//! If `F` is odd, no two elements of a row share a lane among the records, so a row needs only one permute.

use super::{Lanes, Shuffle};
use crate::heap::with_room;
use crate::kernel::axis::step;
use crate::kernel::dispatch::Weaves;
use crate::kernel::{Direction, Kernel, Nest, Operands, Target};

const MOST_FIELDS: usize = 8;

/// Shuffles bytes within each span of a vector. The spans work side by side, on records of their own.
pub(in crate::kernel) trait Weaver: Shuffle {
    const SPAN: usize = Self::BYTES;

    /// Takes the bytes of `source` whose bits are all set in `mask`.
    unsafe fn blend(so_far: Self::Vector, source: Self::Vector, mask: Self::Vector) -> Self::Vector;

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
enum FieldLoop {
    /// Typed memory holds the records.
    Outer,
    /// The stream holds the records.
    Inner,
}

pub(in crate::kernel) struct Weave {
    nest: Nest,
    rest: Kernel,
    fields: FieldLoop,
    /// Whether records are the source.
    separates: bool,
    /// The field of each row. An odd weave takes them in the order in which its masks rotate.
    order: [usize; MOST_FIELDS],
    /// For each output, a table for each input. An odd weave has a table for each row, and then as many masks.
    tables: Vec<Lanes>,
}

/// [`Weave::order`] and [`Weave::tables`]. `span` and `width` are powers of two.
#[inline(never)]
fn tables(
    separates: bool,
    fields: usize,
    width: usize,
    span: usize,
) -> Option<([usize; MOST_FIELDS], Vec<Lanes>)> {
    let (is_odd, per_span) = (fields % 2 == 1, span / width);
    let order = std::array::from_fn(|row| if is_odd { row * per_span % fields } else { row });
    let mut tables = with_room(fields * if is_odd { 2 } else { fields }).ok()?;
    tables.resize(if is_odd { fields } else { fields * fields }, Lanes::COUNTING);
    let (lane_bits, within_run) = (span.ilog2(), width - 1);
    for (row, field) in order[..fields].iter().enumerate() {
        for lane in 0..span {
            let in_records = (lane & !within_run) * fields + field * width + (lane & within_run);
            let (vector, record_lane) = (in_records >> lane_bits, in_records & (span - 1));
            let (output, input, to, from) =
                if separates { (row, vector, lane, record_lane) } else { (vector, row, record_lane, lane) };
            tables[if is_odd { row } else { output * fields + input }].take(to, from);
        }
    }
    if is_odd {
        tables.resize(2 * fields, Lanes([0; _]));
        for (row, &field) in order[..fields].iter().enumerate() {
            for span in tables[fields + row].0.chunks_mut(span) {
                span.chunks_mut(width).skip(field).step_by(fields).for_each(|run| run.fill(0xFF));
            }
        }
    }
    Some((order, tables))
}

impl Operands for Weave {
    fn callees(&self, visit: &mut dyn FnMut(&'static str)) {
        self.rest.names(visit);
    }
}

/// Weaves the rows of the transpose `nest`, if one side is short records. `rest` gives a kernel for the rows that are too few.
pub(crate) fn kernel(target: Target, nest: Nest, rest: impl FnOnce() -> Option<Kernel>) -> Option<Kernel> {
    let (Nest { outer, inner, .. }, width) = (nest, nest.width());
    let record_fields = (inner.stride > 0 && inner.stride.unsigned_abs().is_multiple_of(width))
        .then(|| inner.stride.unsigned_abs() / width)
        .filter(|&fields| fields <= outer.count);
    let shapes =
        [(FieldLoop::Outer, record_fields, inner.count), (FieldLoop::Inner, Some(inner.count), outer.count)];
    let (side, fields, span, routine) = shapes.into_iter().find_map(|(side, fields, records)| {
        let fields = fields?;
        // Work grows with the square of the fields, so a tile that they fill is better than a short span.
        let suits = |weaves: &&Weaves| {
            width.is_power_of_two()
                && width < weaves.span
                && records * width >= weaves.bytes
                && (weaves.span > 16
                    || fields * width <= if fields % 2 == 1 { 24 } else { 12 }
                    || fields == 2)
        };
        let weaves = target.weaves().find(suits)?;
        Some((side, fields, weaves.span, weaves.by_fields.get(fields.checked_sub(2)?)?))
    })?;
    let separates = (side == FieldLoop::Outer) == (target.direction == Direction::Pack);
    let (order, tables) = tables(separates, fields, width, span)?;
    Kernel::along(outer, routine, Weave { nest, rest: rest()?, fields: side, separates, order, tables })
}

#[inline(always)]
pub(in crate::kernel) unsafe fn in_vectors<V: Weaver, const F: usize>(
    weave: &Weave,
    typed: *mut u8,
    packed: *mut u8,
    first: usize,
    count: usize,
) {
    let nest = &weave.nest;
    let (width, packed_row) = (nest.inner.packed_step, nest.outer.packed_step);
    let memory = typed.wrapping_add(first * width);
    // Overlapping rows must be written in their given order.
    let overlaps = weave.separates && count * width > nest.inner.stride.unsigned_abs();
    let (records, rows, pitch, row_bytes, done) = match weave.fields {
        FieldLoop::Outer if count >= F => (memory, packed, packed_row as isize, packed_row, F),
        FieldLoop::Inner if count * width >= V::BYTES && !overlaps => {
            (packed, memory, nest.inner.stride, count * width, count)
        }
        // SAFETY: the caller's promise.
        _ => return unsafe { weave.rest.run(typed, packed, first, count) },
    };
    // SAFETY: the rows and the records are the two sides of the first `done` of the caller's iterations.
    unsafe {
        match weave.separates {
            true => along_rows::<V, F, true>(weave, records, rows, pitch, row_bytes),
            false => along_rows::<V, F, false>(weave, records, rows, pitch, row_bytes),
        }
        if done < count {
            weave.rest.run(typed, packed.add(done * packed_row), first + done, count - done);
        }
    }
}

/// `F` rows, `pitch` apart, each of which fills at least a vector.
#[inline(always)]
unsafe fn along_rows<V: Weaver, const F: usize, const SEPARATES: bool>(
    weave: &Weave,
    records: *mut u8,
    rows: *mut u8,
    pitch: isize,
    row_bytes: usize,
) {
    // SAFETY: each step covers one vector of each row, inside the row, and the same elements as records.
    // A last step overlaps the one before, which is harmless in a copy.
    unsafe {
        let tables = WeaveTables::<V, F>::new(&weave.tables);
        let order = weave.order.first_chunk::<F>().expect("the loop was chosen by the number of fields");
        let rows = order.map(|field| step(rows, field, pitch));
        for byte in (0..row_bytes).step_by(V::BYTES) {
            let byte = byte.min(row_bytes - V::BYTES);
            let record = |vector: usize| records.wrapping_add(byte * F + vector * V::SPAN);
            let mut inputs = tables.0[0];
            for (index, input) in inputs.iter_mut().enumerate() {
                *input = match SEPARATES {
                    true => V::load_spans(record(index), F * V::SPAN),
                    false => tables.prepare(V::load_at(rows[index], byte as isize), index),
                };
            }
            for (index, row) in rows.iter().enumerate() {
                let output = tables.output::<SEPARATES>(&inputs, index);
                match SEPARATES {
                    true => V::store(row.wrapping_add(byte), output),
                    false => V::store_spans(record(index), F * V::SPAN, output),
                }
            }
        }
    }
}

/// [`Weave::tables`], of which an odd weave fills only two rows. Each method needs the instruction set.
struct WeaveTables<V: Weaver, const F: usize>([[V::Vector; F]; F]);

impl<V: Weaver, const F: usize> WeaveTables<V, F> {
    const IS_ODD: bool = F % 2 == 1;

    #[inline(always)]
    unsafe fn new(lanes: &[Lanes]) -> Self {
        let lanes = &lanes[..if Self::IS_ODD { 2 * F } else { F * F }];
        // SAFETY: the caller has the instruction set, and a mask has the bytes of any vector.
        unsafe {
            let mut tables = [[V::table(&Lanes::COUNTING); F]; F];
            for (index, (table, lanes)) in tables.as_flattened_mut().iter_mut().zip(lanes).enumerate() {
                *table = if Self::IS_ODD && index >= F { V::load(lanes.0.as_ptr()) } else { V::table(lanes) };
            }
            Self(tables)
        }
    }

    /// A row as an input.
    #[inline(always)]
    unsafe fn prepare(&self, row: V::Vector, index: usize) -> V::Vector {
        // SAFETY: the caller has the instruction set.
        if Self::IS_ODD { unsafe { V::permute(row, self.0[0][index]) } } else { row }
    }

    #[inline(always)]
    unsafe fn output<const SEPARATES: bool>(&self, inputs: &[V::Vector; F], index: usize) -> V::Vector {
        // The mask of a row in a vector of records.
        let mask = |input| self.0[1][if SEPARATES { F + index - input } else { F + input - index } % F];
        // SAFETY: the caller has the instruction set.
        unsafe {
            let mut output = match Self::IS_ODD {
                true => inputs[0],
                false => V::permute(inputs[0], self.0[index][0]),
            };
            for (input, &source) in inputs.iter().enumerate().skip(1) {
                output = match Self::IS_ODD {
                    true => V::blend(output, source, mask(input)),
                    false => V::merge(output, source, self.0[index][input]),
                };
            }
            if Self::IS_ODD && SEPARATES { V::permute(output, self.0[0][index]) } else { output }
        }
    }
}
