//! Replaces template parameters by their arguments, and expands packs.

use std::mem;

use super::Printer;
use crate::demangle::tree::{Id, List, Modifier, Node};

/// The function templates whose signatures are being printed: the innermost [`Frame`], if any.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TemplateScope(Option<u32>);

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    arguments: List,
    outer: TemplateScope,
}

/// What a parameter stands for if its argument is a pack.
#[derive(Clone, Copy)]
pub(super) enum PackElement {
    Nth(usize),
    All,
}

impl Printer<'_> {
    pub(super) fn in_scope(
        &mut self,
        scope: TemplateScope,
        print: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let outer = mem::replace(&mut self.scope, scope);
        print(self)?;
        self.scope = outer;
        Some(())
    }

    pub(super) fn scope_with(&mut self, arguments: Option<List>) -> TemplateScope {
        let Some(arguments) = arguments else {
            return self.scope;
        };
        let position = self.buffers.frames.len() as u32;
        self.buffers.frames.push(Frame {
            arguments,
            outer: self.scope,
        });
        TemplateScope(Some(position))
    }

    fn frame(&self, scope: TemplateScope) -> Option<Frame> {
        self.buffers.frames.get(scope.0? as usize).copied()
    }

    fn argument(&self, frame: Frame, index: u32) -> Option<Id> {
        let argument = *self.tree[frame.arguments].get(index as usize)?;
        match (self.tree[argument], self.pack_element) {
            (Node::Pack(elements), PackElement::Nth(n)) => self.tree[elements].get(n).copied(),
            _ => Some(argument),
        }
    }

    pub(super) fn template_parameter(&mut self, index: u32) -> Option<()> {
        if let Some(head) = self.lambda_head {
            self.lambda_parameter(head, index as usize);
            return Some(());
        }
        let frame = self.frame(self.scope)?;
        let argument = self.argument(frame, index)?;
        self.in_scope(frame.outer, |printer| printer.node(argument))
    }

    /// What `reference` to `inner` refers to, and the scope to print it in.
    ///
    /// A substitution can carry `T` into the signature of another function. GNU reads it there as
    /// that function's `T`, but reads `T&` and `T&&` as in the scope where it first printed one.
    pub(super) fn referent(&mut self, reference: Id, inner: Id) -> Option<(Id, TemplateScope)> {
        let (Node::TemplateParameter(index), None) = (self.tree[inner], self.lambda_head) else {
            return Some((inner, self.scope));
        };
        let visits = &mut self.buffers.visits;
        let within_itself =
            visits[inner.index()].active > 0 || visits[reference.index()].active > 1;
        let first_scope = *visits[inner.index()].first_scope.get_or_insert(self.scope);
        let scope = if within_itself {
            self.scope
        } else {
            first_scope
        };
        Some((self.argument(self.frame(scope)?, index)?, scope))
    }

    pub(super) fn expansion(&mut self, pattern: Id) -> Option<()> {
        let length = match self.lambda_head {
            Some(_) => None,
            None => self.pack_length(pattern)?,
        };
        let Some(length) = length else {
            return self.pattern("$...", &[pattern]);
        };
        for n in 0..length {
            if n > 0 {
                self.out.text(", ");
            }
            // As in GNU, this outlasts the expansion.
            self.pack_element = PackElement::Nth(n);
            self.node(pattern)?;
        }
        Some(())
    }

    /// The length of the first pack that `id` names, if it names any.
    pub(super) fn pack_length(&mut self, id: Id) -> Option<Option<usize>> {
        let tree = self.tree;
        let (nodes, list) = match tree[id] {
            Node::TemplateParameter(index) => {
                let arguments = &tree[self.frame(self.scope)?.arguments];
                return Some(
                    match arguments
                        .get(index as usize)
                        .map(|&argument| tree[argument])
                    {
                        Some(Node::Pack(elements)) => Some(elements.len()),
                        _ => None,
                    },
                );
            }
            Node::Pattern(_, list)
            | Node::Pack(list)
            | Node::Sequence(list)
            | Node::ArgumentCount(list) => ([None, None], list),
            Node::Template(first, list) | Node::Method(first, list) => ([Some(first), None], list),
            Node::Braced(first, list)
            | Node::Signature {
                result: first,
                parameters: list,
                ..
            } => ([first, None], list),
            Node::Scoped(first, second)
            | Node::Local(first, second)
            | Node::Function {
                name: first,
                signature: second,
                ..
            }
            | Node::Constrained(first, second)
            | Node::Modified(second, Modifier::MemberOf(first) | Modifier::Vector(first)) => {
                ([Some(first), Some(second)], List::default())
            }
            Node::Array { element, size } => ([size, Some(element)], List::default()),
            Node::Modified(only, _)
            | Node::Conversion(only)
            | Node::Fold(only)
            | Node::PackSize(only)
            | Node::Literal { ty: only, .. } => ([Some(only), None], List::default()),
            _ => return Some(None),
        };
        for &child in nodes.iter().flatten().chain(&tree[list]) {
            if let Some(length) = self.nested(|printer| printer.pack_length(child))? {
                return Some(Some(length));
            }
        }
        Some(None)
    }
}
