//! A window that slides over the UTF-8 text of a file.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, Result, failed};
use crate::format::InputFile;

/// Small enough that a block, its index and the values made from it stay in a core's own cache.
const BLOCK_SIZE: usize = if cfg!(test) { 200 } else { 128 << 10 };
pub(crate) const LINE_LIMIT: usize = 128 << 20;
/// Unused bytes before the text, which keep cells away from 0 and reads aligned.
const FRONT: usize = 64;
/// Bytes after the text, for a missing last line end and for wide loads.
const BACK: usize = 1 + super::PADDING;

/// A file with what is needed to read it as text.
#[derive(Debug, Clone)]
pub(crate) struct TextFile {
    pub file: InputFile,
    /// `None` if the bytes are to be passed on as they are. Otherwise a byte order mark overrides it.
    pub charset: Option<&'static Encoding>,
    /// The most bytes that a record may have after its first line.
    pub record_limit: usize,
}

/// Some text of a file. The last block always ends in a line feed.
pub(crate) struct Block {
    /// The text lies in `start..end`. Anything may be appended, and is dropped by [`Block::move_on`].
    pub bytes: Vec<u8>,
    /// The first byte that has not been consumed.
    pub start: usize,
    pub end: usize,
    pub is_last: bool,
    /// Whether offsets in the text are offsets in the stored file.
    pub is_verbatim: bool,
    pub source: TextFile,
    capacity: usize,
    /// The offset in the whole text of `bytes[FRONT]`.
    offset: u64,
    input: Box<dyn Read + Send>,
}

impl TextFile {
    /// The first block of the file's range.
    pub(crate) fn open(&self) -> Result<Block> {
        let (input, offset, is_decoded) = self.decoded().map_err(|error| self.file.unreadable(error))?;
        let mut block = Block {
            bytes: vec![0; FRONT],
            start: FRONT,
            end: FRONT,
            is_last: false,
            is_verbatim: !is_decoded && !self.file.is_compressed(),
            source: self.clone(),
            capacity: 0,
            offset,
            input,
        };
        block.refill()?;
        Ok(block)
    }

    /// The first block from an offset on, whatever the file's range.
    pub(crate) fn open_at(&self, offset: u64) -> Result<Block> {
        Self { file: self.file.part(offset..u64::MAX), ..self.clone() }.open()
    }

    /// The text, its offset, and whether it was in another character set.
    fn decoded(&self) -> io::Result<(Box<dyn Read + Send>, u64, bool)> {
        let (mut input, start) = (self.file.open()?, self.file.range().start);
        let Some(charset) = self.charset.filter(|_| start == 0) else { return Ok((input, start, false)) };
        let mut head = Vec::with_capacity(3);
        input.by_ref().take(3).read_to_end(&mut head)?;
        let (charset, mark_length) = Encoding::for_bom(&head).unwrap_or((charset, 0));
        let text = io::Cursor::new(head.split_off(mark_length)).chain(input);
        if charset == UTF_8 {
            return Ok((Box::new(text), mark_length as u64, false));
        }
        Ok((Box::new(DecodeReaderBytesBuilder::new().encoding(Some(charset)).build(text)), 0, true))
    }

    /// The start of a line after `offset`, in a file where every line is a record.
    pub(crate) fn line_start(&self, offset: u64) -> Result<Option<u64>> {
        if !self.open_at(0)?.is_verbatim {
            return Ok(None);
        }
        let mut block = self.open_at(offset)?;
        Ok(block.skip_line(|text| memchr::memchr(b'\n', text))?.then(|| block.offset_of(block.start)))
    }

    /// The number, from 1, of the line that holds an offset. Counting only on demand keeps it out of the scan.
    fn line_of(&self, offset: u64) -> Result<u64> {
        let mut block = self.open_at(0)?;
        let (mut line, mut previous) = (1, 0);
        loop {
            let wanted = offset.saturating_sub(block.offset_of(block.start));
            for &byte in block.text().iter().take(usize::try_from(wanted).unwrap_or(usize::MAX)) {
                line += u64::from(byte == b'\r' || (byte == b'\n' && previous != b'\r'));
                previous = byte;
            }
            block.start = block.end;
            if block.offset_of(block.end) >= offset || !block.refill()? {
                return Ok(line);
            }
        }
    }
}

impl Block {
    /// The text that has not been consumed.
    pub(crate) fn text(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    /// The offset in the whole text of a place in `bytes`.
    pub(crate) fn offset_of(&self, at: usize) -> u64 {
        self.offset + (at - FRONT) as u64
    }

    /// Drops what has been consumed and reads on. It gives false if there is no more to read.
    pub(crate) fn refill(&mut self) -> Result<bool> {
        if self.is_last {
            return Ok(false);
        }
        let kept = self.end - self.start;
        let most = match memchr::memchr(b'\n', self.text()) {
            Some(first_line) if kept - first_line <= self.source.record_limit => first_line + self.source.record_limit,
            None if kept <= LINE_LIMIT => LINE_LIMIT.min(kept + self.source.record_limit),
            None => return Err(self.error(self.start, &format!("a line is longer than {} MiB.", LINE_LIMIT >> 20))),
            Some(_) => {
                let limit = self.source.record_limit >> 20;
                return Err(
                    self.error(self.start, &format!("a record is longer than {limit} MiB. Is a quote left open?"))
                );
            }
        };
        if kept > 0 {
            self.bytes.copy_within(self.start..self.end, FRONT);
        }
        self.offset = self.offset_of(self.start);
        (self.start, self.end) = (FRONT, FRONT + kept);
        // A small file gets a small buffer.
        let expected = if self.capacity == 0 { self.source.file.estimated_length() + 1 } else { u64::MAX };
        let usual = expected.min(BLOCK_SIZE as u64) as usize;
        self.capacity = usual.max((kept * 2).min(most + 1));
        self.bytes.resize(FRONT + self.capacity + BACK, 0);
        while self.end < FRONT + self.capacity && !self.is_last {
            match self.input.read(&mut self.bytes[self.end..FRONT + self.capacity]) {
                Ok(0) => self.is_last = true,
                Ok(count) => self.end += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(self.source.file.unreadable(error)),
            }
        }
        if self.is_last && self.text().last().is_some_and(|byte| *byte != b'\n') {
            self.bytes[self.end] = b'\n';
            self.end += 1;
        }
        Ok(true)
    }

    /// Consumes the text up to and including the byte that `find` gives. It gives false if there is none nearby.
    pub(crate) fn skip_line(&mut self, find: impl Fn(&[u8]) -> Option<usize>) -> Result<bool> {
        loop {
            if let Some(last) = find(self.text()) {
                self.start += last + 1;
                return Ok(true);
            }
            if self.text().len() > self.source.record_limit || !self.refill()? {
                return Ok(false);
            }
        }
    }

    /// Records that start here or later wait for the next round, so a block that has grown for one long record does
    /// not give all the short ones after it at once.
    pub(crate) fn window_end(&self) -> usize {
        self.end.min(self.start + BLOCK_SIZE)
    }

    /// Prepares the next round, after one that began at `start`. It gives false if there is no more to read.
    pub(crate) fn move_on(&mut self, start: usize) -> Result<bool> {
        let worth_a_round = if self.is_last { 1 } else { BLOCK_SIZE / 2 };
        if self.start == start || self.text().len() < worth_a_round {
            return self.refill();
        }
        self.bytes.truncate(FRONT + self.capacity + BACK);
        Ok(true)
    }

    /// An error that names the file and the line of a place in `bytes`.
    pub(crate) fn error(&self, at: usize, problem: &str) -> Error {
        let name = self.source.file.name();
        // A pipe has no size. Opening it again to count lines would take rows from this reader, or wait for ever.
        match (self.source.file.size() > 0).then(|| self.source.line_of(self.offset_of(at))) {
            Some(Ok(line)) => failed!("In {name}, line {line}: {problem}"),
            _ => failed!("In {name}: {problem}"),
        }
    }
}

/// Turns the UTF-8 at the end of `out`, from `start` on, into another character set.
pub(crate) fn encode_charset(out: &mut Vec<u8>, start: usize, charset: &'static Encoding) -> Result<()> {
    if charset == UTF_8 {
        return Ok(());
    }
    let utf8 = out.split_off(start);
    let text = String::from_utf8_lossy(&utf8);
    if charset == UTF_16LE || charset == UTF_16BE {
        let order = if charset == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        out.extend(text.encode_utf16().flat_map(order));
        return Ok(());
    }
    let (encoded, _, has_unmappable) = charset.encode(&text);
    if has_unmappable {
        let character = text.chars().find(|c| charset.encode(c.encode_utf8(&mut [0; 4])).2).unwrap_or('?');
        return Err(failed!("The character set {} has no {character:?}.", charset.name()));
    }
    out.extend_from_slice(&encoded);
    Ok(())
}
