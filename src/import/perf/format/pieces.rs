//! Reads a file in pieces. A helping thread reads ahead, and the one that waits for it reads too.
//!
//! With copies of stacks, that is most of the work. A map of the file is no quicker, and its pages
//! would count as memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

const PIECE_SIZE: u64 = 256 << 10;
/// Each piece has this much room in front, for the start of a record that the last one cut.
const ROOM: usize = 64 << 10;
const PIECES_AHEAD: usize = 6;

trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

pub(super) struct Pieces<'f> {
    source: Box<dyn Source + 'f>,
    /// The bytes that have not been ordered yet.
    left: Range<u64>,
    ordered: VecDeque<Arc<Mutex<Order>>>,
    helper: Option<Sender<Arc<Mutex<Order>>>>,
    /// Each is filled again once its records are gone, which saves the system's clearing of memory.
    given_out: Vec<Arc<Vec<u8>>>,
}

/// The thread that has locked it is reading it.
struct Order {
    place: Range<u64>,
    buffer: Vec<u8>,
    outcome: Option<io::Result<()>>,
}

impl<'f> Pieces<'f> {
    /// Those at `place` in `file`, which can also be read at `path`.
    pub fn new(file: &'f [u8], place: Range<u64>, path: Option<&Path>) -> Self {
        let path = path.filter(|_| place.end - place.start > PIECE_SIZE);
        let open = || File::open(path?).ok();
        Self {
            source: match open() {
                Some(file) => Box::new(file),
                None => Box::new(io::Cursor::new(file)),
            },
            left: place,
            ordered: VecDeque::new(),
            helper: open().and_then(start_helper),
            given_out: Vec::new(),
        }
    }

    /// The next piece with `cut`, the end of the last, before it, and where in it that starts.
    pub fn next(&mut self, cut: &[u8]) -> io::Result<(Arc<Vec<u8>>, usize)> {
        while self.ordered.len() < PIECES_AHEAD && !self.left.is_empty() {
            self.order();
        }
        let due = (self.ordered.pop_front()).ok_or(io::ErrorKind::UnexpectedEof)?;
        let later = self.ordered.iter().take_while(|_| due.try_lock().is_err());
        later.for_each(|it| fill_unless_taken(it, &mut *self.source));
        let mut due = due.lock().unwrap_or_else(PoisonError::into_inner);
        due.fill(&mut *self.source);
        // The helper may still come to this order, and must find it done.
        due.outcome.replace(Ok(())).transpose()?;

        let (mut piece, start) = (std::mem::take(&mut due.buffer), ROOM - cut.len());
        piece[start..ROOM].copy_from_slice(cut);
        let piece = Arc::new(piece);
        self.given_out.push(Arc::clone(&piece));
        Ok((piece, start))
    }

    fn order(&mut self) {
        let place = self.left.start..self.left.end.min(self.left.start + PIECE_SIZE);
        self.left.start = place.end;
        let unused = (self.given_out.iter()).position(|it| Arc::strong_count(it) == 1);
        let buffer = unused.and_then(|it| Arc::into_inner(self.given_out.swap_remove(it)));
        let order = Arc::new(Mutex::new(Order {
            place,
            buffer: buffer.unwrap_or_default(),
            outcome: None,
        }));
        // What no helper reads is read when it is due.
        let _ = (self.helper.as_ref()).map(|it| it.send(Arc::clone(&order)));
        self.ordered.push_back(order);
    }
}

impl Order {
    fn fill(&mut self, source: &mut dyn Source) {
        self.outcome.get_or_insert_with(|| {
            let length = (self.place.end - self.place.start) as usize;
            self.buffer.resize(ROOM + length, 0);
            source.seek(SeekFrom::Start(self.place.start))?;
            source.read_exact(&mut self.buffer[ROOM..])
        });
    }
}

fn fill_unless_taken(order: &Mutex<Order>, source: &mut dyn Source) {
    if let Ok(mut order) = order.try_lock() {
        order.fill(source);
    }
}

/// Its thread ends when the sender is dropped.
fn start_helper(mut file: File) -> Option<Sender<Arc<Mutex<Order>>>> {
    let (send, orders) = mpsc::channel::<Arc<_>>();
    let help = move || {
        orders
            .iter()
            .for_each(|it| fill_unless_taken(&it, &mut file))
    };
    thread::Builder::new().spawn(help).ok().and(Some(send))
}
