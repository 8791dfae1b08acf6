//! The README's bar chart. It has its own background, so it reads the same on light and dark pages.

use dtpack_bench::markdown::figure;

use crate::summary::{IN_CACHE, Measurement, OUT_OF_CACHE, Work, families, speedup};

const WIDTH: f64 = 720.0;
const LEFT: f64 = 120.0;
const TOP: f64 = 92.0;
const PLOT_WIDTH: f64 = 530.0;
const BAR: f64 = 15.0;
const ROW: f64 = 42.0;
const SERIES: [(&str, Work, &str); 2] =
    [("in cache", IN_CACHE, "#0969da"), ("24 MB", OUT_OF_CACHE, "#e8912d")];

pub fn draw(peers: &str, measurements: &[Measurement]) -> String {
    let families = families(measurements);
    let mean = |work, family| speedup(measurements, work, family).map(|speedup| speedup.mean);
    let means = families.iter().flat_map(|&family| SERIES.map(|(_, work, _)| mean(work, family)));
    let (least, most) = means.flatten().fold((1.0, 2.0), |(a, b), mean| (mean.min(a), mean.max(b)));
    let place = |speedup: f64| LEFT + PLOT_WIDTH * (speedup / least).log(most / least);
    let tie = place(1.0);
    let bottom = TOP + ROW * families.len() as f64;
    let height = bottom + 30.0;

    let mut shapes = vec![
        format!(r##"<rect width="{WIDTH}" height="{height}" rx="8" fill="#f6f8fa"/>"##),
        text(
            20.0,
            30.0,
            r#"font-size="16" font-weight="bold""#,
            "Pack and unpack: speed-up over the fastest peer",
        ),
        text(20.0, 50.0, r#"font-size="12""#, &format!("Geometric means, logarithmic scale. Peers: {peers}")),
    ];
    for (index, (name, _, colour)) in SERIES.into_iter().enumerate() {
        let x = LEFT + 100.0 * index as f64;
        shapes.extend([bar(x, 64.0, BAR, colour), text(x + BAR + 6.0, 76.0, "", name)]);
    }
    for (row, &family) in families.iter().enumerate() {
        let bars: Vec<_> =
            SERIES.iter().filter_map(|&(_, work, colour)| Some((mean(work, family)?, colour))).collect();
        let middle = TOP + ROW * (row as f64 + 0.5);
        shapes.push(text(LEFT - 10.0, middle + 4.0, r#"text-anchor="end""#, family.unwrap_or("all")));
        for (index, &(mean, colour)) in bars.iter().enumerate() {
            let y = middle + BAR * (index as f64 - bars.len() as f64 / 2.0);
            let label = text(place(mean).max(tie) + 6.0, y + 12.0, "", &(figure(mean) + "×"));
            shapes.extend([bar(place(mean).min(tie), y, (place(mean) - tie).abs(), colour), label]);
        }
    }
    shapes.push(format!(r##"<path d="M{tie:.1} {TOP}V{bottom}" stroke="#1f2328" stroke-dasharray="3"/>"##));
    shapes.push(text(tie, bottom + 16.0, r#"text-anchor="middle""#, "1× = the fastest peer"));
    let style = r##"font-family="sans-serif" font-size="13" fill="#1f2328""##;
    let size = format!(r#"width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}""#);
    format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {style}>\n{}\n</svg>\n", shapes.join("\n"))
}

fn bar(x: f64, y: f64, length: f64, colour: &str) -> String {
    format!(r#"<rect x="{x:.1}" y="{y}" width="{length:.1}" height="{}" fill="{colour}"/>"#, BAR - 1.0)
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y}" {attributes}>{content}</text>"#)
}
