//! Writes recordings as `docs/imports.md` describes them, with names in place of an image.

/// One or more samples.
#[derive(Debug, Clone)]
pub struct Sample {
    /// Outermost first, with `;` between frames. A frame is `[MODULE/]FUNCTION[:LINE]`, or one of
    /// `<exception>`, `<interrupt>` and `<unfinished>`.
    pub stack: String,
    /// Its name. Threads of one name differ after an `@`.
    pub thread: String,
    pub state: &'static str,
    pub core: Option<u16>,
    pub count: u32,
}

#[derive(Debug, Clone)]
pub struct Recording {
    /// 1 has neither states nor cores, and only marks its idle threads.
    pub version: u32,
    /// Each core's, and each thread's where there are no cores, follow each other in time.
    pub samples: Vec<Sample>,
    pub work: Option<u64>,
}

/// The seconds that one sample stands for.
pub const PERIOD: f64 = 0.001;

/// Samples of core 0.
pub fn on_core(count: u32, state: &'static str, thread: &str, stack: &str) -> Sample {
    Sample {
        core: Some(0),
        ..in_process(count, state, thread, stack)
    }
}

pub fn in_process(count: u32, state: &'static str, thread: &str, stack: &str) -> Sample {
    Sample {
        stack: stack.to_owned(),
        thread: thread.to_owned(),
        state,
        core: None,
        count,
    }
}

/// A protocol buffer's fields, one after another.
#[derive(Default)]
struct Fields(Vec<u8>);

impl Fields {
    fn number(mut self, tag: u32, value: u64) -> Self {
        prost::encoding::uint64::encode(tag, &value, &mut self.0);
        self
    }

    fn bytes(mut self, tag: u32, value: impl Into<Vec<u8>>) -> Self {
        prost::encoding::bytes::encode(tag, &value.into(), &mut self.0);
        self
    }

    fn message(self, tag: u32, value: Self) -> Self {
        self.bytes(tag, value.0)
    }
}

fn fields() -> Fields {
    Fields::default()
}

/// The position of `item`, which is added if it is new.
fn position<T: PartialEq>(list: &mut Vec<T>, item: T) -> u64 {
    let known = list.iter().position(|it| *it == item);
    known.unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    }) as u64
}

impl Recording {
    pub fn of(samples: impl IntoIterator<Item = Sample>) -> Self {
        Self {
            version: 2,
            samples: samples.into_iter().filter(|it| it.count > 0).collect(),
            work: None,
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut strings = vec![String::new()];
        let mut text = |text: &str| position(&mut strings, text.to_owned());
        let (mut threads, mut frames) = (Vec::new(), Vec::new());
        let (mut lanes, mut clocks) = (Vec::new(), vec![0.0; self.samples.len()]);
        let (mut samples, mut count) = (fields(), 0);
        for sample in &self.samples {
            let kind = if sample.state == "waiting" {
                "running"
            } else {
                sample.state
            };
            let thread = position(&mut threads, (&sample.thread, kind));
            let lane = position(&mut lanes, sample.core.ok_or(thread)) as usize;
            // The last sample stands alone, so that the recording's length is exact.
            for part in [sample.count - 1, 1].into_iter().filter(|&it| it > 0) {
                let seconds = f64::from(part) * PERIOD;
                let middle = clocks[lane] + seconds / 2.0;
                clocks[lane] += seconds;
                let nanoseconds = |seconds: f64| (seconds * 1e9).round() as u64;
                let label = |key, value| fields().number(1, key).number(3, value);
                let locations = sample
                    .stack
                    .rsplit(';')
                    .map(|it| position(&mut frames, it) + 1);
                let mut written = (locations.fold(fields(), |all, it| all.number(1, it)))
                    .number(2, part.into())
                    .number(2, nanoseconds(seconds))
                    .message(3, label(text("thread_number"), thread + 1))
                    .message(3, label(text("time"), nanoseconds(middle)));
                if self.version > 1 {
                    written = written.message(
                        3,
                        fields()
                            .number(1, text("state"))
                            .number(2, text(sample.state)),
                    );
                }
                if let Some(core) = sample.core.filter(|_| self.version > 1) {
                    written = written.message(3, label(text("core_number"), u64::from(core) + 1));
                }
                (samples, count) = (samples.message(2, written), count + 1);
            }
        }

        let mut tables = fields();
        for (kind, unit) in [("samples", "count"), ("cpu", "nanoseconds")] {
            tables = tables.message(1, fields().number(1, text(kind)).number(2, text(unit)));
        }
        let (mut modules, mut functions) = (vec!["app"], Vec::new());
        for (frame, id) in frames.into_iter().zip(1..) {
            let (module, frame) = frame.split_once('/').unwrap_or(("app", frame));
            let (name, line) = frame.rsplit_once(':').unwrap_or((frame, "0"));
            let line: u64 = line.parse().unwrap();
            let function = position(&mut functions, (module, name)) + 1;
            let (mapping, address) = match name {
                "<interrupt>" => (0, 1),
                "<exception>" | "<unfinished>" => (0, 0),
                _ => (
                    position(&mut modules, module) + 1,
                    0x1000 * function + 4 * line,
                ),
            };
            let location = fields().number(1, id).number(2, mapping).number(3, address);
            tables = tables.message(
                4,
                location.message(4, fields().number(1, function).number(2, line)),
            );
        }
        let mut header = fields()
            .number(1, self.version.into())
            .bytes(2, "rgprof --record")
            .number(6, count);
        for (&module, id) in modules.iter().zip(1..) {
            let mapping = fields()
                .number(1, id)
                .number(3, u64::MAX)
                .number(5, text(module));
            tables = tables.message(3, mapping.number(7, 1));
            let own = functions.iter().zip(1..).filter(|(it, _)| it.0 == module);
            let symbols = own.map(|(it, id)| {
                fields()
                    .number(1, 0x1000 * id)
                    .number(2, 0x1000 * id + 0x1000)
                    .bytes(3, it.1)
            });
            header = header.message(4, symbols.fold(fields(), |all, it| all.message(2, it)));
        }
        for ((_, name), id) in functions.into_iter().zip(1..) {
            let name = text(&name.replace("<interrupt>", "<exception>"));
            tables = tables.message(
                5,
                fields()
                    .number(1, id)
                    .number(2, name)
                    .number(4, text("app.c")),
            );
        }
        let has_cores = self.samples.iter().any(|it| it.core.is_some());
        for ((name, kind), id) in threads.into_iter().zip(100..) {
            let thread = fields().bytes(1, name.split('@').next().unwrap());
            let thread = if has_cores {
                thread
            } else {
                thread.number(2, id)
            };
            let thread = thread
                .number(5, (kind == "idle").into())
                .number(6, (kind == "interrupt").into());
            header = header.message(3, thread);
        }
        if let Some(count) = self.work {
            let mut work = fields().bytes(1, "jobs").number(2, count);
            prost::encoding::double::encode(3, &clocks[0], &mut work.0);
            header = header.message(8, work);
        }
        let tables = strings.into_iter().fold(tables, |all, it| all.bytes(6, it));
        let start = fields()
            .bytes(1000, "rgprof recording")
            .message(1001, header);
        [start.0, tables.0, samples.0].concat()
    }
}
