//! Writes the rows of one thread into hidden files, with bounded memory for any number of partitions.

use std::io;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::compute::interleave_record_batch;
use datafusion::execution::TaskContext;

use super::FileTable;
use super::journal::new_id;
use super::storage::{LARGEST_COPY, Upload};
use super::transaction::{FileTransaction, StagedFiles};
use crate::connector::{Sink, SinkWriter, TableContext, Transaction, WriteRequest, written_columns};
use crate::error::Result;
use crate::format::Encoder;
use crate::keys::Keys;

/// The memory of the rows that wait to be sorted into partitions. The more wait, the longer each partition's run is.
const WAITING_BYTES: usize = 12 << 20;
/// The memory of all files that a writer has open.
const OPEN_BYTES: usize = 48 << 20;
/// A file's bytes are handed on once there are this many.
const WRITE_SIZE: usize = 128 << 10;
const ROWS_PER_RUN: usize = 8192;
/// Rows wait only until the average run is this long, so that with few partitions they are still in the cache.
const ENOUGH_PER_RUN: usize = 128;

#[derive(Debug, Clone)]
pub(super) struct FileSink {
    pub table: Arc<FileTable>,
    /// Where the partition keys are in the batches.
    keys: Vec<usize>,
    /// Where the other columns are.
    stored: Vec<usize>,
}

impl FileSink {
    pub(super) fn new(table: Arc<FileTable>, context: &TableContext<'_>) -> Self {
        let columns = written_columns(context.schema);
        let keys = table.partitioning.keys.iter().filter_map(|key| columns.iter().position(|column| column == key));
        let keys: Vec<usize> = keys.collect();
        Self { stored: (0..columns.len()).filter(|column| !keys.contains(column)).collect(), keys, table }
    }
}

impl Sink for FileSink {
    fn begin(&self, request: &WriteRequest, context: &TaskContext) -> Result<Box<dyn Transaction>> {
        Ok(Box::new(FileTransaction::begin(self.clone(), new_id(), request, context)?))
    }

    fn can_overwrite(&self) -> bool {
        true
    }
}

struct OpenFile {
    /// Its place among the staged files.
    index: usize,
    encoder: Box<dyn Encoder>,
    upload: Box<dyn Upload>,
    /// Encoded bytes that the upload has not taken.
    bytes: Vec<u8>,
    size: u64,
}

impl OpenFile {
    fn memory(&self) -> usize {
        self.bytes.capacity() + self.encoder.memory()
    }
}

struct Partition {
    /// The path below the table, with a slash after each part.
    folder: String,
    /// The batch and the row of each row that waits.
    waiting: Vec<(usize, usize)>,
    file: Option<OpenFile>,
}

pub(super) struct FileWriter<'a> {
    staged: &'a StagedFiles,
    task: usize,
    files_started: usize,
    /// The number of a key is its place in `partitions`.
    keys: Keys,
    partitions: Vec<Partition>,
    waiting: Vec<RecordBatch>,
    waiting_rows: usize,
    waiting_bytes: usize,
    open_bytes: usize,
}

impl<'a> FileWriter<'a> {
    pub(super) fn new(staged: &'a StagedFiles, task: usize) -> Self {
        let keys = &staged.sink.table.partitioning.keys;
        let whole_table = keys.is_empty().then(|| Partition { folder: String::new(), waiting: Vec::new(), file: None });
        Self {
            staged,
            task,
            files_started: 0,
            keys: Keys::default(),
            partitions: whole_table.into_iter().collect(),
            waiting: Vec::new(),
            waiting_rows: 0,
            waiting_bytes: 0,
            open_bytes: 0,
        }
    }

    fn checked<T>(&self, outcome: io::Result<T>) -> Result<T> {
        self.staged.sink.table.writing(outcome)
    }

    /// Notes the partition of each row.
    fn assign(&mut self, batch: &RecordBatch) -> Result<()> {
        let sink = &self.staged.sink;
        let keys: Vec<ArrayRef> = sink.keys.iter().map(|key| Arc::clone(batch.column(*key))).collect();
        let mut folders = sink.table.partitioning.folders(&keys);
        for (row, &partition) in self.keys.number(&keys, batch.num_rows())?.iter().enumerate() {
            if partition == self.partitions.len() {
                self.partitions.push(Partition { folder: folders.name(row)?, waiting: Vec::new(), file: None });
            }
            self.partitions[partition].waiting.push((self.waiting.len(), row));
        }
        self.waiting_rows += batch.num_rows();
        self.waiting_bytes += batch.get_array_memory_size() + batch.num_rows() * size_of::<(usize, usize)>();
        self.waiting.push(batch.project(&sink.stored)?);
        Ok(())
    }

    fn write_waiting(&mut self) -> Result<()> {
        let waiting = std::mem::take(&mut self.waiting);
        let batches: Vec<&RecordBatch> = waiting.iter().collect();
        (self.waiting_rows, self.waiting_bytes) = (0, 0);
        for partition in 0..self.partitions.len() {
            for rows in std::mem::take(&mut self.partitions[partition].waiting).chunks(ROWS_PER_RUN) {
                match batches.first().filter(|batch| batch.num_columns() == 0) {
                    Some(batch) => rows.iter().try_for_each(|_| self.write_to(partition, &batch.slice(0, 1)))?,
                    None => self.write_to(partition, &interleave_record_batch(&batches, rows)?)?,
                }
            }
        }
        Ok(())
    }

    fn write_to(&mut self, partition: usize, batch: &RecordBatch) -> Result<()> {
        // A file is rolled between runs, so a small file size needs short runs.
        let mut file_size = self.staged.sink.table.file_size;
        if !self.staged.storage.is_local() {
            // A staged object is moved by copying it, and its last run must fit too.
            file_size = file_size.min(LARGEST_COPY / 2);
        }
        let run = usize::try_from(file_size / 1024).unwrap_or(usize::MAX).max(1);
        for first in (0..batch.num_rows()).step_by(run) {
            let mut file = match self.partitions[partition].file.take() {
                Some(file) => {
                    self.open_bytes -= file.memory();
                    file
                }
                None => self.start_file(partition)?,
            };
            let before = file.bytes.len();
            file.encoder.write(&batch.slice(first, run.min(batch.num_rows() - first)), &mut file.bytes)?;
            file.size += (file.bytes.len() - before) as u64;
            // With half of the memory gone, bytes no longer wait for more.
            let is_crowded = self.open_bytes > OPEN_BYTES / 2;
            if is_crowded || file.bytes.len() >= WRITE_SIZE {
                self.checked(file.upload.append(&mut file.bytes))?;
            }
            if is_crowded {
                file.bytes.shrink_to_fit();
            }
            let is_too_much = self.open_bytes > 0 && file.memory() > 0 && self.open_bytes + file.memory() > OPEN_BYTES;
            if file.size >= file_size || is_too_much {
                self.finish_file(file)?;
            } else {
                self.open_bytes += file.memory();
                self.partitions[partition].file = Some(file);
            }
        }
        Ok(())
    }

    fn start_file(&mut self, partition: usize) -> Result<OpenFile> {
        let (index, upload) = self.staged.start(&self.partitions[partition].folder, self.task, self.files_started)?;
        self.files_started += 1;
        Ok(OpenFile { index, encoder: self.staged.sink.table.codec.encoder()?, upload, bytes: Vec::new(), size: 0 })
    }

    fn finish_file(&self, mut file: OpenFile) -> Result<()> {
        let before = file.bytes.len();
        file.encoder.finish(&mut file.bytes)?;
        self.staged.files.lock()[file.index].size = file.size + (file.bytes.len() - before) as u64;
        self.checked(file.upload.finish(file.bytes))
    }
}

impl SinkWriter for FileWriter<'_> {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        if self.staged.sink.keys.is_empty() {
            return self.write_to(0, batch);
        }
        self.assign(batch)?;
        let has_long_runs = self.waiting_rows >= ENOUGH_PER_RUN * self.partitions.len();
        if has_long_runs || self.waiting_bytes >= WAITING_BYTES { self.write_waiting() } else { Ok(()) }
    }

    fn close(&mut self) -> Result<()> {
        self.write_waiting()?;
        let mut files = std::mem::take(&mut self.partitions).into_iter().filter_map(|partition| partition.file);
        files.try_for_each(|file| self.finish_file(file))
    }
}
