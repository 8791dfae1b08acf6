//! `dtpack explain`: what a type is, and how it would be moved.

use std::io::Write;

use anyhow::{Context, Result};
use clap::Args;
use dtpack::{Datatype, Direction, Error};
use serde_json::{Map, Value, json};

use crate::input::Input;
use crate::picture;

/// The most characters of one answer that are shown to a person.
const LONGEST_ANSWER: usize = 400;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    input: Input,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// A key with its value, or with the reason why there is none.
type Fact = (&'static str, dtpack::Result<Value>);

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let (datatype, count) = (options.input.datatype()?, options.input.count);
    let facts = facts(&datatype, count)?;
    if options.json {
        let object =
            Map::from_iter(facts.into_iter().map(|(key, value)| (key.into(), value.unwrap_or_default())));
        return Ok(writeln!(out, "{:#}", Value::Object(object))?);
    }
    for (key, value) in facts {
        let answer = value.map_or_else(|error| format!("unknown: {error}"), |value| in_words(&value));
        writeln!(
            out,
            "{:15}{}",
            key.replace('_', " "),
            shortened(&answer).replace('\n', &format!("\n{:15}", ""))
        )?;
    }
    if let Ok(picture) = picture::draw(&datatype, count) {
        write!(out, "\n{picture}")?;
    }
    Ok(())
}

fn facts(datatype: &Datatype, count: usize) -> Result<Vec<Fact>> {
    let (dialect, items) = (datatype.dialect(), datatype.items(count));
    let packed_size = datatype.size().checked_mul(count as u64).context("count times size overflows")?;
    let (pack, unpack) = (items.explain(Direction::Pack), items.explain(Direction::Unpack));
    Ok(vec![
        ("type", Ok(json!(datatype.to_string()))),
        ("abi", Ok(json!(dialect.abi.name()))),
        ("bounds", Ok(json!(format!("{:?}", dialect.bounds).to_lowercase()))),
        ("size", Ok(json!(datatype.size()))),
        ("lb", Ok(json!(datatype.lb()))),
        ("extent", Ok(json!(datatype.extent()))),
        ("true_lb", Ok(json!(datatype.true_lb()))),
        ("true_extent", Ok(json!(datatype.true_extent()))),
        ("elements", Ok(datatype.elements().map(|element| element.name()).collect())),
        ("alignment", Ok(json!(datatype.alignment()))),
        ("misaligned", misaligned(datatype, count)),
        ("count", Ok(json!(count))),
        ("packed_size", Ok(json!(packed_size))),
        ("segments", items.segment_count().map(Value::from)),
        ("overlap", items.overlap().map(|byte| byte.map_or(Value::Null, overlap_at))),
        ("normal_form", pack.clone().map(|plan| plan.normal_form.into())),
        ("pack_kernels", pack.map(|plan| plan.kernels.into())),
        ("unpack_kernels", unpack.map(|plan| plan.kernels.into())),
    ])
}

fn overlap_at(offset: isize) -> Value {
    json!({ "offset": offset, "message": format!("byte {offset} is named twice, which is illegal in a receive") })
}

/// An element that is misaligned although the buffer is aligned.
fn misaligned(datatype: &Datatype, count: usize) -> dtpack::Result<Value> {
    match datatype.items(count).check_alignment(0) {
        Err(error @ Error::Misaligned { element, offset, found, needed }) => Ok(json!({
            "element": element.name(),
            "offset": offset,
            "found": found,
            "needed": needed,
            "message": error.to_string(),
        })),
        other => other.map(|()| Value::Null),
    }
}

fn in_words(value: &Value) -> String {
    match value {
        Value::Array(values) if !values.is_empty() => Vec::from_iter(values.iter().map(in_words)).join(", "),
        Value::Null | Value::Array(_) => "none".to_owned(),
        Value::Object(_) => in_words(&value["message"]),
        Value::String(text) => text.trim_end().to_owned(),
        number => number.to_string(),
    }
}

fn shortened(answer: &str) -> String {
    match answer.char_indices().nth(LONGEST_ANSWER) {
        Some((end, _)) => format!("{}... (--json gives all of it)", &answer[..end]),
        None => answer.to_owned(),
    }
}
