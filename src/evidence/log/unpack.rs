//! Logs as people keep them: plain, or packed with gzip or zstd. Other formats are refused by name.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use crate::base::error::{Error, Result};

const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";

/// How each starts, its name, and the command that turns it into text.
const REFUSED: [(&[u8], &str, &str); 8] = [
    (b"\xfd7zXZ\0", "packed with xz", "xzcat"),
    (b"BZh", "packed with bzip2", "bzcat"),
    (b"\x04\x22\x4d\x18", "packed with lz4", "lz4cat"),
    (b"PK\x03\x04", "a zip archive", "unzip -p"),
    (b"\xff\xfe", "UTF-16 text", "iconv -f UTF-16"),
    (b"\xfe\xff", "UTF-16 text", "iconv -f UTF-16"),
    (GZIP, "packed twice", "zcat"),
    (ZSTD, "packed twice", "zstdcat"),
];

/// `file` is the stream's name.
pub fn text<'a>(stream: impl Read + 'a, file: &Path) -> Result<Box<dyn Read + 'a>> {
    let (start, text) = unpacked(stream).and_then(peek).map_err(|cause| unreadable(file, cause))?;
    let Some((_, name, converter)) = REFUSED.iter().find(|(mark, ..)| start.starts_with(mark)) else {
        return Ok(Box::new(text));
    };
    let error = Error::at("read", file, format!("it is {name}"));
    Err(error.hint(format!("run `{converter} FILE | rocmenv doctor --log -`")))
}

pub fn unreadable(file: &Path, cause: io::Error) -> Error {
    Error::at("read", file, cause).hint("name a whole log file, or `-` for standard input")
}

fn unpacked<'a>(stream: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let (start, stream) = peek(stream)?;
    Ok(if start.starts_with(GZIP) {
        Box::new(MultiGzDecoder::new(stream))
    } else if start.starts_with(ZSTD) {
        Box::new(ZstdFrames(Some(StreamingDecoder::new(BufReader::new(stream)).map_err(io::Error::other)?)))
    } else {
        Box::new(stream)
    })
}

/// The first bytes, and the whole stream.
fn peek<R: Read>(mut stream: R) -> io::Result<(Vec<u8>, impl Read + use<R>)> {
    let mut start = Vec::new();
    stream.by_ref().take(6).read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(stream)))
}

/// A log that was appended to has several frames, and the decoder stops after one.
struct ZstdFrames<R: BufRead>(Option<StreamingDecoder<R, FrameDecoder>>);

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut frame) = self.0.take() {
            let count = frame.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                self.0 = Some(frame);
                return Ok(count);
            }
            let mut rest = frame.into_inner();
            if !rest.fill_buf()?.is_empty() {
                self.0 = Some(StreamingDecoder::new(rest).map_err(io::Error::other)?);
            }
        }
        Ok(0)
    }
}
