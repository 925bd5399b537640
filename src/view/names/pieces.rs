//! Cuts a name into pieces, and gives each its turn to be left out when room runs short.

use std::cmp::Reverse;

use crate::model::diff::PATH_ARROW;

/// The function's own word keeps so many characters at its start and at its end. What lies between
/// them is left out in chunks.
const HEAD: usize = 16;
const TAIL: usize = 8;
const CHUNK: usize = 4;

/// When a piece is left out. The earliest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    /// A return type, or a method's `const`. It leaves no `…`.
    Signature,
    /// A namespace within brackets. It leaves no `…` either.
    InnerScope,
    /// An argument of an argument, the deepest first.
    Nested(Reverse<usize>),
    Parameter,
    TemplateArgument,
    /// The furthest from the function's own word first.
    Namespace(Reverse<usize>),
    /// A caller in a path, the furthest from its end first.
    Caller(Reverse<usize>),
    /// Words after the name, the last first.
    Remark(Reverse<usize>),
    Class,
    /// A remark in brackets, such as `(inlined)`.
    Mark,
    /// Part of an own word that is very long, the last first.
    Middle(Reverse<usize>),
    /// It tells the name from another, and so it stays.
    Telling,
    /// The function's own word stays too.
    Own,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// A bracket, or anything else that is neither a word nor a joint.
    Sign,
    /// The joint between a scope and what it holds.
    Scope,
    /// The joint between a return type, a name and its remarks.
    Space,
    /// The joint between the functions of a path.
    Arrow,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Piece<'n> {
    pub text: &'n str,
    pub kind: Kind,
    /// What it is within its own name.
    pub part: Turn,
    /// It goes sooner than its part would if its whole name does, and later if it is telling.
    pub turn: Turn,
}

impl Piece<'_> {
    pub fn is_joint(&self) -> bool {
        !matches!(self.kind, Kind::Word | Kind::Sign)
    }

    fn is_at_most(&mut self, part: Turn) {
        self.part = self.part.min(part);
        self.leaves_by(part);
    }

    fn leaves_by(&mut self, turn: Turn) {
        self.turn = self.turn.min(turn);
    }
}

/// `text` is a name of C++, Rust or Java with any remarks after it, a path of such names, or the
/// path of a file. The pieces join up to it again, whatever it is.
pub(super) fn of(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = tokens(text);
    let functions = pieces.chunk_by_mut(|_, next| next.kind != Kind::Arrow);
    for (distance, function) in functions.rev().enumerate() {
        rank_phrases(function);
        if distance > 0 {
            (function.iter_mut()).for_each(|it| it.leaves_by(Turn::Caller(Reverse(distance))));
        }
    }
    pieces.into_iter().flat_map(split_if_long).collect()
}

/// Ranks only what is in brackets. Joints are found outside them.
fn tokens(text: &str) -> Vec<Piece<'_>> {
    let is_dotted = is_dotted(text);
    // Each open bracket, with the turn of what it holds.
    let mut open = Vec::<(&str, Turn)>::new();
    let (mut pieces, mut rest) = (Vec::<Piece<'_>>::new(), text);
    while !rest.is_empty() {
        let (length, is_word) = first_token(rest, is_dotted);
        let (token, after) = rest.split_at(length);
        close(&mut open, token);
        let around = open.last().map(|it| it.1);
        let kind = match (token, around) {
            _ if is_word => Kind::Word,
            (PATH_ARROW, _) => Kind::Arrow,
            ("::" | "." | "/" | "\\", None) => Kind::Scope,
            // A lambda's scope may be a method that ends in `const`.
            (" " | ", ", None) if !after.starts_with("const::") => Kind::Space,
            _ => Kind::Sign,
        };
        let previous = pieces.last();
        let is_qualifier = match kind {
            Kind::Word => after.starts_with("::") && !after.starts_with("::<"),
            _ => token == "::" && previous.is_some_and(|it| it.part == Turn::InnerScope),
        };
        let part = match around {
            Some(_) if is_qualifier => Turn::InnerScope,
            _ => around.unwrap_or(Turn::Own),
        };
        if kind == Kind::Arrow {
            open.clear();
        } else if matches!(token, "(" | "<" | "[" | "{" | "::<") {
            // `<T as Trait>`, `{lambda#1}` and `(inlined)` are no lists, but words of their own.
            let follows_word = previous.is_some_and(|it| !it.is_joint() && it.text != token);
            let is_list = token == "::<" || follows_word;
            let held = match part {
                Turn::Own if !is_list => Turn::Own,
                Turn::Own if token == "(" => Turn::Parameter,
                Turn::Own => Turn::TemplateArgument,
                _ => Turn::Nested(Reverse(open.len())),
            };
            open.push((token, held));
        }
        pieces.push(Piece {
            text: token,
            kind,
            part,
            turn: part,
        });
        rest = after;
    }
    pieces
}

/// Whether dots part its scopes, as in Java, and unlike those of `libc.so.6` or `f.isra.0`.
fn is_dotted(text: &str) -> bool {
    let name = text.split([' ', '(']).next().unwrap_or(text);
    let is_word = |it: &str| it.starts_with(|c: char| !c.is_ascii_digit());
    !name.contains([':', '/', '\\']) && name.split('.').count() > 2 && name.split('.').all(is_word)
}

/// The length of the token that `text` starts with, and whether that is a word.
fn first_token(text: &str, is_dotted: bool) -> (usize, bool) {
    if let Some(length) = operator_length(text) {
        return (length, true);
    }
    let is_sign = |c: char| "<>()[]{}:, /\\".contains(c) || is_dotted && c == '.';
    let word = text.find(is_sign).unwrap_or(text.len());
    if word > 0 {
        // The `>` of an arrow closes no bracket.
        let is_arrow = text[..word].ends_with('-') && text[word..].starts_with('>');
        return (word + usize::from(is_arrow), true);
    }
    let signs = [PATH_ARROW, "::<", "::", ", "].into_iter();
    let mut signs = signs.filter(|&sign| sign != "::<" || !text.starts_with("::<impl "));
    (
        signs.find(|it| text.starts_with(it)).map_or(1, str::len),
        false,
    )
}

/// That of `operator<<`, `operator()` or `operator new`, which have signs in their word.
fn operator_length(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("operator")?;
    let length = if rest.starts_with("()") || rest.starts_with("[]") {
        2
    } else if rest.starts_with(' ') {
        let end = rest.find(['(', '<', ',', '→']).unwrap_or(rest.len());
        rest[..end].trim_end().len()
    } else {
        // The `<` of `operator+<int>` opens a list. After `operator<` a space comes before that.
        let signs = if rest.starts_with('<') {
            "<=>"
        } else {
            ">=!+-*/%&|^~"
        };
        let end = rest.find(|c| !signs.contains(c));
        let end = end.unwrap_or(rest.len());
        end + usize::from(end > 0 && rest[end..].starts_with(" <"))
    };
    (length > 0).then_some("operator".len() + length)
}

/// A `<` that is still open when another kind of bracket closes was a comparison.
fn close(open: &mut Vec<(&str, Turn)>, token: &str) {
    let is_angle = |it: &mut (&str, Turn)| it.0.ends_with('<');
    match token {
        ">" => drop(open.pop_if(is_angle)),
        ")" | "]" | "}" => {
            while open.pop_if(is_angle).is_some() {}
            open.pop();
        }
        _ => {}
    }
}

/// The phrases of one function are its return type, its name and the remarks on it.
fn rank_phrases(function: &mut [Piece<'_>]) {
    let mut phrases = Vec::from_iter(function.chunk_by_mut(|_, next| next.kind != Kind::Space));
    let mut before_remarks = phrases.iter().take_while(|it| it[0].text != ", ");
    let has_parameters = |phrase: &[Piece<'_>]| {
        let opens = |it: &[Piece<'_>]| !it[0].is_joint() && it[1].text == "(";
        phrase
            .windows(2)
            .any(|it| opens(it) && it[1].part == Turn::Own)
    };
    let name = before_remarks.position(|it| has_parameters(it));
    let name = name.unwrap_or(0);
    for (at, phrase) in phrases.iter_mut().enumerate() {
        rank_scopes(phrase);
        let first_word = phrase.get(1).map_or("", |it| it.text);
        let turn = match first_word {
            _ if at == name => Turn::Own,
            _ if at < name => Turn::Signature,
            "const" | "volatile" | "&" | "&&" => Turn::Signature,
            "(" | "<" | "[" => Turn::Mark,
            _ => Turn::Remark(Reverse(at - name)),
        };
        // The arrow belongs to the path, and the space after a return type to that type.
        for piece in phrase.iter_mut().filter(|it| it.kind != Kind::Arrow) {
            match piece.kind {
                Kind::Space if at == name => piece.leaves_by(Turn::Signature),
                _ => piece.leaves_by(turn),
            }
        }
    }
}

/// A closure or a lambda has no word of its own, so it keeps that of the function around it.
fn rank_scopes(phrase: &mut [Piece<'_>]) {
    let start = phrase.iter().take_while(|it| it.is_joint()).count();
    let scopes = phrase[start..].chunk_by_mut(|_, next| next.kind != Kind::Scope);
    let mut scopes = Vec::from_iter(scopes);
    let first_text = |at: usize| {
        let first = scopes[at].iter().find(|it| !it.is_joint());
        first.map_or("", |it| it.text)
    };
    let is_named = |&at: &usize| match first_text(at) {
        "{" | "<" | "" => false,
        "operator()" => at == 0 || first_text(at - 1) != "{",
        _ => true,
    };
    let own = (0..scopes.len()).rfind(is_named).unwrap_or(0);
    for (at, scope) in scopes.iter_mut().enumerate().take(own + 1) {
        for piece in scope.iter_mut() {
            match own - at {
                0 if piece.kind == Kind::Scope => piece.is_at_most(Turn::Mark),
                0 => {}
                1 => piece.is_at_most(Turn::Class),
                distance => piece.is_at_most(Turn::Namespace(Reverse(distance))),
            }
        }
    }
}

fn split_if_long(piece: Piece<'_>) -> Vec<Piece<'_>> {
    let length = piece.text.chars().count();
    if piece.turn != Turn::Own || length <= HEAD + CHUNK + TAIL {
        return vec![piece];
    }
    let starts = piece.text.char_indices().map(|it| it.0).enumerate();
    let is_cut = |at: usize| {
        at == length - TAIL || (HEAD..length - TAIL).contains(&at) && at.is_multiple_of(CHUNK)
    };
    let cuts = starts.filter(|it| it.0 == 0 || is_cut(it.0)).map(|it| it.1);
    let cuts = Vec::from_iter(cuts.chain([piece.text.len()]));
    let chunks = cuts.windows(2).enumerate().map(|(at, ends)| {
        let is_middle = at > 0 && ends[1] < piece.text.len();
        Piece {
            text: &piece.text[ends[0]..ends[1]],
            turn: if is_middle {
                Turn::Middle(Reverse(at))
            } else {
                Turn::Own
            },
            ..piece
        }
    });
    chunks.collect()
}
