//! Where NuttX and FreeRTOS keep the running task, as their images say.

use std::ops::Range;

use gimli::{DW_AT_data_member_location, DW_AT_declaration, DW_AT_name, DW_TAG_structure_type};

use crate::image::{Image, SymbolKind, SymbolSection};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rtos {
    Nuttx,
    FreeRtos,
}

pub(super) struct Kernel {
    pub family: Rtos,
    /// For each core, a pointer to the control block of its task.
    pub running: Range<u64>,
    /// Offsets into a control block.
    pub name: Option<u64>,
    pub id: Option<u64>,
    /// For each core, a pointer to its idle task.
    pub idle: Option<Range<u64>>,
    /// A count that only a reset turns back.
    pub ticks: Option<Range<u64>>,
}

impl Kernel {
    pub fn of(image: &Image) -> Option<Self> {
        let word = image.target().word.bytes() as u64;
        let variable = |names: &[&str]| names.iter().find_map(|name| variable(image, name, word));
        if let Some(running) = variable(&["pxCurrentTCBs", "pxCurrentTCB"]) {
            let [name] = members(image, "tskTaskControlBlock", ["pcTaskName"]);
            return Some(Self {
                family: Rtos::FreeRtos,
                // In the default configuration, it follows thirteen words.
                name: name.or((running.end - running.start == word).then_some(13 * word)),
                running,
                id: None,
                idle: variable(&["xIdleTaskHandles", "xIdleTaskHandle"]),
                ticks: variable(&["xTickCount"]),
            });
        }
        // The task that runs is the first of those that are ready.
        let first_ready = || variable(&["g_readytorun"]).map(|list| list.start..list.start + word);
        let running = variable(&["g_running_tasks"]).or_else(first_ready)?;
        let [name, id] = match members(image, "tcb_s", ["name", "pid"]) {
            [None, None] => stated_by_nuttx(image, variable(&["g_tcbinfo"])),
            found => found,
        };
        Some(Self {
            family: Rtos::Nuttx,
            running,
            name,
            id,
            idle: None,
            ticks: variable(&["g_system_ticks"]),
        })
    }
}

/// Link-time optimization adds a suffix to the names of static variables.
fn variable(image: &Image, name: &str, word: u64) -> Option<Range<u64>> {
    let symbol = image.symbols().find(|symbol| {
        let rest = symbol.strings.strip_prefix(name.as_bytes());
        matches!(rest, Some([] | [0 | b'.', ..]))
            && symbol.kind == SymbolKind::Object
            && symbol.place != SymbolSection::Undefined
    })?;
    Some(
        symbol.address
            ..symbol
                .address
                .checked_add(symbol.size.max(1).min(256 * word))?,
    )
    .filter(|it| it.end < u64::MAX - word)
}

/// The offsets of the name and the id, from the table that NuttX keeps for debuggers.
fn stated_by_nuttx(image: &Image, table: Option<Range<u64>>) -> [Option<u64>; 2] {
    let table = table.map_or(&[][..], |table| image.bytes_at(table));
    let field = |at: usize| Some(image.target().order.number(table.get(at..at + 2)?));
    [field(6).filter(|&name| name != 0), field(0)]
}

/// The offsets of some members of a structure, from the debug information.
fn members<const N: usize>(image: &Image, of: &str, names: [&str; N]) -> [Option<u64>; N] {
    let dwarf = image.dwarf();
    let in_unit = |header| {
        let unit = dwarf.unit(header).ok()?;
        let is_named = |entry: &gimli::DebuggingInformationEntry<_>, name: &str| {
            let found = entry
                .attr_value(DW_AT_name)
                .map(|it| dwarf.attr_string(&unit, it));
            matches!(found, Some(Ok(found)) if found.slice() == name.as_bytes())
        };
        let mut entries = unit.entries();
        let structure = loop {
            let entry = entries.next_dfs().ok()??;
            let is_defined = entry.attr_value(DW_AT_declaration).is_none();
            if entry.tag() == DW_TAG_structure_type && is_defined && is_named(entry, of) {
                break entry.offset();
            }
        };
        let mut tree = unit.entries_tree(Some(structure)).ok()?;
        let mut members = tree.root().ok()?.children();
        let mut offsets = [None; N];
        while let Some(member) = members.next().ok()? {
            if let Some(index) = names.iter().position(|it| is_named(member.entry(), it)) {
                offsets[index] = member
                    .entry()
                    .attr_value(DW_AT_data_member_location)?
                    .udata_value();
            }
        }
        Some(offsets)
    };
    let mut headers = dwarf.units();
    let mut headers = std::iter::from_fn(|| headers.next().ok()?);
    headers.find_map(in_unit).unwrap_or([None; N])
}
