//! Criterion, set for many short cases and ending in Markdown.

use std::time::Duration;

use criterion::{Bencher, BenchmarkId, Criterion, SamplingMode};
use dtpack_bench::report;

pub struct Suite(Criterion);

impl Suite {
    pub fn run(name: &str, benchmarks: impl FnOnce(&mut Suite)) {
        let machine = report::this_machine();
        let criterion = Criterion::default()
            .warm_up_time(Duration::from_millis(15))
            .measurement_time(Duration::from_millis(60))
            .sample_size(10)
            .nresamples(1001)
            .without_plots()
            .output_directory(&report::folder(name).join(&machine));
        benchmarks(&mut Suite(criterion.configure_from_args()));
        report::print(name, &machine).expect("criterion's results are readable");
    }

    /// Times one contestant, which is `report::SUBJECT` or a baseline, on one case of a group.
    pub fn time<R>(&mut self, group: &str, case: &str, contestant: &str, mut work: impl FnMut() -> R) {
        self.measure(group, BenchmarkId::new(contestant, case), &mut |bencher| bencher.iter(&mut work));
    }

    fn measure(&mut self, group: &str, id: BenchmarkId, routine: &mut dyn FnMut(&mut Bencher)) {
        self.0.benchmark_group(group).sampling_mode(SamplingMode::Flat).bench_function(id, routine);
    }
}
