//! One `INSERT` into a table of files: its staged files, and what it hands to the statement's commit.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use datafusion::arrow::array::ArrayRef;
use datafusion::execution::TaskContext;
use parking_lot::Mutex;

use super::journal::{self, Added, Change, JointCommit, Journal, Lease, Replacement, Snapshot};
use super::sink::{FileSink, FileWriter};
use super::storage::{Storage, Upload};
use crate::connector::{SinkWriter, Transaction, WriteRequest};
use crate::error::{Result, invalid};

/// The files that one process writes for an `INSERT`, under hidden names.
pub(super) struct StagedFiles {
    pub sink: FileSink,
    pub storage: Arc<dyn Storage>,
    /// The id of the statement's writer.
    writer: String,
    pub files: Mutex<Vec<Added>>,
}

impl StagedFiles {
    pub(super) fn new(sink: FileSink, writer: String, context: &TaskContext) -> Result<Self> {
        let storage = sink.table.location.connect(&context.runtime_env())?;
        sink.table.writing(storage.create_root())?;
        Ok(Self { sink, storage, writer, files: Mutex::default() })
    }

    /// Starts a file that the commit moves into `folder`, and gives its place in `files`.
    pub(super) fn start(&self, folder: &str, task: usize, number: usize) -> Result<(usize, Box<dyn Upload>)> {
        let (table, path) = (&self.sink.table, folder.to_owned() + &journal::data_name(&self.writer, task, number));
        if !table.matches_pattern(self.storage.as_ref(), &path)? {
            return Err(invalid!(
                "The table could not read what it writes, since 'source.path.regex-pattern' does not match {}. Write \
                 through a table without that option.",
                table.location.display(&path)
            ));
        }
        let staged = journal::staged_name(&self.writer);
        let (upload, mut files) = (table.writing(self.storage.create(&staged))?, self.files.lock());
        files.push(Added { staged, path, size: 0 });
        Ok((files.len() - 1, upload))
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.sink.table.writing(journal::for_all(&self.files.lock(), |file| self.storage.sync(&file.staged)))
    }

    pub(super) fn delete(&self) -> io::Result<()> {
        journal::for_all(&self.files.lock(), |file| journal::delete(self.storage.as_ref(), &file.staged))
    }
}

pub(super) struct FileTransaction {
    pub staged: StagedFiles,
    lease: Arc<Lease>,
    commit: Arc<JointCommit>,
    /// The folder of the partition that the statement names in full, or of a table with no partitions.
    named_folder: Option<String>,
    /// For `OVERWRITE`, the versions of the table that the statement has seen.
    seen: Option<Vec<Arc<Snapshot>>>,
}

impl FileTransaction {
    pub(super) fn begin(sink: FileSink, id: String, request: &WriteRequest, context: &TaskContext) -> Result<Self> {
        let table = Arc::clone(&sink.table);
        let value = |key: &str| request.static_partition.iter().find(|(name, _)| name == key)?.1.to_array().ok();
        let values: Option<Vec<ArrayRef>> = table.partitioning.keys.iter().map(|key| value(&key.name)).collect();
        let named_folder = values.map(|values| table.partitioning.folders(&values).name(0)).transpose()?;
        let staged = StagedFiles::new(sink, id.clone(), context)?;
        let journal = Journal { storage: Arc::clone(&staged.storage) };
        let lease = Arc::new(table.writing(Lease::take(&journal, id))?);
        let seen = || lease.require_conditions("INSERT OVERWRITE").and_then(|()| request.commit.seen(&journal));
        let seen = table.writing(request.overwrite.then(seen).transpose())?;
        Ok(Self { staged, lease, commit: Arc::clone(&request.commit), named_folder, seen })
    }
}

impl Transaction for FileTransaction {
    fn writer(&self, task: usize) -> Result<Box<dyn SinkWriter + '_>> {
        Ok(Box::new(FileWriter::new(&self.staged, task)))
    }

    fn prepare(&mut self) -> Result<()> {
        self.staged.sync()?;
        let (table, added) = (Arc::clone(&self.staged.sink.table), self.staged.files.get_mut().clone());
        let written = added.iter().map(|file| journal::folder_of(&file.path).to_owned());
        let folders: BTreeSet<String> = written.chain(self.named_folder.clone()).collect();
        let success_files = |name| folders.iter().map(move |folder| format!("{folder}{name}"));
        let success_files = table.success_file.iter().flat_map(success_files).collect();
        let replaces = self.seen.take().map(|seen| Replacement { folders, seen });
        self.commit.enlist(Change { table, lease: Arc::clone(&self.lease), added, success_files, replaces });
        Ok(())
    }

    fn roll_back(&mut self) -> Result<()> {
        if !self.commit.may_have_committed() {
            // A file that stays is hidden, and the next statement deletes it.
            self.staged.delete().ok();
        }
        Ok(())
    }
}
