//! Tables and the figures in them.

/// Prints a table, with a blank line before it. Short rows are padded.
pub fn print_table(header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) {
    let header: Vec<_> = header.iter().map(AsRef::as_ref).collect();
    println!("\n| {} |\n|{}", header.join(" | "), " --- |".repeat(header.len()));
    for mut row in rows {
        row.resize(header.len(), String::new());
        println!("| {} |", row.join(" | "));
    }
}

/// About three significant digits.
pub fn figure(value: f64) -> String {
    format!("{value:.*}", [100.0, 10.0, 0.1, 0.01].iter().filter(|&&limit| value < limit).count())
}

/// Nanoseconds in a convenient unit.
pub fn time(nanoseconds: f64) -> String {
    match nanoseconds {
        ..1e3 => format!("{} ns", figure(nanoseconds)),
        ..1e6 => format!("{} µs", figure(nanoseconds / 1e3)),
        _ => format!("{} ms", figure(nanoseconds / 1e6)),
    }
}

/// The geometric mean.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms: Vec<_> = values.into_iter().map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

/// A ratio, with the case that gave it.
pub fn named_ratio(ratio: f64, case: &str) -> String {
    format!("{} (`{case}`)", figure(ratio))
}
