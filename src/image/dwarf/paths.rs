//! The paths of the source files that a line table names.

use super::CompilationUnit;

/// The parts of a path as they are recorded. Each is relative to the one before, or absolute.
pub(crate) struct PathParts<'a> {
    pub compilation_folder: Option<&'a [u8]>,
    pub folder: Option<&'a [u8]>,
    pub name: &'a [u8],
}

impl<'a> CompilationUnit<'_, 'a> {
    /// The parts of the path of the line table's file with this number.
    pub fn path_parts(self, file: u32) -> Option<PathParts<'a>> {
        let unit = self.skeleton();
        let header = unit.line_program.as_ref()?.header();
        // Before DWARF 5, files and folders count from one, and zero stands for none.
        let first = u64::from(header.version() < 5);
        let index = |number: u64| usize::try_from(number.checked_sub(first)?).ok();
        let text = |value| Some(unit.attr_string(value).ok()?.slice());
        let entry = header.file_names().get(index(file.into())?)?;
        let folder = index(entry.directory_index())
            .and_then(|index| header.include_directories().get(index));
        Some(PathParts {
            compilation_folder: unit.comp_dir.map(|it| it.slice()),
            folder: folder.copied().and_then(text),
            name: text(entry.path_name())?,
        })
    }
}

impl PathParts<'_> {
    /// The path without `.` steps, whichever system it was recorded on.
    pub(super) fn tidy(&self) -> Vec<u8> {
        // In DWARF 5, folder 0 is the compilation folder itself.
        let base = (self.compilation_folder).filter(|&base| self.folder != Some(base));
        let is_absolute = |part: &[u8]| matches!(part, [b'/' | b'\\', ..] | [_, b':', ..]);
        let path = join_from_last_absolute([base, self.folder, Some(self.name)], is_absolute);
        let steps = path.split(|&byte| byte == b'/').filter(|&it| it != b".");
        steps.collect::<Vec<_>>().join(&b'/')
    }
}

/// Joins the parts that are present with `/`, leaving out those before the last absolute one.
pub(crate) fn join_from_last_absolute(
    parts: [Option<&[u8]>; 3],
    is_absolute: impl Fn(&[u8]) -> bool,
) -> Vec<u8> {
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    let first = parts.iter().rposition(|part| is_absolute(part));
    parts[first.unwrap_or(0)..].join(&b'/')
}
