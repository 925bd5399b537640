//! Long names in little room. A name is shortened from the outside in, and keeps the function's own
//! word and whatever tells it from the names beside it.

mod pieces;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use unicode_width::UnicodeWidthStr;

use pieces::{Kind, Piece, Turn};

/// A name that knows what it can do without.
pub(crate) struct Name<'n>(Vec<Piece<'n>>);

impl<'n> Name<'n> {
    pub fn alone(text: &'n str) -> Self {
        Self(pieces::of(text))
    }

    /// Names that are shown together. However short they get, those that differ still do.
    pub fn among(texts: impl Iterator<Item = &'n str>) -> Vec<Self> {
        let mut names = Vec::from_iter(texts.map(Self::alone));
        let words = Vec::from_iter(names.iter().map(Self::words_by_worth));
        // Each group of names agrees in so many words.
        let mut groups = vec![(Vec::from_iter(0..names.len()), 0)];
        let mut telling = vec![Vec::new(); names.len()];
        while let Some((mut group, agreed)) = groups.pop() {
            let next_word = |name: usize| {
                let piece = words[name].get(agreed).map(|&at| &names[name].0[at]);
                piece.map(|it| (it.text, it.part))
            };
            group.sort_by_key(|&name| next_word(name));
            for alike in group.chunk_by(|&a, &b| next_word(a) == next_word(b)) {
                if alike.len() < group.len() {
                    (alike.iter())
                        .for_each(|&it| telling[it].extend(words[it].get(agreed).copied()));
                }
                if alike.len() > 1 && next_word(alike[0]).is_some() {
                    groups.push((alike.to_vec(), agreed + 1));
                }
            }
        }
        for (name, telling) in names.iter_mut().zip(telling) {
            name.keep(&telling);
        }
        names
    }

    /// The positions of its words, in the order in which they are best used to tell it from others.
    fn words_by_worth(&self) -> Vec<usize> {
        let mut words =
            Vec::from_iter((0..self.0.len()).filter(|&at| self.0[at].kind == Kind::Word));
        words.sort_by_key(|&at| {
            let Piece { turn, part, .. } = self.0[at];
            let is_remark = matches!(turn, Turn::Mark | Turn::Remark(_));
            // Paths are best told apart where they fork.
            let is_caller = matches!(turn, Turn::Caller(_)) && part == Turn::Own;
            (is_remark, (!is_caller).then_some(Reverse((turn, part))))
        });
        words
    }

    /// Keeps these words, each with the joint before it, and with its function's own word.
    fn keep(&mut self, words: &[usize]) {
        let keep = |piece: &mut Piece<'_>| piece.turn = piece.turn.max(Turn::Telling);
        for &at in words {
            keep(&mut self.0[at]);
            let joint = self.0[..at].last_mut();
            joint
                .filter(|it| it.is_joint() && it.part != Turn::Mark && it.turn != Turn::Signature)
                .map(keep);
        }
        let phrases =
            (self.0).chunk_by_mut(|_, next| !matches!(next.kind, Kind::Arrow | Kind::Space));
        for phrase in phrases.filter(|it| it.iter().any(|it| it.turn == Turn::Telling)) {
            let is_shortened =
                |it: &Piece<'_>| matches!(it.turn, Turn::Middle(_) | Turn::Signature);
            let own = phrase
                .iter_mut()
                .filter(|it| it.part == Turn::Own && !is_shortened(it));
            own.for_each(keep);
        }
    }

    /// The longest form that fits in `room` columns, or else the shortest there is.
    pub fn within(&self, room: usize) -> String {
        let whole = self.keeping(Turn::Signature);
        if whole.width() <= room {
            return whole;
        }
        let mut turns = Vec::from_iter(self.0.iter().map(|it| it.turn.min(Turn::Telling)));
        turns.sort_unstable();
        turns.dedup();
        let too_long = turns.partition_point(|&turn| self.keeping(turn).width() > room);
        self.keeping(turns.get(too_long).copied().unwrap_or(Turn::Telling))
    }

    /// Without the pieces whose turn comes before `first`.
    fn keeping(&self, first: Turn) -> String {
        let mut text = String::new();
        for run in self.0.chunk_by(|a, b| (a.turn < first) == (b.turn < first)) {
            if run[0].turn >= first || matches!(run, [only] if only.kind == Kind::Scope) {
                text.extend(run.iter().map(|it| it.text));
            } else if let Some(missed) = run.iter().find(|it| it.turn > Turn::InnerScope) {
                if missed.is_joint() && !text.is_empty() {
                    text += missed.text;
                }
                text.push('…');
            }
        }
        text
    }

    /// The function's own word, without its scope and its arguments.
    pub fn own_word(&self) -> String {
        let is_own = |it: &&Piece<'_>| {
            it.kind == Kind::Word && matches!(it.turn, Turn::Own | Turn::Middle(_))
        };
        let from = self.0.iter().skip_while(|it| !is_own(it));
        from.take_while(is_own).map(|it| it.text).collect()
    }
}
