//! What the library prints: the counts of `DTPACK_REPORT`, and the findings of `DTPACK_CHECK_ALIGNMENT`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

use dtpack::{Datatype, Error};

use crate::host::{Route, host};
use crate::locked;

const LAYOUTS_SHOWN: usize = 8;
/// When this many layouts are known, the less busy half of those whose types have been freed is forgotten.
const LAYOUTS_KEPT: usize = 2048;
const LONGEST_NOTATION: usize = 4000;
const MOST_MISALIGNMENTS: u32 = 100;

macro_rules! reasons {
    ($($variant:ident = $text:literal,)*) => {
        /// Why data is left to the MPI.
        #[derive(Clone, Copy, PartialEq)]
        pub enum Reason {
            $($variant,)*
        }

        const REASONS: &[&str] = &[$($text,)*];
    };
}

reasons! {
    Contiguous = "the data is contiguous",
    NotRepaid = "the type has not yet been used enough to repay its translation",
    Untranslatable = "the type is the MPI's own, is nested too deep, or has bounds that are not the standard's",
    LongRuns = "the runs are so long that the MPI is as fast",
    TooLarge = "the message is larger than a staging buffer may be",
    NoMemory = "staging memory is at its limit, or memory is short",
    Device = "the buffer may be on a GPU",
    Conversion = "the data is converted for another machine, or has a checksum",
    Overlap = "the source and the target of a copy overlap",
    Collective = "the collective's algorithm may depend on this type",
    Arguments = "the arguments may be an error, which is the MPI's to report",
    Off = "DTPACK_TAKE_OVER is never",
}

#[derive(Default)]
pub struct Tally {
    calls: AtomicU64,
    bytes: AtomicU64,
    /// The items in the last call.
    count: AtomicUsize,
}

impl Tally {
    const fn new() -> Self {
        Self { calls: AtomicU64::new(0), bytes: AtomicU64::new(0), count: AtomicUsize::new(0) }
    }

    fn add(&self, calls: u64, bytes: usize) {
        self.calls.fetch_add(calls, Relaxed);
        self.bytes.fetch_add(bytes as u64, Relaxed);
    }

    fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    fn describe(&self) -> String {
        format!("{} calls, {} bytes", self.calls.load(Relaxed), self.bytes())
    }
}

static TAKEN: Tally = Tally::new();
static PASSED: [Tally; REASONS.len()] = [const { Tally::new() }; _];
/// By notation, so that equal types count together.
static LAYOUTS: Mutex<BTreeMap<String, Arc<Tally>>> = Mutex::new(BTreeMap::new());
/// The process that made the counts. Its forked children print nothing.
static REPORTER: AtomicU32 = AtomicU32::new(0);

#[inline(always)]
pub fn passed(reason: Reason, bytes: usize) {
    if host().settings.reports {
        PASSED[reason as usize].add(1, bytes);
    }
}

/// A call that moves its bytes in pieces counts with the first.
#[cold]
pub fn taken(layout: &Tally, count: usize, is_first: bool, bytes: usize) {
    TAKEN.add(is_first.into(), bytes);
    layout.add(is_first.into(), bytes);
    layout.count.store(count, Relaxed);
}

#[cold]
pub fn tally_of(datatype: &Datatype) -> Arc<Tally> {
    let (notation, mut layouts) = (notation(datatype), locked(&LAYOUTS));
    if layouts.len() >= LAYOUTS_KEPT && layouts.len().is_multiple_of(LAYOUTS_KEPT / 2) {
        let mut bytes: Vec<_> = layouts.values().map(|tally| tally.bytes()).collect();
        let (_, &mut median, _) = bytes.select_nth_unstable(layouts.len() / 2);
        layouts.retain(|_, tally| Arc::strong_count(tally) > 1 || tally.bytes() > median);
    }
    layouts.entry(notation).or_default().clone()
}

/// The type as an argument of `dtpack explain`, or a summary if that would be long.
fn notation(datatype: &Datatype) -> String {
    let mut text = std::io::Cursor::new([0; LONGEST_NOTATION]);
    match write!(text, "'{datatype}'") {
        Ok(()) => String::from_utf8_lossy(&text.get_ref()[..text.position() as usize]).into(),
        Err(_) => {
            let start = String::from_utf8_lossy(&text.get_ref()[1..60]);
            format!("(too long to show, with {} bytes an item: {start}...)", datatype.size())
        }
    }
}

#[cold]
pub fn misaligned(datatype: &Datatype, count: usize, address: usize, error: &Error) {
    static FOUND: AtomicU32 = AtomicU32::new(0);
    match FOUND.try_update(Relaxed, Relaxed, |found| (found <= MOST_MISALIGNMENTS).then_some(found + 1)) {
        Ok(MOST_MISALIGNMENTS) => say(["there are more misaligned buffers, which are not shown".into()]),
        Ok(_) => {
            say([format!("misaligned buffer at {address:#x}: {error}: -n {count} {}", notation(datatype))])
        }
        Err(_) => {}
    }
}

pub fn print_at_exit() {
    extern "C" fn print() {
        if REPORTER.load(Relaxed) == std::process::id() {
            say(crate::guarded(|| Some(summary())).unwrap_or_default());
        }
    }
    REPORTER.store(std::process::id(), Relaxed);
    // SAFETY: `print` takes no arguments and does not unwind.
    unsafe { libc::atexit(print) };
}

fn summary() -> Vec<String> {
    let name = if host().name.is_empty() { "an MPI without a name" } else { &host().name };
    if let Route::Aside(reason) = host().route {
        return vec![format!("found {name}, and stood aside because {reason}")];
    }
    let mut lines = vec![format!("found {name}"), format!("taken over: {}", TAKEN.describe())];
    let passed = PASSED.iter().zip(REASONS).filter(|(tally, _)| tally.calls.load(Relaxed) > 0);
    lines.extend(passed.map(|(tally, reason)| format!("passed on: {}, because {reason}", tally.describe())));
    let layouts = locked(&LAYOUTS);
    let mut busiest: Vec<_> = layouts.iter().filter(|(_, tally)| tally.bytes() > 0).collect();
    busiest.sort_by_cached_key(|(_, tally)| Reverse(tally.bytes()));
    lines.extend(busiest.into_iter().take(LAYOUTS_SHOWN).map(|(notation, tally)| {
        format!("layout: {}: -n {} {notation}", tally.describe(), tally.count.load(Relaxed))
    }));
    lines
}

/// Writes to standard error in one piece, so that the ranks' lines do not mix.
pub fn say(lines: impl IntoIterator<Item = String>) {
    let variables = ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"];
    let rank = variables.into_iter().find_map(|variable| std::env::var(variable).ok()?.parse::<u32>().ok());
    let speaker =
        rank.map_or_else(|| format!("process {}", std::process::id()), |rank| format!("rank {rank}"));
    let text: String = lines.into_iter().map(|line| format!("dtpack: {speaker}: {line}\n")).collect();
    let _ = std::io::stderr().write_all(text.as_bytes());
}
