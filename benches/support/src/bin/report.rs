//! Prints every saved result of the criterion suites as Markdown.

use dtpack_bench::report;

fn main() -> anyhow::Result<()> {
    let mut found = false;
    for suite in ["pack", "features"] {
        for machine in report::machines(suite)? {
            report::print(suite, &machine)?;
            found = true;
        }
    }
    anyhow::ensure!(found, "there are no results yet: run `cargo bench --bench pack` first");
    Ok(())
}
