//! The flat profile.

use std::cmp::Reverse;
use std::io;

use super::page::Printer;
use super::ranking::most_first;
use super::text::general;
use super::{Shared, call_graph, lists};

const EXPLANATION: &str = include_str!("flat.txt");

type Prefix = (u8, f64);
const MILLI: Prefix = (b'm', 1e3);
const PREFIXES: [Prefix; 11] = [
    (b'T', 1e-12),
    (b'G', 1e-9),
    (b'M', 1e-6),
    (b'K', 1e-3),
    (b' ', 1.0),
    MILLI,
    (b'u', 1e6),
    (b'n', 1e9),
    (b'p', 1e12),
    (b'f', 1e15),
    (b'a', 1e18),
];

pub(super) fn write(tables: &Shared<'_>, page: &mut Printer<'_>) -> io::Result<()> {
    let Shared {
        analysis, options, ..
    } = tables;
    let costs = &analysis.costs.functions;
    let (prefix, scale) = if options.traditional {
        MILLI
    } else {
        per_call_prefix(tables)
    };
    write_heading(tables, prefix, page);

    let rows = tables.ranking.by_name.iter().copied().filter(|&id| {
        lists(analysis, options, id) && analysis.selection.flat.admits(analysis.table[id].address)
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_cached_key(|&id| (most_first(costs[id].own), Reverse(costs[id].calls)));
    let with_sums = rows.into_iter().scan(0.0, |cumulative, id| {
        *cumulative += costs[id].own;
        Some((id, *cumulative))
    });

    let rate = tables.rate();
    let total = if analysis.total_samples > 0.0 {
        analysis.total_samples
    } else {
        1.0
    };
    page.write_each(&Vec::from_iter(with_sums), |&(id, cumulative), page| {
        let cost = &costs[id];
        let share = 100.0 * cost.own / total;
        if options.traditional {
            page.fixed::<1>(share, 5)
                .text(" ")
                .fixed::<2>(cumulative / rate, 10);
        } else {
            page.fixed::<2>(share, 6)
                .text(" ")
                .fixed::<2>(cumulative / rate, 9);
        }
        page.text(" ").fixed::<2>(cost.own / rate, 8);
        if cost.calls == 0 {
            page.spaces(29);
        } else {
            let per_call = |samples: f64| scale * samples / rate / cost.calls as f64;
            page.text(" ")
                .integer(cost.calls, 8)
                .text(" ")
                .fixed::<2>(per_call(cost.own), 8);
            page.text(" ")
                .fixed::<2>(per_call(cost.total()), 8)
                .text("  ");
        }
        if options.traditional {
            call_graph::write_name(tables, id, page);
        } else {
            page.text(tables.labels.of(id));
        }
        page.text("\n");
    })?;
    if !options.brief && !options.traditional {
        page.text("\n").text(EXPLANATION);
    }
    Ok(())
}

/// The prefix that brings the largest total per call, even of an excluded row, to between 1 and 1000.
fn per_call_prefix(tables: &Shared<'_>) -> Prefix {
    let called = tables
        .analysis
        .costs
        .functions
        .iter()
        .filter(|cost| cost.calls != 0);
    let largest = called
        .map(|cost| cost.total() / cost.calls as f64)
        .fold(0.0, f64::max)
        / tables.rate();
    let fits = |(_, scale): &Prefix| (1.0..1000.0).contains(&(scale * largest));
    match PREFIXES.into_iter().find(fits) {
        Some(prefix) => prefix,
        // At a rate of 0, GNU reads the zeros after its table.
        None if largest.is_infinite() => (0, 0.0),
        None => PREFIXES[0],
    }
}

fn write_heading(tables: &Shared<'_>, prefix: u8, page: &mut Printer<'_>) {
    let Shared {
        analysis, options, ..
    } = tables;
    let (unit, total) = (analysis.unit(), analysis.total_samples);
    page.start_report();
    if options.traditional {
        if !options.brief {
            page.text("\n\n\nflat profile:\n\n").text(EXPLANATION);
        }
        tables.write_granularity(page);
        if total > 0.0 {
            tables.write_share_of_one_sample(total, unit, page);
        }
    } else {
        page.text(format!(
            "Flat profile:\n\nEach sample counts as {} {unit}.\n",
            general(1.0 / tables.rate())
        ));
    }
    if total <= 0.0 {
        page.text(" no time accumulated\n\n");
    }
    // A letter of zero ends GNU's string there.
    let per_call = [
        prefix,
        analysis.profile.unit_letter,
        b'/',
        b'c',
        b'a',
        b'l',
        b'l',
    ];
    let per_call = per_call.split(|&byte| byte == 0).next().unwrap_or_default();
    page.text("  %   cumulative   self              self     total           \n");
    page.text(" time ")
        .right(unit.name(), 9)
        .text("  ")
        .right(unit.name(), 8)
        .text("    calls ");
    page.right(per_call, 8)
        .text(" ")
        .right(per_call, 8)
        .text("  name    \n");
}
