//! Reads a name mangled by the Itanium C++ ABI into a [`Tree`].
//!
//! Methods are named after the ABI's productions, and return `None` for input that breaks them.

mod codes;
mod encodings;
mod expressions;
mod names;
mod templates;
mod types;
mod unprinted;

use super::Form;
use super::budget::Budget;
use super::tree::{Id, List, Node, Span, Tree};

/// GNU leaves longer names mangled.
const GNU_MAX_LENGTH: usize = 1024;
const MAX_LENGTH: usize = 1 << 16;

/// The parser's working memory, kept from name to name.
#[derive(Debug, Default)]
pub(super) struct Buffers {
    substitutions: Vec<Id>,
    /// The items of the lists that are still being read, innermost last.
    open_items: Vec<Id>,
}

/// Fills `tree` with `mangled` and returns its root.
///
/// For [`Form::Full`] this accepts what GNU accepts. For [`Form::Short`] it also skips over the
/// parts of the ABI that GNU does not know, and does without the parameters.
pub(super) fn parse(
    mangled: &[u8],
    form: Form,
    tree: &mut Tree,
    buffers: &mut Buffers,
) -> Option<Id> {
    let max_length = match form {
        Form::Full => GNU_MAX_LENGTH,
        Form::Short => MAX_LENGTH,
    };
    if mangled.len() > max_length {
        return None;
    }
    let mut parser = Parser::new(mangled, form, ScopeSyntax::Undecided, tree, buffers);
    let root = parser.symbol();
    if root.is_none() && parser.scope_syntax == ScopeSyntax::Levels {
        return Parser::new(mangled, form, ScopeSyntax::Type, tree, buffers).symbol();
    }
    root
}

/// In an expression, `A::x` is `sr1AE1x` by the ABI and `sr1A1x` by older compilers. Only reading
/// on to the end of the name tells which is in use.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ScopeSyntax {
    Undecided,
    Levels,
    Type,
}

struct Parser<'a> {
    input: &'a [u8],
    at: usize,
    form: Form,
    tree: &'a mut Tree,
    buffers: &'a mut Buffers,
    budget: Budget,
    /// The latest identifier outside template arguments and ABI tags. GNU names a constructor
    /// after it, even that of a lambda or an inherited one.
    class_name: Option<Id>,
    scope_syntax: ScopeSyntax,
    in_conversion: bool,
    in_expression: bool,
}

impl<'a> Parser<'a> {
    fn new(
        input: &'a [u8],
        form: Form,
        scope_syntax: ScopeSyntax,
        tree: &'a mut Tree,
        buffers: &'a mut Buffers,
    ) -> Self {
        tree.clear();
        buffers.substitutions.clear();
        buffers.open_items.clear();
        Self {
            input,
            at: 0,
            form,
            tree,
            buffers,
            budget: Budget::default(),
            class_name: None,
            scope_syntax,
            in_conversion: false,
            in_expression: false,
        }
    }

    /// The byte so far ahead, or 0 past the end.
    fn ahead(&self, distance: usize) -> u8 {
        self.input.get(self.at + distance).copied().unwrap_or(0)
    }

    fn peek(&self) -> u8 {
        self.ahead(0)
    }

    fn peek_two(&self) -> [u8; 2] {
        [self.ahead(0), self.ahead(1)]
    }

    fn next(&mut self) -> Option<u8> {
        let byte = *self.input.get(self.at)?;
        self.at += 1;
        Some(byte)
    }

    fn next_two(&mut self) -> Option<[u8; 2]> {
        Some([self.next()?, self.next()?])
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.at += usize::from(found);
        found
    }

    fn eat_two(&mut self, code: &[u8; 2]) -> bool {
        let found = self.peek_two() == *code;
        self.at += 2 * usize::from(found);
        found
    }

    fn require(&mut self, byte: u8) -> Option<()> {
        self.eat(byte).then_some(())
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> Span {
        let start = self.at;
        while self.input.get(self.at).is_some_and(|&byte| wanted(byte)) {
            self.at += 1;
        }
        Span::new(start, self.at)
    }

    /// Decimal digits; none at all count as 0.
    fn number(&mut self) -> Option<u32> {
        let mut value = 0_i32;
        while let digit @ b'0'..=b'9' = self.peek() {
            value = value
                .checked_mul(10)?
                .checked_add(i32::from(digit - b'0'))?;
            self.at += 1;
        }
        Some(value.cast_unsigned())
    }

    /// `_` is 0, `0_` is 1, and so on.
    fn index(&mut self) -> Option<u32> {
        if self.eat(b'_') {
            return Some(0);
        }
        let number = self.number()?;
        self.require(b'_')?;
        Some(number + 1)
    }

    /// Runs a production that can contain itself, within the limits on depth and work.
    fn nested<T>(&mut self, production: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.budget.descend()?;
        let result = production(self);
        self.budget.ascend();
        result
    }

    fn add(&mut self, node: Node) -> Id {
        self.tree.add(node)
    }

    fn pattern(&mut self, pattern: &'static str, parts: &[Id]) -> Id {
        let parts = self.tree.list(parts);
        self.add(Node::Pattern(pattern, parts))
    }

    /// A pattern around the result of one production.
    fn wrapped(
        &mut self,
        pattern: &'static str,
        production: impl FnOnce(&mut Self) -> Option<Id>,
    ) -> Option<Id> {
        let part = production(self)?;
        Some(self.pattern(pattern, &[part]))
    }

    /// Makes `id` the next candidate for substitution.
    fn remember(&mut self, id: Id) -> Id {
        self.buffers.substitutions.push(id);
        id
    }

    /// Reads items until `ends`, which may consume a terminator, says so.
    fn list(
        &mut self,
        ends: impl Fn(&mut Self) -> bool,
        mut item: impl FnMut(&mut Self) -> Option<Id>,
    ) -> Option<List> {
        let start = self.buffers.open_items.len();
        let list = loop {
            if ends(self) {
                break Some(self.tree.list(&self.buffers.open_items[start..]));
            }
            match item(self) {
                Some(id) => self.buffers.open_items.push(id),
                None => break None,
            }
        };
        self.buffers.open_items.truncate(start);
        list
    }

    fn list_until(
        &mut self,
        terminator: u8,
        item: impl FnMut(&mut Self) -> Option<Id>,
    ) -> Option<List> {
        self.list(|parser| parser.eat(terminator), item)
    }
}
