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

/// For each length, the bits that a view keeps of the first four bytes and of the next eight.
static KEPT: [[u64; 2]; 16] = {
    let mut masks = [[u32::MAX as u64, 0]; 16];
    let mut length = 0;
    while length <= INLINE {
        let all = (1_u128 << (8 * length)) - 1;
        masks[length] = [all as u32 as u64, (all >> 32) as u64];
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

/// The view of text that starts with `head`. `location` is its buffer and offset if it is long, and else 0.
#[inline(always)]
fn view(head: &[u8], length: usize, location: u64) -> u128 {
    let [prefix_mask, rest_mask] = KEPT[length.min(KEPT.len() - 1)];
    let (prefix, rest) = (u64::from_le_bytes(load(head, 0)), u64::from_le_bytes(load(head, 4)));
    u128::from(length as u64 | (prefix & prefix_mask) << 32) | u128::from(rest & rest_mask | location) << 64
}

/// Copies the long text of the cells into `buffer` from `filled` on, and sets their views.
#[inline(never)]
fn copy_long(text: &[u8], cells: &[Cell], views: &mut [u128], buffer: &mut [u8], buffer_index: u64, mut filled: usize) {
    for (cell, slot) in cells.iter().zip(views) {
        let (start, length) = (cell.start as usize, cell.len());
        let head = load::<PIECE>(text, start);
        buffer[filled..][..PIECE].copy_from_slice(&head);
        if length > 2 * PIECE {
            buffer[filled..][..length].copy_from_slice(&text[cell.range()]);
        } else if length > PIECE {
            buffer[filled + PIECE..][..PIECE].copy_from_slice(&load::<PIECE>(text, start + PIECE));
        }
        let is_long = length > INLINE;
        *slot = view(
            &load::<16>(text, start),
            length,
            select_unpredictable(is_long, buffer_index | (filled as u64) << 32, 0),
        );
        filled += select_unpredictable(is_long, length, 0);
    }
}

impl Strings {
    pub(super) fn reserve(&mut self, rows: usize) {
        self.views.reserve(rows);
    }

    pub(super) fn extend(&mut self, text: &[u8], cells: &[Cell]) {
        let long_bytes: u32 = cells.iter().map(|cell| cell.end - cell.start).filter(|n| *n > INLINE as u32).sum();
        if long_bytes == 0 {
            return self
                .views
                .extend(cells.iter().map(|cell| view(&load::<16>(text, cell.start as usize), cell.len(), 0)));
        }
        if self.open.len() >= FULL_BUFFER {
            self.closed.push(take(&mut self.open).into());
        }
        let (filled, first) = (self.open.len(), self.views.len());
        self.open.resize(filled + long_bytes as usize + PIECE, 0);
        self.views.resize(first + cells.len(), 0);
        copy_long(text, cells, &mut self.views[first..], &mut self.open, self.closed.len() as u64, filled);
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
