//! Whether staging a form through the byte kernels would pay.

use std::collections::BTreeMap;

use super::choose::{MOST_COLUMNS, MOST_LOOPED_COLUMNS};
use crate::ints::{Ints, with_slice};
use crate::plan::form::{Form, Places, Shape};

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
struct Estimate {
    /// The vectors that cover the data: infinite where the byte kernels would not use any.
    windows: f64,
    /// The cost of the element loops on typed memory.
    direct: f64,
}

pub(super) struct Estimator {
    vector_bytes: f64,
    /// Whether the byte kernels will make windows of long lists.
    reads_lists: bool,
    known: BTreeMap<*const Form, Estimate>,
}

impl Estimator {
    pub fn new(vector_bytes: usize, reads_lists: bool) -> Self {
        Self { vector_bytes: vector_bytes as f64, reads_lists, known: BTreeMap::new() }
    }

    /// Whether staging, in so many passes over typed memory, beats the element loops.
    pub fn favours_staging(&mut self, form: &Form, passes: u8) -> bool {
        self.visit(form);
        let Estimate { windows, direct } = self.get(form);
        cost::STAGING + form.size as f64 * cost::STAGED_BYTE + windows * cost::WINDOW * f64::from(passes)
            < direct + cost::CALL
    }

    /// This recurses, and does little else, so that the deepest type fits a small stack.
    fn visit(&mut self, form: &Form) {
        if !form.is_run() && !self.known.contains_key(&std::ptr::from_ref(form)) {
            for child in form.children() {
                self.visit(child);
            }
            self.record(form);
        }
    }

    fn get(&self, form: &Form) -> Estimate {
        if !form.is_run() {
            return self.known[&std::ptr::from_ref(form)];
        }
        let is_simple = form.size.is_power_of_two() && form.size <= 16;
        Estimate {
            windows: (form.size as f64 / self.vector_bytes).max(1.0),
            direct: if is_simple { cost::SIMPLE_ROW } else { cost::ROW + form.size as f64 * cost::ROW_BYTE },
        }
    }

    #[inline(never)]
    fn record(&mut self, form: &Form) {
        let count = form.parts() as f64;
        let (mut windows, mut direct) = (0.0, 0.0);
        for child in form.children() {
            // A sequence has each child once.
            let is_sequence = matches!(form.shape, Shape::Sequence(_));
            let copies = if is_sequence { 1.0 } else { form.size as f64 / child.size as f64 };
            windows += self.get(child).windows * copies;
            direct += self.get(child).direct * copies;
        }
        let (list, calls) = match &form.shape {
            Shape::Loop { places, body, .. } => (
                if let Places::List(offsets) = places { Some(offsets) } else { None },
                if body.runs > MOST_LOOPED_COLUMNS { cost::CALL } else { 0.0 },
            ),
            Shape::Blocks(blocks) => (Some(&blocks.offsets), cost::CALL + cost::ROW),
            _ => (None, cost::CALL),
        };
        let windows = match windows.is_finite() && list.is_none_or(|offsets| self.makes_windows(offsets)) {
            true => self.shared_windows(form, windows.max(count)),
            false => f64::INFINITY,
        };
        self.known.insert(form, Estimate { windows, direct: direct + calls * count });
    }

    fn makes_windows(&self, offsets: &Ints) -> bool {
        offsets.len() <= MOST_COLUMNS || (self.reads_lists && with_slice!(offsets, list => list.is_sorted()))
    }

    /// Parts that follow one another share their vectors. The rows of a transpose do not.
    fn shared_windows(&self, form: &Form, separate: f64) -> f64 {
        let span = form.reach().span() as f64;
        let interleaves = matches!(&form.shape,
            Shape::Loop { count, body, .. } if body.reach().span() as f64 * *count as f64 > 2.0 * span);
        if interleaves { separate } else { separate.min((span / self.vector_bytes).max(1.0)) }
    }
}
