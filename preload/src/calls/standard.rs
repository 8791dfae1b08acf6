//! Reads types through the standard's own functions, and learns of their deaths through an attribute.

use std::ffi::{c_int, c_void};
use std::sync::RwLock;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use super::Mpi;
use crate::abi::{Abi, Combiner};
use crate::queries::{self, Outcome, UNAVAILABLE};
use crate::types::{self, Bounds, Envelope, Source};
use crate::words::{Array, Handle};

/// MPICH loses an attribute if two threads change those of one type, and the program cannot know of ours.
static ATTRIBUTES: RwLock<()> = RwLock::new(());

/// Runs one of the program's own changes.
pub fn changing_attributes<T>(change: impl FnOnce() -> T) -> T {
    let _shared = ATTRIBUTES.read();
    change()
}

pub struct Standard {
    pub mpi: Mpi,
    /// Its error handler hears of a bad type.
    pub comm: Handle,
}

impl Source for Standard {
    const HANDS_OUT_CHILDREN: bool = true;
    const LEAST_COST: u32 = 800;
    /// It takes far longer, but MPICH has spent more than that on the call, and is slow on a type that has many.
    const CONSTRUCTOR_COST: u32 = 10;

    fn abi(&self) -> &'static Abi {
        self.mpi.abi
    }

    /// `MPI_Pack_size` refuses the types that a transfer would, such as one that is not committed, in the same way.
    unsafe fn checked_size(&self, handle: Handle) -> Outcome<usize> {
        let mut size = 0;
        // SAFETY: the first call checks both handles.
        unsafe {
            queries::answer(|bytes| queries::pack_size(0, handle, self.comm, bytes))?;
            queries::type_size(handle, &mut size)?;
        }
        Ok(size.try_into().unwrap_or(usize::MAX))
    }

    unsafe fn share_of_time(&self, handle: Handle, bytes: usize) -> usize {
        // Beyond its eager limit, MPICH lists a type's runs or packs it in several rounds.
        let share = 8 + if bytes < 8 << 10 { bytes / 64 } else { bytes / 4 };
        if self.mpi.calls.is_predefined(handle) { usize::MAX } else { share }
    }

    unsafe fn bounds(&self, handle: Handle) -> Bounds {
        let (mut bounds, mut size) = (Bounds::default(), -1);
        // SAFETY: the type is alive. If a call fails, the size matches no translation's.
        let _ = unsafe {
            queries::type_extent(handle, &mut bounds.lb, &mut bounds.extent)
                .and_then(|()| {
                    queries::type_true_extent(handle, &mut bounds.true_lb, &mut bounds.true_extent)
                })
                .and_then(|()| queries::type_size(handle, &mut size))
        };
        Bounds { size: size as u64, ..bounds }
    }

    /// Where there are `_c` forms, the others refuse a type that was made with one.
    unsafe fn envelope(&self, handle: Handle) -> Option<Envelope> {
        let (mut lengths, mut combiner) = ([0; 4], 0);
        let [ints, addresses, counts, children] = &mut lengths;
        // SAFETY: the type is alive.
        unsafe {
            match queries::large_type_envelope(handle, ints, addresses, counts, children, &mut combiner) {
                Err(UNAVAILABLE) => {
                    let [ints, addresses, children] = &mut [0; 3];
                    queries::type_envelope(handle, ints, addresses, children, &mut combiner).ok()?;
                    lengths = [*ints, *addresses, 0, *children].map(i64::from);
                }
                outcome => outcome.ok()?,
            }
        }
        let [ints, addresses, counts, children] = lengths.map(|length| length as usize);
        Some(Envelope { combiner: self.abi().combiner(combiner)?, ints, addresses, counts, children })
    }

    unsafe fn contents(&self, handle: Handle, envelope: Envelope, arrays: [Array; 4]) -> Option<()> {
        let Envelope { ints, addresses, counts, children, .. } = envelope;
        let (a, b, c, d) =
            (arrays[0].pointer(), arrays[1].pointer(), arrays[2].pointer(), arrays[3].pointer());
        // SAFETY: the type is alive, and the arrays have these lengths.
        unsafe {
            match queries::large_type_contents(
                handle,
                ints as i64,
                addresses as i64,
                counts as i64,
                children as i64,
                a,
                b,
                c,
                d,
            ) {
                Err(UNAVAILABLE) => queries::type_contents(
                    handle,
                    ints as c_int,
                    addresses as c_int,
                    children as c_int,
                    a,
                    b,
                    d,
                )
                .ok(),
                outcome => outcome.ok(),
            }
        }
    }

    unsafe fn release(&self, child: Handle) {
        // SAFETY: the child is alive, and only a derived one is the caller's to free.
        unsafe {
            if !self.mpi.calls.is_predefined(child)
                && self.envelope(child).is_some_and(|envelope| envelope.combiner != Combiner::Named)
            {
                let _ = self.abi().with_variable(child, |child| queries::type_free(child));
            }
        }
    }

    unsafe fn watch(&self, handle: Handle) -> bool {
        static KEY: AtomicI32 = AtomicI32::new(0);
        let Ok(_alone) = ATTRIBUTES.try_write() else { return false };
        let (mut key, not_copied) = (KEY.load(Relaxed), std::ptr::null());
        // SAFETY: the type is alive, and has no such attribute yet, whose deletion would forget it too early.
        unsafe {
            if key == 0 && queries::create_type_key(not_copied, forget, &mut key, std::ptr::null()).is_err() {
                return false;
            }
            KEY.store(key, Relaxed);
            queries::set_type_attribute(handle, key, handle).is_ok()
        }
    }
}

unsafe extern "C" fn forget(_: Handle, _: c_int, dying: Handle, _: *mut c_void) -> c_int {
    // SAFETY: the MPI deletes the attribute when the type dies.
    unsafe { types::forget(dying) };
    0
}
