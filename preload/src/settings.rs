//! The environment variables.

use crate::report;

#[derive(Clone, Copy)]
pub struct Settings {
    pub reports: bool,
    pub checks_alignment: bool,
    pub takes_over: TakesOver,
}

/// When the library does an MPI's work.
#[derive(Clone, Copy, PartialEq)]
pub enum TakesOver {
    WhenFaster,
    /// From a type's first use, and for any layout. It is for tests.
    Always,
    Never,
}

const SWITCH: &[(&str, bool)] = &[("0", false), ("1", true)];
const TAKES_OVER: &[(&str, TakesOver)] =
    &[("auto", TakesOver::WhenFaster), ("always", TakesOver::Always), ("never", TakesOver::Never)];

impl Settings {
    pub fn from_environment() -> Self {
        Self {
            reports: choice("DTPACK_REPORT", SWITCH),
            checks_alignment: choice("DTPACK_CHECK_ALIGNMENT", SWITCH),
            takes_over: choice("DTPACK_TAKE_OVER", TAKES_OVER),
        }
    }

    /// Whether even contiguous data has to be looked at.
    #[inline(always)]
    pub fn watches_all(self) -> bool {
        self.reports || self.checks_alignment
    }
}

/// The first of `choices` is the default.
fn choice<T: Copy>(variable: &str, choices: &[(&str, T)]) -> T {
    let text = std::env::var_os(variable).unwrap_or_default();
    let (text, default) = (text.to_string_lossy(), choices[0]);
    let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text.trim()));
    if chosen.is_none() && !text.trim().is_empty() {
        let words = choices.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(", ");
        report::say([format!("{variable} is {text:?}, but must be one of {words}; using {}", default.0)]);
    }
    chosen.unwrap_or(&default).1
}
