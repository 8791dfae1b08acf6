//! `dtpack bench`: times each instruction-set level, and checks its bytes against a plain loop's.

use std::hint::black_box;
use std::io::Write;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};
use dtpack::{Datatype, Direction, Explanation, Isa};

use crate::input::Input;
use crate::stopwatch::Stopwatch;

const MIB: u128 = 1 << 20;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    input: Input,

    /// The time to spend on each figure
    #[arg(long, value_name = "MS", default_value_t = 100, value_parser = value_parser!(u64).range(1..))]
    millis: u64,

    /// Refuse a run that needs more memory than this
    #[arg(long, value_name = "MIB", default_value_t = 2048)]
    max_memory: u64,

    /// Report progress from the start, even where standard error is not a terminal
    #[arg(long)]
    progress: bool,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let (datatype, count) = (options.input.datatype()?, options.input.count);
    let mut work = Workload::new(&datatype, count, options.max_memory)?;
    let levels = Vec::from_iter(Isa::available());
    let watch =
        &mut Stopwatch::new(Duration::from_millis(options.millis), 3 + 2 * levels.len(), options.progress);

    let (size, segments, span) = (work.packed.len(), work.runs.len(), work.typed.len());
    writeln!(out, "packed bytes {size}, segments {segments}, spanned bytes {span}\n")?;
    writeln!(out, "{:10}{:>12}{:>9}{:>12}{:>9}  kernels", "", "pack", "GB/s", "unpack", "GB/s")?;
    let mut row = |name: &str, seconds: [f64; 2], kernels: &str| {
        let [pack, unpack] =
            seconds.map(|time| format!("{:>12}{:>9.2}", in_units(time), size as f64 / time / 1e9));
        writeln!(out, "{}", format!("{name:10}{pack}{unpack}  {kernels}").trim_end())
    };

    row("memcpy", [work.time_memcpy(watch)?; 2], "")?;
    row("plain loop", work.time_plain_loop(watch)?, "")?;
    for level in levels {
        let (seconds, Explanation { mut kernels, .. }) = work.time_engine(&datatype, count, level, watch)?;
        if kernels.len() > 3 {
            kernels.splice(3.., ["...".to_owned()]);
        }
        row(level.name(), seconds, &kernels.join(", "))?;
    }
    Ok(writeln!(out, "\nverified: every level packed and unpacked the same bytes as the plain loop")?)
}

fn in_units(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.1} ns", seconds * 1e9),
        ..1e-3 => format!("{:.2} us", seconds * 1e6),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}

struct Workload {
    /// From the lowest data byte to the end of the highest.
    typed: Vec<u8>,
    packed: Vec<u8>,
    /// What the plain loop leaves in each.
    expected_typed: Vec<u8>,
    expected_packed: Vec<u8>,
    /// The displacement of the lowest data byte.
    lowest: i64,
    /// The segments, as parts of `typed`.
    runs: Vec<Range<usize>>,
}

impl Workload {
    fn new(datatype: &Datatype, count: usize, max_mib: u64) -> Result<Self> {
        let items = datatype.items(count);
        let (size, segments) = (items.packed_size()?, items.segment_count()?);
        ensure!(size > 0, "there is no data to time");
        let reach = (count - 1) as i128 * i128::from(datatype.extent());
        let span = u128::from(datatype.true_extent().unsigned_abs()) + reach.unsigned_abs();
        let mib = (span + size as u128 + segments as u128 * size_of::<usize>() as u128).div_ceil(MIB / 2);
        ensure!(mib <= max_mib.into(), "the run needs {mib} MiB, but --max-memory is {max_mib}");

        let span = usize::try_from(span).context("the items span more than this machine can address")?;
        let lowest = (i128::from(datatype.true_lb()) + reach.min(0)).try_into()?;
        let mut runs = with_room(segments)?;
        runs.extend(items.segments(0)?.map(|run| {
            let start = run.offset.wrapping_sub(lowest as isize) as usize;
            start..start + run.len
        }));
        let (typed, expected_typed, packed, expected_packed) =
            (zeros(span)?, zeros(span)?, zeros(size)?, zeros(size)?);
        Ok(Self { typed, packed, expected_typed, expected_packed, lowest, runs })
    }

    /// Gives both buffers the same unrelated contents as before, so that a byte left out or a hole written shows.
    fn refill(&mut self) {
        let mut random = fastrand::Rng::with_seed(1);
        random.fill(&mut self.typed);
        random.fill(&mut self.packed);
    }

    fn time_memcpy(&mut self, watch: &mut Stopwatch) -> Result<f64> {
        watch.measure("memcpy", || {
            black_box(&mut self.packed).copy_from_slice(&self.expected_packed);
            Ok(())
        })
    }

    fn time_plain_loop(&mut self, watch: &mut Stopwatch) -> Result<[f64; 2]> {
        self.refill();
        let pack = watch.measure("plain loop pack", || {
            let (typed, packed) = black_box((&self.typed, &mut self.packed));
            for_each_run(&self.runs, |run, place| packed[place].copy_from_slice(&typed[run]));
            Ok(())
        })?;
        self.expected_packed.copy_from_slice(&self.packed);
        self.refill();
        let unpack = watch.measure("plain loop unpack", || {
            let (typed, packed) = black_box((&mut self.typed, &self.packed));
            for_each_run(&self.runs, |run, place| typed[run].copy_from_slice(&packed[place]));
            Ok(())
        })?;
        self.expected_typed.copy_from_slice(&self.typed);
        Ok([pack, unpack])
    }

    /// The times, and the plan for packing that leads after them.
    fn time_engine(
        &mut self,
        datatype: &Datatype,
        count: usize,
        level: Isa,
        watch: &mut Stopwatch,
    ) -> Result<([f64; 2], Explanation)> {
        // A slice cannot have its origin before its start, so data far above displacement 0 is moved down.
        let (lowered, origin) = match self.lowest {
            ..=0 => (datatype.clone(), self.lowest.unsigned_abs().try_into()?),
            lowest => {
                let moved = Datatype::hindexed_block(1, &[-lowest], datatype)?;
                (Datatype::resized(0, datatype.extent(), &moved)?, 0)
            }
        };
        let capped = lowered.with_isa(level);
        let items = capped.items(count).origin(origin).allow_misaligned();
        items.prepare(Direction::Pack)?;
        items.prepare(Direction::Unpack)?;
        self.refill();
        let pack = watch
            .measure(&format!("{level} pack"), || items.pack(black_box(&self.typed), &mut self.packed))?;
        ensure!(self.packed == self.expected_packed, "{level} packed wrong bytes");
        self.refill();
        let unpack = watch
            .measure(&format!("{level} unpack"), || items.unpack(black_box(&self.packed), &mut self.typed))?;
        ensure!(self.typed == self.expected_typed, "{level} unpacked wrong bytes");
        Ok(([pack, unpack], items.explain(Direction::Pack)?))
    }
}

/// Gives each run with its place in the packed bytes.
fn for_each_run(runs: &[Range<usize>], mut visit: impl FnMut(Range<usize>, Range<usize>)) {
    let mut start = 0;
    for run in runs {
        visit(run.clone(), start..start + run.len());
        start += run.len();
    }
}

fn with_room<T>(length: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(length).context("there is not enough memory for the run")?;
    Ok(list)
}

fn zeros(length: usize) -> Result<Vec<u8>> {
    let mut bytes = with_room(length)?;
    bytes.resize(length, 0);
    Ok(bytes)
}
