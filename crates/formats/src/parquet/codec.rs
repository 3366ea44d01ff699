//! Decompresses a page.

use std::io::Read;

use dunnart_kernels::{snappy, zstd};
use dunnart_vector::{Budget, Buffer, Code, Error, Result};
use polars_parquet::parquet::compression::{self, Compression, DecompressionContext};

use crate::failure::corrupt;
use crate::scratch::Scratch;

/// The codec that a footer means by `id`.
pub fn codec(id: u8) -> Result<Compression> {
    use Compression::*;
    match [Uncompressed, Snappy, Gzip, Lzo, Brotli, Lz4, Zstd, Lz4Raw].get(usize::from(id)) {
        Some(Lzo) => Err(Error::new(Code::Unsupported, "it is compressed with LZO, which is not supported")),
        Some(&codec) => Ok(codec),
        None => Err(corrupt("its compression is unknown")),
    }
}

/// No valid stream grows by more, so a page that claims to is refused before memory is set aside for it.
fn greatest_ratio(codec: Compression) -> usize {
    match codec {
        Compression::Snappy => 22,
        Compression::Lz4 | Compression::Lz4Raw => 256,
        Compression::Gzip => 1032,
        Compression::Zstd => 1 << 16,
        _ => usize::MAX,
    }
}

/// The `size` bytes that `stored` holds.
pub fn decompress(codec: Compression, stored: Buffer<u8>, size: usize, budget: &Budget) -> Result<Buffer<u8>> {
    let failed = || corrupt("a page does not decompress");
    if codec == Compression::Uncompressed || stored.is_empty() {
        return if stored.len() == size { Ok(stored) } else { Err(failed()) };
    }
    if size > stored.len().saturating_mul(greatest_ratio(codec)) {
        return Err(failed());
    }
    let mut page = Scratch::new(size + snappy::SLACK.max(zstd::SLACK), budget)?;
    let succeeded = match codec {
        Compression::Snappy => snappy::decompress(&stored, &mut page, size).is_ok(),
        Compression::Zstd => zstd::decompress(&stored, &mut page, size).is_ok(),
        Compression::Gzip => {
            // Reading on to the end checks the checksum.
            let mut members = flate2::bufread::MultiGzDecoder::new(&stored[..]);
            members.read_exact(&mut page[..size]).is_ok() && members.read(&mut [0]).is_ok_and(|more| more == 0)
        }
        _ => {
            // These do not tell of a short result, which must not show what the buffer held before.
            page.fill(0);
            compression::decompress(codec, &stored, &mut page[..size], &mut DecompressionContext::Unset).is_ok()
        }
    };
    if succeeded { Ok(page.freeze(size)) } else { Err(failed()) }
}
