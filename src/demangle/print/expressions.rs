//! The expressions that need more than a pattern.

use std::mem;

use super::Printer;
use super::templates::PackElement;
use crate::demangle::tree::{Id, LiteralStyle, Node};

impl Printer<'_> {
    pub(super) fn operand(&mut self, id: Id) -> Option<()> {
        match self.tree[id] {
            Node::Source(_)
            | Node::Text(_)
            | Node::Scoped(..)
            | Node::Braced(..)
            | Node::Parameter(_) => self.node(id),
            _ => self.pattern("(@)", &[id]),
        }
    }

    pub(super) fn expression(&mut self, id: Id) -> Option<()> {
        match self.tree[id] {
            Node::Parameter(0) => self.out.text("this"),
            Node::Parameter(number) => self.out.numbered("{parm#", number, "}"),
            Node::Literal {
                ty,
                negative,
                digits,
            } => self.literal(ty, negative, digits.of(self.mangled))?,
            Node::Braced(ty, elements) => {
                ty.map_or(Some(()), |ty| self.node(ty))?;
                self.out.byte(b'{');
                self.list(elements)?;
                self.out.byte(b'}');
            }
            Node::Fold(fold) => {
                let outer = mem::replace(&mut self.pack_element, PackElement::All);
                self.node(fold)?;
                self.pack_element = outer;
            }
            Node::PackSize(pack) => {
                let length = self.pack_length(pack)?.unwrap_or(0);
                self.out.numbered("", length, "");
            }
            Node::ArgumentCount(arguments) => {
                let mut count = 0;
                for &argument in &self.tree[arguments] {
                    count += match self.tree[argument] {
                        Node::Expansion(pattern) => self.pack_length(pattern)?.unwrap_or(0),
                        _ => 1,
                    };
                }
                self.out.numbered("", count, "");
            }
            _ => return None,
        }
        Some(())
    }

    fn literal(&mut self, ty: Id, negative: bool, digits: &[u8]) -> Option<()> {
        let style = match self.tree[ty] {
            Node::Builtin(_, style) => style,
            _ => LiteralStyle::Cast,
        };
        let (open, close) = match style {
            LiteralStyle::Bool if !negative && matches!(digits, b"0" | b"1") => {
                self.out.text(if digits == b"0" { "false" } else { "true" });
                return Some(());
            }
            LiteralStyle::Int => ("", ""),
            LiteralStyle::Unsigned => ("", "u"),
            LiteralStyle::Long => ("", "l"),
            LiteralStyle::UnsignedLong => ("", "ul"),
            LiteralStyle::LongLong => ("", "ll"),
            LiteralStyle::UnsignedLongLong => ("", "ull"),
            LiteralStyle::Float => self.pattern("(@)", &[ty]).map(|()| ("[", "]"))?,
            LiteralStyle::Bool | LiteralStyle::Cast => {
                self.pattern("(@)", &[ty]).map(|()| ("", ""))?
            }
        };
        if negative {
            self.out.byte(b'-');
        }
        self.out.text(open);
        self.out.bytes(digits);
        self.out.text(close);
        Some(())
    }
}
