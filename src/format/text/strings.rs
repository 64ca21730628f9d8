//! Builds string views. Short text lies in the view, and long text is copied, so no array keeps a block alive.

use std::hint::select_unpredictable;
use std::mem::take;

use datafusion::arrow::array::StringViewArray;
use datafusion::arrow::buffer::{Buffer, NullBuffer};

use super::{Cell, load};

const INLINE: usize = 12;
/// Text is copied in pieces of a fixed size, which needs no call and no branch on the exact length.
const PIECE: usize = 32;
/// A buffer is closed, and not grown, once it has this many bytes.
const FULL_BUFFER: usize = 16 << 10;

/// For each length, the bytes that an inline view keeps.
static KEPT: [u128; 16] = {
    let mut masks = [0; 16];
    let mut length = 0;
    while length <= INLINE {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

#[derive(Debug, Default)]
pub(super) struct Strings {
    views: Vec<u128>,
    closed: Vec<Buffer>,
    open: Vec<u8>,
}

#[inline(always)]
fn inline_view(head: u128, length: usize) -> u128 {
    ((head & KEPT[length % KEPT.len()]) << 32) | length as u128
}

impl Strings {
    pub(super) fn reserve(&mut self, rows: usize) {
        self.views.reserve(rows);
    }

    pub(super) fn extend(&mut self, text: &[u8], cells: &[Cell]) {
        let long_bytes: u32 = cells.iter().map(|cell| cell.end - cell.start).filter(|n| *n > INLINE as u32).sum();
        if long_bytes == 0 {
            let view = |cell: &Cell| inline_view(u128::from_le_bytes(load(text, cell.start as usize)), cell.len());
            return self.views.extend(cells.iter().map(view));
        }
        if self.open.len() >= FULL_BUFFER {
            self.closed.push(take(&mut self.open).into());
        }
        let mut filled = self.open.len();
        self.open.resize(filled + long_bytes as usize + PIECE, 0);
        let (buffer, buffer_index) = (self.open.as_mut_slice(), self.closed.len() as u128);
        self.views.extend(cells.iter().map(|cell| {
            let (start, length) = (cell.start as usize, cell.len());
            buffer[filled..filled + PIECE].copy_from_slice(&load::<PIECE>(text, start));
            if length > 2 * PIECE {
                buffer[filled..filled + length].copy_from_slice(&text[cell.range()]);
            } else if length > PIECE {
                buffer[filled + PIECE..filled + 2 * PIECE].copy_from_slice(&load::<PIECE>(text, start + PIECE));
            }
            let head = u128::from_le_bytes(load(text, start));
            let long_view =
                length as u128 | u128::from(head as u32) << 32 | buffer_index << 64 | (filled as u128) << 96;
            filled += select_unpredictable(length > INLINE, length, 0);
            select_unpredictable(length > INLINE, long_view, inline_view(head, length))
        }));
        self.open.truncate(self.open.len() - PIECE);
    }

    pub(super) fn finish(&mut self, nulls: Option<NullBuffer>) -> StringViewArray {
        let Self { views, closed: mut buffers, open } = take(self);
        if !open.is_empty() {
            buffers.push(open.into());
        }
        if cfg!(debug_assertions) {
            return StringViewArray::new(views.into(), buffers, nulls);
        }
        // SAFETY: `extend` points each view at the bytes that it copied, and `Syntax::prepare` gives only UTF-8.
        // Checking each string again would cost more than reading it.
        unsafe { StringViewArray::new_unchecked(views.into(), buffers, nulls) }
    }
}
