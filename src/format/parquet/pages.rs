//! Gives the Parquet reader its bytes a page at a time, so that no row group is ever in memory whole.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use datafusion::parquet::errors::ParquetError;
use datafusion::parquet::file::metadata::ColumnChunkMetaData;
use datafusion::parquet::file::reader::{ChunkReader, Length};
use parking_lot::Mutex;

use super::footer::range_of;
use crate::format::InputFile;

/// The bytes of a file, with those last fetched for each column chunk.
#[derive(Clone)]
pub(super) struct Pages(Arc<Shared>);

struct Shared {
    file: InputFile,
    /// The end of each chunk, in order.
    ends: Vec<u64>,
    /// An offset and the bytes there, for each chunk and for the rest of the file.
    fetched: Mutex<Vec<(u64, Bytes)>>,
}

impl Pages {
    pub(super) fn new<'a>(file: &InputFile, chunks: impl IntoIterator<Item = &'a ColumnChunkMetaData>) -> Self {
        let mut ends: Vec<u64> = chunks.into_iter().filter_map(range_of).map(|range| range.end).collect();
        ends.sort_unstable();
        let fetched = Mutex::new(vec![(0, Bytes::new()); ends.len() + 1]);
        Self(Arc::new(Shared { file: file.clone(), ends, fetched }))
    }

    /// The bytes from `start` on: at least `length` of them, unless the file ends.
    fn at_least(&self, start: u64, length: usize) -> io::Result<Bytes> {
        let chunk = self.0.ends.partition_point(|end| *end <= start);
        let (offset, bytes) = &mut self.0.fetched.lock()[chunk];
        let end = start.saturating_add(length as u64);
        if start < *offset || end > *offset + bytes.len() as u64 {
            let horizon = self.0.ends.get(chunk).copied().unwrap_or(u64::MAX);
            (*offset, *bytes) = (start, self.0.file.fetch(start..end, horizon)?);
        }
        Ok(bytes.slice((start - *offset) as usize..))
    }
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.0.file.size()
    }
}

impl ChunkReader for Pages {
    type T = Cursor;

    fn get_read(&self, start: u64) -> Result<Cursor, ParquetError> {
        Ok(Cursor { pages: self.clone(), offset: start, ahead: Bytes::new() })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let bytes = self.at_least(start, length)?;
        if bytes.len() < length {
            Err(ParquetError::EOF("the file is cut short".into()))
        } else {
            Ok(bytes.slice(..length))
        }
    }
}

pub(super) struct Cursor {
    pages: Pages,
    offset: u64,
    ahead: Bytes,
}

impl Read for Cursor {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.ahead.is_empty() {
            self.ahead = self.pages.at_least(self.offset, 1)?;
        }
        let count = out.len().min(self.ahead.len());
        bytes::Buf::copy_to_slice(&mut self.ahead, &mut out[..count]);
        self.offset += count as u64;
        Ok(count)
    }
}
