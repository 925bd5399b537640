//! Tells of each `--module` that adds nothing.

use rustc_hash::FxHashSet;

use super::Host;
use crate::base::error::Error;
use crate::base::sanitize::sanitize;
use crate::gmon::Profile;
use crate::model::{Data, Observed};
use crate::modules::{ModuleId, Modules};
use crate::precise;
use crate::recording::Recording;

/// Which of some modules' images name a sample or a call.
pub(super) struct Usage<'m> {
    modules: &'m Modules,
    used: FxHashSet<ModuleId>,
}

impl<'m> Usage<'m> {
    pub fn new(modules: &'m Modules) -> Self {
        Self {
            modules,
            used: FxHashSet::default(),
        }
    }

    pub fn by(self, observed: &Observed) -> Self {
        match &observed.data {
            Data::Counted(dumps) => self.by_profile(&dumps.sum),
            Data::Measured(recording) => self.by_recording(recording),
        }
    }

    fn by_recording(mut self, recording: &Recording) -> Self {
        if !self.modules.arguments().is_empty() {
            self.used.extend(recording.modules_used());
        }
        self
    }

    fn by_profile(mut self, profile: &Profile) -> Self {
        let modules = self.modules;
        if let Some(image) = modules
            .main_image()
            .filter(|_| !modules.arguments().is_empty())
        {
            let bins = precise::each_bin(image, profile)
                .into_iter()
                .map(|it| it.0.start);
            let addresses = bins.chain(profile.arcs.iter().flat_map(|arc| [arc.from, arc.to]));
            (self.used).extend(addresses.filter_map(|it| Some(modules.beside_main(it)?.module)));
        }
        self
    }
}

/// `usages` are those of both sides of a comparison, or the one of any other run. Fails if a
/// library of an archive that the user named has turned out to be damaged.
pub(super) fn tell(usages: &[Usage<'_>], host: &dyn Host) -> Result<(), Error> {
    let Some(modules) = usages.first().map(|it| it.modules) else {
        return Ok(());
    };
    for usage in usages {
        usage.modules.unreadable_archives()?;
    }
    (modules.unreadable_archives()?.iter()).for_each(|error| host.warn(error));
    let images = (usages.iter()).flat_map(|it| {
        it.used
            .iter()
            .filter_map(|&id| it.modules[id].image.as_ref())
    });
    let files = images.flat_map(|image| image.files());
    let paths = files.flat_map(|file| file.stored_path().ancestors().chain([file.path()]));
    let used: FxHashSet<_> = paths.collect();
    for argument in modules.arguments() {
        if !used.contains(argument.as_path()) {
            let (name, cause) = (argument.display(), modules.why_unused(argument));
            let cause = sanitize(&cause);
            host.note(&format_args!("--module {name} was not used: {cause}"));
        }
    }
    Ok(())
}
