//! The typed side of a transfer: as the MPI was given it, and as the engine moves it.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use dtpack::{Datatype, Direction, Items, Segment};
use triomphe::ArcBorrow;

use super::{Source, Translation};
use crate::host::host;
use crate::queries::Outcome;
use crate::report::{self, Reason};
use crate::settings::TakesOver;
use crate::words::Handle;
use crate::{devices, guarded};

/// No buffer starts in the first page. The MPI reports an error for most that would.
const LOWEST_ADDRESS: usize = 4096;

/// The three arguments with which MPI describes memory.
#[derive(Clone, Copy)]
pub struct Data {
    pub buffer: *mut u8,
    pub count: i64,
    pub datatype: Handle,
}

/// Items that have data, in memory that the MPI was given for the work in hand.
#[derive(Clone, Copy)]
pub struct Typed<'t> {
    pub translation: ArcBorrow<'t, Translation>,
    pub buffer: *mut u8,
    pub count: usize,
    pub bytes: usize,
}

impl Data {
    /// The items, if they are not empty and the engine can and should move them so many `times`. Otherwise this
    /// counts the call as passed on.
    ///
    /// # Safety
    /// The handle must be one that `source` can check, and its type must stay alive for `'t`.
    #[inline(always)]
    pub unsafe fn translated<'t>(self, source: &impl Source, times: usize) -> Outcome<Option<Typed<'t>>> {
        let Ok(count @ 1..) = usize::try_from(self.count) else { return Ok(None) };
        if self.datatype.0 == 0 {
            return Ok(None);
        }
        // SAFETY: the caller's promise.
        let translation = match unsafe { super::known(self.datatype) } {
            Some(Ok(translation)) => translation,
            // SAFETY: the same.
            _ => match unsafe { super::learn(source, self.datatype, count, times) }? {
                Some(translation) => translation,
                None => return Ok(None),
            },
        };
        Ok(Typed::checked(translation, self.buffer, count))
    }
}

impl<'t> Typed<'t> {
    #[inline(always)]
    fn checked(translation: ArcBorrow<'t, Translation>, buffer: *mut u8, count: usize) -> Option<Self> {
        let bytes = if count <= translation.most_items { count * translation.size } else { 0 };
        let typed = Self { translation, buffer, count, bytes };
        if bytes == 0 || typed.lowest_of_first_item() < LOWEST_ADDRESS {
            return typed.pass_on(if translation.size == 0 { Reason::Contiguous } else { Reason::Arguments });
        } else if translation.is_watched {
            let settings = host().settings;
            if settings.checks_alignment {
                typed.check_alignment();
            }
            if settings.takes_over == TakesOver::Never {
                return typed.pass_on(Reason::Off);
            }
        }
        Some(typed)
    }

    #[cold]
    fn check_alignment(self) {
        let address = self.buffer.addr();
        if let Err(error) = self.items().check_alignment(address)
            && self.translation.misaligned_at.swap(address, Relaxed) != address
        {
            report::misaligned(&self.translation.datatype, self.count, address, &error);
        }
    }

    /// Counts the call as passed on.
    #[inline(always)]
    pub fn pass_on<T>(self, reason: Reason) -> Option<T> {
        if self.translation.is_watched {
            report::passed(reason, self.bytes);
        }
        None
    }

    /// The items, unless they may be on a GPU. The call then counts as passed on.
    #[inline(always)]
    pub fn on_host(self) -> Option<Self> {
        if devices::may_hold(self.lowest_of_first_item()) { self.pass_on(Reason::Device) } else { Some(self) }
    }

    #[inline(always)]
    fn items(self) -> Items<'t> {
        self.translation.get().datatype.items(self.count).allow_misaligned()
    }

    #[inline(always)]
    fn lowest_of_first_item(self) -> usize {
        self.buffer.addr().wrapping_add(self.translation.datatype.true_lb() as usize)
    }

    /// The number of runs of adjacent bytes.
    #[inline(always)]
    pub fn runs(self) -> usize {
        let Translation { runs, are_joined, .. } = *self.translation;
        if are_joined { (runs - 1) * self.count + 1 } else { runs * self.count }
    }

    /// Whether the runs have so many `bytes` on average, and that is to decide anything.
    #[inline(always)]
    pub fn has_runs_of(self, bytes: usize) -> bool {
        self.bytes / bytes >= self.runs() && host().settings.takes_over != TakesOver::Always
    }

    /// Whether any addresses lie between the first and the last data byte of both.
    pub fn may_overlap(self, other: Self) -> bool {
        let [own, other] = [self, other].map(Self::span);
        own.start < other.end && other.start < own.end
    }

    fn span(self) -> Range<i128> {
        let (datatype, first) = (&self.translation.datatype, self.lowest_of_first_item() as i128);
        let last = first + (self.count as i128 - 1) * i128::from(datatype.extent());
        first.min(last)..first.max(last) + i128::from(datatype.true_extent())
    }

    #[inline(always)]
    fn count_taken(self, offset: usize, bytes: usize) {
        if let Some(tally) = &self.translation.tally {
            report::taken(tally, self.count, offset == 0, bytes);
        }
    }

    /// Moves `length` bytes of the stream from `offset`, which must be there. `None` means a fault in the engine.
    ///
    /// # Safety
    /// The items must be valid for this, and `packed` for so many bytes. The two must not overlap.
    #[inline(always)]
    pub unsafe fn transfer(
        self,
        direction: Direction,
        offset: usize,
        packed: *mut u8,
        length: usize,
    ) -> Option<()> {
        self.count_taken(offset, length);
        let (datatype, count, buffer) = (&self.translation.datatype, self.count, self.buffer);
        // SAFETY: the caller's promise.
        unsafe {
            match direction {
                Direction::Pack => transfer::<true>(datatype, count, buffer, offset, packed, length),
                Direction::Unpack => transfer::<false>(datatype, count, buffer, offset, packed, length),
            }
        }
    }

    /// Packs as many whole elements from `offset` as fit in `room`. `None` if there is no such piece.
    ///
    /// # Safety
    /// As for [`Self::transfer`].
    pub unsafe fn pack_elements(self, offset: usize, packed: *mut u8, room: usize) -> Option<usize> {
        if let Some(within) = self.translation.within_element {
            let length = ((offset + room) & !within).checked_sub(offset).filter(|&length| length > 0)?;
            // SAFETY: the caller's promise.
            return unsafe { self.transfer(Direction::Pack, offset, packed, length) }.map(|()| length);
        }
        // SAFETY: the caller's promise.
        let length = guarded(|| unsafe {
            self.items().whole_elements().pack_raw(self.buffer, offset, packed, room).ok()
        });
        length.filter(|&length| length > 0).inspect(|&length| self.count_taken(offset, length))
    }

    /// # Safety
    /// Both must be valid for this, and must not overlap. `target` must have room for these items.
    pub unsafe fn copy_to(self, target: Self) -> Option<()> {
        self.count_taken(0, self.bytes);
        // SAFETY: the caller's promise.
        guarded(|| unsafe {
            self.items().copy_raw(self.buffer, &target.items(), target.buffer).ok().map(drop)
        })
    }

    /// The address and the length of the run that starts at `offset` of the stream.
    pub fn run_at(self, offset: usize) -> Option<(*mut u8, usize)> {
        let mut first = [MaybeUninit::uninit()];
        let &Segment { offset: start, len } =
            guarded(|| self.items().fill_segments_in(offset..self.bytes, 0, &mut first).ok()?.first())?;
        self.count_taken(offset, len);
        Some((self.buffer.wrapping_offset(start), len))
    }
}

/// The contract is that of [`Typed::transfer`]. The arguments fit the registers.
#[inline(never)]
unsafe fn transfer<const PACKS: bool>(
    datatype: &Datatype,
    count: usize,
    buffer: *mut u8,
    offset: usize,
    packed: *mut u8,
    length: usize,
) -> Option<()> {
    let (items, direction) =
        (datatype.items(count).allow_misaligned(), if PACKS { Direction::Pack } else { Direction::Unpack });
    // SAFETY: the caller's promise.
    unsafe {
        let by_plan = || if offset == 0 { items.try_raw(direction, buffer, packed, length) } else { None };
        let by_any_way = || match direction {
            Direction::Pack => items.pack_raw(buffer, offset, packed, length).ok(),
            Direction::Unpack => items.unpack_raw(packed, length, buffer, offset).ok(),
        };
        guarded(by_plan).or_else(|| guarded(by_any_way)).map(drop)
    }
}
