//! What the text formats share.
//!
//! A file is read one cache-sized [`Block`] at a time. The format's [`Records`] finds the [`Cell`] of each value in
//! the block, and a [`Column`] then converts the cells of one column straight into Arrow buffers. Going the other
//! way, a [`Printer`] writes the values of an array.

mod block;
mod column;
mod faults;
mod number;
mod printer;
mod reader;
mod strings;
mod time;

use std::ops::Range;

pub(crate) use block::{Block, LINE_LIMIT, TextFile, encode_charset};
pub(crate) use column::{BadCell, Column, parse_values};
pub(crate) use faults::{Faults, Problem, excerpt};
pub(crate) use printer::{Printer, Shape, Style};
pub(crate) use reader::{Records, TextTable};

use super::{BATCH_BYTES, VALUE_BYTES};
use crate::types::{RowField, TypeKind};

/// About the most values in a batch. Missing fields take memory but no text.
pub(crate) const MOST_VALUES: usize = BATCH_BYTES / VALUE_BYTES;

/// The place of a value in a buffer of text. No text starts at 0, so that start marks NULL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cell {
    pub start: u32,
    pub end: u32,
}

impl Cell {
    pub(crate) const NULL: Self = Self { start: 0, end: 0 };

    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// The cell of whatever `write` adds to the end of `text`.
    pub(crate) fn append(text: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) -> Self {
        let start = text.len();
        write(text);
        Self::new(start, text.len())
    }

    #[inline]
    pub(crate) fn is_null(self) -> bool {
        self.start == 0
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// How a format spells NULL, text and nested values. A method may append to `text` and point cells there.
pub(crate) trait Syntax: Send + Sync {
    /// Turns the cells of one type into NULL or the plain text of their values, which must be UTF-8 for strings.
    /// A cell that has no such text becomes NULL, and is added to `bad`.
    fn prepare(&self, _text: &mut Vec<u8>, _cells: &mut [Cell], _kind: &TypeKind, _bad: &mut Vec<BadCell>) {}

    /// Whether nothing but spaces is NULL, in a type that has no such value.
    fn blank_is_null(&self) -> bool {
        false
    }

    /// Whether bytes are written in base64.
    fn has_base64(&self) -> bool {
        true
    }

    /// Appends the elements of an array, or gives false.
    fn elements(&self, _text: &[u8], _array: Cell, _out: &mut Vec<Cell>) -> bool {
        false
    }

    /// Appends the keys and values of a map, or gives false.
    fn entries(&self, _text: &mut Vec<u8>, _map: Cell, _keys: &mut Vec<Cell>, _values: &mut Vec<Cell>) -> bool {
        false
    }

    /// Something that takes rows of these fields apart.
    fn row_splitter(&self, _fields: &[RowField]) -> RowSplitter {
        Box::new(|_, _, _| Err(None))
    }
}

/// Sets one cell for each field of a row. It fails with the index of a missing field, or with `None` for no row.
pub(crate) type RowSplitter = Box<dyn FnMut(&mut Vec<u8>, Cell, &mut [Cell]) -> Result<(), Option<usize>> + Send>;

/// How many bytes must follow the last value in a buffer, so that it can be read with [`load`].
pub(crate) const PADDING: usize = 64;

/// The `N` bytes at a place, or zeros if there are not that many.
#[inline(always)]
pub(crate) fn load<const N: usize>(text: &[u8], at: usize) -> [u8; N] {
    *text.get(at..at + N).and_then(<[u8]>::first_chunk).unwrap_or_else(|| {
        std::hint::cold_path();
        &[0; N]
    })
}
