//! One kernel for one piece: the width of its words, its job, and the tiles that its blocks take.

use std::ffi::c_void;
use std::ops::Range;

use dtpack::offload::Piece;
use dtpack::{Direction, Op};
use dtpack_cuda_kernels::{CHAIN, Divisor, Job, KERNELS, Level, Operation, RUN, Reach, THREADS, kernel_for};

use crate::compile::Format;
use crate::device::Device;
use crate::driver::{Address, Handle};
use crate::program::Programs;
use crate::{Error, Result};

const WIDEST_WORD: usize = 16;

/// The GPU reads and writes its memory in sectors of so many bytes.
const SECTOR: u64 = 32;

/// The most words for the kernels that count in 32 bits. It leaves room for the tiles that reach past the end.
const MOST_NEAR_WORDS: usize = 1 << 30;

/// The kernels' name for a reduction that they can do.
pub fn operation_of(op: Op) -> Option<Operation> {
    Some(match op {
        Op::Sum => Operation::Sum,
        Op::Prod => Operation::Prod,
        Op::Min => Operation::Min,
        Op::Max => Operation::Max,
        Op::LogicalAnd => Operation::LogicalAnd,
        Op::LogicalOr => Operation::LogicalOr,
        Op::LogicalXor => Operation::LogicalXor,
        Op::BitAnd => Operation::BitAnd,
        Op::BitOr => Operation::BitOr,
        Op::BitXor => Operation::BitXor,
        _ => return None,
    })
}

/// From the lowest data byte of all items to the end of the highest, counted from displacement 0.
pub fn data_of(piece: &Piece) -> Range<isize> {
    let (datatype, last) = (piece.datatype, (piece.count as isize - 1) * piece.datatype.extent() as isize);
    let low = datatype.true_lb() as isize;
    low.wrapping_add(last.min(0))..low.wrapping_add(datatype.true_extent() as isize).wrapping_add(last.max(0))
}

/// A piece whose two buffers the device can reach.
pub struct Launch<'a> {
    pub piece: &'a Piece<'a>,
    pub direction: Direction,
    /// The typed buffer's own address.
    pub typed: Address,
    pub packed: Address,
    /// The bus to the host wants long bursts, which tiles would break up.
    pub is_packed_on_host: bool,
}

impl Launch<'_> {
    /// # Safety
    /// The buffers must be valid for the piece until the stream has done it, and the device's context must be current.
    /// Items that are written must be disjoint, or get equal bytes where they are not. A reduction must be one that the
    /// kernels can do.
    pub unsafe fn run(self, device: &Device, stream: Handle) -> Result<()> {
        let (piece, typed) = (self.piece, self.typed.wrapping_add_signed(self.piece.first_byte));
        let (programs, size, data) = (Programs::of(piece)?, piece.datatype.size() as usize, data_of(piece));
        let extent = if piece.count > 1 { piece.datatype.extent() } else { 0 };
        let reduces = piece.op.is_some();
        // A reduction minds its numbers' alignment itself.
        let addresses = if reduces { 0 } else { typed | self.packed };
        let bits =
            programs.survey(piece)?.bits | addresses | extent as usize | piece.bytes.start | piece.bytes.end;
        let word_bits = (bits | WIDEST_WORD).trailing_zeros();
        let is_far =
            (size * piece.count).max(data.end.abs_diff(data.start) / 2) >> word_bits >= MOST_NEAR_WORDS;
        let program = programs.get(piece, device, Format { word_bits, is_far, reduces })?;

        let (first, length) =
            ((piece.bytes.start >> word_bits) as u64, (piece.bytes.len() >> word_bits) as u64);
        let mut job = Job {
            first,
            length,
            first_row: first,
            row: length,
            next: program.next,
            word_bits,
            ..Job::default()
        };
        job.unpacks = (self.direction == Direction::Unpack).into();
        job.operation = piece.op.and_then(operation_of).map_or(0, |operation| operation as u32);
        let items = Level {
            part: Divisor::new((size >> word_bits) as u64),
            stride: extent >> word_bits,
            next: program.next,
            ..Level::default()
        };
        for &level in (piece.count > 1).then_some(&items).into_iter().chain(&program.chain) {
            job.chain[job.depth as usize % CHAIN] = level;
            job.depth += 1;
        }
        let rows = if self.is_packed_on_host { 1 } else { cut_into_rows(&mut job) };

        let reach = match () {
            _ if is_far => Reach::Far,
            _ if program.next & RUN == 0 => Reach::Tables,
            _ => Reach::Chain,
        };
        let kernel = kernel_for(reach, word_bits, reduces);
        job.tiles =
            Divisor::new(job.row.div_ceil((KERNELS[kernel].words * (THREADS >> job.row_bits)).into()));
        let blocks = i32::try_from(job.tiles.value * rows.div_ceil(1 << job.row_bits));
        let blocks = blocks.map_err(|_| Error::Unsupported("a piece of so many words"))? as u32;
        let tables = program.tables.as_ref().map_or(0, |tables| tables.address);
        let arguments: [*const c_void; 4] = [
            (&raw const job).cast(),
            (&raw const typed).cast(),
            (&raw const self.packed).cast(),
            (&raw const tables).cast(),
        ];
        // SAFETY: these are the kernel's arguments, and the job describes the caller's buffers.
        unsafe {
            device.driver.launch(
                device.kernels[kernel],
                blocks,
                1,
                1,
                THREADS,
                1,
                1,
                0,
                stream,
                arguments.as_ptr(),
                std::ptr::null(),
            )
        }
    }
}

/// If an outer loop takes steps within a sector, as in a transpose, this makes its iterations the job's rows. Returns the
/// number of rows.
fn cut_into_rows(job: &mut Job) -> u64 {
    let sector = SECTOR >> job.word_bits;
    let is_fine = |level: &&Level| {
        level.offsets == 0 && level.stride.unsigned_abs() < sector && level.part.value >= 4 * sector
    };
    let Some(level) = job.chain[..job.depth as usize].iter().rfind(is_fine) else { return 1 };
    let (row, first_row) = (level.part.value, job.first - job.first % level.part.value);
    let rows = (job.first + job.length - first_row).div_ceil(row);
    // Most threads of the tiles would be idle.
    if job.length < 2 * row {
        return 1;
    }
    // A warp has 32 threads, and should write whole sectors. Its reads can share theirs in the cache.
    let written = sector.ilog2().max(2);
    (job.row, job.first_row, job.row_bits) = (row, first_row, rows.next_power_of_two().ilog2().min(5));
    job.column_bits =
        (if job.unpacks != 0 { 5 - written } else { written }).min(THREADS.ilog2() - job.row_bits);
    rows
}
