//! The type that a command works on, and where it comes from.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use dtpack::{Abi, BoundsPolicy, Datatype, Dialect, ParseError};

/// The characters of a faulty line that are shown on each side of the mistake.
const CONTEXT: usize = 50;

#[derive(Args)]
pub struct Input {
    /// The type, or a file that holds it; standard input if this is `-` or left out
    #[arg(value_name = "TYPE")]
    words: Vec<String>,

    /// Read the type from this file
    #[arg(short, long, conflicts_with = "words")]
    file: Option<PathBuf>,

    /// The number of items, one extent apart
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1, allow_negative_numbers = true)]
    pub count: usize,

    /// The machine whose sizes and alignments apply
    #[arg(long, value_name = "MACHINE", default_value = Abi::NATIVE.name(), ignore_case = true, value_parser = machine())]
    abi: &'static Abi,

    /// The rules for bounds: the MPI standard's, or Yaksa's as MPICH programs see them
    #[arg(long, value_name = "RULES", default_value = "standard", ignore_case = true)]
    bounds: Rules,
}

#[derive(Clone, Copy, ValueEnum)]
enum Rules {
    Standard,
    Yaksa,
}

fn machine() -> impl TypedValueParser<Value = &'static Abi> {
    let names = PossibleValuesParser::new(Abi::ALL.iter().map(|abi| abi.name()));
    names.try_map(|name| Abi::named(&name).ok_or("unknown machine"))
}

impl Input {
    pub fn datatype(&self) -> Result<Datatype> {
        if let Some(path) = &self.file {
            return self.read(path);
        }
        let argument = self.words.join(" ");
        if self.words.is_empty() || argument == "-" {
            ensure!(
                argument == "-" || !io::stdin().is_terminal(),
                "give a type, such as 'vector(4,2,5,f64)'"
            );
            return self.parse(&io::read_to_string(io::stdin()).context("cannot read standard input")?);
        }
        match self.parse(&argument) {
            Err(_) if Path::new(&argument).exists() || is_surely_a_path(&argument) => {
                self.read(argument.as_ref())
            }
            parsed => parsed,
        }
    }

    fn read(&self, path: &Path) -> Result<Datatype> {
        let text =
            std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        self.parse(&text).with_context(|| path.display().to_string())
    }

    fn parse(&self, text: &str) -> Result<Datatype> {
        let bounds = match self.bounds {
            Rules::Standard => BoundsPolicy::Standard,
            Rules::Yaksa => BoundsPolicy::Yaksa,
        };
        Dialect { abi: self.abi, bounds }
            .parse(text)
            .map_err(|error| anyhow!("{error}\n{}", pointer(text, &error)))
    }
}

fn is_surely_a_path(argument: &str) -> bool {
    argument.contains(['.', '/', '\\']) && !argument.contains('(')
}

/// The faulty line, with a caret under the mistake.
fn pointer(text: &str, error: &ParseError) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let line = text.split(['\n', '\r']).nth(error.line - 1).unwrap_or_default();
    let indent = (error.column - 1).min(CONTEXT);
    let shown = line.chars().skip(error.column - 1 - indent).take(indent + CONTEXT);
    format!("  {}\n  {:indent$}^", String::from_iter(shown.map(|c| if c.is_control() { ' ' } else { c })), "")
}
