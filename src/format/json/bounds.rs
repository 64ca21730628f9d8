//! Finds where records end when they may span lines, without checking what they hold.

use super::scan::{MAX_DEPTH, string_end};
use crate::error::Result;
use crate::format::text::{Block, TextFile};

/// How far the value at the start of a block reaches.
pub(super) enum Extent {
    Whole(usize),
    /// It is cut short, or its brackets do not match.
    Broken,
    /// More text is needed to tell.
    Unfinished,
}

/// Whether JSON can have a line break between two bytes. A line that is cut short fails this within the next line or
/// at its end, and so does not swallow those that follow.
fn may_break_between(before: u8, after: u8, is_in_object: bool) -> bool {
    match before {
        b'{' | b',' if is_in_object => matches!(after, b'"' | b'}'),
        b'[' | b',' | b':' => true,
        _ => matches!(after, b'}' | b']' | b',' | b':'),
    }
}

pub(super) fn extent(block: &Block) -> Extent {
    let (text, mut at) = (&block.bytes, block.start);
    let (mut closers, mut previous, mut is_new_line) = (Vec::new(), b',', false);
    while at < block.end {
        let (byte, start) = (text[at], at);
        at += 1;
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' => {
                is_new_line |= byte == b'\n';
                continue;
            }
            _ if is_new_line && !may_break_between(previous, byte, closers.last() == Some(&b'}')) => {
                return Extent::Broken;
            }
            b'{' | b'[' if closers.len() > MAX_DEPTH => return Extent::Broken,
            b'{' => closers.push(b'}'),
            b'[' => closers.push(b']'),
            b'}' | b']' if closers.pop_if(|closer| *closer == byte).is_some() => {}
            b'}' | b']' => return Extent::Broken,
            b',' | b':' => {}
            b'"' => match string_end(text, start).filter(|end| *end <= block.end) {
                Some(end) => at = end,
                None if memchr::memchr(b'\n', &text[at..block.end]).is_some() => return Extent::Broken,
                None => break,
            },
            _ => match text[at..block.end].iter().position(|byte| b" \t\r\n,:\"[]{}".contains(byte)) {
                Some(length) => at += length,
                None => break,
            },
        }
        if closers.is_empty() {
            return Extent::Whole(at);
        }
        (previous, is_new_line) = (byte, false);
    }
    if block.is_last { Extent::Broken } else { Extent::Unfinished }
}

/// The length of an indented object that is broken, by its layout. It is `None` if more text is needed to tell.
/// Otherwise the objects inside it would be taken for rows.
pub(super) fn indented_length(block: &Block) -> Option<usize> {
    let mut lines = block.text().split_inclusive(|byte| *byte == b'\n');
    let (mut length, mut depth) = (lines.next()?.len(), None);
    for line in lines.take_while(|line| line.ends_with(b"\n")) {
        let indent = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        if indent < *depth.get_or_insert(indent.max(1)) {
            return Some(length + if line[indent] == b'}' { indent + 1 } else { 0 });
        }
        length += line.len();
    }
    block.is_last.then_some(length)
}

/// The start of a record after `offset`. Inside a value, a comma would stand between a closing and an opening bracket.
pub(super) fn record_start(file: &TextFile, offset: u64) -> Result<Option<u64>> {
    /// One large array has no such place.
    const LONGEST_SEARCH: u64 = 16 << 20;
    if !file.open_at(0)?.is_verbatim {
        return Ok(None);
    }
    let (mut block, mut previous) = (file.open_at(offset)?, 0);
    loop {
        let text = block.text();
        let last_before = |at: usize| text[..at].trim_ascii_end().last().copied().unwrap_or(previous);
        let starts_record =
            |at: &usize| matches!(text.get(*at), Some(b'{' | b'[')) && matches!(last_before(*at), b'}' | b']');
        if let Some(at) = memchr::memchr_iter(b'\n', text).map(|at| at + 1).find(starts_record) {
            return Ok(Some(block.offset_of(block.start + at)));
        }
        previous = last_before(text.len());
        block.start = block.end;
        if block.offset_of(block.end) > offset + LONGEST_SEARCH || !block.refill()? {
            return Ok(None);
        }
    }
}
