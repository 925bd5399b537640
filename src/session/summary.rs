//! What `--check` says of the profiles themselves, before its findings.

use std::collections::BTreeSet;

use super::Session;
use crate::base::unit::Unit;
use crate::base::wording::{plural, span};
use crate::gmon::{Container, Producer, Profile, Source, total_calls};
use crate::image::Image;
use crate::model::{Data, Rate};
use crate::modules::Modules;
use crate::recording::Recording;

/// Each line's label and text.
pub(crate) type Summary = Vec<(&'static str, String)>;

/// Samples for each unit, and that unit.
type Scale<'r> = Option<(f64, &'r Unit)>;

impl Session {
    /// `rate` is the one that the numbers were worked out with.
    pub(crate) fn summary(&self, rate: Scale<'_>) -> Summary {
        let (modules, given) = (&self.modules, self.options.rate);
        match (&self.observed.data, modules.main_image()) {
            (Data::Measured(recording), _) => of_recording(modules, recording, rate, given),
            (Data::Counted(dumps), Some(image)) => of_profile(image, &dumps.sum, rate, given),
            (Data::Counted(_), None) => Summary::new(),
        }
    }
}

fn of_profile(image: &Image, profile: &Profile, rate: Scale<'_>, given: Option<Rate>) -> Summary {
    let producer = match Producer::of(image, profile) {
        Producer::Unknown => "unknown".to_owned(),
        likely => format!("probably {likely}"),
    };
    let calls = total_calls(&profile.arcs);
    let differs = given.is_some() || rate.is_some_and(|it| it.0 != f64::from(profile.rate));
    let stated = differs.then(|| format!("; the header says {}", profile.rate));
    let mut lines = vec![
        ("image", image.path().display().to_string()),
        ("profile", origin(&profile.sources)),
        ("layout", layouts(&profile.sources)),
        ("producer", producer),
        ("rate", spelt(rate, given) + &stated.unwrap_or_default()),
        ("range", range(profile)),
        ("bin size", bin_size(profile)),
        ("samples", samples(profile.total_samples(), rate)),
        (
            "arcs",
            format!("{}, with {}", profile.arcs.len(), plural(calls, "call")),
        ),
    ];
    if profile.has_blocks {
        lines.push(("blocks", profile.blocks.len().to_string()));
    }
    lines
}

fn of_recording(
    modules: &Modules,
    recording: &Recording,
    rate: Scale<'_>,
    given: Option<Rate>,
) -> Summary {
    let main = modules.main().map_or("none", |main| &main.path);
    let on_core = recording.count_on_core();
    let found = modules.iter().filter(|(_, module)| module.image.is_some());
    let mut lines = vec![
        ("image", main.to_owned()),
        ("profile", recording.name.clone()),
        ("producer", recording.origin.clone()),
        (
            "rate",
            spelt(rate.filter(|_| recording.resolution.is_none()), given),
        ),
        (
            "samples",
            match (recording.resolution, rate) {
                (Some(_), Some((rate, unit))) => {
                    format!("not counted; {:.2} {unit}", on_core as f64 / rate)
                }
                _ => samples(on_core, rate),
            },
        ),
        ("threads", recording.threads.len().to_string()),
        (
            "modules",
            format!(
                "{}, {} with an image",
                modules.iter().count(),
                found.count()
            ),
        ),
    ];
    if let waiting @ 1.. = recording.count() - on_core {
        lines.push(("waiting", format!("{} more", plural(waiting, "sample"))));
    }
    if let Some(work) = &recording.work {
        lines.push((
            "work",
            format!("{} advanced by {}", work.symbol, work.count),
        ));
    }
    lines
}

fn spelt(rate: Scale<'_>, given: Option<Rate>) -> String {
    let rounded = |rate: f64| format!("{rate:.5e}").parse().unwrap_or(rate);
    match (rate, given) {
        (None, _) => "unknown".to_owned(),
        (Some((rate, _)), Some(Rate::Hertz(_))) => format!("{rate} Hz, from --rate"),
        (Some((rate, _)), Some(_)) => format!("{} Hz, from --run-time", rounded(rate)),
        (Some((rate, Unit::Seconds)), None) => format!("{} Hz", rounded(rate)),
        (Some((rate, unit)), None) => format!("one sample for {} {unit}", rounded(1.0 / rate)),
    }
}

fn samples(count: u64, rate: Scale<'_>) -> String {
    match rate {
        Some((rate, unit)) => format!("{count}, or {:.2} {unit}", count as f64 / rate),
        None => count.to_string(),
    }
}

fn origin(sources: &[Source]) -> String {
    let Some((first, rest)) = sources.split_first() else {
        return "none".to_owned();
    };
    let container = match first.container {
        Container::Plain => String::new(),
        Container::Gzip => " (gzip)".to_owned(),
        Container::ConsoleLog { form, line, .. } => format!(" ({form} at line {line})"),
    };
    match rest.len() {
        0 => format!("{}{container}", first.name),
        more => format!("{}{container} and {more} more", first.name),
    }
}

fn layouts(sources: &[Source]) -> String {
    let layout = |s: &Source| format!("{}, {}-bit", s.layout, 8 * s.word.bytes());
    Vec::from_iter(sources.iter().map(layout).collect::<BTreeSet<_>>()).join("; ")
}

fn range(profile: &Profile) -> String {
    match (profile.sampled_span(), profile.histograms.len()) {
        (None, _) => "none".to_owned(),
        (Some(range), 1) => span(&range),
        (Some(range), count) => format!("{}, in {count} histograms", span(&range)),
    }
}

fn bin_size(profile: &Profile) -> String {
    let sizes = (profile.histograms.iter().filter(|h| h.bin_count > 0))
        .map(|h| h.high.saturating_sub(h.low) as f64 / f64::from(h.bin_count))
        .map(|size| (size * 10.0).round() / 10.0);
    match (sizes.clone().reduce(f64::min), sizes.reduce(f64::max)) {
        (Some(least), Some(most)) if least < most => format!("{least} to {most} bytes"),
        (Some(size), _) => format!("{size} bytes"),
        _ => "none".to_owned(),
    }
}
