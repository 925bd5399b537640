//! gprof's reports, by GNU's rules unless those are materially wrong.

use std::io::{self, Write};
use std::path::Path;

use super::host::Notes;
use super::{Host, OpenOptions, Operands, Purpose, Request, Session, Summary, analysis, histogram};
use crate::base::error::{Error, ErrorKind};
use crate::base::finding::{Finding, FindingCode, refuse_unless};
use crate::base::output;
use crate::base::unit::Unit;
use crate::findings::Asked;
use crate::gmon::Profile;
use crate::gnu::report::{self, ReportOptions};
use crate::gnu::{Analysis, AnalysisOptions, static_calls};
use crate::image::Image;
use crate::model::Data;
use crate::precise::Attribution;
use crate::recording::Recording;

pub(crate) const SUM_FILE: &str = "gmon.sum";

/// Which of gprof's reports to write, and by which rules.
pub(crate) struct ReportPlan {
    pub analysis: AnalysisOptions,
    pub report: ReportOptions,
    /// Whether to write [`SUM_FILE`] (`-s`).
    pub writes_sum: bool,
    /// Whether the findings are the answer (`--check`), so that one which refuses is no error.
    pub is_checked: bool,
}

/// What goes with the text of gprof's reports.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report {
    /// The reasons to doubt the numbers, and the corrections that were made to them.
    pub findings: Vec<Finding>,
    /// What was done unasked, as in [`Session::notes`].
    pub notes: Vec<String>,
}

/// The findings about gprof's reports, and whether the reports were written.
pub(crate) struct Reported {
    pub findings: Vec<Finding>,
    /// What `--check` says of the profiles, if it was given.
    pub summary: Option<Summary>,
    /// The findings go with a failure to write too, since one may name its cause.
    pub written: Result<(), Error>,
}

impl Session {
    /// Writes the flat profile and the call graph, as the command does for a `gmon.out` and no flag.
    /// Where GNU's rules are materially wrong, the numbers are corrected, and a finding says so.
    ///
    /// # Errors
    ///
    /// As [`Self::open`], and if `out` fails. Without [`OpenOptions::force`], also if the image is
    /// another build, and then nothing is written.
    pub fn report(
        image: impl AsRef<Path>,
        profiles: impl IntoIterator<Item = impl AsRef<Path>>,
        options: &OpenOptions,
        out: &mut dyn Write,
    ) -> Result<Report, Error> {
        let plan = ReportPlan::default();
        let (operands, notes) = (Operands::new(image.as_ref(), profiles), Notes::default());
        let request = Request {
            purpose: Purpose::Reports(plan.analysis.attribution),
            ..Request::views(&operands, options)
        };
        let session = Self::start(request, &notes)?;
        let reported = session.conclude(session.write_reports(plan, &notes, out))?;
        reported.written?;
        session.warn_of_lost_lines(&notes);
        Ok(Report {
            findings: reported.findings,
            notes: notes.0.into_inner(),
        })
    }

    /// The session must have been started for reports.
    pub(crate) fn write_reports(
        &self,
        plan: ReportPlan,
        host: &dyn Host,
        out: &mut dyn Write,
    ) -> Result<Reported, Error> {
        let reporter = Reporter {
            session: self,
            plan,
            host,
        };
        match &self.observed.data {
            Data::Counted(dumps) => reporter.of_profile(&dumps.sum, out),
            Data::Measured(recording) => reporter.of_recording(recording, out),
        }
    }
}

/// The plan of a command that has no flag.
impl Default for ReportPlan {
    fn default() -> Self {
        Self {
            analysis: AnalysisOptions {
                attribution: Attribution::Corrected,
                ..AnalysisOptions::default()
            },
            report: ReportOptions::default(),
            writes_sum: false,
            is_checked: false,
        }
    }
}

struct Reporter<'s> {
    session: &'s Session,
    plan: ReportPlan,
    host: &'s dyn Host,
}

impl Reporter<'_> {
    fn of_profile(mut self, profile: &Profile, out: &mut dyn Write) -> Result<Reported, Error> {
        // GNU divides by a rate of 0.
        let by_zero = self.is_as_gnu() && profile.has_histogram && profile.rate == 0;
        self.plan.analysis.rate = self
            .session
            .observed
            .given_hertz()
            .or(by_zero.then_some(0.0));
        let plan = &self.plan;
        let chosen = plan.report.choose(profile);
        let has_report = chosen.flat
            || chosen.graph
            || chosen.counts
            || plan.report.annotated_source
            || plan.report.function_order
            || plan.is_checked;
        let asked = Asked {
            calls: plan.report.call_graph == Some(true),
            gnu_report: has_report || plan.writes_sum,
            only_sum: !has_report,
            as_gnu: self.is_as_gnu(),
            lines: plan.report.annotated_source || plan.analysis.by_line && !plan.writes_sum,
            hide_profiler: plan.analysis.hide_profiler,
            warnings_only: !plan.is_checked,
            ..Asked::default()
        };
        self.host.stage(&"analyzing");
        let (analysis, mut findings) = self.analyze(profile, asked)?;
        // `-i` alone prints no names.
        let shows_names = asked.gnu_report || plan.analysis.link_map.is_some();
        let written = match self.is_as_gnu() || !shows_names || self.may_write(&mut findings)? {
            true => self.write(&analysis, out),
            false => Ok(()),
        };
        let rate = analysis.known_rate().filter(|&rate| rate > 0.0);
        let rate = rate.map(|rate| (rate, analysis.unit()));
        Ok(Reported {
            findings,
            summary: plan.is_checked.then(|| self.session.summary(rate)),
            written,
        })
    }

    /// The main image's samples stand for a `gmon.out` without arcs.
    fn of_recording(
        mut self,
        recording: &Recording,
        out: &mut dyn Write,
    ) -> Result<Reported, Error> {
        if self.plan.report.file_info || self.plan.report.call_graph == Some(true) {
            let cause =
                "-i and -q print the records of a gmon.out, and a recording has stacks instead";
            let cure = "use --call-paths for the call tree, or --check for a summary of the file";
            return Err(Error::new(ErrorKind::Usage, &recording.name, cause, cure));
        }
        let rate = self.session.observed.rate();
        let in_seconds = rate.filter(|&(_, unit)| *unit == Unit::Seconds);
        self.plan.analysis.rate = in_seconds.map(|(hertz, _)| hertz);
        self.plan.analysis.orders_by_time = true;
        let plan = &self.plan;
        let (mut findings, mut written) = (recording.findings.clone(), Ok(()));
        let has_report = plan.writes_sum || plan.report.names_a_report() || !plan.is_checked;
        if self.may_write(&mut findings)? && has_report {
            let profile = histogram::of(recording, self.main_image()?, plan.analysis.rate);
            let asked = Asked {
                gnu_report: true,
                as_gnu: self.is_as_gnu(),
                warnings_only: true,
                ..Asked::default()
            };
            let (analysis, mut of_histogram) = self.analyze(&profile, asked)?;
            written = self.write(&analysis, out);
            // Its other findings would be about a profiler that never ran.
            of_histogram.retain(|it| it.code == FindingCode::HiddenFunctions);
            findings.extend(of_histogram);
            findings.extend(histogram::left_out(recording, &profile));
        }
        Ok(Reported {
            findings,
            summary: plan.is_checked.then(|| self.session.summary(rate)),
            written,
        })
    }

    fn is_as_gnu(&self) -> bool {
        self.plan.analysis.attribution == Attribution::Gnu
    }

    fn analyze<'a>(
        &'a self,
        profile: &'a Profile,
        asked: Asked,
    ) -> Result<(Analysis<'a>, Vec<Finding>), Error> {
        let (modules, options) = (&self.session.modules, &self.plan.analysis);
        analysis::with_findings(self.main_image()?, profile, modules, options, asked)
    }

    /// Fails if a finding shows that no report can be right. `--check` then goes on without one.
    fn may_write(&self, findings: &mut [Finding]) -> Result<bool, Error> {
        match refuse_unless(self.session.options.force, findings) {
            Err(_) if self.plan.is_checked => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    fn write(&self, analysis: &Analysis<'_>, out: &mut dyn Write) -> Result<(), Error> {
        let (image, profile, plan, host) =
            (analysis.image, analysis.profile, &self.plan, self.host);
        if plan.writes_sum {
            let sum = analysis.selected_profile();
            output::write_atomically(SUM_FILE.as_ref(), |mut out| {
                sum.write(image.target(), self.session.options.format, &mut out)?;
                image.unchanged().map_err(io::Error::other)
            })?;
        }
        if plan.analysis.static_calls && !static_calls::is_supported(image) {
            host.warn(&format_args!(
                "-c not supported on architecture {:?}; the call graph has only the calls that \
                 were made",
                image.machine()
            ));
        }
        let shows_counts = plan.report.choose(profile).counts || plan.report.annotated_source;
        if profile.has_blocks && !plan.analysis.by_line && shows_counts {
            host.warn(&"ignoring basic-block counts; add -l to see them");
        }
        host.stage(&"writing the report");
        let problems = report::write(analysis, &plan.report, out)?;
        problems.iter().for_each(|problem| host.warn(problem));
        Ok(())
    }

    fn main_image(&self) -> Result<&Image, Error> {
        let modules = &self.session.modules;
        modules.main_image().ok_or_else(|| {
            let name = modules.main().map_or("the program", |main| &main.path);
            let cause = "gprof's reports need this image, which was not found";
            let cure = "pass it before the recording, or use a view such as --top";
            Error::new(ErrorKind::Image, name, cause, cure)
        })
    }
}
