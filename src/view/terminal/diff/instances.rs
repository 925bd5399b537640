//! Tells instances of a template apart where the screen has no room for their whole names.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthStr;

use crate::model::diff::Change;
use crate::view::terminal::Screen;
use crate::view::terminal::table::Cell;

/// The other columns of a table take at most about this much.
const BESIDE_THE_NAME: usize = 90;
/// They give way to a name of this width.
const NEVER_CUT: usize = 32;

pub(super) struct Instances<'d> {
    /// The names of the functions that have each short name.
    families: FxHashMap<&'d str, Vec<&'d str>>,
    room: usize,
}

impl<'d> Instances<'d> {
    pub fn among(changes: &'d [Change], screen: Screen) -> Self {
        let mut families = FxHashMap::<_, Vec<_>>::default();
        for change in changes {
            if let Some(family) = &change.family {
                families.entry(&**family).or_default().push(&*change.name);
            }
        }
        Self {
            families,
            room: screen.width.saturating_sub(BESIDE_THE_NAME).max(NEVER_CUT),
        }
    }

    /// The words in which its name first differs from each of the others. Blank if they all fit.
    pub fn mark(&self, change: &Change) -> Cell {
        let family = change
            .family
            .as_ref()
            .and_then(|it| self.families.get(&**it));
        let Some(names) = family.filter(|names| names.iter().any(|it| it.width() > self.room))
        else {
            return Cell::default();
        };
        let own: Vec<_> = words(&change.name).collect();
        let shared = |other| words(other).zip(&own).take_while(|(a, b)| a == *b).count();
        let forks: BTreeSet<_> = names.iter().map(|other| shared(other)).collect();
        let telling: Vec<_> = forks
            .iter()
            .filter_map(|&at| own.get(at).copied())
            .collect();
        telling.join(" ").into()
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    let words = name.split(['<', '>', '(', ')', ',', ' ']);
    words.filter(|word| !word.is_empty())
}
