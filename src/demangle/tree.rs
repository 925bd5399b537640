//! The parsed form of a C++ name. Substitutions share nodes, so it is a graph without cycles.

use std::ops::Index;

/// A node's place in its [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Id(u32);

impl Id {
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Some bytes of the mangled name, which the parser keeps far shorter than 4 GiB.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span(u32, u32);

impl Span {
    pub(super) fn new(start: usize, end: usize) -> Self {
        Self(start as u32, end as u32)
    }

    pub(super) fn of(self, mangled: &[u8]) -> &[u8] {
        &mangled[self.0 as usize..self.1 as usize]
    }
}

/// A sequence of nodes, stored in the [`Tree`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct List(u32, u32);

impl List {
    pub(super) fn len(self) -> usize {
        (self.1 - self.0) as usize
    }

    pub(super) fn is_empty(self) -> bool {
        self.len() == 0
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Node {
    /// An identifier or a number, as the mangled name spells it.
    Source(Span),
    Text(&'static str),
    /// Fixed text around other nodes. Each `@` stands for the next of them, and each `$` for the
    /// next as an operand, which mostly means in parentheses.
    Pattern(&'static str, List),
    /// A class of the standard library that has a code of its own.
    Abbreviation(&'static str),
    Number(u32),

    /// `scope::name`
    Scoped(Id, Id),
    /// `function()::name`
    Local(Id, Id),
    /// A name within a function's numbered default argument.
    InDefaultArgument(u32, Id),
    Template(Id, List),
    /// `name[abi:tag]`
    Tagged(Id, Id),
    /// A member function's name with the qualifiers of `this`.
    Method(Id, List),
    /// Stands for those qualifiers if `this` is the first parameter.
    ExplicitThis,
    Constructor(Id),
    Destructor(Id),
    Operator(&'static str),
    Conversion(Id),
    Module(Id),
    /// `name@module`
    Attached(Id, Id),
    Lambda {
        head: List,
        parameters: List,
        number: u32,
    },
    /// A lambda's template parameter: its kind, and the prefix of the name made up for it.
    Declaration(Id, &'static str),
    Unnamed(u32),
    Function {
        name: Id,
        signature: Id,
        /// What its template arguments must satisfy.
        constraint: Option<Id>,
    },
    /// A signature or template arguments, and what they require.
    Constrained(Id, Id),
    /// A function and a suffix such as `.isra.0`.
    Clone(Id, Span),

    Builtin(&'static str, LiteralStyle),
    Modified(Id, Modifier),
    Signature {
        result: Option<Id>,
        parameters: List,
        qualifiers: List,
    },
    Array {
        element: Id,
        size: Option<Id>,
    },
    TemplateParameter(u32),
    Pack(List),
    Expansion(Id),

    /// A function's parameter, counted from 1; 0 is `this`.
    Parameter(u32),
    Literal {
        ty: Id,
        negative: bool,
        digits: Span,
    },
    /// Nodes with commas between them.
    Sequence(List),
    /// `type{elements}`
    Braced(Option<Id>, List),
    /// An expression within which packs stand for all their elements.
    Fold(Id),
    /// `sizeof...` of a pack.
    PackSize(Id),
    /// `sizeof...` of template arguments, some of which may be expansions.
    ArgumentCount(List),
}

/// What makes one type of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Modifier {
    Pointer,
    Reference,
    RvalueReference,
    Qualifier(Qualifier),
    /// A word after the type, such as `_Complex`.
    Word(Id),
    Vector(Id),
    MemberOf(Id),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Qualifier {
    Const,
    Volatile,
    Restrict,
}

impl Qualifier {
    pub(super) fn text(self) -> &'static str {
        match self {
            Self::Const => " const",
            Self::Volatile => " volatile",
            Self::Restrict => " restrict",
        }
    }
}

/// How a constant of a built-in type is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LiteralStyle {
    Cast,
    Bool,
    Float,
    Int,
    Unsigned,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
}

/// The arena that holds one name at a time.
#[derive(Debug, Default)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    items: Vec<Id>,
}

impl Tree {
    pub(super) fn clear(&mut self) {
        self.nodes.clear();
        self.items.clear();
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn add(&mut self, node: Node) -> Id {
        let id = Id(self.nodes.len() as u32);
        self.nodes.push(node);
        id
    }

    pub(super) fn list(&mut self, items: &[Id]) -> List {
        let start = self.items.len();
        self.items.extend_from_slice(items);
        List(start as u32, self.items.len() as u32)
    }

    pub(super) fn prepend(&mut self, first: Id, rest: List) -> List {
        let start = self.items.len();
        self.items.push(first);
        self.items
            .extend_from_within(rest.0 as usize..rest.1 as usize);
        List(start as u32, self.items.len() as u32)
    }

    pub(super) fn replace(&mut self, id: Id, node: Node) {
        self.nodes[id.index()] = node;
    }

    /// What a function's name is within the functions that it is local to.
    pub(super) fn innermost(&self, mut name: Id) -> Id {
        while let Node::Method(inner, _)
        | Node::Local(_, inner)
        | Node::InDefaultArgument(_, inner) = self[name]
        {
            name = inner;
        }
        name
    }

    /// A name without the qualifiers of `this`, and those qualifiers.
    pub(super) fn split_method(&self, name: Id) -> (Id, List) {
        match self[name] {
            Node::Method(name, qualifiers) => (name, qualifiers),
            _ => (name, List::default()),
        }
    }
}

impl Index<Id> for Tree {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Index<List> for Tree {
    type Output = [Id];

    fn index(&self, list: List) -> &[Id] {
        &self.items[list.0 as usize..list.1 as usize]
    }
}
