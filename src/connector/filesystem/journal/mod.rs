//! Changes the files of a table all at once, although storage moves only one file at a time.
//!
//! A writer first writes its files under hidden names. It then takes the table's next *turn*, which keeps other writers
//! out, and stores a *record* of the files that come and go. That record is the commit point. Only afterwards are the
//! files moved, by the writer or, if it dies, by whoever takes the next turn. Readers wait for nobody: they list the
//! folder, and correct the listing by the records that were being carried out meanwhile.
//!
//! All of this lives in one hidden folder of the table:
//!
//! | File | Meaning |
//! | --- | --- |
//! | `<writer>.writer`, `.alive`, `.lock` | A statement is writing; see `lease.rs` |
//! | `<turn>.turn` | The writer whose id it holds has this turn |
//! | `<turn>.json` | The turn's record. It is created only once, so an empty one shuts a stalled writer out. |
//! | `<turn>.commit` | In a statement set, this table's record no longer depends on another's, nor another's on it |
//! | `<turn>.done` | The turn is over, and its files have been moved |

mod commit;
mod lease;
mod log;
mod names;
mod record;
mod recovery;
mod snapshot;
#[cfg(test)]
mod tests;
mod tidy;

use std::io;
use std::sync::Arc;

pub(crate) use commit::JointCommit;
pub(super) use commit::{Change, Replacement};
pub(super) use lease::Lease;
#[cfg(feature = "ballista")]
pub(super) use names::writer_of;
pub(super) use names::{data_name, folder_of, new_id, places, staged_name};
pub(super) use record::Added;
pub(in crate::connector) use snapshot::Snapshot;
pub(super) use snapshot::{is_hidden, sharing_snapshots};

use super::storage::{Put, Storage};

/// How many files are synced, moved or deleted at once. These calls mostly wait.
const CONCURRENT_CALLS: usize = 16;

/// The journal of one table.
#[derive(Debug, Clone)]
pub(super) struct Journal {
    pub storage: Arc<dyn Storage>,
}

impl Journal {
    /// The contents of a file of the journal, if there is one.
    fn read(&self, stem: &str, kind: &str) -> io::Result<Option<Vec<u8>>> {
        if_found(self.storage.read(&names::in_journal(stem, kind)))
    }

    fn put(&self, stem: &str, kind: &str, bytes: &[u8], how: Put) -> io::Result<()> {
        self.storage.put(&names::in_journal(stem, kind), bytes, how)
    }

    fn delete(&self, stem: &str, kind: &str) -> io::Result<()> {
        delete(self.storage.as_ref(), &names::in_journal(stem, kind))
    }
}

fn if_found<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    outcome.map(Some).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

/// Deletes a file if it is there. S3 reports a passing failure to delete in an answer that its client does not retry.
pub(super) fn delete(storage: &dyn Storage, relative: &str) -> io::Result<()> {
    if_found(storage.delete(relative)).or_else(|_| if_found(storage.delete(relative))).map(drop)
}

/// Makes a call for each item, on several threads. Each thread stops at its first failure.
pub(super) fn for_all<T: Sync>(items: &[T], call: impl Fn(&T) -> io::Result<()> + Sync) -> io::Result<()> {
    let call_each = |items: &[T]| items.iter().try_for_each(&call);
    if items.len() < 2 {
        return call_each(items);
    }
    std::thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(CONCURRENT_CALLS));
        let threads: Vec<_> =
            shares.map(|share| std::thread::Builder::new().spawn_scoped(scope, || call_each(share))).collect();
        threads.into_iter().try_for_each(|thread| thread?.join().map_err(|_| io::Error::other("a call panicked"))?)
    })
}
