//! Decides when a type is translated. Each use earns a share of the time that the MPI spends on it, and a
//! translation may cost what has been earned. So a type that is freed just afterwards has lost little.
//!
//! The accounts are shared by hash and never closed, which lets a type that is used once cost almost nothing. A type
//! that inherits another's credit is only translated earlier.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::words::Handle;

const ACCOUNT_BITS: u32 = 12;

pub struct Account {
    earned: AtomicU32,
    /// What the next attempt waits for, if one has run out of credit.
    needed: AtomicU32,
}

static ACCOUNTS: [Account; 1 << ACCOUNT_BITS] =
    [const { Account { earned: AtomicU32::new(0), needed: AtomicU32::new(0) } }; _];

impl Account {
    #[inline]
    pub fn of(handle: Handle, size: usize) -> &'static Self {
        let hash = Handle(handle.0 ^ (size as isize).rotate_left(20)).mixed();
        &ACCOUNTS[(hash >> (u64::BITS - ACCOUNT_BITS)) as usize]
    }

    /// Returns the budget for a translation, once that is the `least` that one costs. Threads may lose each other's earnings.
    #[inline]
    pub fn earn(&self, nanoseconds: usize, least: u32) -> Option<u32> {
        let earned = self.earned.load(Relaxed).saturating_add(nanoseconds.try_into().unwrap_or(u32::MAX));
        self.earned.store(earned, Relaxed);
        (earned >= self.needed.load(Relaxed).max(least)).then_some(earned)
    }

    /// Doubling keeps the attempts that fail to about the cost of the one that succeeds.
    pub fn ran_out(&self) {
        self.needed.store(self.earned.load(Relaxed).saturating_mul(2), Relaxed);
    }

    pub fn settle(&self) {
        self.earned.store(0, Relaxed);
        self.needed.store(0, Relaxed);
    }
}
