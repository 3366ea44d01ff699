//! Cuts texts into chunks of whole records, which workers then parse side by side.
//!
//! A worker reads a piece of fixed size and guesses that its first line break ends a record. Pieces are then joined in
//! order: the unfinished record of each goes before the next, and the guess is checked, which takes one line's work. A
//! wrong guess costs a second look at the piece, so a quoted line break is right wherever a border falls. Only what is
//! compressed, transcoded, remote or fed has to be read by one worker at a time.

use std::collections::{HashMap, VecDeque};
use std::future::poll_fn;
use std::sync::{Arc, OnceLock};
use std::task::{Poll, Waker};

use dunnart_vector::{Budget, Buffer, Code, Error, Reservation, Result};
use parking_lot::Mutex;

use super::file::{Framing, MAX_RECORD_BYTES, TextChunk, TextFile, check_encoding, count_lines};
use super::origin::{Blocks, Origin, Purpose, Text};
use super::remote::RemoteText;
use crate::scratch::Scratch;
use crate::store::Object;

/// The room before a piece for the start of its first record, as a share of its size. A longer start costs a copy.
const HEADROOM_SHARE: usize = 32;

/// Lets a long wait for nothing but the processor see that it has been aborted.
pub async fn pause() {
    let mut has_paused = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_paused, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// One reading of some files. Memory: a chunk for each worker, and one unfinished record.
pub struct Chunks {
    files: Arc<[TextFile]>,
    piece_bytes: usize,
    purpose: Purpose,
    budget: Budget,
    cursor: futures::lock::Mutex<Cursor>,
    state: Mutex<State>,
}

/// What is to be read next.
#[derive(Default)]
struct Cursor {
    files: VecDeque<usize>,
    pieces: usize,
    /// Within the first of `files`.
    offset: u64,
    object: Arc<OnceLock<Result<Box<dyn Object>>>>,
    text: Option<(Text, Buffer<u8>)>,
    /// The bytes of those `files` that are remote and not yet open, if they are to be read through.
    remote: VecDeque<Box<dyn Blocks>>,
}

struct State {
    count: Option<usize>,
    claimed: usize,
    /// Pieces that wait for those before them.
    read: HashMap<usize, Piece>,
    joined: usize,
    /// The text that is in no chunk yet, and its first line. No line yet means that a file starts.
    rest: Vec<u8>,
    line: Option<u64>,
    offset: u64,
    /// A long record is looked at again only each time that it has doubled.
    looked_at: usize,
    memory: Reservation,
    ready: HashMap<usize, TextChunk>,
    /// Fails all chunks from that one on.
    failure: Option<(usize, Error)>,
    waiting: Vec<Waker>,
}

struct Piece {
    file: usize,
    /// The text is `bytes[start..end]`, and there is one byte of room after it.
    bytes: Scratch,
    start: usize,
    end: usize,
    is_last: bool,
    lines: u64,
    /// Where a record is likely to start, and where the last one ends if so.
    guess: Option<(usize, usize)>,
}

impl Chunks {
    /// Reads the `wanted` among `files`.
    pub fn new(
        files: &Arc<[TextFile]>,
        wanted: Vec<usize>,
        piece_bytes: usize,
        purpose: Purpose,
        budget: &Budget,
    ) -> Self {
        let pieces = |&file: &usize| Some(files[file].plain_bytes()?.div_ceil(piece_bytes as u64).max(1) as usize);
        let state = State {
            count: wanted.iter().map(pieces).sum(),
            claimed: 0,
            read: HashMap::new(),
            joined: 0,
            rest: Vec::new(),
            line: None,
            offset: 0,
            looked_at: 0,
            memory: budget.reservation("a long line of a file"),
            ready: HashMap::new(),
            failure: None,
            waiting: Vec::new(),
        };
        let remote = wanted.iter().filter_map(|&file| match &files[file].origin {
            Origin::Remote(text) if purpose == Purpose::Read => Some(text),
            _ => None,
        });
        let remote = RemoteText::read_all(remote).into();
        let cursor = Cursor { files: wanted.into(), remote, ..Cursor::default() }.into();
        Self { files: Arc::clone(files), piece_bytes, purpose, budget: budget.clone(), cursor, state: state.into() }
    }

    pub fn count(&self) -> Option<usize> {
        self.state.lock().count
    }

    /// Gives each chunk once. It reads whatever pieces up to its own nobody else is reading, so it never waits for a
    /// worker that may not come.
    pub async fn take(&self, number: usize) -> Result<Option<TextChunk>> {
        while self.claim(number) {
            let (number, piece) = self.read_next().await;
            self.deliver(number, piece);
        }
        let chunk = poll_fn(|context| {
            let mut state = self.state.lock();
            match (state.ready.remove(&number), &state.failure) {
                (Some(chunk), _) => Poll::Ready(Ok(Some(chunk))),
                (_, Some((first, error))) if number >= *first => Poll::Ready(Err(error.clone())),
                _ if state.count.is_some_and(|count| number >= count) => Poll::Ready(Ok(None)),
                _ => {
                    state.waiting.push(context.waker().clone());
                    Poll::Pending
                }
            }
        });
        let Some(chunk) = chunk.await? else { return Ok(None) };
        check_encoding(&chunk.bytes, &self.files[chunk.file], chunk.first_line)?;
        Ok(Some(chunk))
    }

    fn claim(&self, number: usize) -> bool {
        let mut state = self.state.lock();
        let is_needed = state.claimed <= number && state.failure.is_none();
        state.claimed += usize::from(is_needed);
        is_needed
    }

    /// The next piece, with its number.
    async fn read_next(&self) -> (usize, Result<Option<Piece>>) {
        let mut cursor = self.cursor.lock().await;
        let number = cursor.pieces;
        let Some(&at) = cursor.files.front() else { return (number, Ok(None)) };
        cursor.pieces += 1;
        let file = &self.files[at];
        let piece = if let (Origin::Stored(store, entry), Some(size)) = (&file.origin, file.plain_bytes()) {
            let (left, object) = (size - cursor.offset, Arc::clone(&cursor.object));
            let len = left.min(self.piece_bytes as u64);
            cursor.offset += len;
            if len == left {
                cursor.next_file();
            }
            drop(cursor);
            self.piece(at, len as usize, len == left).and_then(|mut piece| {
                let object = object.get_or_init(|| store.open(entry)).as_ref().map_err(Error::clone)?;
                object.read_at(entry.version.size - left, &mut piece.bytes[piece.start..piece.end])?;
                Ok(piece)
            })
        } else {
            let block = cursor.next_block(file, self.piece_bytes, self.purpose).await;
            if block.is_err() {
                // Or another worker would start the text again.
                cursor.files.clear();
            }
            drop(cursor);
            block.and_then(|block| {
                let (is_last, block) = (block.is_none(), block.unwrap_or_default());
                let mut piece = self.piece(at, block.len(), is_last)?;
                piece.bytes[piece.start..piece.end].copy_from_slice(&block);
                Ok(piece)
            })
        };
        (number, piece.map(|piece| Some(piece.surveyed(&*file.framing))))
    }

    fn piece(&self, file: usize, len: usize, is_last: bool) -> Result<Piece> {
        let start = (len / HEADROOM_SHARE).next_multiple_of(64);
        let bytes = Scratch::new(start + len + 1, &self.budget)?;
        Ok(Piece { file, bytes, start, end: start + len, is_last, lines: 0, guess: None })
    }

    fn deliver(&self, number: usize, piece: Result<Option<Piece>>) {
        let state = &mut *self.state.lock();
        match piece {
            Ok(Some(piece)) => _ = state.read.insert(number, piece),
            Ok(None) => state.count = Some(number),
            Err(error) => state.fail(number, error),
        }
        while let Some(piece) = state.read.remove(&state.joined) {
            let file = &self.files[piece.file];
            match state.join(piece, file) {
                Ok(chunk) => {
                    state.ready.insert(state.joined, chunk);
                    state.joined += 1;
                }
                Err(error) => state.fail(state.joined, error),
            }
        }
        state.waiting.drain(..).for_each(Waker::wake);
    }
}

impl Cursor {
    fn next_file(&mut self) {
        self.files.pop_front();
        (self.offset, self.object, self.text) = Default::default();
    }

    async fn open(&mut self, file: &TextFile, purpose: Purpose) -> Result<Text> {
        match self.remote.pop_front_if(|_| matches!(file.origin, Origin::Remote(_))) {
            Some(stored) => Text::of(stored, &file.origin, file.packing.encoding).await,
            None => Text::open(&file.origin, file.packing.encoding, purpose).await,
        }
    }

    /// Up to `len` more bytes of a file that is read in order.
    async fn next_block(&mut self, file: &TextFile, len: usize, purpose: Purpose) -> Result<Option<Buffer<u8>>> {
        let (mut text, mut unread) = match self.text.take() {
            Some(open) => open,
            None => (self.open(file, purpose).await?, Buffer::default()),
        };
        while unread.is_empty() {
            let Some(block) = text.next().await? else {
                self.next_file();
                return Ok(None);
            };
            let skipped = (file.start - self.offset as usize).min(block.len());
            self.offset += skipped as u64;
            unread = block.sliced(skipped..);
        }
        let len = len.min(unread.len());
        self.text = Some((text, unread.clone().sliced(len..)));
        Ok(Some(unread.sliced(..len)))
    }
}

impl Piece {
    fn surveyed(mut self, framing: &dyn Framing) -> Self {
        let (text, line_break) = (&self.bytes[self.start..self.end], framing.line_break());
        self.lines = count_lines(text, line_break);
        let first = framing.likely_border(text);
        self.guess = first.map(|first| (first, first + framing.whole_records(&text[first..])));
        self
    }
}

impl State {
    fn fail(&mut self, number: usize, error: Error) {
        if self.failure.as_ref().is_none_or(|(first, _)| number < *first) {
            self.failure = Some((number, error));
        }
    }

    fn join(&mut self, piece: Piece, file: &TextFile) -> Result<TextChunk> {
        let Piece { file: at, mut bytes, start, mut end, is_last, lines, guess } = piece;
        let (framing, first_line) = (&*file.framing, *self.line.get_or_insert(file.first_line));
        let (line_break, offset) = (framing.line_break(), self.offset);
        if is_last && bytes[start..end].last().or(self.rest.last()).is_some_and(|&last| last != line_break) {
            bytes[end] = line_break;
            end += 1;
        }
        let (carried, total) = (self.rest.len(), self.rest.len() + end - start);
        if total < 2 * self.looked_at && total <= MAX_RECORD_BYTES && !is_last {
            self.memory.resize(total)?;
            self.rest.extend_from_slice(&bytes[start..end]);
            return Ok(TextChunk { file: at, bytes: Buffer::default(), first_line, offset, is_last });
        }
        let lines = lines + count_lines(&self.rest, line_break);
        let text = if carried <= start {
            bytes[start - carried..start].copy_from_slice(&self.rest);
            bytes.freeze(end).sliced(start - carried..)
        } else {
            let mut both = Scratch::new(total, self.memory.budget())?;
            both[..carried].copy_from_slice(&self.rest);
            both[carried..].copy_from_slice(&bytes[start..end]);
            both.freeze(total)
        };
        let is_right = |&(first, last): &(usize, usize)| {
            (!is_last || carried + last == total) && framing.whole_records(&text[..carried + first]) == carried + first
        };
        let whole = if is_last && framing.checks_its_end() {
            total
        } else {
            guess.filter(is_right).map_or_else(|| framing.whole_records(&text), |(_, last)| carried + last)
        };
        self.rest = text[whole..].to_vec();
        self.memory.resize(self.rest.len())?;
        self.looked_at = if whole == 0 { total } else { 0 };
        if self.rest.len() > MAX_RECORD_BYTES || is_last && !self.rest.is_empty() {
            let (line, why) = (first_line + count_lines(&text[..whole], line_break), framing.why_unfinished());
            if !is_last {
                return Err(TextFile::too_long(&file.origin, line, why));
            }
            check_encoding(&text, file, first_line)?;
            return Err(file.origin.error(Code::CorruptFile, line, &format!("the record that starts here {why}")));
        }
        self.line = (!is_last).then(|| first_line + lines - count_lines(&self.rest, line_break));
        self.offset = if is_last { 0 } else { offset + whole as u64 };
        Ok(TextChunk { file: at, bytes: text.sliced(..whole), first_line, offset, is_last })
    }
}
