//! Deletes the turns that are over, and the files that they replaced, once no query can need them.
//!
//! On a local disk every query and writer shares a lock on the table's folder, and the last to leave removes the whole
//! journal. An object store has no locks, and its readers may not be allowed to write, so there turns are kept for a time.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

use super::log::{Log, Turn};
use super::names::{self, COMMIT, DONE, JOURNAL, RECORD, REPLACED, TURN};
use super::record::Record;
use super::{Journal, delete, for_all};

/// How long a query on an object store can go on reading a version that has been overwritten.
const RETENTION: Duration = Duration::from_hours(1);
/// Tidying is over long before this. A lock that lasts longer is another program's.
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

/// While this lives, a table on a local disk keeps its turns and its replaced files.
#[derive(Debug)]
pub(super) struct Pin {
    journal: Journal,
    locked_folder: Option<File>,
}

impl Pin {
    pub(super) fn new(journal: &Journal) -> io::Result<Self> {
        let path = journal.storage.local_path("").filter(|path| path.is_dir());
        let (mut locked_folder, start) = (path.and_then(|path| File::open(path).ok()), Instant::now());
        while let Some(Err(error)) = locked_folder.as_ref().map(File::try_lock_shared) {
            match error {
                TryLockError::Error(_) => locked_folder = None,
                TryLockError::WouldBlock if start.elapsed() > LOCK_PATIENCE => {
                    return Err(io::Error::other("another process keeps the folder locked"));
                }
                TryLockError::WouldBlock => std::thread::sleep((start.elapsed() / 8).max(Duration::from_micros(200))),
            }
        }
        Ok(Self { journal: journal.clone(), locked_folder })
    }

    pub(super) fn is_locked(&self) -> bool {
        self.locked_folder.is_some()
    }

    /// Where there is no lock, deletes the turns that have been over for long enough.
    pub(super) fn expire(&self, log: &Log) {
        let oldest_kept = jiff::Timestamp::now().as_millisecond() - RETENTION.as_millis() as i64;
        if !self.is_locked() {
            // Whoever comes next tries again.
            self.journal.delete_turns(log, |done| done < oldest_kept).ok();
        }
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        let Some(folder) = &self.locked_folder else { return };
        let has_journal = || self.journal.storage.exists(JOURNAL).unwrap_or(false);
        if folder.unlock().is_ok() && has_journal() && folder.try_lock().is_ok() {
            // Whoever comes next tries again.
            self.journal.remove().ok();
            // A child process that is being started shares the file, so closing it may not free the lock.
            folder.unlock().ok();
        }
    }
}

impl Journal {
    /// Deletes all that is over, and the journal itself if that is all.
    fn remove(&self) -> io::Result<()> {
        let log = self.log()?;
        if self.delete_turns(&log, |_| true)? && log.writers.is_empty() {
            self.storage.remove_folder(REPLACED)?;
            self.storage.remove_folder(JOURNAL)?;
        }
        Ok(())
    }

    /// Deletes turns from the first on, as long as they are over and old enough, and tells whether none is left.
    fn delete_turns(&self, log: &Log, is_old: impl Fn(i64) -> bool) -> io::Result<bool> {
        let mut deleted = 0;
        for (at, (name, turn)) in log.turns.iter().take_while(|(_, turn)| turn.done.is_some_and(&is_old)).enumerate() {
            if let Some(record) = turn.recorded.map(|_| self.record(name)).transpose()?.flatten() {
                // A later turn may have replaced the files that a failed statement set meant to.
                let has_counted = record.leader.is_none() || turn.has_commit_mark;
                for_all(if has_counted { &record.removed } else { &[] }, |file| {
                    delete(self.storage.as_ref(), &names::replaced_name(&file.path, &file.version))
                })?;
                if self.is_awaited(turn, &record) {
                    continue;
                }
            }
            // The last mark stays, so that no number is used twice.
            let is_last = at + 1 == log.turns.len();
            let files = [
                (RECORD, turn.recorded.is_some()),
                (COMMIT, turn.has_commit_mark),
                (TURN, turn.has_owner),
                (DONE, !is_last),
            ];
            files.iter().filter(|(_, goes)| *goes).try_for_each(|(kind, _)| self.delete(name, kind))?;
            deleted += 1;
        }
        Ok(deleted == log.turns.len())
    }

    /// Whether another table of a statement set may yet ask a record whether the set was committed.
    fn is_awaited(&self, turn: &Turn, record: &Record) -> bool {
        let may_ask = |link| {
            let log = self.reach(link).and_then(|follower| follower.log().ok());
            log.is_none_or(|log| log.turns.get(&link.turn).is_some_and(|t| t.done.is_none() && !t.has_commit_mark))
        };
        !turn.has_commit_mark && record.followers.iter().any(may_ask)
    }
}
