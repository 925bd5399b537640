//! Keeps a recording on the disk while it is made, so that a crash costs only its last second.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use rustc_hash::FxHashMap;

use super::Recording;
use super::save::names::ModuleSymbols;
use super::save::{RecordingPart, RecordingWriter};
use super::store::{LockedFile, Store};
use crate::base::error::Error;
use crate::base::output;
use crate::modules::{ModuleId, Modules};

pub(crate) struct Journal {
    store: Store,
    writer: RecordingWriter,
    /// Lines take too long to look up between two samples, so a journal has only symbols.
    symbols: FxHashMap<ModuleId, ModuleSymbols>,
    /// `None` for a pipe or a device.
    disk: Option<DiskThread>,
}

/// Waits for the disk, so that sampling does not.
struct DiskThread {
    sender: Sender<Vec<u8>>,
    thread: JoinHandle<Option<LockedFile>>,
}

/// Where a finished recording is.
pub(crate) struct Saved {
    pub path: PathBuf,
    /// Where the recording went that had this name.
    pub earlier: Option<PathBuf>,
}

impl Journal {
    /// Touches no file until the first part comes.
    pub fn new(store: Store, modules: &Modules) -> Self {
        let (sender, parts) = mpsc::channel::<Vec<u8>>();
        let place = store.clone();
        let write = move || {
            let mut claim = place.claim(&parts.recv().ok()?).ok()?;
            // Whatever fails here fails again at the end, and is told then.
            let _ = parts.iter().try_for_each(|part| claim.append(&part));
            Some(claim)
        };
        let thread = (!output::is_stream(&store.path)).then(|| thread::Builder::new().spawn(write));
        let main = modules
            .main()
            .map(|it| (ModuleId::MAIN, ModuleSymbols::of(it)));
        Self {
            store,
            writer: RecordingWriter::new(true),
            symbols: main.into_iter().collect(),
            disk: thread
                .and_then(Result::ok)
                .map(|thread| DiskThread { sender, thread }),
        }
    }

    pub fn add(&mut self, part: &RecordingPart<'_>, modules: &Modules) {
        let Some(DiskThread { sender, .. }) = &self.disk else {
            return;
        };
        let names = |id: ModuleId, offsets: &[u64]| {
            let symbols = self
                .symbols
                .entry(id)
                .or_insert_with(|| ModuleSymbols::of(&modules[id]));
            symbols.names(&modules[id], offsets)
        };
        let mut bytes = Vec::new();
        if self.writer.write(part, modules, names, &mut bytes).is_ok() {
            let _ = sender.send(bytes);
        }
    }

    /// Puts the whole recording, with its lines, in the journal's place.
    pub fn finish(self, recording: &Recording, modules: &Modules) -> Result<Saved, Error> {
        let store = self.store;
        let claim = self.disk.and_then(DiskThread::finish);
        let mut bytes = Vec::new();
        let unwritable = |error: io::Error| output::unwritable(&store.path, &error);
        super::save(recording, modules, &mut bytes).map_err(unwritable)?;
        if output::is_stream(&store.path) {
            output::write_atomically(&store.path, |out| out.write_all(&bytes))?;
            return Ok(Saved {
                path: store.path,
                earlier: None,
            });
        }
        if let Some(claim) = claim.filter(LockedFile::is_in_place) {
            let saved = Saved::at(&claim);
            return claim.replace(&bytes).map(|()| saved);
        }
        store
            .claim(&bytes)
            .map(|claim| Saved::at(&claim))
            .map_err(unwritable)
    }

    /// Leaves the files as they were before the recording.
    pub fn discard(self) -> Result<(), Error> {
        let claim = self.disk.and_then(DiskThread::finish);
        (claim.filter(LockedFile::is_in_place)).map_or(Ok(()), LockedFile::discard)
    }
}

impl DiskThread {
    /// Waits for the last part. Gives the journal's file, if it has one.
    fn finish(self) -> Option<LockedFile> {
        drop(self.sender);
        self.thread.join().ok()?
    }
}

impl Saved {
    fn at(claim: &LockedFile) -> Self {
        Self {
            path: claim.path.clone(),
            earlier: claim.earlier(),
        }
    }
}
