//! Gives each row the shortest name that no other has.

use super::table::Row;
use crate::base::names::{base_name, clashes};
use crate::modules::{ModuleId, Modules};

type Renaming<'r> = &'r dyn Fn(&Row) -> Option<String>;

/// The short name gives way to the full one, then to that with its module, its file, or else its
/// address or line.
pub(super) fn tell_apart(rows: &mut [Row], modules: &Modules) {
    let library = |row: &Row| {
        let id = row.routine.module.filter(|&id| id != ModuleId::MAIN)?;
        Some(modules[id].name()).filter(|&name| name != row.name)
    };
    // Every library has a `.text`, so that name alone says nothing.
    for row in rows
        .iter_mut()
        .filter(|row| row.name.starts_with(['.', '<']))
    {
        if let Some(library) = library(row) {
            row.name = format!("{} ({library})", row.name);
        }
    }
    let full = |row: &Row| Some(row.names().full.clone()).filter(|_| row.name == row.names().short);
    let with = |row: &Row, detail: &str| format!("{} ({detail})", row.name);
    let file = |row: &Row| Some(base_name(&row.start()?.path_text()).to_owned());
    let position = |row: &Row| match row.start().filter(|_| row.is_inlined()) {
        Some(line) => format!("{}:{}", base_name(&line.path_text()), line.number),
        None => format!("{:#x}", row.routine.addresses.start),
    };
    let renamings: [Renaming<'_>; 4] = [
        &full,
        &|row| Some(with(row, library(row)?)),
        &|row| Some(with(row, &file(row)?)),
        &|row| Some(format!("{} ({})", row.names().full, position(row))),
    ];
    for rename in renamings {
        let clashing = clashes(rows.iter().map(|row| (row.name.as_str(), row.is_inlined())));
        if clashing.is_empty() {
            return;
        }
        for at in clashing {
            rename(&rows[at])
                .into_iter()
                .for_each(|name| rows[at].name = name);
        }
    }
}
