//! Types as text, such as `vector(4,2,5,f64)`. `docs/notation.md` describes the language.

mod names;
mod parse;
mod print;
mod scan;

pub(crate) use parse::parse;

/// What is wrong with the text of a type, and where.
///
/// ```
/// let error = "contig(2,\n  vector(-4,2,5,f64))".parse::<dtpack::Datatype>().unwrap_err();
/// assert_eq!(error.to_string(), "line 2, column 3: count is -4, but may not be negative");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
#[non_exhaustive]
pub struct ParseError {
    /// Counts from 1.
    pub line: usize,
    /// Counts characters from 1.
    pub column: usize,
    /// The mistake, in words.
    pub cause: String,
}
