//! The blocking collectives that move data. Each of a rank's two buffers is staged whole or not at all.
//!
//! Other ranks may not pack, and some algorithms cut messages by their counts. So a staged buffer keeps its counts, with
//! a contiguous type of the same size. Only calls with a type for each block count in bytes.

use std::ffi::c_int;

use dtpack::Direction;
use smallvec::SmallVec;
use triomphe::{Arc, ArcBorrow};

use super::group::{Blocks, Collective, Group, Pattern};
use super::stage::Stage;
use super::{Mpi, repays_staging};
use crate::queries::{Outcome, outcome};
use crate::report::{self, Reason};
use crate::types::{self, Data, Translation, Typed};
use crate::words::{Array, Handle, Scratch};

/// The arguments that describe one buffer.
#[derive(Clone, Copy)]
pub struct Side {
    pub data: Data,
    /// These have the width zero unless the call has them. Places count extents, or bytes if there are types.
    pub counts: Array,
    pub places: Array,
    pub types: Array,
}

impl Side {
    pub fn equal(data: Data) -> Self {
        let none = Array::new(std::ptr::null_mut(), 0);
        Self { data, counts: none, places: none, types: none }
    }

    pub fn varying(buffer: *mut u8, counts: Array, places: Array, datatype: Handle) -> Self {
        Self { counts, places, ..Self::equal(Data { buffer, count: 1, datatype }) }
    }

    pub fn typed(buffer: *mut u8, counts: Array, places: Array, types: Array) -> Self {
        Self { types, ..Self::varying(buffer, counts, places, Handle(0)) }
    }

    fn varies(self) -> bool {
        self.counts.width > 0
    }

    fn has_its_arrays(self) -> bool {
        [self.counts, self.places, self.types].iter().all(|array| array.width == 0 || !array.is_null())
    }

    /// The block must be one of the call's.
    unsafe fn datatype_of(self, block: usize) -> Handle {
        // SAFETY: the caller's promise.
        if self.has_types() { unsafe { self.types.handle(block) } } else { self.data.datatype }
    }

    fn has_types(self) -> bool {
        self.types.width > 0
    }
}

/// Some items with their place in the stage. They are one block, or all blocks if those are equal and follow each other.
struct Part<'t> {
    block: usize,
    offset: usize,
    typed: Typed<'t>,
}

struct Staged<'t> {
    parts: SmallVec<Part<'t>, 6>,
    stage: Stage,
    /// Another thread may free the types once the call has begun, and the MPI now holds no reference to them.
    _translations: SmallVec<Arc<Translation>, 2>,
    /// What the MPI is given instead.
    side: Side,
}

impl Staged<'_> {
    unsafe fn transfer(&self, direction: Direction, is_wanted: impl Fn(&Part) -> bool) -> Option<()> {
        // SAFETY: the parts are the call's, and the stage has their bytes.
        self.parts.iter().filter(|part| is_wanted(part)).try_for_each(|&Part { offset, typed, .. }| unsafe {
            typed.transfer(direction, 0, self.stage.start().add(offset), typed.bytes)
        })
    }

    fn position_of(&self, block: usize) -> Option<usize> {
        self.parts.binary_search_by_key(&block, |part| part.block).ok()
    }
}

impl Mpi {
    /// `real` makes the call with other sides.
    ///
    /// # Safety
    /// The arguments must be a call's.
    pub unsafe fn collective(
        self,
        call: Collective,
        mut sides: [Side; 2],
        real: &mut dyn FnMut([Side; 2]) -> c_int,
    ) -> Outcome {
        // MPICH refuses one buffer for both sides, unless they have types that may keep them apart.
        let is_aliased = call.buffers[0] == call.buffers[1]
            && !call.buffers[0].is_null()
            && !matches!(call.pattern, Pattern::Broadcast { .. })
            && sides[0].types.pointer::<u8>() == sides[1].types.pointer();
        // SAFETY: the caller's promise. A stage and its scratch outlive the real call.
        unsafe {
            if is_aliased {
                report::passed(Reason::Arguments, 0);
                return outcome(real(sides));
            }
            let (group, [sending, receiving]) = (call.group(self.abi)?, &mut <[Scratch; 2]>::default());
            let mut sent = self.stage(call, &group, 0, sides[0], sending)?;
            let mut received = self.stage(call, &group, 1, sides[1], receiving)?;
            let failed = self.abi.other_error;
            let has_own_share =
                call.pattern == Pattern::AllToAll && sides[0].varies() && !group.is_between_groups;
            let own = match (&mut sent, &mut received) {
                _ if !has_own_share || group.is_in_place => None,
                (Some(sent), Some(received)) => leave_out(group.rank, sent, received),
                (None, None) => self.take_own_share(call.comm, &group, &mut sides, [sending, receiving]),
                _ => None,
            };
            sent.as_ref().map_or(Some(()), |sent| sent.transfer(Direction::Pack, |_| true)).ok_or(failed)?;
            own.map_or(Some(()), |[from, into]| from.copy_to(into)).ok_or(failed)?;
            if let (true, Some(received)) = (group.is_in_place, &received) {
                let is_sent = |part: &Part| call.pattern == Pattern::AllToAll || part.block == group.rank;
                received.transfer(Direction::Pack, is_sent).ok_or(failed)?;
            }
            outcome(real(
                [(&sent, sides[0]), (&received, sides[1])]
                    .map(|(staged, side)| staged.as_ref().map_or(side, |staged| staged.side)),
            ))?;
            received.map_or(Some(()), |received| received.transfer(Direction::Unpack, |_| true)).ok_or(failed)
        }
    }

    /// Stages the buffer that is sent from if `which` is 0, and otherwise the other, if that is worth it.
    unsafe fn stage<'t>(
        self,
        call: Collective,
        group: &Group,
        which: usize,
        side: Side,
        scratch: &mut Scratch,
    ) -> Outcome<Option<Staged<'t>>> {
        let blocks = &group.blocks[which];
        if blocks.count == 0
            || !side.has_its_arrays()
            || (!side.has_types() && super::goes_straight(side.data.datatype))
        {
            return Ok(None);
        }
        let keeps_own_block = group.is_in_place && call.pattern == Pattern::AllGather;
        // SAFETY: these arguments are the call's, and are not ignored.
        let Some(parts) = (unsafe { self.parts(call.comm, side, blocks, !keeps_own_block) })? else {
            return Ok(None);
        };
        let (Some(last), runs) =
            (parts.last(), parts.iter().map(|part| part.typed.runs()).fold(0, usize::saturating_add))
        else {
            return Ok(None);
        };
        // Blocks that no rank fills still have their room.
        let whole = |side: Side| {
            last.typed.translation.size.saturating_mul(side.data.count as usize).saturating_mul(blocks.count)
        };
        let bytes = if side.varies() { last.offset.saturating_add(last.typed.bytes) } else { whole(side) };
        let staged = repays_staging(bytes, runs, parts.len()).and_then(|()| {
            // MPICH's ring for `MPI_Allgatherv` cuts its messages into items, by the extent of this type.
            let may_be_cut = call.pattern == Pattern::AllGather && side.varies();
            (!may_be_cut || parts.iter().all(|part| part.typed.count == 1)).ok_or(Reason::Collective)?;
            let stage = Stage::new(bytes).ok_or(Reason::NoMemory)?;
            let alike = || {
                parts.chunk_by(|one, next| ArcBorrow::ptr_eq(&one.typed.translation, &next.typed.translation))
            };
            let mut translations = SmallVec::new();
            translations.try_reserve(alike().count()).map_err(|_| Reason::NoMemory)?;
            translations.extend(alike().map(|parts| parts[0].typed.translation.clone_arc()));
            // SAFETY: the same.
            Ok((unsafe { self.restate(side, blocks.count, &parts, &stage, scratch) }?, stage, translations))
        });
        let staged = staged.inspect_err(|&reason| report::passed(reason, bytes)).ok();
        Ok(staged.map(|(side, stage, _translations)| Staged { parts, stage, _translations, side }))
    }

    /// The blocks that have data, unless one of them cannot be moved by the engine.
    unsafe fn parts<'t>(
        self,
        comm: Handle,
        side: Side,
        blocks: &Blocks,
        may_join: bool,
    ) -> Outcome<Option<SmallVec<Part<'t>, 6>>> {
        let are_joined = may_join && !side.varies() && blocks.unused.is_empty();
        let (length, times) = if are_joined { (1, blocks.count as i64) } else { (blocks.count, 1) };
        let (mut parts, mut end, mut is_whole) = (SmallVec::new(), 0usize, true);
        if parts.try_reserve(length).is_err() {
            return Ok(None);
        }
        for block in (0..length).filter(|block| blocks.unused.binary_search(block).is_err()) {
            // SAFETY: the call's arrays have an entry for each block, and its types outlive it.
            unsafe {
                let count = if side.varies() {
                    side.counts.get(block)
                } else {
                    side.data.count.saturating_mul(times)
                };
                if count == 0 {
                    continue;
                }
                // Each type earns its credit, even after one is refused.
                let Some(typed) = self.block(comm, side, block, count)? else {
                    is_whole = false;
                    continue;
                };
                let offset = if side.varies() { end } else { typed.bytes.saturating_mul(block) };
                end = offset.saturating_add(typed.bytes);
                parts.push(Part { block, offset, typed });
            }
        }
        Ok(is_whole.then_some(parts))
    }

    /// MPICH copies scattered data to its own rank slowly, however long the runs. So where nothing is staged, this
    /// still takes that share out of the call.
    unsafe fn take_own_share<'t>(
        self,
        comm: Handle,
        group: &Group,
        sides: &mut [Side; 2],
        scratch: [&mut Scratch; 2],
    ) -> Option<[Typed<'t>; 2]> {
        // SAFETY: the call's arrays have an entry for each rank, and a type that is translated is valid.
        unsafe {
            let block = |side: Side| {
                let datatype = self.abi.handle(side.datatype_of(group.rank));
                (datatype.0 != 0).then(|| types::known(datatype))??.ok()?;
                self.block(comm, side, group.rank, side.counts.get(group.rank)).ok()?
            };
            (group.blocks[1].count > 0 && sides.iter().all(|side| side.has_its_arrays())).then_some(())?;
            let own = [block(sides[0])?, block(sides[1])?];
            (own[0].runs() > 1 || own[1].runs() > 1).then_some(())?;
            can_copy(own).then_some(())?;
            let ranks = group.blocks[0].count;
            let [from, into] = scratch.map(|scratch| scratch.arrays([(ranks, sides[0].counts.width)]));
            for (side, [counts]) in sides.iter_mut().zip([from?, into?]) {
                (0..ranks).for_each(|rank| {
                    counts.set(rank, if rank == group.rank { 0 } else { side.counts.get(rank) })
                });
                side.counts = counts;
            }
            Some(own)
        }
    }

    /// The items of one `block`, or of all blocks if their `count` says so. The block must be one of the call's.
    #[inline(always)]
    unsafe fn block<'t>(
        self,
        comm: Handle,
        side: Side,
        block: usize,
        count: i64,
    ) -> Outcome<Option<Typed<'t>>> {
        // SAFETY: the caller's promise, and the call's types outlive it.
        unsafe {
            let place = if side.varies() { side.places.get(block) } else { count.wrapping_mul(block as i64) };
            let buffer = side.data.buffer.wrapping_offset(if side.has_types() { place as isize } else { 0 });
            let mut typed =
                self.translated(Data { buffer, count, datatype: side.datatype_of(block) }, comm, 1)?;
            if let (Some(typed), false) = (&mut typed, side.has_types()) {
                typed.buffer =
                    buffer.wrapping_offset(place.wrapping_mul(typed.translation.datatype.extent()) as isize);
            }
            Ok(typed)
        }
    }

    /// The arguments that describe `parts` in `stage`.
    unsafe fn restate(
        self,
        side: Side,
        blocks: usize,
        parts: &[Part],
        stage: &Stage,
        scratch: &mut Scratch,
    ) -> Result<Side, Reason> {
        let (packed, translation) = (self.calls.packed, parts[0].typed.translation);
        let (datatype, unit) = match side.has_types() {
            true => (packed, 1),
            false => (translation.packed_twin(packed).ok_or(Reason::Collective)?, translation.size),
        };
        let data = Data { buffer: stage.start(), datatype, ..side.data };
        if !side.varies() {
            return Ok(Side::equal(data));
        }
        let shapes = [side.counts, side.places, side.types].map(|array| (blocks, array.width));
        let [counts, places, types] = scratch.arrays(shapes).ok_or(Reason::NoMemory)?;
        // SAFETY: the arrays have an entry for each block. The stage is short enough for `int`.
        unsafe {
            for block in 0..blocks {
                // A block without a part is empty, or is one that the MPI does not touch.
                counts.set(block, 0);
                places.set(block, 0);
                side.has_types().then(|| types.set(block, packed.0 as i64));
            }
            for part in parts {
                counts.set(part.block, (part.typed.bytes / unit) as i64);
                places.set(part.block, (part.offset / unit) as i64);
            }
        }
        Ok(Side { data, counts, places, types })
    }
}

fn can_copy([from, into]: [Typed; 2]) -> bool {
    from.bytes == into.bytes && !from.may_overlap(into)
}

/// Takes this rank's own share out of the call, so that it is copied once and not three times.
unsafe fn leave_out<'t>(
    rank: usize,
    sent: &mut Staged<'t>,
    received: &mut Staged<'t>,
) -> Option<[Typed<'t>; 2]> {
    let (from, to) = (sent.position_of(rank)?, received.position_of(rank)?);
    let own = [sent.parts[from].typed, received.parts[to].typed];
    can_copy(own).then(|| {
        for (staged, position) in [(sent, from), (received, to)] {
            staged.parts.remove(position);
            // SAFETY: the counts are the stage's own, with one for each rank.
            unsafe { staged.side.counts.set(rank, 0) };
        }
        own
    })
}
