//! Builds a type from its text. Open calls wait in a list, so nesting takes no stack.

use std::collections::HashMap;

use smallvec::SmallVec;

use super::names;
use super::scan::{Parsed, Scanner, quoted};
use crate::Error;
use crate::heap::Arc;
use crate::tree::arguments::{ArgumentSource, Kind};
use crate::tree::{Constructor, Dialect, MAX_DEPTH, Node};

struct Parser<'a> {
    scanner: Scanner<'a>,
    dialect: Dialect,
    /// The text's own definitions, and the elements met so far.
    known: HashMap<String, Arc<Node>>,
    /// Outermost first.
    open: Vec<OpenCall>,
}

/// A call that has been read up to its children.
struct OpenCall {
    position: usize,
    kind: Kind,
    call: Constructor<()>,
    children: SmallVec<Arc<Node>, 1>,
    /// The sign that closes a struct's list of children.
    list_end: Option<char>,
}

pub(crate) fn parse(text: &str, dialect: Dialect) -> Parsed<Arc<Node>> {
    let mut parser = Parser { scanner: Scanner::new(text), dialect, known: HashMap::new(), open: Vec::new() };
    loop {
        let (node, is_definition) = parser.statement()?;
        let scanner = &mut parser.scanner;
        let separated = scanner.take(';') || scanner.take(',');
        if scanner.at_end() {
            return Ok(node);
        }
        if !(is_definition && separated) {
            return Err(scanner.expected(if is_definition { "`;`" } else { "the end of the type" }));
        }
    }
}

impl Parser<'_> {
    /// Reads `name = type` or `type`, and tells whether it was the first.
    fn statement(&mut self) -> Parsed<(Arc<Node>, bool)> {
        let (position, name) = self.name()?;
        if !self.scanner.take('=') {
            return Ok((self.datatype((position, name))?, false));
        }
        if self.known.contains_key(&name) || names::element(&name).is_some() {
            return Err(self.scanner.error_at(position, format_args!("{} is already a type", quoted(&name))));
        }
        let first = self.name()?;
        let node = self.datatype(first)?;
        self.known.insert(name, node.clone());
        Ok((node, true))
    }

    fn name(&mut self) -> Parsed<(usize, String)> {
        Ok((self.scanner.position(), self.scanner.name("a type")?))
    }

    /// Reads the rest of a type that starts with `name`.
    fn datatype(&mut self, (mut position, mut name): (usize, String)) -> Parsed<Arc<Node>> {
        loop {
            let mut finished = match self.scanner.take('(') {
                true => self.open_call(position, &name)?,
                false => Some(self.look_up(position, name)?),
            };
            while let Some(node) = finished {
                let Some(parent) = self.open.pop() else {
                    self.scanner.inside = None;
                    return Ok(node);
                };
                finished = self.add_child(parent, node)?;
            }
            (position, name) = self.name()?;
        }
    }

    fn look_up(&mut self, position: usize, name: String) -> Parsed<Arc<Node>> {
        if let Some(node) = self.known.get(&name) {
            return Ok(node.clone());
        }
        let cause = match (names::element(&name), names::constructor(&name)) {
            (Some(element), _) => {
                let node = Node::basic(element, self.dialect)
                    .map_err(|error| self.scanner.error_at(position, error))?;
                return Ok(self.known.entry(name).or_insert(node).clone());
            }
            (_, Some(kind)) => format!("{} needs arguments; the form is {}", quoted(&name), kind.usage()),
            _ => format!("{} is neither an element, such as i32 or f64, nor defined earlier", quoted(&name)),
        };
        Err(self.scanner.error_at(position, cause))
    }

    /// Returns the type if it is complete without children.
    fn open_call(&mut self, position: usize, name: &str) -> Parsed<Option<Arc<Node>>> {
        let Some(kind) = names::constructor(name) else {
            let all = Kind::ALL.map(Kind::name).join(", ");
            let cause = format_args!("{} is not a constructor; those are {all}", quoted(name));
            return Err(self.scanner.error_at(position, cause));
        };
        if self.open.len() == MAX_DEPTH {
            return Err(self.scanner.error_at(position, Error::TooDeep { limit: MAX_DEPTH }));
        }
        self.scanner.inside = Some(kind);
        let call = self.scanner.call(kind)?;
        let list_end = (kind == Kind::Struct).then(|| self.scanner.open_list()).transpose()?;
        let open = OpenCall { position, kind, call, children: SmallVec::new(), list_end };
        let wants_child = !list_end.is_some_and(|end| self.scanner.take(end));
        self.wait_or_build(open, wants_child)
    }

    /// Returns the parent's type if that was its last child.
    fn add_child(&mut self, mut parent: OpenCall, child: Arc<Node>) -> Parsed<Option<Arc<Node>>> {
        parent.children.push(child);
        self.scanner.inside = Some(parent.kind);
        let wants_child = parent.list_end.map_or(Ok(false), |end| self.scanner.list_continues(end))?;
        self.wait_or_build(parent, wants_child)
    }

    fn wait_or_build(&mut self, open: OpenCall, wants_child: bool) -> Parsed<Option<Arc<Node>>> {
        if wants_child {
            self.open.push(open);
            return Ok(None);
        }
        self.scanner.close_call()?;
        let built = Node::build(&open.call, &open.children, self.dialect);
        built.map(Some).map_err(|error| self.scanner.error_at(open.position, error))
    }
}
