//! Where text comes from, and its bytes from start to end as UTF-8: decompressed and transcoded, a block at a time.

use std::fmt::Debug;
use std::io::{self, BufRead, ErrorKind, Read};
use std::sync::Arc;

use dunnart_vector::{Buffer, Code, Error, Pending, Result};
use encoding_rs::{Decoder, DecoderResult, UTF_8};
use flate2::bufread::MultiGzDecoder;

use super::remote::RemoteText;
use crate::failure::unreadable;
use crate::store::{Entry, Object, Store, list_all};

/// Blocks start small, as often only the first lines are wanted, and then grow.
const FIRST_BLOCK_BYTES: usize = 16 << 10;
pub const MOST_BLOCK_BYTES: usize = 256 << 10;

/// Bytes that the host hands over, such as those of a Node stream.
pub trait Feed: Debug + Send + Sync {
    fn start(&self, purpose: Purpose) -> Box<dyn Blocks>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A look at the start. A feed that can be read only once keeps what it gives.
    Peek,
    Read,
}

pub trait Blocks: Send {
    /// `None` at the end, and ever after.
    fn next(&mut self) -> Pending<'_, Option<Buffer<u8>>>;
}

#[derive(Clone, Debug)]
pub enum Origin {
    Stored(Arc<dyn Store>, Entry),
    Remote(RemoteText),
    Fed(Arc<dyn Feed>),
}

impl Origin {
    /// The files that `patterns` name. Of a folder, those with `extension` are taken, compressed or not.
    pub fn list(store: &Arc<dyn Store>, patterns: &[String], extension: &str) -> Result<Vec<Self>> {
        let entries = list_all(&**store, patterns, extension)?;
        let mut remote =
            RemoteText::all(store, entries.iter().filter(|entry| entry.remote.is_some()).cloned().collect());
        let origin = |entry: Entry| {
            entry.remote.and_then(|_| remote.next()).map_or_else(|| Self::Stored(store.clone(), entry), Self::Remote)
        };
        Ok(entries.into_iter().map(origin).collect())
    }

    pub fn entry(&self) -> Option<&Entry> {
        match self {
            Self::Stored(_, entry) => Some(entry),
            Self::Remote(text) => Some(text.entry()),
            Self::Fed(_) => None,
        }
    }

    pub fn name(&self) -> &str {
        self.entry().map_or("<stream>", |entry| &entry.path)
    }

    /// An error at a line of the text.
    pub fn error(&self, code: Code, line: u64, reason: &str) -> Error {
        Error::new(code, format!("{}:{line}: {reason}", self.name())).in_file(self.name())
    }

    fn unreadable(&self, code: Code, reason: &str) -> Error {
        unreadable(code, self.name(), reason)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(UTF_8)
    }
}

impl Encoding {
    /// By any of its labels on the web. Hyphens may be left out or put in.
    pub fn named(label: &str) -> Result<Self> {
        let find = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        let found = find(label)
            .or_else(|| find(&label.replace(['-', '_'], "")))
            .or_else(|| find(&label.replace("utf", "utf-")));
        found.map(Self).ok_or_else(|| {
            Error::new(Code::InvalidArgument, format!("{label:?} is not the name of an encoding"))
                .with_hint("common ones are utf-8, utf-16le, windows-1252 and shift_jis")
        })
    }

    pub fn name(self) -> &'static str {
        self.0.name()
    }
}

/// How text is stored.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    pub compression: Option<&'static str>,
    pub encoding: Encoding,
    /// The length of the byte order mark, which is no part of the text.
    pub mark: usize,
}

impl Packing {
    /// Whether the stored bytes are the text, so that any part can be read by itself.
    pub fn is_plain(&self) -> bool {
        self.compression.is_none() && self.encoding.0 == UTF_8
    }
}

/// The text of an origin. What is invalid in its encoding comes out as invalid UTF-8, so that its line can be named.
pub struct Text {
    blocks: Box<dyn Blocks>,
    pub packing: Packing,
}

impl Text {
    pub async fn open(origin: &Origin, encoding: Encoding, purpose: Purpose) -> Result<Self> {
        let stored = match origin {
            Origin::Stored(store, entry) => {
                Box::new(Stored { object: store.open(entry)?, offset: 0, size: entry.version.size })
            }
            Origin::Fed(feed) => feed.start(purpose),
            Origin::Remote(text) => text.peek().await?,
        };
        Self::of(stored, origin, encoding).await
    }

    /// Compression is known by its first bytes. A byte order mark overrides `encoding`.
    pub async fn of(stored: Box<dyn Blocks>, origin: &Origin, encoding: Encoding) -> Result<Self> {
        let mut blocks = Peeked::of(stored).await?;
        let not_text = |what: &str| origin.unreadable(Code::Unsupported, &format!("it is {what}"));
        let codec = match blocks.first[..] {
            [0x1f, 0x8b, ..] => Some(Codec::Gzip(Box::new(MultiGzDecoder::new(Inbox::of(&mut blocks))))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                let decoder = zstd::Decoder::with_buffer(Inbox::of(&mut blocks));
                Some(Codec::Zstd(decoder.map_err(|cause| origin.unreadable(Code::Io, &cause.to_string()))?))
            }
            [b'P', b'K', 3, 4, ..] => return Err(not_text("a zip archive or a workbook, not text")),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => return Err(not_text("a workbook, not text")),
            [b'P', b'A', b'R', b'1', 0x15, ..] => return Err(not_text("Parquet, not text")),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => {
                return Err(not_text("compressed by something other than gzip or zstd"));
            }
            _ => None,
        };
        let compression = codec.as_ref().map(|codec| if matches!(codec, Codec::Gzip(_)) { "gzip" } else { "zstd" });
        if let Some(codec) = codec {
            let inflated = Inflated { input: blocks, codec, origin: origin.clone(), given: 0 };
            blocks = Peeked::of(Box::new(inflated)).await?;
        }
        let (encoding, mark) = encoding_rs::Encoding::for_bom(&blocks.first).unwrap_or((encoding.0, 0));
        blocks.first.slice_in_place(mark..);
        let blocks: Box<dyn Blocks> = if encoding == UTF_8 {
            Box::new(blocks)
        } else {
            Box::new(Transcoded { input: blocks, decoder: Some(encoding.new_decoder_without_bom_handling()) })
        };
        Ok(Self { blocks, packing: Packing { compression, encoding: Encoding(encoding), mark } })
    }

    pub async fn next(&mut self) -> Result<Option<Buffer<u8>>> {
        self.blocks.next().await
    }

    /// Adds to `head` until it has `len` bytes or more, and says whether the text ended first.
    pub async fn extend(&mut self, head: &mut Vec<u8>, len: usize) -> Result<bool> {
        while head.len() < len {
            let Some(block) = self.next().await? else { return Ok(true) };
            head.extend_from_slice(&block);
        }
        Ok(false)
    }
}

struct Stored {
    object: Box<dyn Object>,
    offset: u64,
    size: u64,
}

impl Blocks for Stored {
    fn next(&mut self) -> Pending<'_, Option<Buffer<u8>>> {
        Box::pin(async {
            let len =
                (self.offset.clamp(FIRST_BLOCK_BYTES as u64, MOST_BLOCK_BYTES as u64)).min(self.size - self.offset);
            if len == 0 {
                return Ok(None);
            }
            let mut block = vec![0; len as usize];
            self.object.read_at(self.offset, &mut block)?;
            self.offset += len;
            Ok(Some(block.into()))
        })
    }
}

/// Blocks of which the first, long enough for any magic number, has been taken out to be looked at.
struct Peeked {
    first: Buffer<u8>,
    rest: Box<dyn Blocks>,
}

impl Peeked {
    async fn of(mut rest: Box<dyn Blocks>) -> Result<Self> {
        let mut first = rest.next().await?.unwrap_or_default();
        while first.len() < 8
            && let Some(more) = rest.next().await?
        {
            first = [&first[..], &more].concat().into();
        }
        Ok(Self { first, rest })
    }
}

impl Blocks for Peeked {
    fn next(&mut self) -> Pending<'_, Option<Buffer<u8>>> {
        if self.first.is_empty() {
            self.rest.next()
        } else {
            Box::pin(async { Ok(Some(std::mem::take(&mut self.first))) })
        }
    }
}

/// What a decompressor reads. It says `WouldBlock` when it runs dry, so that the next block can be awaited.
struct Inbox {
    unread: Buffer<u8>,
    has_ended: bool,
}

impl Inbox {
    fn of(blocks: &mut Peeked) -> Self {
        Self { unread: std::mem::take(&mut blocks.first), has_ended: false }
    }
}

impl Read for Inbox {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(target)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for Inbox {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty() && !self.has_ended { Err(ErrorKind::WouldBlock.into()) } else { Ok(&self.unread) }
    }

    fn consume(&mut self, count: usize) {
        self.unread.slice_in_place(count..);
    }
}

enum Codec {
    Gzip(Box<MultiGzDecoder<Inbox>>),
    Zstd(zstd::Decoder<'static, Inbox>),
}

struct Inflated {
    input: Peeked,
    codec: Codec,
    origin: Origin,
    given: usize,
}

impl Blocks for Inflated {
    fn next(&mut self) -> Pending<'_, Option<Buffer<u8>>> {
        Box::pin(async {
            let mut block = vec![0; self.given.clamp(FIRST_BLOCK_BYTES, MOST_BLOCK_BYTES)];
            let mut filled = 0;
            while filled < block.len() {
                let (outcome, inbox) = match &mut self.codec {
                    Codec::Gzip(decoder) => (decoder.read(&mut block[filled..]), decoder.get_mut()),
                    Codec::Zstd(decoder) => (decoder.read(&mut block[filled..]), decoder.get_mut()),
                };
                match outcome {
                    Ok(0) => break,
                    Ok(count) => filled += count,
                    Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                        let more = self.input.next().await?;
                        *inbox = Inbox { has_ended: more.is_none(), unread: more.unwrap_or_default() };
                    }
                    Err(cause) => {
                        let reason = format!("its compressed data is damaged or cut off: {cause}");
                        return Err(self.origin.unreadable(Code::CorruptFile, &reason).with_cause(cause));
                    }
                }
            }
            self.given += filled;
            block.truncate(filled);
            Ok((filled > 0).then(|| block.into()))
        })
    }
}

struct Transcoded {
    input: Peeked,
    /// `None` once the text has ended, or was found invalid.
    decoder: Option<Decoder>,
}

impl Blocks for Transcoded {
    fn next(&mut self) -> Pending<'_, Option<Buffer<u8>>> {
        Box::pin(async {
            let Some(mut decoder) = self.decoder.take() else { return Ok(None) };
            let input = self.input.next().await?;
            let (is_last, input) = (input.is_none(), input.unwrap_or_default());
            let room = decoder.max_utf8_buffer_length_without_replacement(input.len()).expect("a block is small");
            let mut block = vec![0; room];
            let (outcome, _, written) = decoder.decode_to_utf8_without_replacement(&input, &mut block, is_last);
            block.truncate(written);
            match outcome {
                DecoderResult::InputEmpty => self.decoder = (!is_last).then_some(decoder),
                _ => block.push(0xff),
            }
            Ok(Some(block.into()))
        })
    }
}
