//! The engine's translations of an MPI's types. Each is made once it is repaid, and lives as long as its type.

mod credit;
mod table;
mod translate;
mod typed;

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use dtpack::Datatype;
use triomphe::{Arc, ArcBorrow};
pub use typed::{Data, Typed};

use crate::abi::{Abi, Combiner};
use crate::guarded;
use crate::host::host;
use crate::queries::{self, Outcome};
use crate::report::{self, Reason, Tally};
use crate::settings::TakesOver;
use crate::words::{Array, Handle};

/// An MPI's view of its types. Every method needs a handle that is alive.
pub trait Source {
    /// Whether the children from [`Self::contents`] have to be released.
    const HANDS_OUT_CHILDREN: bool;

    /// The nanoseconds that it takes to translate a simple type, and to see to its death.
    const LEAST_COST: u32;
    /// What each constructor call takes from a translation's budget.
    const CONSTRUCTOR_COST: u32;

    fn abi(&self) -> &'static Abi;

    /// The bytes in an item. It fails, after calling the error handler, if the MPI would refuse the type.
    unsafe fn checked_size(&self, handle: Handle) -> Outcome<usize>;

    /// About a fifth of the nanoseconds that the MPI takes to move so many `bytes` of the type.
    unsafe fn share_of_time(&self, handle: Handle, bytes: usize) -> usize;

    unsafe fn bounds(&self, handle: Handle) -> Bounds;

    unsafe fn envelope(&self, handle: Handle) -> Option<Envelope>;

    /// Fills arrays of the envelope's lengths, which are in the order of its fields.
    unsafe fn contents(&self, handle: Handle, envelope: Envelope, arrays: [Array; 4]) -> Option<()>;

    unsafe fn release(&self, _child: Handle) {}

    /// Arranges for [`forget`] to be called when this derived type dies, and says whether that worked.
    unsafe fn watch(&self, handle: Handle) -> bool;
}

#[derive(Default)]
pub struct Bounds {
    pub size: u64,
    pub lb: isize,
    pub extent: isize,
    pub true_lb: isize,
    pub true_extent: isize,
}

/// A constructor, and the lengths of its lists of arguments.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub combiner: Combiner,
    pub ints: usize,
    pub addresses: usize,
    pub counts: usize,
    pub children: usize,
}

pub struct Translation {
    pub datatype: Datatype,
    /// These are the type's, and are kept here because every call asks.
    pub size: usize,
    most_items: usize,
    runs: usize,
    /// Whether an item's last run goes on into the next item.
    are_joined: bool,
    /// If all elements have one size that is a power of two, the bits of an offset that lie within an element.
    within_element: Option<usize>,
    /// Whether any setting has something to say about a transfer.
    is_watched: bool,
    is_predefined: bool,
    /// Only for the report.
    tally: Option<std::sync::Arc<Tally>>,
    /// The last buffer that was reported.
    misaligned_at: AtomicUsize,
    packed_twin: OnceLock<Handle>,
}

impl Translation {
    fn new(datatype: Datatype, is_predefined: bool) -> Self {
        let (settings, runs_of) =
            (host().settings, |count| datatype.items(count).segment_count().unwrap_or(1));
        let (size, runs) = (datatype.size() as usize, runs_of(1));
        let mut sizes = datatype.elements().map(|element| dtpack::Abi::NATIVE.size_of(element));
        // Somewhat fewer than the engine takes, on 32 bits. Its limit is on the span of the items and on their size.
        let step = datatype.extent().unsigned_abs().max(datatype.size()).max(1);
        let room =
            (isize::MAX as u64).saturating_sub(datatype.true_extent().unsigned_abs().max(datatype.size()));
        Self {
            size,
            most_items: if datatype.items(1).packed_size().is_ok() { 1 + (room / step) as usize } else { 0 },
            runs,
            are_joined: runs > 0 && runs_of(2) == 2 * runs - 1,
            within_element: sizes
                .next()
                .filter(|&size| size.is_power_of_two() && sizes.all(|other| other == size))
                .map(|size| size - 1),
            is_watched: settings.watches_all() || settings.takes_over == TakesOver::Never,
            is_predefined,
            tally: settings.reports.then(|| report::tally_of(&datatype)),
            misaligned_at: AtomicUsize::new(usize::MAX),
            packed_twin: OnceLock::new(),
            datatype,
        }
    }

    /// A contiguous type of the MPI's that has this one's size. With it, a collective keeps its counts.
    pub fn packed_twin(&self, packed: Handle) -> Option<Handle> {
        if self.packed_twin.get().is_none() && !self.is_predefined {
            let mut made = Handle(0);
            // SAFETY: the MPI is running, and a word has room for any handle.
            unsafe {
                queries::type_contiguous(self.size.try_into().ok()?, packed, &raw mut made).ok()?;
                if queries::type_commit(&raw mut made).is_err()
                    || self.packed_twin.set(host().abi.handles(&raw const made).handle(0)).is_err()
                {
                    let _ = queries::type_free(&raw mut made);
                }
            }
        }
        self.packed_twin.get().copied()
    }
}

impl Drop for Translation {
    fn drop(&mut self) {
        if let Some(&twin) = self.packed_twin.get() {
            // SAFETY: the twin is this translation's own.
            let _ = host().abi.with_variable(twin, |twin| unsafe { queries::type_free(twin) });
        }
    }
}

/// A value is a counted reference, or null for a type that cannot be translated.
static TRANSLATIONS: table::Table<Translation> = table::Table::new();

type Found<'t> = Result<ArcBorrow<'t, Translation>, Reason>;

/// # Safety
/// If the handle is a type's, that must stay alive for `'t`.
#[inline(always)]
pub unsafe fn known<'t>(handle: Handle) -> Option<Found<'t>> {
    let translation = TRANSLATIONS.get(handle)?;
    // SAFETY: the table holds its reference until the type dies.
    Some(
        (!translation.is_null())
            .then(|| unsafe { ArcBorrow::from_ptr(translation) })
            .ok_or(Reason::Untranslatable),
    )
}

/// Notes that the MPI is to move `count` items, so many `times`, and translates the type if that is now repaid. Otherwise
/// the call counts as passed on.
///
/// # Safety
/// The handle must be one that `source` can check, and its type must stay alive for `'t`.
#[inline(never)]
unsafe fn learn<'t, S: Source>(
    source: &S,
    handle: Handle,
    count: usize,
    times: usize,
) -> Outcome<Option<ArcBorrow<'t, Translation>>> {
    // SAFETY: the caller's promise.
    unsafe {
        let size = source.checked_size(handle)?;
        let (bytes, settings) = (size.saturating_mul(count), host().settings);
        let is_forced = settings.takes_over == TakesOver::Always || settings.checks_alignment;
        let found = known(handle).unwrap_or_else(|| {
            let share = source.share_of_time(handle, bytes).saturating_mul(times);
            let account = credit::Account::of(handle, size);
            let budget = account
                .earn(if is_forced { usize::MAX } else { share }, S::LEAST_COST)
                .ok_or(Reason::NotRepaid)?;
            translate_within(source, handle, budget, account)
        });
        Ok(found.inspect_err(|&reason| report::passed(reason, bytes)).ok())
    }
}

/// The contract is that of [`learn`].
#[inline(never)]
unsafe fn translate_within<'t>(
    source: &impl Source,
    handle: Handle,
    budget: u32,
    account: &credit::Account,
) -> Found<'t> {
    let datatype = match guarded(|| Some(translate::translate(source, handle, budget))) {
        Some(Ok(datatype)) => Some(datatype),
        Some(Err(Reason::Untranslatable)) | None => None,
        Some(Err(reason)) => {
            account.ran_out();
            return Err(reason);
        }
    };
    account.settle();
    // SAFETY: the caller's promise.
    unsafe {
        let is_predefined =
            source.envelope(handle).is_some_and(|envelope| envelope.combiner == Combiner::Named);
        remember(handle, datatype, is_predefined, || is_predefined || source.watch(handle));
        known(handle).unwrap_or(Err(Reason::NotRepaid))
    }
}

fn remember(handle: Handle, datatype: Option<Datatype>, is_predefined: bool, watch: impl FnOnce() -> bool) {
    TRANSLATIONS.try_insert(handle, || {
        let translation = datatype
            .map(|datatype| Arc::try_new(Translation::new(datatype, is_predefined)))
            .transpose()
            .ok()?;
        watch().then(|| translation.map_or(std::ptr::null_mut(), |kept| Arc::into_raw(kept).cast_mut()))
    });
}

/// # Safety
/// The type must be dying, so that nothing borrows its translation.
#[inline]
pub unsafe fn forget(handle: Handle) {
    if let Some(translation) = TRANSLATIONS.remove(handle).filter(|translation| !translation.is_null()) {
        // SAFETY: this is the table's reference.
        drop(unsafe { Arc::from_raw(translation) });
    }
}
