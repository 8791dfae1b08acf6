//! The one walk behind reductions and external32: any range of the stream, as calls of element loops.
//!
//! Each unsafe function here needs a step that was chosen for its form and for the walker's direction, and
//! both sides valid for the bytes or iterations that it is given.

use std::cell::Cell;
use std::ops::Range;

use super::choose::{Batch, COLUMN_BLOCK, Column, FEWEST_COLUMN_ITEMS, Method, Step};
use super::task::Number;
use crate::abi::Element;
use crate::ints::Ints;
use crate::kernel::Direction;
use crate::kernel::element::{Layers, Ragged, Rows};
use crate::plan::form::{Form, Places, Shape};

pub(super) struct Walker {
    direction: Direction,
    /// Whether to write nothing, and only look for values that do not fit.
    scans: bool,
    /// The lowest address in the stream of such a value.
    misfit: Cell<Option<(usize, Element)>>,
}

/// What is left to do of one form.
struct Job<'p> {
    form: &'p Form,
    step: &'p Step,
    typed: *mut u8,
    /// The place of the first of `bytes`.
    packed: *mut u8,
    bytes: Range<usize>,
}

impl Walker {
    pub fn moving(direction: Direction) -> Self {
        Self { direction, scans: false, misfit: Cell::new(None) }
    }

    pub fn scanning(direction: Direction) -> Self {
        Self { scans: true, ..Self::moving(direction) }
    }

    pub fn first_misfit(&self) -> Option<(usize, Element)> {
        self.misfit.get()
    }

    pub unsafe fn start(
        &self,
        form: &Form,
        step: &Step,
        typed: *mut u8,
        packed: *mut u8,
        bytes: Range<usize>,
    ) {
        // SAFETY: the module's.
        unsafe { self.walk(&mut Job { form, step, typed, packed, bytes }) }
    }

    /// This recurses, and does little else, so that the deepest type fits a small stack.
    unsafe fn walk(&self, job: &mut Job) {
        let mut next = job.form.locate(job.bytes.start);
        // SAFETY: the module's; a part's job is some of this one.
        unsafe {
            while let Some(mut part) = self.advance(job, &mut next) {
                self.walk(&mut part);
            }
        }
    }

    /// Does what needs no descent, and then takes the next part off `job`. `next` is that part and its start.
    #[inline]
    unsafe fn advance<'p>(&self, job: &mut Job<'p>, next: &mut (usize, usize)) -> Option<Job<'p>> {
        let Job { form, step, typed, .. } = *job;
        (!job.bytes.is_empty()).then_some(())?;
        // SAFETY: the module's; each call gets some of the job's bytes.
        unsafe {
            match &step.method {
                Method::Run(number) => {
                    let count = |bytes: usize| match number.leaf.size {
                        size if size.is_power_of_two() => bytes >> size.trailing_zeros(),
                        size => bytes / size,
                    };
                    let typed = typed.wrapping_add(count(job.bytes.start) * number.leaf.span);
                    self.run(number, typed, job.packed, count(job.bytes.len()));
                    return None;
                }
                // Only numbers that always fit are staged.
                Method::Staged(_) if self.scans => return None,
                Method::Staged(staged) => {
                    staged.run(form, typed, job.packed, job.bytes.clone());
                    return None;
                }
                Method::Batch(batch) if next.1 == job.bytes.start => {
                    let last = form.locate(job.bytes.end);
                    if self.batch(batch, job, next.0..last.0) {
                        (job.packed, job.bytes.start) = (job.packed.wrapping_add(last.1 - next.1), last.1);
                        *next = last;
                        (!job.bytes.is_empty()).then_some(())?;
                    }
                }
                _ => {}
            }
        }
        let (part, (index, start), packed) = (form.part(next.0), *next, job.packed);
        let bytes = job.bytes.start - start..part.size.min(job.bytes.end - start);
        (job.packed, job.bytes.start) = (packed.wrapping_add(bytes.len()), start + bytes.end);
        *next = (index + 1, start + part.size);
        let step = step.parts.get(index).unwrap_or(&step.parts[0]);
        Some(Job { form: part.form, step, typed: typed.wrapping_offset(part.offset as isize), packed, bytes })
    }

    /// Does these whole parts, with which `job` starts, unless there are too few.
    #[inline]
    unsafe fn batch(&self, batch: &Batch, job: &Job, parts: Range<usize>) -> bool {
        let Job { form, typed, mut packed, .. } = *job;
        if parts.len() < if matches!(batch, Batch::Columns(_)) { FEWEST_COLUMN_ITEMS } else { 1 } {
            return false;
        }
        // SAFETY: the module's; each call gets some of these parts.
        unsafe {
            match batch {
                Batch::Blocks(number) => self.blocks(number, form, typed, packed, parts),
                Batch::Rows(column) => self.column(column, form, typed, packed, parts, &Layers::ONE),
                Batch::Nest(column) => self.nest(column, form, typed, packed, parts),
                Batch::Columns(columns) => {
                    for first in parts.clone().step_by(COLUMN_BLOCK) {
                        let block = first..parts.end.min(first + COLUMN_BLOCK);
                        columns.iter().for_each(|column| {
                            self.column(column, form, typed, packed, block.clone(), &Layers::ONE)
                        });
                        packed = packed.wrapping_add(block.len() * form.part(first).size);
                    }
                }
                // These take only numbers that always fit.
                Batch::Permuted(_) | Batch::Transposed(_) if self.scans => {}
                Batch::Permuted(kernel) => kernel.run(typed, packed, parts.start, parts.len()),
                Batch::Transposed(matrix) => {
                    let typed = typed.wrapping_offset(form.part(parts.start).offset as isize);
                    matrix.run(self.direction, typed, packed, parts.len());
                }
            }
        }
        true
    }

    /// The destination and the source.
    #[inline(always)]
    fn orient<T>(&self, typed: T, packed: T) -> (T, T) {
        if self.direction == Direction::Pack { (packed, typed) } else { (typed, packed) }
    }

    #[inline(always)]
    unsafe fn run(&self, number: &Number, typed: *mut u8, packed: *mut u8, count: usize) {
        let (target, source) = self.orient(typed, packed);
        // SAFETY: the module's.
        unsafe {
            match (self.scans, number.first_misfit) {
                (false, _) => number.loops.run(target, source, count),
                (true, Some(scan)) => self.note_misfit(number, packed, scan(source, count)),
                (true, None) => {}
            }
        }
    }

    fn note_misfit(&self, number: &Number, packed: *mut u8, index: Option<usize>) {
        let found = index.map(|index| (packed.addr() + index * number.leaf.size, number.leaf.element));
        self.misfit.set(self.misfit.get().into_iter().chain(found).min_by_key(|&(place, _)| place));
    }

    #[inline(never)]
    unsafe fn blocks(
        &self,
        number: &Number,
        form: &Form,
        typed: *mut u8,
        mut packed: *mut u8,
        parts: Range<usize>,
    ) {
        let Shape::Blocks(blocks) = &form.shape else { unreachable!("the step is for blocks") };
        let numbers_in_unit = blocks.unit / number.leaf.size;
        if let (Ints::Narrow(offsets), Ints::Narrow(lengths), false) =
            (&blocks.offsets, &blocks.lengths, self.scans)
        {
            let rows = Ragged {
                listed: typed,
                adjacent: packed,
                offsets: &offsets[parts.clone()],
                lengths: &lengths[parts],
                unit: numbers_in_unit,
                to_list: self.direction == Direction::Unpack,
            };
            // SAFETY: the module's.
            return unsafe { number.loops.ragged(&rows, number.leaf.size) };
        }
        for index in parts {
            let (offset, units) = (blocks.offsets.get(index) as isize, blocks.lengths.get(index) as usize);
            // SAFETY: the module's.
            unsafe { self.run(number, typed.wrapping_offset(offset), packed, units * numbers_in_unit) };
            packed = packed.wrapping_add(units * blocks.unit);
        }
    }

    #[inline(never)]
    unsafe fn nest(
        &self,
        column: &Column,
        form: &Form,
        typed: *mut u8,
        mut packed: *mut u8,
        rows: Range<usize>,
    ) {
        let Shape::Loop { places, body, .. } = &form.shape else { unreachable!("the step is for a loop") };
        let layers = match places {
            _ if self.scans || !matches!(body.shape, Shape::Loop { places: Places::Stride(_), .. }) => None,
            &Places::Stride(pitch) => Some((places.offset(rows.start), pitch, &[][..])),
            Places::List(Ints::Narrow(offsets)) => Some((0, 0, &offsets[rows.clone()])),
            Places::List(Ints::Wide(_)) => None,
        };
        if let Some((start, pitch, list)) = layers {
            let (target_pitch, source_pitch) = self.orient(pitch as isize, body.size as isize);
            let layers =
                Layers { count: rows.len(), target_pitch, source_pitch, lists: self.orient(list, &[]) };
            // SAFETY: the module's.
            return unsafe {
                self.column(
                    column,
                    body,
                    typed.wrapping_offset(start as isize),
                    packed,
                    0..body.parts(),
                    &layers,
                )
            };
        }
        for index in rows {
            let typed = typed.wrapping_offset(places.offset(index) as isize);
            // SAFETY: the module's.
            unsafe { self.column(column, body, typed, packed, 0..body.parts(), &Layers::ONE) };
            packed = packed.wrapping_add(body.size);
        }
    }

    /// One run of each of these items. `packed` is the place of the first item. Only a strided loop that is not
    /// scanned can have more than one layer.
    #[inline(always)]
    unsafe fn column(
        &self,
        column: &Column,
        form: &Form,
        typed: *mut u8,
        packed: *mut u8,
        items: Range<usize>,
        layers: &Layers,
    ) {
        let Shape::Loop { places, body, .. } = &form.shape else { unreachable!("the step is for a loop") };
        let Column { number, width, offset, position } = column;
        let (typed, packed) = (typed.wrapping_offset(*offset as isize), packed.wrapping_add(*position));
        let at = |index| typed.wrapping_offset(places.offset(index) as isize);
        let rows = |typed, stride| {
            let ((target, target_step), (source, source_step)) =
                self.orient((typed, stride), (packed, body.size as isize));
            Rows { target, source, target_step, source_step, count: items.len(), width: *width }
        };
        // SAFETY: the module's.
        unsafe {
            match places {
                _ if self.scans && number.first_misfit.is_none() => {}
                Places::Stride(stride) if !self.scans => {
                    number.loops.strided(&rows(at(items.start), *stride as isize), layers)
                }
                Places::List(Ints::Narrow(offsets)) if !self.scans => {
                    number.loops.listed(
                        &rows(typed, 0),
                        &offsets[items.clone()],
                        self.direction == Direction::Unpack,
                    );
                }
                _ => {
                    for (row, index) in items.enumerate() {
                        self.run(number, at(index), packed.wrapping_add(row * body.size), *width);
                    }
                }
            }
        }
    }
}
