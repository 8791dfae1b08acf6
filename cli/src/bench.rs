//! `dtpack bench`: times each instruction-set level, and checks its bytes against a plain loop's.

use std::hint::black_box;
use std::io::Write;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};
use dtpack::{Datatype, Direction, Isa, Items, Op};

use crate::input::Input;
use crate::report::{Report, Row};
use crate::stopwatch::Stopwatch;

const MIB: u128 = 1 << 20;

/// The packs in each of a type's lives that is timed.
const USES: [usize; 3] = [1, 4, 32];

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

    /// The reduction to time, such as max or minloc [default: sum, or else logicalor, if the type has it]
    #[arg(long, value_name = "OP", value_parser = operation)]
    reduce: Option<Op>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn operation(name: &str) -> Result<Op, String> {
    let names = Op::ALL.map(|op| op.to_string().to_lowercase());
    let plain = name.to_lowercase().replace([' ', '_', '-'], "");
    let position = names.iter().position(|known| known == plain.trim());
    position.map(|position| Op::ALL[position]).ok_or_else(|| format!("it is none of {}", names.join(", ")))
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let (datatype, count) = (options.input.datatype()?, options.input.count);
    let mut work = Workload::new(&datatype, count, options.max_memory)?;
    let levels = Vec::from_iter(Isa::available());
    let op = options.reduce.or([Op::Sum, Op::LogicalOr].into_iter().find(|&op| datatype.supports(op)));
    op.map(|op| datatype.items(count).reduce(op).prepare(Direction::Unpack)).transpose()?;
    let steps = 3 + 2 * levels.len() + 2 * usize::from(op.is_some()) + USES.len();
    let watch = &mut Stopwatch::new(Duration::from_millis(options.millis), steps, options.progress);

    let mut rows = vec![
        Row { name: "memcpy".into(), seconds: [work.time_memcpy(watch)?; 2], kernels: Vec::new() },
        Row { name: "plain loop".into(), seconds: work.time_plain_loop(watch)?, kernels: Vec::new() },
    ];
    let (lowered, origin) = work.lowered(&datatype)?;
    for level in levels {
        let capped = lowered.with_isa(level);
        rows.push(work.time_copies(
            level.name(),
            capped.items(count).origin(origin).allow_misaligned(),
            watch,
        )?);
    }
    if let Some(op) = op {
        rows.push(work.time_reduction(op, lowered.items(count).origin(origin).allow_misaligned(), watch)?);
    }
    let lives = work.time_lives(&lowered, count, origin, watch)?;
    let report =
        Report { bytes: work.packed.len(), segments: work.runs.len(), span: work.typed.len(), rows, lives };
    Ok(if options.json { writeln!(out, "{:#}", report.json()) } else { report.write_table(out) }?)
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

    /// A slice cannot have its origin before its start, so data far above displacement 0 is moved down. Gives the origin too.
    fn lowered(&self, datatype: &Datatype) -> Result<(Datatype, usize)> {
        if self.lowest <= 0 {
            return Ok((datatype.clone(), self.lowest.unsigned_abs().try_into()?));
        }
        let moved = Datatype::hindexed_block(1, &[-self.lowest], datatype)?;
        Ok((Datatype::resized(0, datatype.extent(), &moved)?, 0))
    }

    fn time_copies(&mut self, level: &str, items: Items, watch: &mut Stopwatch) -> Result<Row> {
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
        Ok(Row {
            name: level.into(),
            seconds: [pack, unpack],
            kernels: items.explain(Direction::Pack)?.kernels,
        })
    }

    /// The buffers are zero, since random bytes would be NaNs and subnormal numbers, which take other times.
    fn time_reduction(&mut self, op: Op, items: Items, watch: &mut Stopwatch) -> Result<Row> {
        let (name, items) = (op.to_string().to_lowercase(), items.reduce(op));
        self.typed.fill(0);
        self.packed.fill(0);
        let pack = watch
            .measure(&format!("{name} pack"), || items.pack(black_box(&self.typed), &mut self.packed))?;
        let unpack = watch
            .measure(&format!("{name} unpack"), || items.unpack(black_box(&self.packed), &mut self.typed))?;
        Ok(Row { name, seconds: [pack, unpack], kernels: items.explain(Direction::Pack)?.kernels })
    }

    /// The seconds to build the type from its flattened form, pack it so many times, and free it.
    fn time_lives(
        &mut self,
        datatype: &Datatype,
        count: usize,
        origin: usize,
        watch: &mut Stopwatch,
    ) -> Result<Vec<(usize, f64)>> {
        let flat = datatype.flatten();
        self.refill();
        let time = |uses| {
            self.packed.fill(0);
            let seconds = watch.measure(&format!("a life of {uses}"), || {
                let fresh = Datatype::unflatten_as_recorded(&flat)?;
                let items = fresh.items(count).origin(origin).allow_misaligned();
                (0..uses).try_for_each(|_| items.pack(black_box(&self.typed), &mut self.packed).map(drop))
            })?;
            ensure!(self.packed == self.expected_packed, "a new type packed wrong bytes");
            Ok((uses, seconds))
        };
        USES.into_iter().map(time).collect()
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
