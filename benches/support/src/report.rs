//! Markdown from the results that criterion saved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::markdown::{figure, mean, named_ratio, print_table, time};

/// The contestant that is measured. Every other one in a case is a baseline.
pub const SUBJECT: &str = "dtpack";

/// The machine that the others are held against.
const REFERENCE: &str = "x86_64";

/// Nanoseconds by row of the report (a group and a family), then contestant, then case.
type Results = BTreeMap<(String, String), BTreeMap<String, Times>>;
type Times = BTreeMap<String, f64>;

/// This machine's architecture, and the cap on its instruction set if there is one.
pub fn this_machine() -> String {
    let machine = if cfg!(target_arch = "x86") { "i686" } else { env::consts::ARCH };
    env::var("DTPACK_ISA").map_or(machine.into(), |isa| format!("{machine}-{isa}"))
}

/// Where a suite's results are kept, in a folder for each machine.
pub fn folder(suite: &str) -> PathBuf {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    workspace.join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join("criterion").join(suite)
}

/// The machines on which a suite has run.
pub fn machines(suite: &str) -> Result<Vec<String>> {
    Ok(find(&folder(suite), "*")?
        .iter()
        .filter_map(|path| Some(path.file_name()?.to_str()?.into()))
        .collect())
}

/// Prints a machine's ratios to the baselines, and to the reference machine if that has results too.
pub fn print(suite: &str, machine: &str) -> Result<()> {
    let results = load(suite, machine)?;
    if results.is_empty() {
        return Ok(());
    }
    println!("\n### `{suite}` on {machine}\n");
    println!("Ratios are dtpack's time over the baseline's, so lower is better. Means are geometric.");
    print_baselines(&results);
    let reference = load(suite, REFERENCE)?;
    if machine != REFERENCE && !reference.is_empty() {
        println!("\n### `{suite}`: {machine} beside {REFERENCE}");
        print_machines(machine, &results, &reference);
    }
    Ok(())
}

fn print_baselines(results: &Results) {
    let mut rows = Vec::new();
    for ((group, family), contestants) in results {
        let Some(ours) = contestants.get(SUBJECT) else { continue };
        let mut row = vec![group.clone(), input(family, ours), time(mean(ours.values().copied()))];
        for (baseline, theirs) in contestants.iter().filter(|(name, _)| *name != SUBJECT) {
            row.push(baseline.clone());
            row.extend(mean_and_worst(&ratios(ours, theirs)));
        }
        rows.push(row);
    }
    let width = rows.iter().map(Vec::len).max().unwrap_or(3);
    let repeated = ["Baseline", "Ratio", "Worst"].into_iter().cycle();
    let header: Vec<_> = ["Work", "Input", "dtpack"].into_iter().chain(repeated).take(width).collect();
    print_table(&header, rows);
}

fn print_machines(machine: &str, results: &Results, reference: &Results) {
    let (mut rows, mut all) = (Vec::new(), Vec::new());
    for (key @ (group, family), contestants) in results {
        let theirs = reference.get(key).and_then(|contestants| contestants.get(SUBJECT));
        let Some((ours, theirs)) = contestants.get(SUBJECT).zip(theirs) else { continue };
        let ratios = ratios(ours, theirs);
        let mean_time = |times: &Times| time(mean(ratios.iter().map(|(_, case)| times[case])));
        let mut row = vec![group.clone(), input(family, ours), mean_time(theirs), mean_time(ours)];
        row.extend(mean_and_worst(&ratios));
        rows.push(row);
        all.extend(ratios.into_iter().map(|(ratio, case)| (ratio, format!("{group} {case}"))));
    }
    rows.push([["**all**", "", "", ""].map(String::from).as_slice(), &mean_and_worst(&all)].concat());
    print_table(&["Work", "Input", REFERENCE, machine, "Ratio", "Worst"], rows);
}

/// A row of one case is named after it.
fn input(family: &str, times: &Times) -> String {
    times.keys().next().filter(|_| times.len() == 1).map_or(family, String::as_str).into()
}

fn ratios(ours: &Times, theirs: &Times) -> Vec<(f64, String)> {
    ours.iter().filter_map(|(case, time)| Some((time / theirs.get(case)?, case.clone()))).collect()
}

fn mean_and_worst(ratios: &[(f64, String)]) -> [String; 2] {
    match ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
        None => Default::default(),
        Some((only, _)) if ratios.len() == 1 => [figure(*only), String::new()],
        Some((worst, case)) => [figure(mean(ratios.iter().map(|ratio| ratio.0))), named_ratio(*worst, case)],
    }
}

/// The row for a case: the part before its slash, with what is out of cache apart, or else all of it.
fn family(case: &str) -> String {
    match case.split_once('/') {
        Some((family, _)) if case.ends_with("@24M") => format!("{family}, 24 MB"),
        Some((family, _)) => family.into(),
        None => case.into(),
    }
}

fn load(suite: &str, machine: &str) -> Result<Results> {
    let mut results = Results::new();
    for saved in find(&folder(suite).join(machine), "*/*/*/new")? {
        let read = |file| anyhow::Ok(serde_json::from_slice::<Value>(&fs::read(saved.join(file))?)?);
        let unreadable = || format!("cannot read the result in {}", saved.display());
        let id = read("benchmark.json").with_context(unreadable)?;
        let estimates = read("estimates.json").with_context(unreadable)?;
        let name = |part| id[part].as_str().map(String::from).with_context(unreadable);
        let median = estimates["median"]["point_estimate"].as_f64().with_context(unreadable)?;
        let case = name("value_str")?;
        let row = results.entry((name("group_id")?, family(&case))).or_default();
        row.entry(name("function_id")?).or_default().insert(case, median);
    }
    Ok(results)
}

fn find(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy()));
    Ok(glob::glob(&pattern)?.collect::<Result<_, _>>()?)
}
