//! Types and functions, in C's inside-out syntax.
//!
//! In `void (*f(int))(char)`, what is outermost in the tree stands innermost in the text. So on
//! the way down, each `*`, `[3]`, `(int)` or name waits on a stack. A function or array type
//! writes those that wait inside its own parentheses; any other leaves them for the way back up.

use std::mem;
use std::ops::Range;

use super::Printer;
use super::templates::TemplateScope;
use crate::demangle::Form;
use crate::demangle::tree::{Id, List, Modifier, Node};

#[derive(Clone, Copy, Debug)]
pub(super) struct Declarator {
    part: Part,
    scope: TemplateScope,
    written: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Name(Id),
    Modifier(Modifier),
    Parameters(Id),
    Bounds(Option<Id>),
}

impl Declarator {
    fn is_qualifier(&self) -> bool {
        matches!(self.part, Part::Modifier(Modifier::Qualifier(_)))
    }
}

impl Printer<'_> {
    /// Runs `print` for a type that has nothing to do with those that are under way.
    ///
    /// GNU omits this for the parameters of a lambda and for `decltype`, and so a reference to a
    /// lambda can come out as `{lambda(void (*&)())#1}`.
    pub(super) fn without_declarators(
        &mut self,
        print: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let outer = mem::replace(&mut self.hidden_declarators, self.buffers.declarators.len());
        print(self)?;
        self.hidden_declarators = outer;
        Some(())
    }

    fn push(&mut self, part: Part) {
        self.buffers.declarators.push(Declarator {
            part,
            scope: self.scope,
            written: false,
        });
    }

    /// Prints `inner` while `part` waits, and tells whether `part` is still to be written.
    fn still_waits_after(&mut self, part: Part, inner: Id) -> Option<bool> {
        self.push(part);
        self.node(inner)?;
        Some(!self.buffers.declarators.pop()?.written)
    }

    /// The positions of the declarators that belong to the current type.
    fn visible(&self) -> Range<usize> {
        self.hidden_declarators..self.buffers.declarators.len()
    }

    /// Those of `range` that are not yet written, from the top of the stack.
    fn waiting(&self, range: Range<usize>) -> impl Iterator<Item = &Declarator> {
        self.buffers.declarators[range]
            .iter()
            .rev()
            .filter(|declarator| !declarator.written)
    }

    pub(super) fn function(
        &mut self,
        name: Id,
        signature: Id,
        constraint: Option<Id>,
    ) -> Option<()> {
        if self.form == Form::Short {
            return self.node(name);
        }
        let scope = match self.tree[self.tree.innermost(name)] {
            Node::Template(_, arguments) => self.scope_with(Some(arguments)),
            _ => self.scope,
        };
        self.without_declarators(|printer| {
            printer.push(Part::Name(printer.tree.split_method(name).0));
            printer.in_scope(scope, |printer| match constraint {
                Some(constraint) => printer.pattern("@ requires @", &[signature, constraint]),
                None => printer.node(signature),
            })?;
            printer.buffers.declarators.pop().map(drop)
        })
    }

    pub(super) fn modified(&mut self, id: Id, inner: Id, modifier: Modifier) -> Option<()> {
        match modifier {
            Modifier::Reference | Modifier::RvalueReference => self.reference(id, inner, modifier),
            // `const T` is `int const` also where `T` is `int const`.
            Modifier::Qualifier(_)
                if self
                    .waiting(self.visible())
                    .take_while(|outer| outer.is_qualifier())
                    .any(|outer| outer.part == Part::Modifier(modifier)) =>
            {
                self.node(inner)
            }
            _ => self.with_modifier(inner, modifier),
        }
    }

    /// A reference to a reference is one reference, and `&&` only if both are.
    fn reference(&mut self, id: Id, inner: Id, modifier: Modifier) -> Option<()> {
        let (referent, scope) = self.referent(id, inner)?;
        let (inner, modifier) = match self.tree[referent] {
            Node::Modified(inner, Modifier::Reference) => (inner, Modifier::Reference),
            Node::Modified(inner, Modifier::RvalueReference) => (inner, modifier),
            _ => (inner, modifier),
        };
        self.in_scope(scope, |printer| printer.with_modifier(inner, modifier))
    }

    fn with_modifier(&mut self, inner: Id, modifier: Modifier) -> Option<()> {
        if self.still_waits_after(Part::Modifier(modifier), inner)? {
            self.modifier(modifier)?;
        }
        Some(())
    }

    fn modifier(&mut self, modifier: Modifier) -> Option<()> {
        match modifier {
            Modifier::Pointer => self.out.byte(b'*'),
            Modifier::Reference => self.out.byte(b'&'),
            Modifier::RvalueReference => self.out.text("&&"),
            Modifier::Qualifier(qualifier) => self.out.text(qualifier.text()),
            Modifier::Word(word) => self.pattern(" @", &[word])?,
            Modifier::Vector(size) => self.pattern(" __vector(@)", &[size])?,
            Modifier::MemberOf(class) if self.out.last() == Some(b'(') => {
                self.pattern("@::*", &[class])?
            }
            Modifier::MemberOf(class) => self.pattern(" @::*", &[class])?,
        }
        Some(())
    }

    pub(super) fn function_type(&mut self, signature: Id, result: Option<Id>) -> Option<()> {
        if let Some(result) = result {
            if !self.still_waits_after(Part::Parameters(signature), result)? {
                return Some(());
            }
            self.out.byte(b' ');
        }
        self.parameters(signature, self.visible())
    }

    /// Writes the declarators in `outer`, then the parameters and qualifiers of `signature`.
    fn parameters(&mut self, signature: Id, outer: Range<usize>) -> Option<()> {
        let Node::Signature {
            parameters,
            qualifiers,
            ..
        } = self.tree[signature]
        else {
            return None;
        };
        let unwritten = self.buffers.declarators[outer.clone()]
            .iter()
            .rev()
            .take_while(|declarator| !declarator.written);
        let modifier = unwritten
            .into_iter()
            .find_map(|declarator| match declarator.part {
                Part::Modifier(Modifier::Vector(_)) => None,
                Part::Modifier(modifier) => Some(modifier),
                _ => None,
            });
        if let Some(modifier) = modifier {
            let is_symbol = matches!(
                modifier,
                Modifier::Pointer | Modifier::Reference | Modifier::RvalueReference
            );
            self.out.text(match self.out.last() {
                Some(b' ') => "(",
                Some(b'(' | b'*') if is_symbol => "(",
                _ => " (",
            });
        }
        self.without_declarators(|printer| {
            printer.write_waiting(outer)?;
            printer.out.text(if modifier.is_some() { ")(" } else { "(" });
            let explicit_this = matches!(printer.tree[qualifiers], [only] if matches!(printer.tree[only], Node::ExplicitThis));
            if explicit_this {
                printer.out.text("this ");
            }
            printer.list(parameters)?;
            printer.out.byte(b')');
            printer.qualifiers(qualifiers)
        })
    }

    pub(super) fn qualifiers(&mut self, qualifiers: List) -> Option<()> {
        let tree = self.tree;
        tree[qualifiers]
            .iter()
            .rev()
            .filter(|&&id| !matches!(tree[id], Node::ExplicitThis))
            .try_for_each(|&id| self.node(id))
    }

    /// An array's qualifiers are written as those of its elements.
    pub(super) fn array(&mut self, element: Id, size: Option<Id>) -> Option<()> {
        let outer = self.visible();
        self.push(Part::Bounds(size));
        for position in outer.clone().rev() {
            let declarator = self.buffers.declarators[position];
            if !declarator.is_qualifier() {
                break;
            }
            if !declarator.written {
                self.buffers.declarators[position].written = true;
                self.buffers.declarators.push(declarator);
            }
        }
        self.node(element)?;
        self.write_waiting(outer.start..self.buffers.declarators.len())?;
        self.buffers.declarators.truncate(outer.end);
        Some(())
    }

    /// Writes the declarators in `outer`, then `[size]`.
    fn bounds(&mut self, size: Option<Id>, outer: Range<usize>) -> Option<()> {
        let next = self
            .waiting(outer.clone())
            .next()
            .map(|declarator| declarator.part);
        let (open, close) = match next {
            None => ("", " ["),
            Some(Part::Bounds(_)) => ("", "["),
            Some(_) => (" (", ") ["),
        };
        self.out.text(open);
        self.write_waiting(outer)?;
        self.out.text(close);
        size.map_or(Some(()), |size| self.node(size))?;
        self.out.byte(b']');
        Some(())
    }

    fn write_waiting(&mut self, range: Range<usize>) -> Option<()> {
        for position in range.clone().rev() {
            let Declarator {
                part,
                scope,
                written,
            } = self.buffers.declarators[position];
            if written {
                continue;
            }
            self.buffers.declarators[position].written = true;
            let outer = range.start..position;
            self.in_scope(scope, |printer| match part {
                Part::Name(name) => printer.node(name),
                Part::Modifier(modifier) => printer.modifier(modifier),
                Part::Parameters(signature) => {
                    printer.nested(|printer| printer.parameters(signature, outer))
                }
                Part::Bounds(size) => printer.nested(|printer| printer.bounds(size, outer)),
            })?;
        }
        Some(())
    }
}
