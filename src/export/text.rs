//! Text that the formats share.

use std::borrow::Cow;

pub(super) use crate::base::sanitize::{is_printable, is_unprintable, sanitize};
use crate::model::Samples;
pub(super) use crate::model::cycle_name;
use crate::recording::Paths;
use crate::recording::file::{ESTIMATED, KERNEL_ONLY, MEASURED, NO_STACKS};

/// What call paths and totals rest on.
pub(super) fn paths_note(model: &Samples<'_>) -> &'static str {
    match model.paths() {
        Paths::Absent => NO_STACKS,
        Paths::Measured => MEASURED,
        Paths::KernelOnly => KERNEL_ONLY,
        Paths::Estimated => ESTIMATED,
    }
}

/// The same in one of JSON's two words. A profile without stacks has nothing that is estimated.
pub(super) fn paths_word(model: &Samples<'_>) -> &'static str {
    match model.paths() {
        Paths::Absent | Paths::Measured => "measured",
        Paths::KernelOnly | Paths::Estimated => "estimated",
    }
}

/// The caller of what is called from outside the image, where a format needs one.
pub(super) const OUTSIDE: &str = "<outside>";

/// At most `most` characters. Both ends stay, since either may be what tells two names apart.
pub(super) fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    if text.chars().nth(most).is_none() {
        return text.into();
    }
    let tail = most / 3;
    let end = text.chars().skip(text.chars().count() - tail);
    let start = text.chars().take(most - tail - 1);
    start.chain(['…']).chain(end).collect()
}

/// The name of the image's file.
pub(super) fn image_name(model: &Samples<'_>) -> String {
    let main = model.program.modules.main();
    sanitize(main.map_or("", |main| main.name())).into_owned()
}

/// How much was measured, as in `534 samples, 5.34 seconds`.
pub(super) fn extent(model: &Samples<'_>) -> String {
    let samples = format!("{} samples", rounded(model.total_samples, 1));
    let time = rounded(model.total_samples / model.rate(), 3);
    let time = format!("{time} {}", sanitize(model.unit().name()));
    let mut text = match (model.counts_samples(), model.known_rate()) {
        (_, None) => samples,
        (true, _) => format!("{samples}, {time}"),
        (false, _) => time,
    };
    if let Some(shares) = model
        .by_state()
        .shares(&model.options.states, model.total_samples)
    {
        text += &format!(" ({shares})");
    }
    if model.options.has_filters() || model.observed.is_filtered() {
        text += ", after filters";
    }
    if model.forced.is_some() {
        text += ", shown only by --force";
    }
    text
}

/// Prints with at most so many decimals, and without trailing zeros.
pub(super) fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (value * scale).round() / scale
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_keeps_both_ends() {
        assert_eq!(shortened("äbcdefghi", 9), "äbcdefghi");
        assert_eq!(shortened("äbcdefghij", 9), "äbcde…hij");
    }
}
