//! Items that are too large or too ragged for one vector: each field in turn, for a few items at a time.

use super::axis::{opaque, step};
use super::cache::LINE;
use super::dispatch::generated::width_class;
use super::vector::pattern::Pattern;
use super::{Axis, Extra, Kernel, Target};

const UNROLL: usize = 4;

/// A block of items is passed over once for each field, so it should stay in the first-level cache.
const BLOCK_BYTES: usize = 6144;

/// Some bytes of every item.
pub(crate) struct Field {
    pub offset: isize,
    /// Where they start in the item's stream.
    pub position: usize,
    pub action: Action,
}

pub(crate) enum Action {
    Move { class: u8, width: usize },
    Permute(Box<Pattern>),
}

impl Action {
    pub fn moving(width: usize) -> Self {
        Self::Move { class: width_class(width) as u8, width }
    }

    pub(super) fn pattern(&self) -> Option<&Pattern> {
        if let Self::Permute(pattern) = self { Some(pattern) } else { None }
    }
}

impl Kernel {
    pub const FEWEST_FIELD_ITEMS: usize = UNROLL;

    /// How many items along `outer` [`Self::fields`] moves out of order, if each has so many `runs`.
    pub fn field_block(outer: &Axis, runs: usize) -> usize {
        let spread = if outer.offsets.is_some() { usize::MAX } else { outer.stride.unsigned_abs() };
        let footprint = spread.min(LINE * runs).max(outer.packed_step) + outer.packed_step;
        (BLOCK_BYTES / footprint).clamp(8, 64) / UNROLL * UNROLL
    }

    /// Moves this kernel's items as `fields`, `block` at a time. Their patterns must be for one unit.
    pub fn fields(self, target: Target, fields: Vec<Field>, block: usize) -> Self {
        assert!(self.outer.is_narrow() && block > 0 && block.is_multiple_of(UNROLL));
        let mut units = fields.iter().filter_map(|field| Some(field.action.pattern()?.unit));
        let unit = units.next();
        assert!(units.all(|other| unit.is_some_and(|unit| std::ptr::eq(unit, other))));
        let routines = unit.map_or(target.nests().fields, |unit| unit.fields);
        let routine = target.pick(routines[self.outer.kind()]);
        let inner = Axis { count: block, ..Axis::default() };
        Self { inner, ..self.fronted_by(routine, Extra::Fields(fields)) }
    }
}

/// One field of some items, whose number is a positive multiple of `UNROLL`.
#[derive(Clone, Copy)]
pub(super) struct Column {
    typed: *mut u8,
    stride: isize,
    /// The items' offsets, in place of the stride.
    list: Option<*const i32>,
    packed: *mut u8,
    size: usize,
    items: usize,
}

impl Column {
    /// Calls `visit` with each item's field, in typed memory and in the stream.
    #[inline(always)]
    pub fn for_each(self, visit: impl Fn(*mut u8, *mut u8)) {
        let Self { mut typed, stride, list, mut packed, size, items } = self;
        let mut done = 0;
        loop {
            for _ in 0..UNROLL / 2 {
                let pair = match list {
                    // SAFETY: `run` gives a list that has an entry for each item.
                    Some(list) => unsafe { *list.add(done).cast::<[i32; 2]>() }.map(|at| at as isize),
                    None => [0, stride],
                };
                visit(typed.wrapping_offset(pair[0]), packed);
                visit(typed.wrapping_offset(pair[1]), packed.wrapping_add(size));
                (packed, done) = (opaque(packed.wrapping_add(2 * size)), done + 2);
                if list.is_none() {
                    typed = opaque(step(typed, 2, stride));
                }
            }
            if done >= items {
                return;
            }
        }
    }
}

/// The way in which a level applies a pattern.
pub(super) trait Permuter {
    /// # Safety
    /// The pattern must have `K` windows and be for this level, and its bytes must be valid in each item.
    unsafe fn permute<const K: usize, const PACK: bool>(pattern: &Pattern, column: Column);
}

pub(super) struct NoPatterns;

impl Permuter for NoPatterns {
    #[inline(always)]
    unsafe fn permute<const K: usize, const PACK: bool>(_: &Pattern, _: Column) {
        unreachable!("fields with patterns use their unit's routine")
    }
}

/// `move_runs` takes a column of runs, with their class and their width.
#[inline(always)]
pub(super) unsafe fn run<P: Permuter, const LISTED: bool, const PACK: bool>(
    kernel: &Kernel,
    typed: *mut u8,
    packed: *mut u8,
    first: usize,
    count: usize,
    move_runs: impl Fn(Column, u8, usize),
) {
    let (Extra::Fields(fields), outer) = (&kernel.extra, &kernel.outer) else { unreachable!() };
    if count < UNROLL {
        // SAFETY: the caller's promise.
        return unsafe { kernel.fall_back(typed, packed, first, count) };
    }
    let (stride, size, mut done) = (outer.stride, outer.packed_step, 0);
    while done < count {
        // A last block may start with items that are done, which is harmless in a copy.
        let items =
            kernel.inner.count.min((count - done).next_multiple_of(UNROLL)).min(count / UNROLL * UNROLL);
        done = done.min(count - items);
        let (typed, list) = match LISTED {
            true => (typed, Some(outer.narrow_offsets().wrapping_add(first + done))),
            false => (step(typed, first + done, stride), None),
        };
        let packed = packed.wrapping_add(done * size);
        for Field { offset, position, action } in fields {
            let (typed, packed) =
                (opaque(typed.wrapping_offset(*offset)), opaque(packed.wrapping_add(*position)));
            let column = Column { typed, stride, list, packed, size, items };
            match action {
                &Action::Move { class, width } => move_runs(column, class, width),
                // SAFETY: this is one field of some of the caller's items.
                Action::Permute(pattern) => unsafe {
                    match pattern.window_count() {
                        1 => P::permute::<1, PACK>(pattern, column),
                        2 => P::permute::<2, PACK>(pattern, column),
                        3 => P::permute::<3, PACK>(pattern, column),
                        _ => P::permute::<4, PACK>(pattern, column),
                    }
                },
            }
        }
        done += items;
    }
}
