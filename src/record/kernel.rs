//! Where NuttX, FreeRTOS and ThreadX keep the running task, as their images say.

use std::ops::Range;

use super::variables;
use crate::image::Image;
use crate::image::dwarf::member_offsets;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum KernelKind {
    Nuttx,
    FreeRtos,
    ThreadX,
}

pub(super) struct RtosKernel {
    pub family: KernelKind,
    /// For each core, a pointer to the control block of its task.
    pub running: Range<u64>,
    /// Offsets into a control block. ThreadX has a pointer to the name there.
    pub name: Option<u64>,
    pub id: Option<Range<u64>>,
    /// For each core, a pointer to its idle task.
    pub idle: Option<Range<u64>>,
}

impl RtosKernel {
    pub fn of(image: &Image) -> Option<Self> {
        let word = image.target().word.bytes() as u64;
        let variable = |names: &[&str]| names.iter().find_map(|name| variable(image, name, word));
        if let Some(running) = variable(&["pxCurrentTCBs", "pxCurrentTCB"]) {
            let [name] = member_offsets(image, "tskTaskControlBlock", ["pcTaskName"]);
            return Some(Self {
                family: KernelKind::FreeRtos,
                // In the default configuration, it follows thirteen words.
                name: name.or((running.end - running.start == word).then_some(13 * word)),
                running,
                id: None,
                idle: variable(&["xIdleTaskHandles", "xIdleTaskHandle"]),
            });
        }
        if let Some(running) = variable(&["_tx_thread_current_ptr"]) {
            let [name] = member_offsets(image, "TX_THREAD_STRUCT", ["tx_thread_name"]);
            return Some(Self {
                family: KernelKind::ThreadX,
                running,
                // On a 32-bit port without extensions, it follows ten words.
                name: name.or((word == 4).then_some(10 * word)),
                id: None,
                idle: None,
            });
        }
        // The task that runs is the first of those that are ready.
        let first_ready = || variable(&["g_readytorun"]).map(|list| list.start..list.start + word);
        let running = variable(&["g_running_tasks"]).or_else(first_ready)?;
        let [name, id, priority] =
            match member_offsets(image, "tcb_s", ["name", "pid", "sched_priority"]) {
                [None, None, _] => stated_by_nuttx(image, variable(&["g_tcbinfo"])),
                found => found,
            };
        Some(Self {
            family: KernelKind::Nuttx,
            running,
            name,
            id: id.map(|id| bytes_of_id(id, priority)),
            idle: None,
        })
    }
}

/// Its size is bounded, since the symbol may state any.
fn variable(image: &Image, name: &str, word: u64) -> Option<Range<u64>> {
    let Range { start, end } = variables::of_symbol(image, name)?;
    let end = start.checked_add((end - start).clamp(1, 256 * word))?;
    (end < u64::MAX - word).then_some(start..end)
}

/// NuttX 10 has ids of 16 bits, which its priority may follow at once.
fn bytes_of_id(id: u64, priority: Option<u64>) -> Range<u64> {
    let is_short = priority == id.checked_add(2);
    id..id.saturating_add(if is_short { 2 } else { 4 })
}

/// The offsets of the name, the id and the priority, from the table that NuttX keeps for debuggers.
fn stated_by_nuttx(image: &Image, table: Option<Range<u64>>) -> [Option<u64>; 3] {
    let table = table.map_or(&[][..], |table| image.bytes_at(table));
    let field = |at: usize| Some(image.target().order.number(table.get(at..at + 2)?));
    [field(6).filter(|&name| name != 0), field(0), field(4)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_does_not_reach_into_the_priority() {
        assert_eq!(bytes_of_id(12, Some(14)), 12..14);
        assert_eq!(bytes_of_id(48, Some(52)), 48..52);
    }
}
