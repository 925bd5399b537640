//! Why a `--module` gave no module its image.

use std::path::Path;

use super::shelf::Place;
use super::{Module, Modules};
use crate::base::shell;
use crate::image::archive::Archive;

impl Modules {
    /// `argument` is one of [`Self::arguments`], in whose code no sample fell.
    pub fn why_unused(&self, argument: &Path) -> String {
        if let Some(evidence) = self.evidence_against(&argument.display().to_string()) {
            return format!("it is not the build that ran ({evidence})");
        }
        let is_archive = Archive::is_at(argument);
        if !is_archive && !argument.is_dir() {
            return "no sample is in its code; check the file, and its @ADDRESS".to_owned();
        }
        if !self.were_files_named() {
            let inside = if is_archive { "!/lib/ABI" } else { "" };
            return format!(
                "this profile does not list the files that ran; pass the library that ran, with \
                 its address: {}",
                shell::quoted(format_args!(
                    "{}{inside}/NAME.so@ADDRESS",
                    argument.display()
                ))
            );
        }
        let mut all = self.list.iter();
        if let Some(reason) = all.find_map(|module| self.why_not_for(module, argument)) {
            return reason;
        }
        // Linux's perf names only the APK, so nothing but that name can lead to it.
        let mut nameless = self.list.iter().filter(|it| !it.has_names());
        match nameless
            .find(|it| it.path.ends_with(".apk"))
            .map(Module::name)
        {
            Some(apk) if is_archive && !argument.ends_with(apk) => format!(
                "the recording refers to {apk}, but not to a library in it; if this is the same \
                 APK, rename it to match"
            ),
            _ => "none of its files matches a build and architecture in the recording".to_owned(),
        }
    }

    /// Why the file in `argument` that is like `module` was not taken, if there is one.
    fn why_not_for(&self, module: &Module, argument: &Path) -> Option<String> {
        let shelf = &self.search.shelf;
        let is_inside = |place: &&Place| match place {
            Place::File(path) => path.starts_with(argument),
            Place::InArchive(entry) => entry.archive_path().starts_with(argument),
        };
        let same = shelf.with_id(module.build_id.as_deref()).find(is_inside);
        let path = (same.or_else(|| shelf.named(module.name()).find(is_inside)))?.path();
        let name = path.file_name()?.display();
        Some(match (&module.image, &module.passed_over) {
            (Some(image), _) => format!("{name} is taken from {}", image.path().display()),
            (None, _) if same.is_some() && module.has_names() => {
                format!("its {name} is stripped, so the recording's own names are used")
            }
            (None, Some(other)) => {
                format!(
                    "{} is not the build that ran ({})",
                    other.path, other.evidence
                )
            }
            (None, None) if module.has_names() => format!(
                "there is no build id to confirm that its {name} ran, so the recording's own \
                 names are used"
            ),
            (None, None) => format!("its {name} cannot be read"),
        })
    }
}
