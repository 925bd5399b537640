//! Whole symbols: functions, data, the compiler's own objects, and clones.

use super::Parser;
use crate::demangle::Form;
use crate::demangle::tree::{Id, Node, Span};

impl Parser<'_> {
    pub(super) fn symbol(&mut self) -> Option<Id> {
        if !self.eat_two(b"_Z") {
            return self.global_initializer();
        }
        let mut root = self.encoding(self.form)?;
        if self.form == Form::Short {
            self.take_while(|byte| byte != b'.');
            let suffix = self.take_while(|_| true);
            return Some(self.add(Node::Clone(root, suffix)));
        }
        while self.peek() == b'.' {
            let suffix = self.clone_suffix()?;
            root = self.add(Node::Clone(root, suffix));
        }
        (self.at == self.input.len()).then_some(root)
    }

    /// `_GLOBAL__I_key` and `_GLOBAL__D_key`, but not today's `_GLOBAL__sub_I_key`.
    fn global_initializer(&mut self) -> Option<Id> {
        let [b'.' | b'_' | b'$', kind, b'_', key @ ..] = self.input.strip_prefix(b"_GLOBAL_")?
        else {
            return None;
        };
        let pattern = match kind {
            b'I' => "global constructors keyed to @",
            b'D' => "global destructors keyed to @",
            _ => return None,
        };
        self.at = self.input.len() - key.len();
        if self.eat_two(b"_Z") {
            return self.wrapped(pattern, Self::inner_encoding);
        }
        let span = self.take_while(|_| true);
        let name = self.add(Node::Source(span));
        (!key.is_empty()).then(|| self.pattern(pattern, &[name]))
    }

    /// A dot, a word, and any number of `.123`.
    fn clone_suffix(&mut self) -> Option<Span> {
        let in_word = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
        let start = self.at;
        self.require(b'.')?;
        in_word(self.peek()).then(|| self.take_while(in_word))?;
        while let [b'.', b'0'..=b'9'] = self.peek_two() {
            self.at += 1;
            self.take_while(|byte| byte.is_ascii_digit());
        }
        Some(Span::new(start, self.at))
    }

    /// An encoding within another. GNU drops its return type if its name is local.
    pub(super) fn inner_encoding(&mut self) -> Option<Id> {
        let encoding = self.nested(|parser| parser.encoding(Form::Full))?;
        if let Node::Function { name, .. } = self.tree[encoding]
            && let Node::Local(..) = self.tree[self.tree.split_method(name).0]
        {
            self.drop_result(encoding);
        }
        Some(encoding)
    }

    pub(super) fn drop_result(&mut self, encoding: Id) {
        if let Node::Function { signature, .. } = self.tree[encoding]
            && let Node::Signature {
                parameters,
                qualifiers,
                ..
            } = self.tree[signature]
        {
            self.tree.replace(
                signature,
                Node::Signature {
                    result: None,
                    parameters,
                    qualifiers,
                },
            );
        }
    }

    /// With a short `extent`, the signature is read only to find its end, and may be unreadable.
    fn encoding(&mut self, extent: Form) -> Option<Id> {
        if matches!(self.peek(), b'G' | b'T') {
            return self.special_name(extent);
        }
        let name = self.name()?;
        if matches!(self.peek(), 0 | b'E') {
            return Some(name);
        }
        self.function(name)
            .or((extent == Form::Short).then_some(name))
    }

    fn function(&mut self, name: Id) -> Option<Id> {
        self.skip_enable_if()?;
        let (bare_name, qualifiers) = self.tree.split_method(name);
        let result = match self.eat(b'J') || self.has_result(bare_name) {
            true => Some(self.ty()?),
            false => None,
        };
        let parameters = self.parameters()?;
        let mut signature = self.add(Node::Signature {
            result,
            parameters,
            qualifiers,
        });
        if self.eat(b'Q') {
            let constraint = self.expression()?;
            signature = self.add(Node::Constrained(signature, constraint));
        }
        let constraint = self.take_constraint(name);
        Some(self.add(Node::Function {
            name,
            signature,
            constraint,
        }))
    }

    /// The constraint among a function's template arguments is printed after its parameters.
    fn take_constraint(&mut self, name: Id) -> Option<Id> {
        let template = self.tree.innermost(name);
        if let Node::Template(name, arguments) = self.tree[template]
            && let [only] = self.tree[arguments]
            && let Node::Constrained(arguments, constraint) = self.tree[only]
            && let Node::Sequence(arguments) = self.tree[arguments]
        {
            self.tree.replace(template, Node::Template(name, arguments));
            return Some(constraint);
        }
        None
    }

    /// Only templates have their return type mangled, and only those that can declare one.
    fn has_result(&self, mut name: Id) -> bool {
        while let Node::Local(_, entity) = self.tree[name] {
            name = entity;
        }
        let Node::Template(mut name, _) = self.tree[name] else {
            return false;
        };
        // GNU does not look beneath an ABI tag, and takes a parameter for the return type.
        while let (Node::Scoped(_, last), _) | (Node::Tagged(last, _), Form::Short) =
            (self.tree[name], self.form)
        {
            name = last;
        }
        !matches!(
            self.tree[name],
            Node::Constructor(_) | Node::Destructor(_) | Node::Conversion(_)
        )
    }

    fn special_name(&mut self, extent: Form) -> Option<Id> {
        let target = |parser: &mut Self| match extent {
            Form::Full => parser.inner_encoding(),
            Form::Short => parser.nested(|parser| parser.encoding(extent)),
        };
        match &self.next_two()? {
            b"TV" => self.wrapped("vtable for @", Self::ty),
            b"TT" => self.wrapped("VTT for @", Self::ty),
            b"TI" => self.wrapped("typeinfo for @", Self::ty),
            b"TS" => self.wrapped("typeinfo name for @", Self::ty),
            b"TF" => self.wrapped("typeinfo fn for @", Self::ty),
            b"TH" => self.wrapped("TLS init function for @", Self::name),
            b"TW" => self.wrapped("TLS wrapper function for @", Self::name),
            b"TA" => self.wrapped("template parameter object for @", Self::template_argument),
            b"Th" => {
                self.offset()?;
                self.wrapped("non-virtual thunk to @", target)
            }
            b"Tv" => {
                self.offset()?;
                self.offset()?;
                self.wrapped("virtual thunk to @", target)
            }
            b"Tc" => {
                self.call_offset()?;
                self.call_offset()?;
                self.wrapped("covariant return thunk to @", target)
            }
            b"TC" => {
                let derived = self.ty()?;
                self.offset()?;
                let base = self.ty()?;
                Some(self.pattern("construction vtable for @-in-@", &[base, derived]))
            }
            b"GV" => self.wrapped("guard variable for @", Self::name),
            b"GA" => self.wrapped("hidden alias for @", target),
            b"GT" => match self.next()? {
                b'n' => self.wrapped("non-transaction clone for @", target),
                _ => self.wrapped("transaction clone for @", target),
            },
            b"GR" => {
                // GNU knows this as it was before the ABI put `_` after the number.
                let name = self.name()?;
                let number = self.number()?;
                let number = self.add(Node::Number(number));
                Some(self.pattern("reference temporary #@ for @", &[number, name]))
            }
            b"GI" => self.wrapped("initializer for module @", |parser| parser.module(None)?),
            _ => None,
        }
    }

    fn call_offset(&mut self) -> Option<()> {
        match self.next()? {
            b'h' => self.offset(),
            b'v' => self.offset().and_then(|()| self.offset()),
            _ => None,
        }
    }

    fn offset(&mut self) -> Option<()> {
        self.eat(b'n');
        self.number()?;
        self.require(b'_')
    }
}
