//! Whether a form's runs are disjoint, and whether staging them through the byte kernels would pay.

use std::collections::BTreeMap;

use crate::ints::with_slice;
use crate::plan::form::{Blocks, Form, Places, Shape};

/// Estimated costs, in cycles.
mod cost {
    /// Reaching an element loop from the walker.
    pub const CALL: f64 = 6.0;
    /// A row that is one move on each side.
    pub const SIMPLE_ROW: f64 = 1.0;
    /// Any other row, before its bytes.
    pub const ROW: f64 = 2.0;
    pub const ROW_BYTE: f64 = 1.0 / 32.0;
    /// Moving one vector's worth of typed memory to or from the stage.
    pub const WINDOW: f64 = 1.5;
    pub const STAGED_BYTE: f64 = 1.0 / 48.0;
    pub const STAGING: f64 = 40.0;
}

#[derive(Clone, Copy)]
pub(super) struct Estimate {
    /// Proven: no byte is visited twice.
    pub is_disjoint: bool,
    /// The data lies within `low..high`.
    low: i128,
    high: i128,
    /// The vectors that cover the data.
    windows: f64,
    /// The cost of the element loops on typed memory.
    direct: f64,
}

impl Estimate {
    /// Whether staging `size` bytes, in so many passes over typed memory, beats the element loops.
    pub fn favours_staging(&self, size: usize, passes: u8) -> bool {
        cost::STAGING + size as f64 * cost::STAGED_BYTE + self.windows * cost::WINDOW * f64::from(passes)
            < self.direct + cost::CALL
    }
}

pub(super) struct Estimator {
    vector_bytes: f64,
    /// Whether the byte kernels will make windows of lists.
    reads_lists: bool,
    known: BTreeMap<*const Form, Estimate>,
}

impl Estimator {
    pub fn new(vector_bytes: usize, reads_lists: bool) -> Self {
        Self { vector_bytes: vector_bytes as f64, reads_lists, known: BTreeMap::new() }
    }

    /// This recurses, and does little else, so that the deepest type fits a small stack.
    fn visit(&mut self, form: &Form) {
        if !form.is_run() && !self.known.contains_key(&std::ptr::from_ref(form)) {
            for index in 0..super::choose::children(form) {
                self.visit(form.part(index).form);
            }
            self.record(form);
        }
    }

    /// The form's leaves take as many bytes in memory as in the stream.
    pub fn estimate(&mut self, form: &Form) -> Estimate {
        self.visit(form);
        self.get(form)
    }

    fn get(&self, form: &Form) -> Estimate {
        if !form.is_run() {
            return self.known[&std::ptr::from_ref(form)];
        }
        let is_simple = form.size.is_power_of_two() && form.size <= 16;
        Estimate {
            is_disjoint: true,
            low: 0,
            high: form.end.into(),
            windows: (form.size as f64 / self.vector_bytes).max(1.0),
            direct: if is_simple { cost::SIMPLE_ROW } else { cost::ROW + form.size as f64 * cost::ROW_BYTE },
        }
    }

    #[inline(never)]
    fn record(&mut self, form: &Form) {
        let mut estimate = match &form.shape {
            Shape::Loop { count, places, body } => self.looped(*count, places, body),
            Shape::Blocks(blocks) => self.blocks(form, blocks),
            _ => self.members(form),
        };
        if estimate.is_disjoint {
            let spanned = (estimate.high - estimate.low) as f64 / self.vector_bytes;
            estimate.windows = estimate.windows.min(spanned.max(1.0));
        }
        self.known.insert(form, estimate);
    }

    fn looped(&self, count: usize, places: &Places, body: &Form) -> Estimate {
        let item = self.get(body);
        let (span, last) = (item.high - item.low, places.offset(count - 1));
        let ((low, high), in_order) = match places {
            Places::Stride(stride) => ((last.min(0), last.max(0)), i128::from(*stride).abs() >= span),
            Places::List(offsets) => {
                let ascends = || with_slice!(offsets, list => list.is_sorted_by(|&a, &b| i128::from(b) - i128::from(a) >= span));
                (offsets.extremes(), (self.reads_lists || count <= super::choose::MOST_COLUMNS) && ascends())
            }
        };
        let has_calls = body.runs > super::choose::MOST_LOOPED_COLUMNS;
        Estimate {
            is_disjoint: item.is_disjoint && in_order,
            low: item.low + i128::from(low),
            high: item.high + i128::from(high),
            windows: item.windows * count as f64,
            direct: (item.direct + if has_calls { cost::CALL } else { 0.0 }) * count as f64,
        }
    }

    fn blocks(&self, form: &Form, blocks: &Blocks) -> Estimate {
        let (longest, count) = (self.get(&blocks.longest), form.parts());
        let (low, high) = blocks.offsets.extremes();
        let ascends = || {
            let ends =
                blocks.offsets.iter().zip(blocks.lengths.iter()).map(|(at, units)| at + units * blocks.step);
            ends.zip(blocks.offsets.iter().skip(1)).all(|(end, next)| end <= next)
        };
        let as_longest = form.size as f64 / blocks.longest.size as f64;
        Estimate {
            is_disjoint: blocks.is_dense()
                && (self.reads_lists || count <= super::choose::MOST_COLUMNS)
                && ascends(),
            low: longest.low + i128::from(low),
            high: longest.high + i128::from(high),
            windows: (longest.windows * as_longest).max(count as f64),
            direct: longest.direct * as_longest + (cost::CALL + cost::ROW) * count as f64,
        }
    }

    fn members(&self, form: &Form) -> Estimate {
        let placed = (0..form.parts()).map(|index| {
            let part = form.part(index);
            let (member, offset) = (self.get(part.form), i128::from(part.offset));
            Estimate { low: member.low + offset, high: member.high + offset, ..member }
        });
        let then = |all: Estimate, next: Estimate| Estimate {
            is_disjoint: all.is_disjoint
                && next.is_disjoint
                && (next.low >= all.high || next.high <= all.low),
            low: all.low.min(next.low),
            high: all.high.max(next.high),
            windows: all.windows + next.windows,
            direct: all.direct + next.direct + cost::CALL,
        };
        placed.reduce(then).expect("a sequence has members")
    }
}
