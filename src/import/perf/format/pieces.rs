//! Reads a file in pieces, ahead of their use and on threads of their own.
//!
//! With copies of stacks, that is most of the work. A map of the file is no quicker, and its pages
//! would count as memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

const PIECE_SIZE: u64 = 512 << 10;
/// Each piece has this much room in front, for the start of a record that the last one cut.
const ROOM: usize = 64 << 10;
const READERS: usize = 2;
const PIECES_AHEAD: usize = 2 * READERS;

/// A buffer, and the bytes of the file that it is to hold.
type Order = (Vec<u8>, Range<u64>);

pub(crate) struct Pieces<'f> {
    file: &'f [u8],
    /// The bytes that have not been ordered yet.
    left: Range<u64>,
    /// They take turns. Without any, the pieces are copied from `file`.
    readers: Vec<Reader>,
    /// The number of the reader of each piece that is on order.
    ordered: VecDeque<usize>,
    /// Each is filled again once its records are gone, which saves the system's clearing of memory.
    given_out: Vec<Rc<Vec<u8>>>,
}

struct Reader {
    orders: Sender<Order>,
    filled: Receiver<io::Result<Vec<u8>>>,
}

impl<'f> Pieces<'f> {
    /// Those at `place` in `file`, which can also be read at `path`.
    pub fn new(file: &'f [u8], place: Range<u64>, path: Option<&Path>) -> Self {
        let path = path.filter(|_| place.end - place.start > PIECE_SIZE);
        Self {
            file,
            left: place,
            readers: (0..READERS)
                .map_while(|_| Reader::start(path?).ok())
                .collect(),
            ordered: VecDeque::new(),
            given_out: Vec::new(),
        }
    }

    /// The next piece with `cut`, the end of the last, before it, and where in it that starts.
    pub fn next(&mut self, cut: &[u8]) -> io::Result<(Rc<Vec<u8>>, usize)> {
        let (mut piece, room) = match self.readers.is_empty() {
            true => (self.copied(cut.len())?, cut.len()),
            false => (self.read()?, ROOM),
        };
        let start = room - cut.len();
        piece[start..room].copy_from_slice(cut);
        let piece = Rc::new(piece);
        self.given_out.push(Rc::clone(&piece));
        Ok((piece, start))
    }

    fn copied(&mut self, room: usize) -> io::Result<Vec<u8>> {
        let (mut buffer, place) = self.order().ok_or(io::ErrorKind::UnexpectedEof)?;
        buffer.resize(room, 0);
        buffer.extend_from_slice(&self.file[place.start as usize..place.end as usize]);
        Ok(buffer)
    }

    fn read(&mut self) -> io::Result<Vec<u8>> {
        while self.ordered.len() < PIECES_AHEAD
            && let Some(order) = self.order()
        {
            let number = self.ordered.back().map_or(0, |it| it + 1) % self.readers.len();
            (self.readers[number].orders.send(order)).map_err(io::Error::other)?;
            self.ordered.push_back(number);
        }
        let number = (self.ordered.pop_front()).ok_or(io::ErrorKind::UnexpectedEof)?;
        (self.readers[number].filled.recv()).map_err(io::Error::other)?
    }

    fn order(&mut self) -> Option<Order> {
        let place = self.left.start..self.left.end.min(self.left.start + PIECE_SIZE);
        self.left.start = place.end;
        let unused = self
            .given_out
            .iter()
            .position(|it| Rc::strong_count(it) == 1);
        let buffer = unused.and_then(|it| Rc::into_inner(self.given_out.swap_remove(it)));
        (!place.is_empty()).then(|| (buffer.unwrap_or_default(), place))
    }
}

impl Reader {
    /// Its thread ends when it is dropped.
    fn start(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let ((orders, to_fill), (send, filled)) = (mpsc::channel(), mpsc::channel());
        let mut fill = move |(mut buffer, place): Order| {
            buffer.resize(ROOM + (place.end - place.start) as usize, 0);
            file.seek(SeekFrom::Start(place.start))?;
            file.read_exact(&mut buffer[ROOM..]).map(|()| buffer)
        };
        thread::Builder::new()
            .spawn(move || to_fill.iter().try_for_each(|it| send.send(fill(it))))?;
        Ok(Self { orders, filled })
    }
}
