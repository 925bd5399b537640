//! The records that say which file's code lies at which addresses.

use super::Code;
use super::files::Sighting;
use crate::import::perf::format::records::{Mode, Record, kind};
use crate::import::perf::tasks::Processes;

/// The bits of a mapping's protection.
const EXECUTABLE: u32 = 0x4;
/// simpleperf's mark on a mapping of code that was compiled at run time.
const JIT_CODE: u32 = 0x4000;
/// The bits of a record's `misc`.
const IS_DATA: u16 = 1 << 13;
const HAS_BUILD_ID: u16 = 1 << 14;

#[derive(Clone, Copy)]
#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "only Linux compares devices")
)]
pub(super) struct Inode {
    /// Those of its device.
    pub major: u32,
    pub minor: u32,
    pub number: u64,
    pub generation: u64,
}

impl Code<'_> {
    /// Enters a mapping in its process, or in the kernel. `None` if the record is damaged.
    pub fn map(&mut self, record: &Record, tasks: &mut Processes) -> Option<()> {
        let mut body = record.body();
        let (pid, _tid) = (body.i32()?, body.i32()?);
        let (start, length, mut file_offset) = (body.u64()?, body.u64()?, body.u64()?);
        let (mut build_id, mut inode) = (None, None);
        let protection = if record.kind == kind::MMAP2 {
            let mut id = body.take(24)?;
            if record.misc & HAS_BUILD_ID != 0 {
                let length = *id.take(4)?.rest.first()?;
                build_id = Some(id.take(length.into())?.rest.to_vec());
            } else {
                inode = Some(Inode {
                    major: id.u32()?,
                    minor: id.u32()?,
                    number: id.u64()?,
                    generation: id.u64()?,
                });
            }
            body.take(8)?.u32()?
        } else if record.misc & IS_DATA == 0 {
            EXECUTABLE
        } else {
            0
        };
        let mut path = body.text();
        if record.mode() == Mode::Kernel {
            self.kernel.map(&path, start, file_offset, build_id);
            return Some(());
        }
        let is_executable = protection & EXECUTABLE != 0;
        if is_executable
            && path.ends_with(".apk")
            && let Some((library, start)) = self.modules.library_in_archive(&path, file_offset)
        {
            // The inode is the archive's, and says nothing of the library.
            (path, file_offset, inode) = (library, file_offset.saturating_sub(start), None);
        }
        // The frames of interpreted Java point into its dex files, which are data.
        let file = (is_executable || self.is_simpleperf).then(|| {
            let mapped = file_offset..file_offset.saturating_add(length);
            let seen = Sighting {
                path: path.clone(),
                build_id,
                is_jit: protection & JIT_CODE != 0,
                address: start,
                inode: inode.filter(|it| it.number != 0).zip(Some(mapped)),
            };
            let file = self.files.add(seen, self.modules);
            self.java.map(pid, &path, file);
            file
        });
        let end = start.saturating_add(length);
        let process = tasks.map(pid, start, end, file.zip(Some(file_offset)));
        if process.program.is_none() && is_executable {
            process.program = file.filter(|&file| self.files.may_be_program(file));
        }
        Some(())
    }
}
