//! Types.

use std::mem;

use super::{Parser, codes};
use crate::demangle::tree::{Id, List, LiteralStyle, Modifier, Node};

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Option<Id> {
        if let Some(builtin) = codes::builtin(self.peek()) {
            self.at += 1;
            return Some(self.add(builtin));
        }
        self.nested(Self::compound_type)
    }

    fn compound_type(&mut self) -> Option<Id> {
        let ty = match self.peek_two() {
            [b'P', _] => self.modified(Modifier::Pointer),
            [b'R', _] => self.modified(Modifier::Reference),
            [b'O', _] => self.modified(Modifier::RvalueReference),
            [b'K' | b'V' | b'r', _] => self.qualified_type(),
            [b'F', _] | [b'D', b'o' | b'O' | b'w' | b'x'] => self.function_type(),
            [b'A', _] => self.array_type(),
            [b'M' | b'C' | b'G', _] | [b'U', b'0'..=b'9'] | [b'D', b'v'] => self.annotated_type(),
            [b'T', b's' | b'u' | b'e'] => self.elaborated_type(),
            [b'T', _] => self.parameter_type(),
            [b'u', _] => self.vendor_type(),
            [b'D', b'T' | b't' | b'p'] => self.computed_type(),
            [b'D', _] => return self.d_builtin(),
            [b'S', second] if second != b't' => {
                let known = self.substitution()?;
                match self.name_after_substitution(known)? {
                    name if name == known => return Some(known),
                    name => Some(name),
                }
            }
            _ => self.name(),
        }?;
        Some(self.remember(ty))
    }

    /// The type of a cast or, with `in_conversion`, of a conversion operator.
    pub(super) fn cast_type(&mut self, in_conversion: bool) -> Option<Id> {
        let outer = mem::replace(&mut self.in_conversion, in_conversion);
        let ty = self.ty();
        self.in_conversion = outer;
        ty
    }

    fn modified(&mut self, modifier: Modifier) -> Option<Id> {
        self.at += 1;
        let inner = self.ty()?;
        Some(self.add(Node::Modified(inner, modifier)))
    }

    /// All the qualifiers together make one candidate for substitution.
    fn qualified_type(&mut self) -> Option<Id> {
        let start = self.at;
        let letters = self.take_while(|code| codes::qualifier(code).is_some());
        if let [b'F', _] | [b'D', b'o' | b'O' | b'w' | b'x'] = self.peek_two() {
            self.at = start;
            return self.function_type();
        }
        let mut ty = self.ty()?;
        for &code in letters.of(self.input).iter().rev() {
            ty = self.add(Node::Modified(
                ty,
                Modifier::Qualifier(codes::qualifier(code)?),
            ));
        }
        Some(ty)
    }

    /// A type that follows its modifier's own class, size or name.
    fn annotated_type(&mut self) -> Option<Id> {
        let modifier = match self.next()? {
            b'M' => Modifier::MemberOf(self.ty()?),
            b'C' => Modifier::Word(self.add(Node::Text("_Complex"))),
            b'G' => Modifier::Word(self.add(Node::Text("_Imaginary"))),
            b'U' => {
                let name = self.source_name()?;
                Modifier::Word(self.with_arguments(name)?)
            }
            _ => {
                self.require(b'v')?;
                self.eat(b'_');
                Modifier::Vector(self.dimension()?)
            }
        };
        let inner = self.ty()?;
        Some(self.add(Node::Modified(inner, modifier)))
    }

    fn array_type(&mut self) -> Option<Id> {
        self.require(b'A')?;
        let size = match self.eat(b'_') {
            true => None,
            false => Some(self.dimension()?),
        };
        let element = self.ty()?;
        Some(self.add(Node::Array { element, size }))
    }

    fn dimension(&mut self) -> Option<Id> {
        let size = if self.peek().is_ascii_digit() {
            let digits = self.take_while(|byte| byte.is_ascii_digit());
            self.add(Node::Source(digits))
        } else {
            self.expression()?
        };
        self.require(b'_')?;
        Some(size)
    }

    fn computed_type(&mut self) -> Option<Id> {
        if self.next_two()? == *b"Dp" {
            let pattern = self.ty()?;
            return Some(self.add(Node::Expansion(pattern)));
        }
        let ty = self.wrapped("decltype (@)", Self::expression)?;
        self.require(b'E')?;
        Some(ty)
    }

    fn vendor_type(&mut self) -> Option<Id> {
        self.require(b'u')?;
        let name = self.wrapped("@", Self::source_name)?;
        // To GNU, the arguments of clang's `__decay<T>` are a pack that follows the type.
        match self.beyond_gnu() {
            Some(()) => self.with_arguments(name),
            None => Some(name),
        }
    }

    fn d_builtin(&mut self) -> Option<Id> {
        match self.next_two()? {
            [_, b'F'] if self.input.get(self.at..)?.starts_with(b"16b") => {
                self.at += 3;
                Some(self.add(Node::Builtin("std::bfloat16_t", LiteralStyle::Float)))
            }
            [_, b'F'] => {
                let bits = self.number()?;
                let bits = self.add(Node::Number(bits));
                match self.next()? {
                    b'_' => Some(self.pattern("_Float@", &[bits])),
                    b'x' => Some(self.pattern("_Float@x", &[bits])),
                    _ => None,
                }
            }
            [_, b'B' | b'U'] => self.dimension().and_then(|_| self.unprinted()),
            [_, b'k' | b'K'] => self.nested(Self::concept),
            [_, code] => Some(self.add(codes::d_builtin(code)?)),
        }
    }

    fn function_type(&mut self) -> Option<Id> {
        let qualifiers = self.function_qualifiers()?;
        self.require(b'F')?;
        // `extern "C"` is not printed.
        self.eat(b'Y');
        let result = Some(self.ty()?);
        let parameters = self.parameters()?;
        let qualifiers = self.with_ref_qualifier(qualifiers);
        self.require(b'E')?;
        Some(self.add(Node::Signature {
            result,
            parameters,
            qualifiers,
        }))
    }

    /// One type or more, where a lone `void` means none.
    pub(super) fn parameters(&mut self) -> Option<List> {
        let ends = |parser: &mut Self| {
            matches!(
                parser.peek_two(),
                [0 | b'E' | b'.' | b'Q', _] | [b'R' | b'O', b'E']
            )
        };
        let types = self.list(ends, Self::ty)?;
        match self.tree[types] {
            [] => None,
            [only] if matches!(self.tree[only], Node::Builtin(codes::VOID, _)) => {
                Some(List::default())
            }
            _ => Some(types),
        }
    }

    /// What follows a function's parameters when printed, last first.
    pub(super) fn function_qualifiers(&mut self) -> Option<List> {
        let ends = |parser: &mut Self| {
            !matches!(
                parser.peek_two(),
                [b'K' | b'V' | b'r', _] | [b'D', b'o' | b'O' | b'w' | b'x']
            )
        };
        self.list(ends, Self::function_qualifier)
    }

    fn function_qualifier(&mut self) -> Option<Id> {
        if let Some(qualifier) = codes::qualifier(self.next()?) {
            return Some(self.add(Node::Text(qualifier.text())));
        }
        let specification = match self.next()? {
            b'o' => return Some(self.add(Node::Text(" noexcept"))),
            b'x' => return Some(self.add(Node::Text(" transaction_safe"))),
            b'O' => self.wrapped(" noexcept(@)", Self::expression)?,
            _ => {
                let types = self.parameters()?;
                let types = self.add(Node::Sequence(types));
                self.pattern(" throw(@)", &[types])
            }
        };
        self.require(b'E')?;
        Some(specification)
    }

    pub(super) fn with_ref_qualifier(&mut self, qualifiers: List) -> List {
        let text = match self.peek() {
            b'R' => " &",
            b'O' => " &&",
            _ => return qualifiers,
        };
        self.at += 1;
        let reference = self.add(Node::Text(text));
        self.tree.prepend(reference, qualifiers)
    }
}
