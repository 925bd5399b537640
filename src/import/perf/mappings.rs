//! The records that say which file's code lies at which addresses.

use linux_perf_data::linux_perf_event_reader::{
    CpuMode, Mmap2FileId, Mmap2InodeAndVersion, Mmap2Record, MmapRecord,
};

use super::cursor::text;
use super::files::Sighting;
use super::stacks::StackReader;
use super::tasks::Processes;

const EXECUTABLE: u32 = 0x4;
/// simpleperf's mark on a mapping of code that was compiled at run time.
const JIT_CODE: u32 = 0x4000;

/// The older kind of record, as the newer would have it. The inode 0 is none.
pub(super) fn upgraded(old: MmapRecord<'_>) -> Mmap2Record<'_> {
    Mmap2Record {
        pid: old.pid,
        tid: old.tid,
        address: old.address,
        length: old.length,
        page_offset: old.page_offset,
        file_id: Mmap2FileId::InodeAndVersion(Mmap2InodeAndVersion {
            major: 0,
            minor: 0,
            inode: 0,
            inode_generation: 0,
        }),
        protection: if old.is_executable { EXECUTABLE } else { 0 },
        flags: 0,
        cpu_mode: old.cpu_mode,
        path: old.path,
    }
}

/// Enters a mapping in its process, or in the kernel.
pub(super) fn enter(record: Mmap2Record<'_>, stacks: &mut StackReader<'_>, tasks: &mut Processes) {
    let (files, modules) = (&mut stacks.files, &mut *stacks.modules);
    let (path, start, file_offset) = (text(record.path), record.address, record.page_offset);
    let (build_id, inode) = match record.file_id {
        Mmap2FileId::BuildId(id) => (Some(id), None),
        Mmap2FileId::InodeAndVersion(it) => (None, Some(it).filter(|it| it.inode != 0)),
    };
    if record.cpu_mode == CpuMode::Kernel {
        return stacks.kernel.map(&path, start, file_offset, build_id);
    }
    let seen = Sighting {
        path,
        build_id,
        is_jit: record.protection & JIT_CODE != 0,
        address: start,
        inode: inode.zip(Some(file_offset..file_offset.saturating_add(record.length))),
    };
    let is_executable = record.protection & EXECUTABLE != 0;
    // The frames of interpreted Java point into its dex files.
    let file = (is_executable || stacks.is_simpleperf).then(|| files.add(seen, modules));
    let end = start.saturating_add(record.length);
    let process = tasks.map(record.pid, start, end, file.zip(Some(file_offset)));
    if process.program.is_none() && is_executable {
        process.program = file.filter(|&file| files.may_be_program(file));
    }
}
