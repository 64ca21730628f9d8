//! Finds a true record start in the middle of a CSV file, without reading what comes before.
//!
//! After a line feed, either a record starts or a quoted field goes on. Both readings are followed until they agree.
//! The second usually fails at the next quote, and it fails at the latest where a record would be too long.

use super::RECORD_LIMIT;
use super::dialect::{Dialect, Scanned};
use crate::error::Result;
use crate::format::text::Block;

/// The offset of a record start in or after `block`.
pub(super) fn record_start(dialect: &Dialect, mut block: Block) -> Result<Option<u64>> {
    let escape = dialect.escape.and_then(|escape| escape.bytes().last().copied());
    let is_unescaped = |text: &[u8], at: usize| escape.is_none() || (at > 0 && Some(text[at - 1]) != escape);
    if !block.skip_line(|text| memchr::memchr_iter(b'\n', text).find(|at| is_unescaped(text, *at)))? {
        return Ok(None);
    }
    let line_start = block.offset_of(block.start);
    let Some(quote) = dialect.quote else { return Ok(Some(line_start)) };

    while memchr::memchr(quote.first_byte(), block.text()).is_none() {
        if block.is_last || block.offset_of(block.end) - line_start > RECORD_LIMIT as u64 {
            return Ok(Some(line_start));
        }
        let text = block.text();
        block.start += memchr::memrchr_iter(b'\n', text).find(|at| is_unescaped(text, *at)).map_or(0, |at| at + 1);
        if block.text().len() > RECORD_LIMIT || !block.refill()? {
            return Ok(None);
        }
    }
    loop {
        match meeting_place(dialect, &block) {
            Some(place) if place == block.start => return Ok(Some(line_start)),
            Some(place) => return Ok(Some(block.offset_of(place))),
            None if block.text().len() > RECORD_LIMIT || !block.refill()? => return Ok(None),
            None => {}
        }
    }
}

/// Where both readings of the block start a record. That is its start if it cannot start inside quotes.
fn meeting_place(dialect: &Dialect, block: &Block) -> Option<usize> {
    let (text, mut fields) = (&block.bytes[..block.end], Vec::new());
    let next = |scanned: Scanned| match scanned {
        Scanned::Record(next) | Scanned::Comment(next) | Scanned::Malformed(next, _) => Some(next),
        Scanned::Incomplete => None,
    };
    let mut behind = block.start;
    let mut ahead = next(dialect.scan_fields(text, behind, true, block.is_last, &mut fields)?)?;
    while behind != ahead {
        let moved = next(dialect.scan(text, behind, block.is_last, &mut fields))?;
        (behind, ahead) = (moved.min(ahead), moved.max(ahead));
    }
    Some(ahead)
}
