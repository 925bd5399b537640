//! The records that say which file's code lies at which addresses.

use linux_perf_data::linux_perf_event_reader::{
    CpuMode, Mmap2FileId, Mmap2Record, MmapRecord, RawData,
};

use super::cursor::text;
use super::files::Sighting;
use super::stacks::StackReader;
use super::tasks::Processes;

const EXECUTABLE: u32 = 0x4;
/// simpleperf's mark on a mapping of code that was compiled at run time.
const JIT_CODE: u32 = 0x4000;

/// What both kinds of record for a mapping say.
pub(super) struct Mapped<'r> {
    pid: i32,
    start: u64,
    length: u64,
    file_offset: u64,
    path: RawData<'r>,
    file_id: Option<Mmap2FileId>,
    protection: u32,
    mode: CpuMode,
}

impl<'r> From<MmapRecord<'r>> for Mapped<'r> {
    fn from(it: MmapRecord<'r>) -> Self {
        Self {
            pid: it.pid,
            start: it.address,
            length: it.length,
            file_offset: it.page_offset,
            path: it.path,
            file_id: None,
            protection: if it.is_executable { EXECUTABLE } else { 0 },
            mode: it.cpu_mode,
        }
    }
}

impl<'r> From<Mmap2Record<'r>> for Mapped<'r> {
    fn from(it: Mmap2Record<'r>) -> Self {
        Self {
            pid: it.pid,
            start: it.address,
            length: it.length,
            file_offset: it.page_offset,
            path: it.path,
            file_id: Some(it.file_id),
            protection: it.protection,
            mode: it.cpu_mode,
        }
    }
}

impl Mapped<'_> {
    /// Enters the mapping in its process, or in the kernel.
    pub fn apply(self, stacks: &mut StackReader<'_>, tasks: &mut Processes) {
        let (files, modules) = (&mut stacks.files, &mut *stacks.modules);
        let path = text(self.path);
        let (build_id, inode) = match self.file_id {
            Some(Mmap2FileId::BuildId(id)) => (Some(id), None),
            Some(Mmap2FileId::InodeAndVersion(inode)) if inode.inode != 0 => (None, Some(inode)),
            _ => (None, None),
        };
        if self.mode == CpuMode::Kernel {
            return stacks
                .kernel
                .map(&path, self.start, self.file_offset, build_id);
        }
        let seen = Sighting {
            path,
            build_id,
            is_jit: self.protection & JIT_CODE != 0,
            address: self.start,
            inode: inode.zip(Some(
                self.file_offset..self.file_offset.saturating_add(self.length),
            )),
        };
        let is_executable = self.protection & EXECUTABLE != 0;
        // The frames of interpreted Java point into its dex files.
        let file = (is_executable || stacks.is_simpleperf).then(|| files.add(seen, modules));
        let end = self.start.saturating_add(self.length);
        let process = tasks.map(self.pid, self.start, end, file.zip(Some(self.file_offset)));
        if process.program.is_none() && is_executable {
            process.program = file.filter(|&file| files.may_be_program(file));
        }
    }
}
