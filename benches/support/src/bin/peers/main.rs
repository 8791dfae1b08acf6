//! Times libyaksa beside other engines. `benches/peers` builds their programs and starts this one.

mod chart;
mod engine;
mod summary;
mod trial;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use dtpack_bench::{DEFAULT_SEED, Size, catalogue};
use engine::{Engine, Memory, OpenRequest, Operation};
use regex_lite::Regex;
use summary::Measurement;
use trial::{Outcome, Trial};

/// Compares dtpack's libyaksa with the Yaksa, MPICH and Open MPI under each PREFIX.
#[derive(Parser)]
#[command(name = "benches/peers", override_usage = "benches/peers [OPTIONS] [PREFIX]...")]
struct Options {
    /// Only the layouts whose names match, such as 'structs|lists' or '@16K'
    #[arg(long, value_name = "REGEX")]
    filter: Option<Regex>,
    /// Only these operations
    #[arg(long, value_delimiter = ',')]
    ops: Vec<Operation>,
    /// Draws the layouts' sizes, strides and lists
    #[arg(long, default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// List each case with every engine's time
    #[arg(long, short)]
    verbose: bool,
    /// Where to draw the chart [default: docs/speedup.svg, if nothing above or DTPACK_ISA changes the run]
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Programs built from engine.c, dtpack's first.
    #[arg(hide = true, required = true, num_args = 2..)]
    engines: Vec<PathBuf>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut memory = Memory::new()?;
    let engines = options.engines.iter().map(|program| Engine::start(program, &memory));
    let mut engines = engines.collect::<Result<Vec<_>>>()?;
    engines[0].name = format!("dtpack {} ({})", env!("CARGO_PKG_VERSION"), dtpack::Isa::best());
    let names: Vec<_> = engines.iter().map(|engine| engine.name.clone()).collect();

    let measurements = measure(&options, &mut engines, &mut memory)?;
    ensure!(!measurements.is_empty(), "no layout matches the filter with an operation that a peer offers");
    if options.verbose {
        summary::print_cases(&names, &measurements);
    }
    let peers = names[1..].join(", ");
    println!("\nSpeed-up of {} over the fastest of {peers}, case by case. Seed {}.", names[0], options.seed);
    summary::print_speedups(&measurements);
    summary::print_wrong_bytes(&names, &measurements);
    ensure!(measurements.iter().all(|m| m.outcomes[0] != Outcome::WrongBytes), "dtpack gave wrong bytes");

    let is_standard = options.filter.is_none()
        && options.ops.is_empty()
        && options.seed == DEFAULT_SEED
        && env::var_os("DTPACK_ISA").is_none();
    let readme_chart = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/speedup.svg");
    if let Some(path) = options.chart.or(is_standard.then(|| readme_chart.into())) {
        let svg = chart::draw(&peers, &measurements);
        fs::write(&path, svg).with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("drew {}", path.canonicalize()?.display());
    }
    Ok(())
}

fn measure(options: &Options, engines: &mut [Engine], memory: &mut Memory) -> Result<Vec<Measurement>> {
    let wanted = if options.ops.is_empty() { Operation::value_variants() } else { &options.ops };
    let mut measurements = Vec::new();
    for entry in catalogue().filter(|entry| options.filter.as_ref().is_none_or(|f| f.is_match(&entry.name))) {
        eprintln!("{}", entry.name);
        let layout = entry.build(options.seed);
        let request = OpenRequest::new(&layout);
        engines.iter_mut().try_for_each(|engine| engine.open(&request)).context(entry.name.clone())?;
        let in_cache = entry.size != Size::Large;
        for &operation in wanted {
            // Some peers take time quadratic in the layout for the other operations.
            let is_quick = in_cache || operation <= Operation::Unpack;
            if is_quick
                && engines[1..].iter().any(|peer| peer.offers(operation))
                && let Some(trial) = Trial::new(&layout, operation)
            {
                let (case, family) = (entry.name.clone(), entry.family);
                let outcomes =
                    trial.run(engines, memory).with_context(|| format!("{operation:?} of {case}"))?;
                measurements.push(Measurement { case, family, in_cache, operation, outcomes });
            }
        }
    }
    Ok(measurements)
}
