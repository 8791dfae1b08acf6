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
    is_predefined: bool,
    /// Only for the report.
    tally: Option<std::sync::Arc<Tally>>,
    /// The last buffer that was reported.
    misaligned_at: AtomicUsize,
    packed_twin: OnceLock<Handle>,
}

impl Translation {
    /// A contiguous type of the MPI's that has this one's size. With it, a collective keeps its counts.
    pub fn packed_twin(&self, packed: Handle) -> Option<Handle> {
        if self.packed_twin.get().is_none() && !self.is_predefined {
            let mut made = Handle(0);
            // SAFETY: the MPI is running, and a word has room for any handle.
            unsafe {
                queries::type_contiguous(self.datatype.size().try_into().ok()?, packed, &raw mut made)
                    .ok()?;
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

/// Notes that the MPI is to move `count` items, so many `times`, and translates the type if that is now repaid. With a
/// refusal come the bytes of those items.
///
/// # Safety
/// The handle must be one that `source` can check, and its type must stay alive for `'t`.
#[inline(never)]
unsafe fn learn<'t>(
    source: &impl Source,
    handle: Handle,
    count: usize,
    times: usize,
) -> Outcome<Result<ArcBorrow<'t, Translation>, (Reason, usize)>> {
    // SAFETY: the caller's promise.
    unsafe {
        let size = source.checked_size(handle)?;
        let (bytes, settings) = (size.saturating_mul(count), host().settings);
        let is_forced = settings.takes_over == TakesOver::Always || settings.checks_alignment;
        let found = known(handle).unwrap_or_else(|| {
            let share = source.share_of_time(handle, bytes).saturating_mul(times);
            let account = credit::Account::of(handle, size);
            let budget = account.earn(if is_forced { usize::MAX } else { share }).ok_or(Reason::NotRepaid)?;
            translate_within(source, handle, budget, account)
        });
        Ok(found.map_err(|reason| (reason, bytes)))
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
        let translation = datatype.map(|datatype| {
            let tally = host().settings.reports.then(|| report::tally_of(&datatype));
            let (misaligned_at, packed_twin) = (AtomicUsize::new(usize::MAX), OnceLock::new());
            Arc::try_new(Translation { datatype, is_predefined, tally, misaligned_at, packed_twin })
        });
        let translation = translation.transpose().ok()?;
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
