//! The views as text for a terminal or a pipe.

mod code;
mod diff;
mod table;
mod text;
mod timeline;
mod top;
mod tree;

use super::{Model, base_name};
use table::Tone;
pub(crate) use text::inert;

/// What the text is written for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Screen {
    pub width: usize,
    pub has_color: bool,
    /// Whole paths, not only file names (`-L`).
    pub shows_paths: bool,
}

/// Views of one model, one after another.
pub(crate) struct Page<'m> {
    model: &'m Model<'m>,
    screen: Screen,
    text: String,
}

impl<'m> Page<'m> {
    pub fn new(model: &'m Model<'m>, screen: Screen) -> Self {
        Self {
            model,
            screen,
            text: String::new(),
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn title(&mut self, title: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.paragraph(title, Tone::Strong);
        self.text.push('\n');
    }

    /// What the reader should know about the view above. Each note starts a line.
    fn notes(&mut self, notes: &[String]) {
        if !notes.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
        for note in notes {
            self.paragraph(note, Tone::Faint);
        }
    }

    fn paragraph(&mut self, paragraph: &str, tone: Tone) {
        for line in text::wrap(&inert(paragraph), self.screen.width) {
            self.text += &tone.paint(&line, self.screen);
            self.text.push('\n');
        }
    }

    /// `5.34 s (534 samples at 100 Hz)`, and what the filters took.
    fn whole(&self) -> String {
        let (model, samples) = (self.model, self.model.total_samples);
        let counted = text::counted(samples.round() as u64, "sample");
        let mut whole = match (model.analysis.known_rate(), model.unit()) {
            _ if samples == 0.0 => "no samples".to_owned(),
            (None, _) => counted,
            (Some(rate), "seconds") => format!("{} ({counted} at {rate} Hz)", self.time(samples)),
            (Some(_), unit) => format!("{} {unit} ({counted})", self.time(samples)),
        };
        let unfiltered = model.analysis.profile.total_samples() as f64;
        if model.is_filtered() && samples < unfiltered {
            whole += &format!(
                ", the {} that the filters keep",
                text::percent(samples, unfiltered)
            );
        }
        whole
    }

    fn time(&self, samples: f64) -> String {
        text::amount(samples / self.model.rate(), self.model.unit())
    }

    /// The heading for a column of [`Self::time`].
    fn time_heading(&self) -> &'static str {
        match self.model.unit() {
            "seconds" => "Time",
            "samples" => "Samples",
            _ => "Amount",
        }
    }

    /// A share of the whole; blank for none, so that what matters stands out.
    fn share(&self, samples: f64) -> String {
        text::percent(samples, self.model.total_samples)
    }

    fn path<'p>(&self, path: &'p str) -> &'p str {
        if self.screen.shows_paths {
            path
        } else {
            base_name(path)
        }
    }

    fn place(&self, (path, line): (&str, u32)) -> String {
        format!("{}:{line}", self.path(path))
    }
}
