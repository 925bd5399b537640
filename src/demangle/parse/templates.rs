//! Template arguments, parameters and their declarations.

use super::Parser;
use crate::demangle::tree::{Id, List, Node};

impl Parser<'_> {
    /// `name` with the template arguments that follow, if any do.
    pub(super) fn with_arguments(&mut self, name: Id) -> Option<Id> {
        if !self.eat(b'I') {
            return Some(name);
        }
        let arguments = self.template_arguments()?;
        Some(self.add(Node::Template(name, arguments)))
    }

    /// Arguments up to and with their `E`.
    pub(super) fn template_arguments(&mut self) -> Option<List> {
        let class_name = self.class_name;
        let mut arguments = self.list(
            |parser| matches!(parser.peek(), b'E' | b'Q'),
            Self::template_argument,
        )?;
        if self.eat(b'Q') {
            let (list, constraint) = (self.add(Node::Sequence(arguments)), self.expression()?);
            let constrained = self.add(Node::Constrained(list, constraint));
            arguments = self.tree.list(&[constrained]);
        }
        self.require(b'E')?;
        self.class_name = class_name;
        Some(arguments)
    }

    pub(super) fn template_argument(&mut self) -> Option<Id> {
        while self.at_declaration() {
            self.beyond_gnu()?;
            self.declaration()?;
        }
        match self.peek() {
            b'X' => {
                self.at += 1;
                let expression = self.expression()?;
                self.require(b'E')?;
                Some(expression)
            }
            b'L' => self.nested(Self::literal),
            b'I' | b'J' => {
                self.at += 1;
                let elements = self.nested(Self::template_arguments)?;
                Some(self.add(Node::Pack(elements)))
            }
            _ => self.ty(),
        }
    }

    pub(super) fn template_parameter(&mut self) -> Option<Id> {
        self.require(b'T')?;
        if self.eat(b'L') {
            self.index()?;
            self.index()?;
            return self.unprinted();
        }
        let index = self.index()?;
        Some(self.add(Node::TemplateParameter(index)))
    }

    /// A template parameter as a type, with its arguments if it is a template.
    pub(super) fn parameter_type(&mut self) -> Option<Id> {
        let parameter = self.template_parameter()?;
        if self.peek() != b'I' || self.in_conversion && !self.two_argument_lists_follow() {
            return Some(parameter);
        }
        self.remember(parameter);
        self.with_arguments(parameter)
    }

    /// After `operator T`, a lone argument list is the operator's and not `T`'s.
    fn two_argument_lists_follow(&mut self) -> bool {
        let (at, candidates) = (self.at, self.buffers.substitutions.len());
        self.at += 1;
        let found = self.template_arguments().is_some() && self.peek() == b'I';
        self.at = at;
        self.buffers.substitutions.truncate(candidates);
        found
    }

    pub(super) fn template_head(&mut self) -> Option<List> {
        self.list(|parser| !parser.at_declaration(), Self::declaration)
    }

    fn at_declaration(&self) -> bool {
        matches!(self.peek_two(), [b'T', b'y' | b'n' | b't' | b'p' | b'k'])
    }

    fn declaration(&mut self) -> Option<Id> {
        let (kind, prefix) = match &self.next_two()? {
            b"Ty" => (self.add(Node::Text("typename")), "$T"),
            b"Tn" => (self.ty()?, "$N"),
            b"Tt" => {
                let head = self.nested(Self::template_head)?;
                self.skip_constraint()?;
                self.require(b'E')?;
                let head = self.add(Node::Sequence(head));
                (self.pattern("template<@> class", &[head]), "$TT")
            }
            b"Tp" => {
                let element = self.nested(Self::declaration)?;
                let Node::Declaration(_, prefix) = self.tree[element] else {
                    return None;
                };
                (self.pattern("@...", &[element]), prefix)
            }
            b"Tk" => (self.concept()?, "$T"),
            _ => return None,
        };
        Some(self.add(Node::Declaration(kind, prefix)))
    }
}
