//! Expressions, as found in `decltype` and in template arguments.

use std::mem;

use super::{Parser, ScopeSyntax, codes};
use crate::demangle::tree::{Id, Node};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<Id> {
        let outer = mem::replace(&mut self.in_expression, true);
        let expression = self.nested(|parser| match parser.peek_two() {
            [b'L', _] => parser.literal(),
            [b'T', _] => parser.template_parameter(),
            [b'0'..=b'9', _] | [b'o', b'n'] => parser.simple_name(None),
            [b'u', _] => parser.vendor_expression(),
            _ if parser.at_unprinted_expression() => parser.unprinted_expression(),
            _ => parser.operation(),
        });
        self.in_expression = outer;
        expression
    }

    fn operation(&mut self) -> Option<Id> {
        match &self.next_two()? {
            b"sr" => self.unresolved_name(),
            b"fp" => self.function_parameter(),
            b"cl" => self.call(),
            b"cv" => self.cast(),
            b"ad" => self.address(),
            b"dt" => self.member_access("$.$"),
            b"pt" => self.member_access("$->$"),
            b"cc" => self.named_cast("const_cast<@>(@)"),
            b"dc" => self.named_cast("dynamic_cast<@>(@)"),
            b"rc" => self.named_cast("reinterpret_cast<@>(@)"),
            b"sc" => self.named_cast("static_cast<@>(@)"),
            b"st" => self.wrapped("sizeof (@)", Self::ty),
            b"pp" if self.eat(b'_') => self.apply("++$"),
            b"mm" if self.eat(b'_') => self.apply("--$"),
            b"nw" | b"na" => self.new_expression(),
            b"il" => self.braced(None),
            b"tl" => self.ty().and_then(|ty| self.braced(Some(ty))),
            &[b'd', kind @ (b'i' | b'x' | b'X')] => self.designated(kind),
            &[b'f', kind @ (b'l' | b'r' | b'L' | b'R')] => self.fold(kind),
            &[b's', kind @ (b'p' | b'Z' | b'P')] => self.pack_operation(kind),
            &code => self.apply(codes::operator(code)?.1),
        }
    }

    /// Reads an expression for each place in `pattern`.
    fn apply(&mut self, pattern: &'static str) -> Option<Id> {
        let end = self.buffers.open_items.len()
            + pattern
                .bytes()
                .filter(|byte| matches!(byte, b'$' | b'@'))
                .count();
        let operands = self.list(
            |parser| parser.buffers.open_items.len() == end,
            Self::expression,
        )?;
        Some(self.add(Node::Pattern(pattern, operands)))
    }

    pub(super) fn expressions_until(&mut self, terminator: u8) -> Option<Id> {
        let list = self.list_until(terminator, Self::expression)?;
        Some(self.add(Node::Sequence(list)))
    }

    pub(super) fn literal(&mut self) -> Option<Id> {
        self.require(b'L')?;
        if self.eat_two(b"_Z") || self.eat(b'Z') {
            let entity = self.inner_encoding()?;
            self.require(b'E')?;
            return Some(entity);
        }
        let ty = self.ty()?;
        if self.eat(b'E') {
            return match self.tree[ty] {
                Node::Builtin(codes::NULLPTR, _) => Some(ty),
                _ => self.unprinted(),
            };
        }
        let negative = self.eat(b'n');
        let digits = self.take_while(|byte| byte != b'E');
        self.require(b'E')?;
        Some(self.add(Node::Literal {
            ty,
            negative,
            digits,
        }))
    }

    fn simple_name(&mut self, scope: Option<Id>) -> Option<Id> {
        if self.peek_two() == *b"dn" {
            return self.unprinted_expression();
        }
        let name = self.unqualified_name(scope, None)?;
        self.with_arguments(name)
    }

    fn unresolved_name(&mut self) -> Option<Id> {
        let could_be_levels = matches!(self.peek(), b'0'..=b'9' | b'a'..=b'z' | b'C' | b'U' | b'L');
        let scope = if could_be_levels && self.scope_syntax != ScopeSyntax::Type {
            self.scope_syntax = ScopeSyntax::Levels;
            let levels = self.prefix(false)?;
            self.require(b'E')?;
            levels
        } else {
            self.ty()?
        };
        self.simple_name(Some(scope))
    }

    fn function_parameter(&mut self) -> Option<Id> {
        let number = if self.eat(b'T') { 0 } else { self.index()? + 1 };
        Some(self.add(Node::Parameter(number)))
    }

    fn call(&mut self) -> Option<Id> {
        let mut callee = self.expression()?;
        if let Node::Function { name, .. } = self.tree[callee] {
            callee = name;
        }
        let arguments = self.expressions_until(b'E')?;
        Some(self.pattern("$$", &[callee, arguments]))
    }

    /// `&A::f` loses its parameters, but not `&f`, `&A::f<T>` or a `const` member.
    fn address(&mut self) -> Option<Id> {
        let mut operand = self.expression()?;
        if let Node::Function { name, .. } = self.tree[operand]
            && let Node::Scoped(..) = self.tree[name]
        {
            operand = name;
        }
        Some(self.pattern("&$", &[operand]))
    }

    fn cast(&mut self) -> Option<Id> {
        let ty = self.cast_type(false)?;
        let operand = match self.eat(b'_') {
            true => self.expressions_until(b'E')?,
            false => self.expression()?,
        };
        Some(self.pattern("(@)$", &[ty, operand]))
    }

    fn named_cast(&mut self, pattern: &'static str) -> Option<Id> {
        let parts = [self.ty()?, self.expression()?];
        Some(self.pattern(pattern, &parts))
    }

    fn member_access(&mut self, pattern: &'static str) -> Option<Id> {
        let object = self.expression()?;
        let member = match &self.peek_two() {
            b"gs" | b"sr" => self.expression()?,
            [b'L', b'_' | b'Z'] => self.beyond_gnu().and_then(|()| self.literal())?,
            _ => self.simple_name(None)?,
        };
        Some(self.pattern(pattern, &[object, member]))
    }

    /// GNU writes `new` for `new[]` too.
    fn new_expression(&mut self) -> Option<Id> {
        let new = if self.eat(b'_') {
            self.wrapped("new @", Self::ty)?
        } else {
            let parts = [self.expressions_until(b'_')?, self.ty()?];
            self.pattern("new $ @", &parts)
        };
        let initializer = match &self.peek_two() {
            b"il" => self.expression()?,
            b"pi" => {
                self.at += 2;
                self.expressions_until(b'E')?
            }
            _ => return self.require(b'E').map(|()| new),
        };
        Some(self.pattern("@$", &[new, initializer]))
    }

    fn braced(&mut self, ty: Option<Id>) -> Option<Id> {
        let elements = self.list_until(b'E', Self::expression)?;
        Some(self.add(Node::Braced(ty, elements)))
    }

    fn designated(&mut self, kind: u8) -> Option<Id> {
        let designator = match kind {
            b'i' => self.wrapped(".@", |parser| parser.unqualified_name(None, None))?,
            b'x' => self.apply("[@]")?,
            _ => self.apply("[@ ... @]")?,
        };
        let chained = matches!(self.peek_two(), [b'd', b'i' | b'x' | b'X']);
        let value = self.expression()?;
        Some(self.pattern(if chained { "@@" } else { "@=$" }, &[designator, value]))
    }

    fn fold(&mut self, kind: u8) -> Option<Id> {
        let (symbol, _) = codes::operator(self.next_two()?)?;
        let operator = self.add(Node::Text(symbol));
        let first = self.expression()?;
        let fold = match kind {
            b'l' => self.pattern("(...@$)", &[operator, first]),
            b'r' => self.pattern("($@...)", &[first, operator]),
            _ => {
                let second = self.expression()?;
                self.pattern("($@...@$)", &[first, operator, operator, second])
            }
        };
        Some(self.add(Node::Fold(fold)))
    }

    fn pack_operation(&mut self, kind: u8) -> Option<Id> {
        let node = match kind {
            b'p' => Node::Expansion(self.expression()?),
            b'Z' => Node::PackSize(self.expression()?),
            _ => Node::ArgumentCount(self.template_arguments()?),
        };
        Some(self.add(node))
    }

    fn vendor_expression(&mut self) -> Option<Id> {
        self.require(b'u')?;
        let name = self.source_name()?;
        let arguments = self.template_arguments()?;
        let arguments = self.add(Node::Sequence(arguments));
        Some(self.pattern("@(@)", &[name, arguments]))
    }
}
