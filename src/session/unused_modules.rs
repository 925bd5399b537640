//! Tells of each `--module` that adds nothing.

use rustc_hash::FxHashSet;

use super::Host;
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

/// `usages` are those of both sides of a comparison, or the one of any other run.
pub(super) fn tell(usages: &[Usage<'_>], host: &dyn Host) {
    let Some(modules) = usages.first().map(|it| it.modules) else {
        return;
    };
    let images = (usages.iter()).flat_map(|it| {
        it.used
            .iter()
            .filter_map(|&id| it.modules[id].image.as_ref())
    });
    let files: Vec<_> = images.flat_map(|image| image.files()).collect();
    for argument in modules.arguments() {
        if files.iter().any(|file| file.path().starts_with(argument)) {
            continue;
        }
        let name = argument.display().to_string();
        let cause = match modules.evidence_against(&name) {
            Some(evidence) => format!("it is not the build that ran ({evidence})"),
            None if argument.is_dir() => {
                "no file in it is a build that ran, on that machine".to_owned()
            }
            None => "no sample is in its code; check the file, and its @ADDRESS".to_owned(),
        };
        host.note(&format_args!("--module {name} adds nothing: {cause}"));
    }
}
