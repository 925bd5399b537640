//! Gathers the findings that go with views and exports.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::base::finding::{Finding, FindingCode, Severity};
use crate::findings::{self, Asked, Case, Subject};
use crate::gmon::Profile;
use crate::model::{Data, Samples};
use crate::modules::ModuleId;
use crate::precise::Placement;
use crate::program::ModuleCode;
use crate::recording::Recording;

/// So many of the busiest addresses tell whether an image has lines.
const ADDRESSES_TRIED: usize = 64;

/// The warnings, then the notes.
pub(super) fn of(model: &Samples<'_>, asked: Asked) -> Vec<Finding> {
    let asked = Asked {
        hide_profiler: model.options.hide_profiler,
        ..asked
    };
    let mut found = match (&model.observed.data, model.program.code(ModuleId::MAIN)) {
        (Data::Measured(recording), main) => of_recording(model, recording, main, asked),
        (Data::Counted(dumps), Some(main)) => of_profile(model, &dumps.sum, main, asked),
        (Data::Counted(_), None) => Vec::new(),
    };
    let doubtful = || asked.paths.then(|| findings::paths::doubtful(model))?;
    found.extend(findings::paths::whole_cycle(model).or_else(doubtful));
    // One run of many may have met few of the modules.
    let routines = model.places().routines.iter();
    let met = BTreeSet::from_iter(routines.filter_map(|it| it.module));
    let images = (met.into_iter()).filter_map(|id| model.program.modules[id].image.as_ref());
    found.extend(findings::lines::damaged(images));
    found.sort_by_key(|finding| Reverse(finding.severity));
    found
}

fn of_profile(
    model: &Samples<'_>,
    profile: &Profile,
    main: &ModuleCode<'_>,
    asked: Asked,
) -> Vec<Finding> {
    // With -a, the model's table cannot tell what lies in a function.
    let lacks_statics = model.program.lacks_statics;
    let whole = lacks_statics
        .then(|| Placement::quick(main.table.image, profile).ok())
        .flatten();
    let subject = Subject {
        precise: Some(match &whole {
            Some(whole) => (&whole.functions, &whole.shares),
            None => (&main.table, model.shares()),
        }),
        rate: model.observed.given_hertz(),
        modules: model.program.modules,
        image: main.table.image,
        profile,
        gnu: None,
        asked,
    };
    Case::new(subject).findings()
}

fn of_recording(
    model: &Samples<'_>,
    recording: &Recording,
    main: Option<&ModuleCode<'_>>,
    asked: Asked,
) -> Vec<Finding> {
    let mut found = recording.findings.clone();
    for finding in found
        .iter_mut()
        .filter(|it| it.code == FindingCode::NoArcs && asked.calls)
    {
        finding.severity = Severity::Warning;
    }
    let mut hits: Vec<_> = model.stacks.hits.iter().collect();
    hits.sort_by(|a, b| b.samples.total_cmp(&a.samples));
    let addresses = hits
        .iter()
        .filter_map(|hit| Some(model.places().address(hit.spot?.place)));
    let busiest = addresses
        .filter(|at| at.module == ModuleId::MAIN)
        .map(|at| at.offset);
    let busiest: Vec<_> = busiest.take(ADDRESSES_TRIED).collect();
    found.extend(main.and_then(|main| {
        findings::lines::missing_at(main.table.image, &main.debug, &busiest, asked)
    }));
    found
}
