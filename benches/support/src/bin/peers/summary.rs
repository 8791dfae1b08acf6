//! Speed-ups over the fastest peer, as Markdown.

use dtpack_bench::markdown::{figure, mean, named_ratio, print_table, time};

use crate::engine::Operation;
use crate::trial::Outcome;

pub struct Measurement {
    pub case: String,
    pub family: &'static str,
    pub in_cache: bool,
    pub operation: Operation,
    /// One for each engine, dtpack's first.
    pub outcomes: Vec<Outcome>,
}

impl Measurement {
    fn speedup(&self) -> Option<f64> {
        let fastest_peer =
            self.outcomes[1..].iter().filter_map(|peer| peer.nanoseconds()).reduce(f64::min)?;
        Some(fastest_peer / self.outcomes[0].nanoseconds()?)
    }

    fn label(&self) -> String {
        format!("{:?}", self.operation).to_lowercase() + " " + &self.case
    }
}

/// The measurements that are summed up together: some operations, in or out of cache.
#[derive(Clone, Copy)]
pub struct Work(&'static [Operation], bool);

pub const IN_CACHE: Work = Work(&[Operation::Pack, Operation::Unpack], true);
pub const OUT_OF_CACHE: Work = Work(&[Operation::Pack, Operation::Unpack], false);

pub struct Speedup {
    pub mean: f64,
    /// With its case.
    worst: String,
}

/// Over one family, or over all.
pub fn speedup(measurements: &[Measurement], work: Work, family: Option<&str>) -> Option<Speedup> {
    let chosen = measurements.iter().filter(|m| {
        work.0.contains(&m.operation)
            && m.in_cache == work.1
            && family.is_none_or(|family| m.family == family)
    });
    let speedups: Vec<_> = chosen.filter_map(|m| Some((m.speedup()?, m))).collect();
    let (worst, case) = speedups.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Speedup { mean: mean(speedups.iter().map(|s| s.0)), worst: named_ratio(*worst, &case.label()) })
}

/// Each family in the catalogue's order, then `None` for all together.
pub fn families(measurements: &[Measurement]) -> Vec<Option<&'static str>> {
    let mut families: Vec<_> = measurements.iter().map(|m| Some(m.family)).chain([None]).collect();
    families.dedup();
    families
}

pub fn print_speedups(measurements: &[Measurement]) {
    println!("Means are geometric, and higher is better.");
    print_by_family(measurements, &[("Pack and unpack, in cache", IN_CACHE), ("Out of cache", OUT_OF_CACHE)]);
    let lives = [
        ("Create, pack once, free", Work(&[Operation::Oneshot], true)),
        ("Pack 4 times", Work(&[Operation::Uses4], true)),
        ("Pack 32 times", Work(&[Operation::Uses32], true)),
    ];
    print_by_family(measurements, &lives);
    let pieces = ("8 KiB pieces", Work(&[Operation::Pieces], true));
    let segments = ("Segment lists", Work(&[Operation::Iov], true));
    print_by_family(measurements, &[pieces, ("Sum", Work(&[Operation::Sum], true)), segments]);
}

fn print_by_family(measurements: &[Measurement], columns: &[(&str, Work)]) {
    let columns: Vec<_> =
        columns.iter().filter(|(_, work)| speedup(measurements, *work, None).is_some()).collect();
    if columns.is_empty() {
        return;
    }
    let header: Vec<_> =
        ["Family"].into_iter().chain(columns.iter().flat_map(|(title, _)| [title, "Worst"])).collect();
    let rows = families(measurements).into_iter().map(|family| {
        let cells = columns.iter().flat_map(|(_, work)| match speedup(measurements, *work, family) {
            Some(Speedup { mean, worst }) => [figure(mean), worst],
            None => Default::default(),
        });
        [family.unwrap_or("**all**").into()].into_iter().chain(cells).collect()
    });
    print_table(&header, rows);
}

pub fn print_cases(engines: &[String], measurements: &[Measurement]) {
    let rows = measurements.iter().map(|m| {
        let times = m.outcomes.iter().map(|outcome| match *outcome {
            Outcome::NotOffered => String::new(),
            Outcome::WrongBytes => "wrong bytes".into(),
            Outcome::Nanoseconds(nanoseconds) => time(nanoseconds),
        });
        [m.label()].into_iter().chain(times).chain(m.speedup().map(figure)).collect()
    });
    print_table(&[&["Case".into()], engines, &["Speed-up".into()]].concat(), rows);
}

pub fn print_wrong_bytes(engines: &[String], measurements: &[Measurement]) {
    for (index, engine) in engines.iter().enumerate() {
        let wrong = measurements.iter().filter(|m| m.outcomes[index] == Outcome::WrongBytes);
        let cases: Vec<_> = wrong.map(|m| format!("`{}`", m.label())).collect();
        if !cases.is_empty() {
            println!("\n{engine} gave wrong bytes, and was not timed, in {}.", cases.join(", "));
        }
    }
}
