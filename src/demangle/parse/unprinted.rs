//! The parts of the ABI that GNU does not know, most of them from clang 17 and later.
//!
//! A name that has one stays mangled in full. Its short form shows none of them, so they are only
//! read to find where they end.

use super::{Parser, codes};
use crate::demangle::Form;
use crate::demangle::tree::{Id, Node};

impl Parser<'_> {
    /// Fails where the parser must fail as GNU's does.
    pub(super) fn beyond_gnu(&self) -> Option<()> {
        (self.form == Form::Short).then_some(())
    }

    /// A stand-in for what was skipped.
    pub(super) fn unprinted(&mut self) -> Option<Id> {
        self.beyond_gnu()?;
        Some(self.add(Node::Text("?")))
    }

    pub(super) fn concept(&mut self) -> Option<Id> {
        self.beyond_gnu()?;
        self.nested(Self::name)
    }

    /// `struct T::x`, `union T::x` or `enum T::x`
    pub(super) fn elaborated_type(&mut self) -> Option<Id> {
        self.beyond_gnu()?;
        self.at += 2;
        self.name()
    }

    pub(super) fn skip_constraint(&mut self) -> Option<()> {
        if self.eat(b'Q') {
            self.beyond_gnu()?;
            self.expression()?;
        }
        Some(())
    }

    pub(super) fn skip_enable_if(&mut self) -> Option<()> {
        if self.eat_two(b"Ua") {
            let attribute = self.source_name()?;
            self.with_arguments(attribute)?;
            self.beyond_gnu()?;
        }
        Some(())
    }

    pub(super) fn at_unprinted_expression(&self) -> bool {
        match &self.peek_two() {
            b"fL" => self.ahead(2).is_ascii_digit(),
            b"fp" => codes::qualifier(self.ahead(2)).is_some(),
            b"at" => self.form == Form::Short,
            b"dn" | b"mc" | b"rq" | b"rQ" | b"so" | b"te" | b"ti" => true,
            _ => false,
        }
    }

    pub(super) fn unprinted_expression(&mut self) -> Option<Id> {
        self.beyond_gnu()?;
        match &self.next_two()? {
            b"fL" | b"fp" => {
                self.take_while(|byte| byte != b'_');
                self.require(b'_')?;
            }
            b"te" => _ = self.expression()?,
            b"mc" | b"so" => {
                self.ty()?;
                self.expression()?;
                self.take_while(|byte| byte != b'E');
                self.require(b'E')?;
            }
            b"rq" => _ = self.list_until(b'E', Self::requirement)?,
            b"rQ" => {
                self.list_until(b'_', Self::ty)?;
                self.list_until(b'E', Self::requirement)?;
            }
            _ => _ = self.ty()?,
        }
        self.unprinted()
    }

    fn requirement(&mut self) -> Option<Id> {
        match self.next()? {
            b'T' => self.ty(),
            b'Q' => self.expression(),
            b'X' => {
                let expression = self.expression()?;
                self.eat(b'N');
                if self.eat(b'R') {
                    self.concept()?;
                }
                Some(expression)
            }
            _ => None,
        }
    }
}
