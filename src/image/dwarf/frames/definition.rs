//! A function's name, and the line at which it is defined.

use super::super::{CompilationUnit, Declared, Line};

#[derive(Default)]
pub(super) struct FunctionDefinition<'a> {
    /// The linkage name, if there is one.
    pub name: Option<&'a [u8]>,
    pub start: Option<Line>,
}

impl<'a> FunctionDefinition<'a> {
    /// Each attribute comes from the nearest entry that has it, since a definition says only what
    /// differs from its declaration.
    pub fn of(unit: CompilationUnit<'_, 'a>, entry: gimli::UnitOffset) -> Self {
        let Ok(entry) = unit.entries.entry(entry) else {
            return Self::default();
        };
        let (mut mangled, mut plain, mut path, mut line) = (None, None, None, None);
        unit.visit_declared(
            &entry,
            |_, _| true,
            |declared, unit, distance| match declared {
                Declared::LinkageName(name) => keep_nearest(&mut mangled, distance, Some(name)),
                Declared::Name(name) => keep_nearest(&mut plain, distance, Some(name)),
                Declared::File(file) => keep_nearest(&mut path, distance, unit.path(file)),
                Declared::Line(number) => keep_nearest(&mut line, distance, Some(number)),
            },
        );
        let start = path.zip(line.filter(|&(_, number)| number != 0));
        Self {
            name: mangled.or(plain).map(|(_, name)| name),
            start: start.map(|((_, path), (_, number))| Line {
                path: path.clone(),
                number: number as u32,
            }),
        }
    }
}

fn keep_nearest<T>(nearest: &mut Option<(u32, T)>, distance: u32, value: Option<T>) {
    if let Some(value) = value
        && nearest.as_ref().is_none_or(|(known, _)| distance < *known)
    {
        *nearest = Some((distance, value));
    }
}
