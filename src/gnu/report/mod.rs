//! GNU gprof's reports, byte for byte.

mod annotated;
mod blocks;
mod call_graph;
mod counts;
mod flat;
mod index;
mod labels;
mod options;
mod page;
mod ranking;
mod text;

use std::borrow::Cow;
use std::io::Write;

use crate::base::error::Error;
use crate::base::unit::Unit;
use crate::gmon::{Layout, Profile};
use crate::gnu::{Analysis, attribution, link_order, time_order};
use crate::program::table::{FunctionId, Kind};
use labels::Labels;
use options::Chosen;
pub use options::ReportOptions;
use page::Printer;
use ranking::Orders;

/// Writes the reports that `options` ask for.
///
/// Returns the problems that cost a part of a report, such as a source file that was not found.
pub fn write(
    analysis: &Analysis<'_>,
    options: &ReportOptions,
    out: &mut dyn Write,
) -> Result<Vec<Error>, Error> {
    let chosen = options.choose(analysis.profile);
    let mut page = Printer::new(out);
    if options.file_info {
        write_file_info(analysis.profile, &mut page)?;
        page.finish()?;
    }
    chosen.check(analysis.profile)?;

    if chosen.flat || chosen.graph {
        write_tables(analysis, options, chosen, &mut page)?;
    }
    if chosen.counts {
        counts::write(analysis, options, &mut page)?;
    }
    let problems = if options.annotated_source {
        annotated::write(analysis, options, &mut page)?
    } else {
        Vec::new()
    };
    if options.function_order {
        for name in function_order(analysis) {
            page.text(&name);
            page.end_line()?;
        }
    }
    if let Some(map) = &analysis.options.link_map {
        let order = match analysis.options.orders_by_time {
            true => time_order::object_files(analysis, map),
            false => link_order::object_files(analysis),
        };
        for file in order {
            page.text(file);
            page.end_line()?;
        }
    }
    page.finish()?;
    Ok(problems)
}

fn function_order<'r>(analysis: &'r Analysis<'_>) -> Vec<Cow<'r, [u8]>> {
    if analysis.options.orders_by_time {
        return time_order::functions(analysis);
    }
    let rows = link_order::functions(analysis).into_iter();
    rows.map(|id| &analysis.table[id])
        .filter(|row| !matches!(row.kind, Kind::Stub | Kind::Section | Kind::Unknown))
        .map(|row| Cow::from(&*row.name))
        .collect()
}

/// What the flat profile, the call graph and its index share.
struct Shared<'r> {
    analysis: &'r Analysis<'r>,
    options: &'r ReportOptions,
    ranking: Orders,
    labels: Labels,
}

fn write_tables(
    analysis: &Analysis<'_>,
    options: &ReportOptions,
    chosen: Chosen,
    page: &mut Printer<'_>,
) -> Result<(), Error> {
    let mut files = None;
    let tables = rayon::in_place_scope(|scope| {
        // The index needs the debug information, which takes as long to read as all else to write.
        if chosen.graph {
            scope.spawn(|_| files = Some(index::StaticFiles::find(analysis, options)));
        }
        let tables = Shared {
            analysis,
            options,
            ranking: Orders::new(analysis),
            labels: Labels::new(analysis, options, chosen),
        };
        if chosen.graph && options.traditional {
            call_graph::write(&tables, page)?;
        }
        if chosen.flat {
            flat::write(&tables, page)?;
        }
        if chosen.graph && !options.traditional {
            call_graph::write(&tables, page)?;
        }
        Ok::<_, Error>(tables)
    })?;
    Ok(files.map_or(Ok(()), |files| index::write(&tables, &files, page))?)
}

/// Whether the flat profile and the index have a place for the row.
fn lists(analysis: &Analysis<'_>, options: &ReportOptions, id: FunctionId) -> bool {
    options.show_unused || analysis.costs.functions[id].is_used()
}

impl Shared<'_> {
    /// Samples per second. With no histogram GNU divides by zero, and prints each time as `-nan`.
    fn rate(&self) -> f64 {
        let analysis = self.analysis;
        if analysis.profile.has_histogram || analysis.is_precise() {
            analysis.rate()
        } else {
            analysis.known_rate().unwrap_or(0.0)
        }
    }

    fn write_granularity(&self, page: &mut Printer<'_>) {
        let units = self
            .analysis
            .profile
            .histograms
            .first()
            .map_or(0.0, attribution::units_per_bin);
        let bytes = if units.is_finite() {
            (units as u64).saturating_mul(2)
        } else {
            0
        };
        page.text("\ngranularity: each sample hit covers ")
            .integer(bytes, 0)
            .text(" byte(s)");
    }

    fn write_share_of_one_sample(&self, samples: f64, unit: &Unit, page: &mut Printer<'_>) {
        page.text(" for ")
            .fixed::<2>(100.0 / samples, 0)
            .text("% of ");
        page.fixed::<2>(samples / self.rate(), 0)
            .text(" ")
            .text(unit.name())
            .text("\n\n");
    }
}

fn write_file_info(profile: &Profile, page: &mut Printer<'_>) -> Result<(), Error> {
    // A BSD file has no version, and GNU prints that of the last file that had one.
    let mut version = 0;
    for source in &profile.sources {
        if !matches!(source.layout, Layout::Bsd44 | Layout::OldBsd) {
            version = source.version;
        }
        page.text(format!(
            "File `{}' (version {version}) contains:",
            source.name
        ));
        page.end_line()?;
        for (count, kind) in [
            (source.histogram_records, "histogram"),
            (source.arc_records, "call-graph"),
            (source.block_records, "basic-block count"),
        ] {
            let plural = if count == 1 { "" } else { "s" };
            page.text(format!("\t{count} {kind} record{plural}"));
            page.end_line()?;
        }
    }
    page.count_as_a_report();
    Ok(())
}
