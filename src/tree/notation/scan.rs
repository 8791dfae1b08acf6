//! Cuts text into signs, numbers and names, and reads a constructor's arguments from them.

use std::fmt::Display;
use std::num::IntErrorKind::{NegOverflow, PosOverflow};

use super::{ParseError, names};
use crate::tree::arguments::{ArgumentSource, Kind};
use crate::tree::{Distribution, Order};

pub(super) type Parsed<T> = Result<T, ParseError>;

const BYTE_ORDER_MARK: char = '\u{feff}';

const THOUSANDS_SEPARATORS: [char; 7] = [',', ' ', '\'', '\u{2019}', '\u{a0}', '\u{2009}', '\u{202f}'];

pub(super) struct Scanner<'a> {
    text: &'a str,
    /// Never starts with a blank or a comment.
    rest: &'a str,
    /// The call being read, whose usage a message recalls.
    pub inside: Option<Kind>,
    /// Where a number starts that a comma and three digits follow, as in `1,500`, if one has come since the
    /// last name or list.
    grouped: Option<usize>,
}

/// The first and the second group of digits, if `text` starts as a number with thousands separators would.
fn digit_groups(text: &str) -> Option<(&str, char, &str)> {
    let are_digits = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let first = leading_word(text);
    let separator = text[first.len()..].chars().next().filter(|sign| THOUSANDS_SEPARATORS.contains(sign))?;
    let second = leading_word(&text[first.len() + separator.len_utf8()..]);
    let leads = matches!(first.as_bytes(), [b'1'..=b'9', ..]) && first.len() <= 3;
    (leads && second.len() == 3 && are_digits(first) && are_digits(second))
        .then_some((first, separator, second))
}

/// The letters, digits and the like that `text` starts with.
fn leading_word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(text.len())]
}

/// A name as a message shows it.
pub(super) fn quoted(name: &str) -> String {
    let shown: String = name.chars().take(40).collect();
    format!("`{shown}{}`", if shown.len() < name.len() { "..." } else { "" })
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        let mut scanner = Self { text, rest: text, inside: None, grouped: None };
        scanner.advance(0);
        scanner
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
        while self.rest.starts_with('#') || self.rest.starts_with("//") {
            self.rest = self.rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_start();
        }
    }

    pub fn position(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn error_at(&self, position: usize, cause: impl Display) -> ParseError {
        let before = self.text[..position].replace("\r\n", "\n");
        let lines = before.split(['\n', '\r']);
        let column = lines.clone().next_back().map_or(0, |line| line.chars().count()) + 1;
        ParseError { line: lines.count(), column, cause: cause.to_string() }
    }

    /// `position` is one at which [`digit_groups`] has found some.
    fn grouped_number_at(&self, position: usize) -> ParseError {
        let (first, separator, second) = digit_groups(&self.text[position..]).unwrap_or_default();
        let cause = format_args!(
            "`{first}{separator}{second}` seems to have a thousands separator; \
             write `{first}{second}` for one number, or `{first}, {second}` for two"
        );
        self.error_at(position, cause)
    }

    pub fn expected(&self, wanted: &str) -> ParseError {
        // A call with a number too many has probably had one cut in two.
        if let Some(position) = self.grouped
            && self.rest.starts_with(|c: char| c.is_ascii_digit())
            && leading_word(self.rest).parse::<u64>().is_ok()
        {
            return self.grouped_number_at(position);
        }
        let (position, found) = match (self.rest.chars().next(), leading_word(self.rest)) {
            (None, _) => (self.text.trim_end().len(), "the end".to_owned()),
            (Some(sign @ '!'..='~'), "") => (self.position(), format!("`{sign}`")),
            (Some(sign), "") => (self.position(), format!("`{}`", sign.escape_debug())),
            (_, word) => (self.position(), quoted(word)),
        };
        let usage = self.inside.map(|kind| format!("; the form is {}", kind.usage())).unwrap_or_default();
        self.error_at(position, format_args!("expected {wanted}, found {found}{usage}"))
    }

    pub fn take(&mut self, sign: char) -> bool {
        let found = self.rest.starts_with(sign);
        if found {
            self.advance(sign.len_utf8());
        }
        found
    }

    pub fn expect(&mut self, sign: char) -> Parsed<()> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    /// Consecutive words, as in `long double`, in lower case and one space apart.
    pub fn name(&mut self, wanted: &str) -> Parsed<String> {
        let is_name = |word: &str| {
            word.starts_with(|c: char| c.is_alphabetic() || c == '_') || word.eq_ignore_ascii_case("2int")
        };
        let mut name = String::new();
        loop {
            let word = leading_word(self.rest);
            if !is_name(word) {
                return if name.pop().is_some() { Ok(name) } else { Err(self.expected(wanted)) };
            }
            name += &word.to_lowercase();
            name.push(' ');
            self.grouped = None;
            self.advance(word.len());
        }
    }

    fn keyword<T>(&mut self, wanted: &str, meaning: fn(&str) -> Option<T>) -> Parsed<T> {
        let start = self.rest;
        meaning(&self.name(wanted)?).ok_or_else(|| {
            self.rest = start;
            self.expected(wanted)
        })
    }

    fn integer(&mut self) -> Parsed<i64> {
        let start = self.position();
        let negative = self.take('-') || self.take('\u{2212}');
        if !negative {
            self.take('+');
        }
        match digit_groups(self.rest) {
            Some((_, ',', second)) if !second.starts_with('0') => {
                _ = self.grouped.get_or_insert(self.position())
            }
            Some(_) => return Err(self.grouped_number_at(self.position())),
            None => {}
        }
        let word = leading_word(self.rest);
        let spaced_out = word.contains('_').then(|| word.replace('_', ""));
        let magnitude = match spaced_out.as_deref().unwrap_or(word) {
            hex if hex.starts_with("0x") || hex.starts_with("0X") => u64::from_str_radix(&hex[2..], 16),
            decimal => decimal.parse(),
        };
        let value = match magnitude {
            Ok(magnitude) if negative => 0i64.checked_sub_unsigned(magnitude),
            Ok(magnitude) => magnitude.try_into().ok(),
            Err(error) if matches!(error.kind(), PosOverflow | NegOverflow) => None,
            Err(_) => return Err(self.expected("a whole number")),
        };
        self.advance(word.len());
        value.ok_or_else(|| self.error_at(start, "the number does not fit 64 bits"))
    }

    /// Returns the sign that will close the list.
    pub fn open_list(&mut self) -> Parsed<char> {
        if self.take('{') { Ok('}') } else { self.expect('[').map(|()| ']') }
    }

    /// Reads what follows an entry of a list, and returns whether another comes.
    pub fn list_continues(&mut self, close: char) -> Parsed<bool> {
        match (self.take(','), self.take(close)) {
            (false, false) => Err(self.expected(&format!("`,` or `{close}`"))),
            (_, closed) => Ok(!closed),
        }
    }

    pub fn close_call(&mut self) -> Parsed<()> {
        self.take(',');
        self.expect(')')
    }

    fn list<T>(&mut self, entry: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let (close, mut entries) = (self.open_list()?, Vec::new());
        let mut more = !self.take(close);
        let (mut has_spaced_comma, mut has_plain_comma) = (false, false);
        self.grouped = None;
        while more {
            let start = self.position();
            entries.push(entry(self)?);
            more = self.list_continues(close)?;
            let text = &self.text[start..self.position()];
            if more && text.ends_with(',') {
                let digits = self.text[start..].trim_start_matches(['+', '-', '\u{2212}']);
                has_plain_comma |= digit_groups(digits).is_none();
            } else if more {
                has_spaced_comma |= !text.contains(['\n', '\r']);
            }
        }
        // In `[0, 1,500, 2,500]` the spacing tells two kinds of comma apart. In `[0,100,200]` there is one.
        match self.grouped.take() {
            Some(position) if has_spaced_comma && !has_plain_comma => Err(self.grouped_number_at(position)),
            _ => Ok(entries),
        }
    }

    fn distribution(&mut self) -> Parsed<Distribution> {
        let mut distribution = self.keyword("`block`, `cyclic` or `none`", names::distribution)?;
        if let Distribution::Block(length) | Distribution::Cyclic(length) = &mut distribution
            && self.take('(')
        {
            *length = Some(self.integer()?);
            self.close_call()?;
        }
        Ok(distribution)
    }

    /// Every argument is followed by another, if only by the child.
    fn then_comma<T>(&mut self, argument: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let value = argument(self)?;
        self.expect(',').map(|()| value)
    }
}

impl ArgumentSource for Scanner<'_> {
    type Error = ParseError;

    fn number(&mut self) -> Parsed<i64> {
        self.then_comma(Self::integer)
    }

    fn numbers(&mut self) -> Parsed<Vec<i64>> {
        self.then_comma(|scanner| scanner.list(Self::integer))
    }

    fn displacements(&mut self) -> Parsed<Vec<i64>> {
        self.numbers()
    }

    fn order(&mut self) -> Parsed<Order> {
        self.then_comma(|scanner| scanner.keyword("`C` or `F`", names::order))
    }

    fn distributions(&mut self) -> Parsed<Vec<Distribution>> {
        self.then_comma(|scanner| scanner.list(Self::distribution))
    }
}
