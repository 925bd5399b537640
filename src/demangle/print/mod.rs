//! Writes a [`Tree`] in GNU's spelling, or as a short name.
//!
//! Methods return `None` if the name refers to an argument that it lacks, or outgrows a limit.

mod declarators;
mod expressions;
mod names;
mod output;
mod templates;

use self::declarators::Declarator;
use self::output::Output;
use self::templates::{Frame, PackElement, TemplateScope};
use super::Form;
use super::budget::{Budget, MAX_OUTPUT};
use super::tree::{Id, List, Node, Tree};

/// GNU gives up on a node that is met a third time within itself.
const GNU_MAX_REENTRIES: u8 = 2;

/// The printer's working memory, kept from name to name.
#[derive(Debug, Default)]
pub(super) struct Buffers {
    declarators: Vec<Declarator>,
    frames: Vec<Frame>,
    /// One for each node.
    visits: Vec<Visit>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Visit {
    /// How many prints of the node are under way.
    active: u8,
    /// Of a template parameter: the scope in which a reference to it was first printed.
    first_scope: Option<TemplateScope>,
}

/// Appends the name at `root`. After a failure, `out` may hold a part of it.
pub(super) fn print(
    mangled: &[u8],
    form: Form,
    tree: &Tree,
    root: Id,
    buffers: &mut Buffers,
    out: &mut Vec<u8>,
) -> Option<()> {
    buffers.declarators.clear();
    buffers.frames.clear();
    buffers.visits.clear();
    buffers.visits.resize(tree.len(), Visit::default());
    let mut printer = Printer {
        mangled,
        form,
        tree,
        buffers,
        out: Output::new(out),
        budget: Budget::default(),
        hidden_declarators: 0,
        scope: TemplateScope::default(),
        enclosing_arguments: None,
        pack_element: PackElement::Nth(0),
        lambda_head: None,
    };
    printer.node(root)
}

struct Printer<'a> {
    mangled: &'a [u8],
    form: Form,
    tree: &'a Tree,
    buffers: &'a mut Buffers,
    out: Output<'a>,
    budget: Budget,
    /// So many declarators belong to types around the current argument or parameter list.
    hidden_declarators: usize,
    scope: TemplateScope,
    /// The arguments of the innermost template whose name is being printed.
    enclosing_arguments: Option<List>,
    pack_element: PackElement,
    /// Within a lambda's signature: the template parameters that it has declared.
    lambda_head: Option<&'a [Id]>,
}

impl Printer<'_> {
    fn node(&mut self, id: Id) -> Option<()> {
        // Most nodes are plain text and need no bookkeeping.
        match self.tree[id] {
            Node::Source(span) => self.out.bytes(span.of(self.mangled)),
            Node::Text(text) | Node::Builtin(text, _) => self.out.text(text),
            _ => {
                let active = self.buffers.visits[id.index()].active;
                if active == GNU_MAX_REENTRIES || self.out.len() > MAX_OUTPUT {
                    return None;
                }
                self.buffers.visits[id.index()].active = active + 1;
                self.nested(|printer| printer.compound(id))?;
                self.buffers.visits[id.index()].active = active;
            }
        }
        Some(())
    }

    fn compound(&mut self, id: Id) -> Option<()> {
        match self.tree[id] {
            Node::Pattern(pattern, parts) => self.pattern(pattern, &self.tree[parts]),
            Node::Sequence(items) | Node::Pack(items) => self.list(items),
            Node::Scoped(scope, name) | Node::Local(scope, name) => self.scoped(scope, name),
            Node::Template(name, arguments) => self.template(name, arguments),
            Node::Function {
                name,
                signature,
                constraint,
            } => self.function(name, signature, constraint),
            Node::Constrained(subject, constraint) => {
                self.pattern("@ requires @", &[subject, constraint])
            }
            Node::Modified(inner, modifier) => self.modified(id, inner, modifier),
            Node::Signature { result, .. } => self.function_type(id, result),
            Node::Array { element, size } => self.array(element, size),
            Node::TemplateParameter(index) => self.template_parameter(index),
            Node::Expansion(pattern) => self.expansion(pattern),
            Node::Parameter(_)
            | Node::Literal { .. }
            | Node::Braced(..)
            | Node::Fold(_)
            | Node::PackSize(_)
            | Node::ArgumentCount(_) => self.expression(id),
            _ => self.name(id),
        }
    }

    /// Runs one level of a walk over the tree, within the limits on depth and work.
    fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.budget.descend()?;
        let result = walk(self);
        self.budget.ascend();
        result
    }

    fn pattern(&mut self, pattern: &str, parts: &[Id]) -> Option<()> {
        let mut parts = parts.iter().copied();
        for byte in pattern.bytes() {
            match byte {
                b'@' => self.node(parts.next()?)?,
                b'$' => self.operand(parts.next()?)?,
                _ => self.out.byte(byte),
            }
        }
        Some(())
    }

    /// Empty packs lose their commas only at the end of a list: `f<, int>` but `f<int>`.
    fn list(&mut self, items: List) -> Option<()> {
        let Some((&first, rest)) = self.tree[items].split_first() else {
            return Some(());
        };
        self.node(first)?;
        let mut needed = self.out.len();
        for &item in rest {
            self.out.comma();
            let start = self.out.len();
            self.node(item)?;
            if self.out.len() > start {
                needed = self.out.len();
            }
        }
        self.out.retract_commas(needed);
        Some(())
    }
}
