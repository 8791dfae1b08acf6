//! What `dtpack bench` has measured, as a table or as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};

/// The kernels that a row of the table names.
const MOST_KERNELS: usize = 3;

pub struct Report {
    pub bytes: usize,
    pub segments: usize,
    pub span: usize,
    pub rows: Vec<Row>,
    /// The packs in a type's life, and its seconds.
    pub lives: Vec<(usize, f64)>,
}

pub struct Row {
    pub name: String,
    /// Of a pack and of an unpack.
    pub seconds: [f64; 2],
    pub kernels: Vec<String>,
}

impl Report {
    pub fn json(&self) -> Value {
        let row = |Row { name, seconds: [pack, unpack], kernels }: &Row| json!({ "name": name, "pack_seconds": pack, "unpack_seconds": unpack, "pack_kernels": kernels });
        json!({
            "packed_size": self.bytes,
            "segments": self.segments,
            "span": self.span,
            "rows": Value::from_iter(self.rows.iter().map(row)),
            "lives": Value::from_iter(self.lives.iter().map(|(packs, seconds)| json!({ "packs": packs, "seconds": seconds }))),
        })
    }

    pub fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(
            out,
            "packed bytes {}, segments {}, spanned bytes {}\n",
            self.bytes, self.segments, self.span
        )?;
        writeln!(out, "{:10}{:>12}{:>9}{:>12}{:>9}  kernels", "", "pack", "GB/s", "unpack", "GB/s")?;
        for Row { name, seconds, kernels } in &self.rows {
            let [pack, unpack] =
                seconds.map(|time| format!("{:>12}{:>9.2}", in_units(time), self.bytes as f64 / time / 1e9));
            let (shown, more) = kernels.split_at(kernels.len().min(MOST_KERNELS));
            let kernels = shown.join(", ") + if more.is_empty() { "" } else { ", ..." };
            writeln!(out, "{}", format!("{name:10}{pack}{unpack}  {kernels}").trim_end())?;
        }
        writeln!(out)?;
        for &(packs, seconds) in &self.lives {
            writeln!(out, "{:24}{:>10}", format!("create, pack x {packs}, free"), in_units(seconds))?;
        }
        writeln!(out, "\nverified: every level packed and unpacked the same bytes as the plain loop")
    }
}

fn in_units(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.1} ns", seconds * 1e9),
        ..1e-3 => format!("{:.2} us", seconds * 1e6),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}
