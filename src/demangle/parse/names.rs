//! Names: nested, local and unqualified ones, and substitutions.

use super::{Parser, codes};
use crate::demangle::Form;
use crate::demangle::tree::{Id, Node, Span};

/// GNU leaves a `restrict volatile const &` member function mangled.
const GNU_MAX_METHOD_QUALIFIERS: usize = 3;

impl Parser<'_> {
    pub(super) fn name(&mut self) -> Option<Id> {
        match self.peek_two() {
            [b'N', _] => self.nested_name(),
            [b'Z', _] => self.nested(Self::local_name),
            [b'S', b't'] => {
                self.at += 2;
                let std = self.add(Node::Text("std"));
                let module = match self.peek() {
                    b'S' => Some(self.substitution().filter(|&id| self.is_module(id))?),
                    _ => None,
                };
                self.unscoped_name(Some(std), module)
            }
            [b'S', _] => {
                let known = self.substitution()?;
                self.name_after_substitution(known)
            }
            _ => self.unscoped_name(None, None),
        }
    }

    pub(super) fn name_after_substitution(&mut self, known: Id) -> Option<Id> {
        match self.is_module(known) {
            true => self.unscoped_name(None, Some(known)),
            false => self.with_arguments(known),
        }
    }

    fn unscoped_name(&mut self, std: Option<Id>, module: Option<Id>) -> Option<Id> {
        let name = self.unqualified_name(std, module)?;
        if self.peek() == b'I' {
            self.remember(name);
        }
        self.with_arguments(name)
    }

    fn nested_name(&mut self) -> Option<Id> {
        self.require(b'N')?;
        let qualifiers = if self.eat(b'H') {
            let this = self.add(Node::ExplicitThis);
            self.tree.list(&[this])
        } else {
            let qualifiers = self.function_qualifiers()?;
            self.with_ref_qualifier(qualifiers)
        };
        if qualifiers.len() > GNU_MAX_METHOD_QUALIFIERS {
            self.beyond_gnu()?;
        }
        let name = self.prefix(true)?;
        self.require(b'E')?;
        Some(match qualifiers.is_empty() {
            true => name,
            false => self.add(Node::Method(name, qualifiers)),
        })
    }

    /// The components of a qualified name, up to but without its `E`.
    pub(super) fn prefix(&mut self, substitutable: bool) -> Option<Id> {
        let mut prefix = None;
        loop {
            let longer = match (self.peek_two(), prefix) {
                ([b'D', b'T' | b't'], None) => self.ty()?,
                ([b'T', _], None) => self.template_parameter()?,
                ([b'I', _], Some(template)) => self.with_arguments(template)?,
                // Marks the variable in whose initializer a lambda stands.
                ([b'M', _], _) => {
                    self.at += 1;
                    continue;
                }
                ([b'S', _], _) => match self.substitution()? {
                    module if self.is_module(module) => {
                        self.unqualified_name(prefix, Some(module))?
                    }
                    known if prefix.is_none() => {
                        prefix = Some(known);
                        continue;
                    }
                    _ => return None,
                },
                _ => self.unqualified_name(prefix, None)?,
            };
            if self.peek() == b'E' {
                return Some(longer);
            }
            if substitutable {
                self.remember(longer);
            }
            prefix = Some(longer);
        }
    }

    fn local_name(&mut self) -> Option<Id> {
        self.require(b'Z')?;
        let function = self.inner_encoding()?;
        self.drop_result(function);
        self.require(b'E')?;
        if self.eat(b's') {
            self.discriminator()?;
            let literal = self.add(Node::Text("string literal"));
            return Some(self.add(Node::Local(function, literal)));
        }
        let default_argument = match self.eat(b'd') {
            true => Some(self.index()?),
            false => None,
        };
        let entity = self.name()?;
        if !matches!(self.tree[entity], Node::Lambda { .. } | Node::Unnamed(_)) {
            self.discriminator()?;
        }
        let (mut entity, qualifiers) = self.tree.split_method(entity);
        if let Some(index) = default_argument {
            entity = self.add(Node::InDefaultArgument(index + 1, entity));
        }
        let local = self.add(Node::Local(function, entity));
        Some(match qualifiers.is_empty() {
            true => local,
            false => self.add(Node::Method(local, qualifiers)),
        })
    }

    /// Tells apart local entities of one name, and is not printed.
    fn discriminator(&mut self) -> Option<()> {
        if self.eat(b'_') {
            let long_form = self.eat(b'_');
            if self.number()? >= 10 && long_form {
                self.require(b'_')?;
            }
        }
        Some(())
    }

    pub(super) fn unqualified_name(&mut self, scope: Option<Id>, module: Option<Id>) -> Option<Id> {
        let module = self.module(module)?;
        let friend = self.eat(b'F');
        let mut name = match self.peek_two() {
            [b'0'..=b'9', _] => self.source_name()?,
            [b'a'..=b'z', _] => self.operator_name()?,
            [b'D', b'C'] => {
                self.at += 2;
                let names = self.list_until(b'E', Self::source_name)?;
                let names = self.add(Node::Sequence(names));
                self.pattern("[@]", &[names])
            }
            [b'C' | b'D', _] => self.constructor_or_destructor()?,
            [b'L', _] => {
                self.at += 1;
                let name = self.source_name()?;
                self.discriminator()?;
                name
            }
            [b'U', b'l'] => self.lambda()?,
            [b'U', b't'] => {
                self.at += 2;
                let number = self.index()? + 1;
                let unnamed = self.add(Node::Unnamed(number));
                // Unlike compilers, GNU counts this as a candidate even without its scope.
                self.remember(unnamed)
            }
            _ => return None,
        };
        if let Some(module) = module {
            name = self.add(Node::Attached(name, module));
        }
        name = self.with_tags(name)?;
        if friend {
            name = self.pattern("@[friend]", &[name]);
        }
        Some(match scope {
            Some(scope) => self.add(Node::Scoped(scope, name)),
            None => name,
        })
    }

    pub(super) fn source_name(&mut self) -> Option<Id> {
        let length = self.number()? as usize;
        let text = self.input.get(self.at..)?.get(..length)?;
        let node = match text.strip_prefix(b"_GLOBAL_") {
            Some([b'.' | b'_' | b'$', b'N', ..]) => Node::Text("(anonymous namespace)"),
            _ if length == 0 => return None,
            _ => Node::Source(Span::new(self.at, self.at + length)),
        };
        self.at += length;
        self.class_name = Some(self.add(node));
        self.class_name
    }

    fn operator_name(&mut self) -> Option<Id> {
        let announced = self.eat_two(b"on");
        match self.next_two()? {
            [b'c', b'v'] => {
                if self.in_expression && !announced {
                    self.beyond_gnu()?;
                }
                let ty = self.cast_type(true)?;
                Some(self.add(Node::Conversion(ty)))
            }
            [b'l', b'i'] => self.wrapped("operator\"\" @", Self::source_name),
            [b'v', b'0'..=b'9'] => self.wrapped("operator @", Self::source_name),
            code => Some(self.add(Node::Operator(codes::operator(code)?.0))),
        }
    }

    fn constructor_or_destructor(&mut self) -> Option<Id> {
        let node = match self.next_two()? {
            [b'C', b'1'..=b'5'] => Node::Constructor(self.class_name?),
            [b'C', b'I'] => {
                self.next().filter(|kind| matches!(kind, b'1'..=b'5'))?;
                let own_class = self.class_name;
                self.ty()?;
                Node::Constructor(if self.form == Form::Short {
                    own_class?
                } else {
                    self.class_name?
                })
            }
            [b'D', b'0' | b'1' | b'2' | b'4' | b'5'] => Node::Destructor(self.class_name?),
            _ => return None,
        };
        Some(self.add(node))
    }

    fn lambda(&mut self) -> Option<Id> {
        self.at += 2;
        let head = self.template_head()?;
        self.skip_constraint()?;
        let parameters = self.parameters()?;
        self.skip_constraint()?;
        self.require(b'E')?;
        let number = self.index()? + 1;
        Some(self.add(Node::Lambda {
            head,
            parameters,
            number,
        }))
    }

    fn with_tags(&mut self, mut name: Id) -> Option<Id> {
        let class_name = self.class_name;
        while self.eat(b'B') {
            let tag = self.source_name()?;
            name = self.add(Node::Tagged(name, tag));
        }
        self.class_name = class_name;
        Some(name)
    }

    /// Extends `module` by the parts that follow, if any do.
    pub(super) fn module(&mut self, mut module: Option<Id>) -> Option<Option<Id>> {
        while self.eat(b'W') {
            let partition = self.eat(b'P');
            let part = self.source_name()?;
            let path = match (module, partition) {
                (None, false) => part,
                (None, true) => self.pattern(":@", &[part]),
                (Some(parent), false) => self.pattern("@.@", &[parent, part]),
                (Some(parent), true) => self.pattern("@:@", &[parent, part]),
            };
            let longer = self.add(Node::Module(path));
            module = Some(self.remember(longer));
        }
        Some(module)
    }

    fn is_module(&self, id: Id) -> bool {
        matches!(self.tree[id], Node::Module(_))
    }

    pub(super) fn substitution(&mut self) -> Option<Id> {
        self.require(b'S')?;
        if self.peek().is_ascii_lowercase() {
            return self.abbreviation();
        }
        let mut index = 0_usize;
        if !self.eat(b'_') {
            while !self.eat(b'_') {
                let digit = self.next().filter(|byte| !byte.is_ascii_lowercase())?;
                let digit = char::from(digit).to_digit(36)?;
                index = index.checked_mul(36)?.checked_add(digit as usize)?;
            }
            index = index.checked_add(1)?;
        }
        let known = self.buffers.substitutions.get(index).copied();
        // Compilers disagree on the candidates, and a short name seldom shows one.
        known.or_else(|| self.unprinted())
    }

    fn abbreviation(&mut self) -> Option<Id> {
        let text = match self.next()? {
            b't' => "std",
            code => {
                let class = codes::abbreviation(code)?;
                self.class_name = Some(self.add(Node::Text(class.constructor)));
                match self.peek_two() {
                    [b'C' | b'D', b'0'..=b'9' | b'I'] => class.expanded,
                    _ => class.usual,
                }
            }
        };
        let name = self.add(Node::Abbreviation(text));
        if self.peek() != b'B' {
            return Some(name);
        }
        let tagged = self.with_tags(name)?;
        Some(self.remember(tagged))
    }
}
