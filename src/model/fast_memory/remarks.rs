//! What a user should know about the choice, in the same words wherever it is shown.

use strum::VariantArray;

use super::{FastMemory, Obstacle};
use crate::base::numbers::percent;
use crate::base::wording::{self, plural};

const MOST_NAMES: usize = 3;

impl FastMemory {
    /// What the chosen functions take and cover. `None` without a budget.
    pub fn summary(&self) -> Option<String> {
        let choice = self.choice.as_ref()?;
        let [least, most] = [choice.samples.least, choice.samples.most]
            .map(|it| format!("{:.1}%", percent(it, self.busy_samples)));
        let share = match least == most {
            true => most,
            false => format!("{least} to {most}"),
        };
        Some(format!(
            "{} in at most {} of {}, with {share} of the busy time",
            plural(self.chosen().count() as u64, "function"),
            choice.bytes,
            plural(choice.budget, "byte"),
        ))
    }

    /// What was left out, and what is in doubt. Each has its cause, and its cure if there is one.
    pub fn remarks(&self) -> Vec<String> {
        let left_out = Obstacle::VARIANTS.iter().filter_map(|&reason| {
            let functions = self.left_out.iter().filter(|it| it.reason == reason);
            let listed = self.listed(functions.map(|it| (&*it.name, it.samples)))?;
            Some(format!("left out {listed}: {}", reason.explanation()))
        });
        let shown = self.ranking.iter();
        let shown = shown.filter(|it| it.is_chosen || self.choice.is_none());
        let unsure = shown.filter(|it| !it.section_is_known);
        let unsure = self
            .listed(unsure.map(|it| (&*it.name, it.samples)))
            .map(|listed| {
                format!(
                    "{listed} might not move: a function moves only if it has its own section \
                     (-ffunction-sections), and the image does not show that; check the linker's \
                     map file"
                )
            });
        let unread = (!self.knows_calls).then(|| {
            "rgprof cannot decode calls on this architecture; use --hide to exclude functions \
             that run before the fast memory is filled"
                .to_owned()
        });
        left_out
            .chain(unsure)
            .chain(self.too_large())
            .chain(unread)
            .collect()
    }

    /// Says so if the budget is too small for the hottest function.
    fn too_large(&self) -> Option<String> {
        let budget = self.choice.as_ref()?.budget;
        let hottest = (self.ranking.iter()).max_by(|a, b| a.samples.total_cmp(&b.samples))?;
        let listed = self.listed([(&*hottest.name, hottest.samples)].into_iter())?;
        (hottest.bytes > budget && !hottest.is_chosen).then(|| {
            format!(
                "left out {listed}: it alone needs up to {} bytes",
                hottest.bytes
            )
        })
    }

    /// As in `a, b, c and 2 more (12% of the busy time)`. `None` if there are none.
    fn listed<'n>(&self, functions: impl Iterator<Item = (&'n str, f64)>) -> Option<String> {
        let mut functions: Vec<_> = functions.collect();
        functions.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let samples = functions.iter().map(|it| it.1).reduce(|a, b| a + b)?;
        let names: Vec<_> = functions.iter().take(MOST_NAMES).map(|it| it.0).collect();
        let more = match functions.len() - names.len() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        let share = wording::percent(samples, self.busy_samples);
        Some(format!(
            "{}{more} ({share} of the busy time)",
            names.join(", ")
        ))
    }
}

impl Obstacle {
    fn explanation(self) -> &'static str {
        match self {
            Self::SharedSection => {
                "a function can move only if it has its own section; compile with \
                 -ffunction-sections"
            }
            Self::Assembly => {
                "this assembly code shares its section with other code; list its object file in \
                 the linker script"
            }
            Self::Startup => "startup code may call this before the fast memory is filled",
            Self::ShortBranch => "a branch in assembly code may not reach the fast memory",
            Self::Name => {
                "this name could match other code in the linker script, or break the script; \
                 rename the function"
            }
            Self::NotInImage => "only the main image's own functions can move",
        }
    }
}
