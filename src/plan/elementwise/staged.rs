//! Element loops on a small buffer, which the byte kernels fill and empty with their vectors.

use std::ops::Range;
use std::sync::Arc;

use super::task::Number;
use crate::kernel::cache::Stage;
use crate::kernel::element::{Layers, Rows};
use crate::kernel::{Direction, Kernel, Target};
use crate::plan::choose::Chooser;
use crate::plan::effort::Effort;
use crate::plan::form::{Form, Shape};
use crate::plan::walk::walk;

/// Small enough that the typed memory behind it stays in the first-level cache.
const STAGE_BYTES: usize = 4096;

/// The adjacent bytes of the destination in each row of a transposed tile.
const BAND_BYTES: usize = 256;

/// A form's byte kernels.
pub(super) struct Staged {
    number: Number,
    /// Needed if typed memory is read.
    gather: Option<Kernel>,
    /// Needed if it is written.
    scatter: Option<Kernel>,
    chunk: usize,
}

impl Staged {
    /// `updates` says that typed memory is both read and written, for which the form must be disjoint.
    /// `choosers` are by direction, and last as long as the plan's forms, whose kernels they share.
    pub fn new(
        choosers: &mut [Chooser; 2],
        way: Direction,
        number: Number,
        form: &Form,
        updates: bool,
    ) -> Self {
        let mut kernel =
            |direction| (updates || direction == way).then(|| choosers[direction as usize].kernel(form));
        let chunk = match &form.shape {
            Shape::Loop { body, .. } if body.size <= STAGE_BYTES => STAGE_BYTES - STAGE_BYTES % body.size,
            _ => STAGE_BYTES,
        };
        Self { number, gather: kernel(Direction::Pack), scatter: kernel(Direction::Unpack), chunk }
    }

    /// # Safety
    /// `form` must be the one that this was made for, and both sides must be valid for `bytes` of it.
    #[inline(never)]
    pub unsafe fn run(&self, form: &Form, typed: *mut u8, packed: *mut u8, bytes: Range<usize>) {
        let mut stage = Stage::<STAGE_BYTES>::EMPTY;
        let (stage, mut start) = (stage.0.as_mut_ptr().cast::<u8>(), bytes.start);
        let mut boundary = if start == 0 { 0 } else { start - start % self.chunk };
        while start < bytes.end {
            boundary += self.chunk;
            let (chunk, stream) = (start..boundary.min(bytes.end), packed.wrapping_add(start - bytes.start));
            // Numbers with vector loops have sizes that are powers of two.
            let count = chunk.len() >> self.number.leaf.size.trailing_zeros();
            // SAFETY: the chunk is whole numbers of the caller's bytes, and fits the stage. Whatever reads the
            // stage follows a gather or a loop that filled it.
            unsafe {
                if let Some(kernel) = &self.gather {
                    walk(form, kernel, Direction::Pack, typed, stage, chunk.clone());
                }
                match &self.scatter {
                    None => self.number.loops.run(stream, stage, count),
                    Some(kernel) => {
                        self.number.loops.run(stage, stream, count);
                        walk(form, kernel, Direction::Unpack, typed, stage, chunk);
                    }
                }
            }
            start = boundary;
        }
    }
}

/// A matrix whose cells are adjacent *along* one axis in the destination, and *across* it in the source.
/// Tiles of the source are transposed into the stage, and go from there to the destination row by row.
pub(super) struct Transposed {
    number: Number,
    /// The bytes in a cell, and its numbers.
    cell: usize,
    width: usize,
    /// The inner loop's count and typed stride.
    inner: usize,
    pitch: isize,
    /// Widest first.
    bands: Vec<Band>,
}

/// The kernel for tiles that are `cells` along.
struct Band {
    cells: usize,
    tile: Arc<Form>,
    kernel: Kernel,
}

impl Transposed {
    /// An outer loop that steps by one `cell`, around an inner loop that steps by `pitch`.
    pub fn new(
        target: Target,
        number: Number,
        cell: &Arc<Form>,
        [outer, inner]: [usize; 2],
        pitch: i64,
    ) -> Option<Self> {
        let cells_apart = usize::try_from(pitch.unsigned_abs()).ok()? / cell.size;
        // A cell that fills a vector gains only where its rows would evict each other.
        let thrashes = pitch % 1024 == 0 || inner >= 512;
        if !cell.size.is_power_of_two()
            || cell.size > if thrashes { 16 } else { 8 }
            || cells_apart < 2
            || outer.max(inner) * cell.size < 64
        {
            return None;
        }
        // Bands go in order, so only the cells of one band need be disjoint.
        let (along, source_pitch) = match target.direction {
            Direction::Pack => (inner, pitch),
            Direction::Unpack => (outer.min(cells_apart), (inner * cell.size) as i64),
        };
        let widest = along.min(BAND_BYTES / cell.size);
        let mut widths = vec![widest, widest / 4, along % widest];
        widths.sort_unstable_by(|a, b| b.cmp(a));
        widths.dedup();
        let packing = target.towards(Direction::Pack);
        let bands = widths.into_iter().filter(|&cells| cells > 1).map(|cells| {
            let line = Form::repeat(cells, source_pitch, cell.clone());
            let across = if target.direction == Direction::Pack { outer } else { inner };
            let tile = Form::repeat(across.min(STAGE_BYTES / line.size), cell.end, line);
            Band { cells, kernel: Chooser::new(packing, Effort::Patterns).kernel(&tile), tile }
        });
        let width = cell.size / number.leaf.size;
        Some(Self { number, cell: cell.size, width, inner, pitch: pitch as isize, bands: bands.collect() })
    }

    /// Does `outer` iterations of the outer loop, the first of which is at `typed` and `packed`.
    ///
    /// # Safety
    /// `direction` must be the one that this was made for, and both sides must be valid for the iterations.
    #[inline(never)]
    pub unsafe fn run(&self, direction: Direction, typed: *mut u8, packed: *mut u8, outer: usize) {
        let (memory, stream) =
            ((typed, self.pitch, self.inner), (packed, (self.inner * self.cell) as isize, outer));
        let ((mut target, target_step, across), (mut source, source_step, mut along)) =
            if direction == Direction::Pack { (stream, memory) } else { (memory, stream) };
        let mut stage = Stage::<STAGE_BYTES>::EMPTY;
        let (stage, loops) = (stage.0.as_mut_ptr().cast::<u8>(), &self.number.loops);
        while along > 0 {
            let band = self.bands.iter().find(|band| band.cells <= along);
            let cells = band.map_or(1, |band| band.cells);
            let (line, width) = (cells * self.cell, cells * self.width);
            let mut rows =
                Rows { target, source, target_step, source_step: line as isize, count: across, width };
            // SAFETY: each tile lies inside the caller's matrix and fits the stage, which its kernel fills.
            unsafe {
                match band {
                    None => loops.strided(&rows, &Layers::ONE),
                    Some(Band { tile, kernel, .. }) => {
                        for done in (0..across).step_by(tile.parts()) {
                            (rows.source, rows.count) = (stage, tile.parts().min(across - done));
                            let corner = source.wrapping_add(done * self.cell);
                            walk(tile, kernel, Direction::Pack, corner, stage, 0..rows.count * line);
                            match target_step == line as isize {
                                true => loops.run(rows.target, stage, rows.count * width),
                                false => loops.strided(&rows, &Layers::ONE),
                            }
                            rows.target =
                                rows.target.wrapping_offset(target_step.wrapping_mul(rows.count as isize));
                        }
                    }
                }
            }
            (target, along) = (target.wrapping_add(line), along - cells);
            source = source.wrapping_offset(source_step.wrapping_mul(cells as isize));
        }
    }
}
