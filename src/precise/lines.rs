//! Cuts shares of bins where the source line changes.

use std::ops::Range;

use super::Share;
use crate::base::ranges;
use crate::image::code::Code;
use crate::image::dwarf::Line;
use crate::program::table::FunctionTable;

/// The most bytes in an instruction, on any machine.
const LONGEST_INSTRUCTION: u64 = 16;

/// Knows the lines around some shares.
pub(crate) struct LineCutter<'t, 'a> {
    table: &'t FunctionTable<'a>,
    code: Option<Code<'a>>,
    rows: Vec<(Range<u64>, Line)>,
}

impl<'t, 'a> LineCutter<'t, 'a> {
    /// `rows` are those of the line table around the shares that will be cut.
    pub fn new(table: &'t FunctionTable<'a>, rows: Vec<(Range<u64>, Line)>) -> Self {
        Self {
            table,
            code: (!rows.is_empty()).then(|| Code::new(table.image)).flatten(),
            rows,
        }
    }

    /// One part for each line, with samples by the instructions that start in it.
    pub fn cut(&self, share: Share) -> Vec<Share> {
        let Range { start, end } = share.addresses;
        let rows = ranges::overlapping(&self.rows, &share.addresses);
        let edges = rows.iter().flat_map(|(row, _)| [row.start, row.end]);
        let mut edges: Vec<_> = [start]
            .into_iter()
            .chain(edges.filter(|&at| start < at && at < end))
            .chain([end])
            .collect();
        edges.dedup();
        if edges.len() == 2 {
            return vec![share];
        }
        let counts = self.starts_between(&edges, rows.first().map(|(row, _)| row.start));
        let all: u64 = counts.iter().sum();
        if all == 0 {
            return vec![share];
        }
        let parts = edges.windows(2).zip(counts).filter(|&(_, count)| count > 0);
        let parts = parts.map(|(edges, count)| Share {
            addresses: edges[0]..edges[1],
            samples: share.samples * (count as f64 / all as f64),
            ..share.clone()
        });
        parts.collect()
    }

    pub fn are_one_line(&self, parts: &[Share]) -> bool {
        let line = |part: &Share| {
            (
                part.function,
                ranges::holding(&self.rows, part.addresses.start),
            )
        };
        parts
            .windows(2)
            .all(|pair| line(&pair[0]) == line(&pair[1]))
    }

    fn starts_between(&self, edges: &[u64], first_row: Option<u64>) -> Vec<u64> {
        let (start, end) = (edges[0], edges[edges.len() - 1]);
        // A line and a function each start at an instruction.
        let function = ranges::overlapping(&self.table.extents, &(start..end))
            .first()
            .map(|it| it.0.start);
        let known = [function, first_row]
            .into_iter()
            .flatten()
            .filter(|&at| at <= start)
            .max();
        let span = known.unwrap_or(start)..end.saturating_add(LONGEST_INSTRUCTION);
        let starts = self
            .code
            .as_ref()
            .map(|code| code.starts(span))
            .filter(|it| !it.is_empty());
        let alignment = self.table.image.arch().alignment();
        let before = |edge: u64| match &starts {
            Some(starts) => starts.partition_point(|&at| at < edge) as u64,
            None => edge.div_ceil(alignment),
        };
        (edges
            .windows(2)
            .map(|pair| before(pair[1]) - before(pair[0])))
        .collect()
    }
}
