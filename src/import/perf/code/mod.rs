//! What lay at each address of a process: a file's code, generated code, or the kernel's.

mod files;
mod generated;
mod host;
mod java;
mod kallsyms;
mod kernel;
mod mappings;
pub(super) mod unproven;

use std::path::Path;

use super::format::header::Header;
use super::tasks::{Mapping, Process};
use crate::base::finding::Finding;
use crate::image::Image;
use crate::modules::{Address, ModuleId, Modules};
use files::Files;
pub(super) use files::{Content, FileId};
use generated::Generated;
use java::JavaMethods;
use kernel::Kernel;

const SAMPLES_WORTH_LINES: u64 = 20;

pub(super) struct Code<'m> {
    pub modules: &'m mut Modules,
    pub files: Files,
    kernel: Kernel,
    generated: Generated,
    java: JavaMethods,
    is_simpleperf: bool,
    /// How many samples have fallen in each module.
    samples: Vec<u64>,
}

/// An address of a program, and how its code ran.
#[derive(Clone, Copy)]
pub(super) struct Located {
    pub at: Address,
    pub content: Content,
}

impl<'m> Code<'m> {
    /// Takes what `header` says of files. `path` is that of the recording.
    pub fn new(header: &mut Header, path: Option<&Path>, modules: &'m mut Modules) -> Self {
        let files = Files::new(header, path);
        Self {
            generated: Generated::new(path, modules.arguments()),
            java: JavaMethods::new(&files.embedded),
            kernel: Kernel::default(),
            is_simpleperf: header.is_simpleperf,
            samples: Vec::new(),
            modules,
            files,
        }
    }

    pub fn in_kernel(&mut self, running: u64) -> Address {
        self.kernel.locate(running, &self.files, self.modules)
    }

    /// `None` if no code is known to lie there.
    pub fn in_process(&mut self, process: &Process, running: u64) -> Option<Located> {
        let mapping = process.space.at(running);
        let content = mapping.map_or(Content::Anonymous, |it| self.files.content(it.file));
        let at = match content {
            Content::Native => self.files.locate(mapping?, running, self.modules),
            Content::Bytecode | Content::CompiledJava => self.in_java(process, mapping?, running),
            Content::Anonymous => {
                let embedded = &self.files.embedded;
                let named = (self.generated).locate(process, running, embedded, self.modules);
                named.or_else(|| Some(self.files.locate(mapping?, running, self.modules)))?
            }
        };
        Some(Located { at, content })
    }

    /// Takes note of a sample in `module`. Once that has a few, its lines will be wanted.
    pub fn count_sample(&mut self, module: ModuleId) {
        if self.samples.len() <= module.index() {
            self.samples.resize(module.index() + 1, 0);
        }
        let count = &mut self.samples[module];
        *count += 1;
        if *count == SAMPLES_WORTH_LINES {
            (self.modules[module].image.iter()).for_each(Image::start_inflating_dwarf);
        }
    }

    /// For generated code without names. simpleperf finds those of Android's runtime by itself.
    pub fn finding(&self) -> Option<Finding> {
        generated::finding(&self.samples, self.modules).filter(|_| !self.is_simpleperf)
    }

    /// Whether `at` is in Android's runtime.
    pub fn is_in_runtime(&self, at: Address) -> bool {
        self.modules[at.module].name() == "libart.so"
    }

    /// Every frame of a Java method is in one place, however it ran.
    fn in_java(&mut self, process: &Process, mapping: &Mapping, running: u64) -> Address {
        let own = self.files.locate(mapping, running, self.modules);
        let Some(name) = self.files.name_at(mapping.file, own.offset) else {
            return own;
        };
        match self.java.home(process, name) {
            Some((file, offset)) => {
                let module = self.files.find(file, self.modules);
                Address { module, offset }
            }
            None => self.generated.place(name, self.modules),
        }
    }
}
