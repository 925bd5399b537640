//! Names, in both forms.

use super::Printer;
use crate::demangle::Form;
use crate::demangle::tree::{Id, List, Node};

impl Printer<'_> {
    pub(super) fn name(&mut self, id: Id) -> Option<()> {
        match (self.tree[id], self.form) {
            (Node::Abbreviation(text), Form::Full) => self.out.text(text),
            (Node::Abbreviation(text), Form::Short) => self.out.text(text.split('<').next()?),
            (Node::Tagged(name, tag), Form::Full) => self.pattern("@[abi:@]", &[name, tag])?,
            (Node::Method(name, qualifiers), Form::Full) => {
                self.node(name)?;
                self.qualifiers(qualifiers)?;
            }
            (Node::Tagged(name, _) | Node::Method(name, _), Form::Short) => self.node(name)?,
            (Node::Clone(function, suffix), form) => {
                let (open, close) = if form == Form::Full {
                    (" [clone ", "]")
                } else {
                    ("", "")
                };
                self.node(function)?;
                self.out.text(open);
                self.out.bytes(suffix.of(self.mangled));
                self.out.text(close);
            }
            (
                Node::Lambda {
                    head,
                    parameters,
                    number,
                },
                Form::Full,
            ) => self.lambda(head, parameters, number)?,
            (Node::Lambda { number, .. }, Form::Short) => {
                self.out.numbered("{lambda#", number, "}")
            }
            (Node::Unnamed(number), _) => self.out.numbered("{unnamed type#", number, "}"),
            (Node::Number(number), _) => self.out.numbered("", number, ""),
            (Node::InDefaultArgument(number, name), _) => {
                self.out.numbered("{default arg#", number, "}::");
                self.node(name)?;
            }
            (Node::Constructor(inner) | Node::Module(inner) | Node::Declaration(inner, _), _) => {
                self.node(inner)?
            }
            (Node::Destructor(class), _) => self.pattern("~@", &[class])?,
            (Node::Operator(symbol), _) => {
                self.out.text("operator");
                self.out.text(symbol);
            }
            (Node::Conversion(ty), _) => {
                self.out.text("operator ");
                // The type refers to the operator's own arguments, which come after it.
                let scope = self.scope_with(self.enclosing_arguments);
                self.in_scope(scope, |printer| printer.node(ty))?;
            }
            (Node::Attached(name, module), _) => {
                self.node(name)?;
                self.out.byte(b'@');
                self.node(module)?;
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn scoped(&mut self, scope: Id, name: Id) -> Option<()> {
        self.node(scope)?;
        self.out.text("::");
        match self
            .nameless_class(scope)
            .map(|class| (class, self.tree[name]))
        {
            Some((class, Node::Constructor(_))) => self.node(class),
            Some((class, Node::Destructor(_))) => self.pattern("~@", &[class]),
            _ => self.node(name),
        }
    }

    /// GNU names a lambda's destructor after whatever identifier came last. Short names do better.
    fn nameless_class(&self, scope: Id) -> Option<Id> {
        let class = match self.tree[scope] {
            _ if self.form == Form::Full => return None,
            Node::Scoped(_, last) => last,
            _ => scope,
        };
        matches!(self.tree[class], Node::Lambda { .. } | Node::Unnamed(_)).then_some(class)
    }

    pub(super) fn template(&mut self, name: Id, arguments: List) -> Option<()> {
        let outer = self.enclosing_arguments.replace(arguments);
        self.without_declarators(|printer| {
            printer.node(name)?;
            if printer.form == Form::Full {
                printer.angle_bracket(b'<');
                printer.list(arguments)?;
                printer.angle_bracket(b'>');
            }
            Some(())
        })?;
        self.enclosing_arguments = outer;
        Some(())
    }

    fn angle_bracket(&mut self, bracket: u8) {
        if self.out.last() == Some(bracket) {
            self.out.byte(b' ');
        }
        self.out.byte(bracket);
    }

    fn lambda(&mut self, head: List, parameters: List, number: u32) -> Option<()> {
        let (head, outer) = (&self.tree[head], self.lambda_head);
        self.out.text("{lambda");
        for (index, &declaration) in head.iter().enumerate() {
            self.out.text(if index == 0 { "<" } else { ", " });
            self.lambda_head = Some(&head[..index]);
            self.node(declaration)?;
            self.out.byte(b' ');
            self.lambda_parameter(head, index);
        }
        self.out.text(if head.is_empty() { "(" } else { ">(" });
        self.lambda_head = Some(head);
        self.list(parameters)?;
        self.lambda_head = outer;
        self.out.numbered(")#", number, "}");
        Some(())
    }

    /// The mangled name keeps no names for a lambda's template parameters, so they get numbers.
    pub(super) fn lambda_parameter(&mut self, head: &[Id], index: usize) {
        match head.get(index).map(|&declaration| self.tree[declaration]) {
            Some(Node::Declaration(_, prefix)) => self.out.numbered(prefix, index, ""),
            _ => self.out.numbered("auto:", index + 1, ""),
        }
    }
}
