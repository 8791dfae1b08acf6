//! A small drawing of where the data and the holes lie.

use std::ops::Range;

use dtpack::Datatype;

const MOST_SEGMENTS: usize = 32;
const CELLS_IN_ROW: usize = 64;
const MOST_CELLS: u128 = 4 * CELLS_IN_ROW as u128;

/// Wide enough that no distance between two bytes overflows.
type Bytes = Range<i128>;

pub fn draw(datatype: &Datatype, count: usize) -> dtpack::Result<String> {
    let items = datatype.items(count);
    let first = items.segments(0)?.take(MOST_SEGMENTS);
    let mut runs = Vec::from_iter(first.map(|run| run.offset as i128..run.offset as i128 + run.len as i128));
    if runs.is_empty() {
        return Ok("no data\n".to_owned());
    }
    runs.sort_by_key(|run| run.start);

    let (mut edges, total) =
        (Vec::from_iter(runs.iter().flat_map(|run| [run.start, run.end])), items.segment_count()?);
    if total == runs.len() {
        let lb = i128::from(datatype.lb());
        edges.extend([lb, lb + i128::from(datatype.extent()) * count as i128]);
    }
    edges.sort();
    let (start, end) = (edges[0], edges[edges.len() - 1]);
    // Cells of this size, or of a divisor, are all data or all hole.
    let grain =
        edges.iter().map(|edge| edge.abs_diff(start)).fold(datatype.alignment() as u128, common_divisor);
    let cell = end.abs_diff(start).div_ceil(MOST_CELLS).next_multiple_of(grain) as i128;

    let starts = (0..).map(|index| start + index * cell).take_while(|&at| at < end);
    let cells = Vec::from_iter(starts.map(|at| symbol(at..end.min(at + cell), &runs)));
    let mut picture = String::new();
    for (row, symbols) in cells.chunks(CELLS_IN_ROW).enumerate() {
        let offset = start + (row * CELLS_IN_ROW) as i128 * cell;
        picture += &format!("{offset:>13}  {}\n", String::from_iter(symbols));
    }
    let both = if cells.contains(&'+') { ", + both" } else { "" };
    let part =
        if total > runs.len() { format!("; the first {MOST_SEGMENTS} segments only") } else { String::new() };
    Ok(format!("{picture}{:15}{cell}-byte cells: # data, . hole{both}{part}\n", ""))
}

/// `runs` are sorted by their starts, and may overlap.
fn symbol(cell: Bytes, runs: &[Bytes]) -> char {
    let filled_to = runs.iter().fold(cell.start, |at, run| if run.contains(&at) { run.end } else { at });
    if filled_to >= cell.end {
        '#'
    } else if runs.iter().any(|run| run.start < cell.end && cell.start < run.end) {
        '+'
    } else {
        '.'
    }
}

fn common_divisor(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
