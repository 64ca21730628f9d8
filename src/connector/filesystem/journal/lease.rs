//! Tells the writers that are alive from the dead.
//!
//! A writer holds the lock of a file, which the system frees when its process ends. That file is in the journal, or for
//! an object store in the temporary folder. Other machines cannot see it there, so the writer also rewrites a file of
//! the journal every few seconds. Taking a live writer for dead can fail its statement, but cannot harm the table.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Journal;
use super::log::Log;
use super::names::{self, ALIVE, JOURNAL, LOCK, WRITER};
use super::tidy::Pin;
use crate::connector::filesystem::storage::Put;

const HEARTBEAT: Duration = Duration::from_secs(4);
/// After this much silence a writer loses its turn. If it is alive after all, it takes another.
pub(super) const TURN_PATIENCE: Duration = Duration::from_secs(20);
/// After this much silence its files are deleted.
pub(super) const FILE_PATIENCE: Duration = Duration::from_mins(10);

/// One writer's presence in a journal.
#[derive(Debug)]
pub(in crate::connector::filesystem) struct Lease {
    pub journal: Journal,
    pub id: String,
    /// Why the storage cannot be trusted to create a file only if it is absent, which is what keeps writers apart.
    pub(super) lacks_conditions: Option<String>,
    _lock: Option<File>,
    /// Dropping the sender stops the thread.
    heartbeat: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
    pub(super) pin: Pin,
}

impl Lease {
    pub(in crate::connector::filesystem) fn take(journal: &Journal, id: String) -> io::Result<Self> {
        let pin = Pin::new(journal)?;
        journal.storage.create_folder(JOURNAL)?;
        // It is locked before the writer is registered, so nobody finds it free in between.
        let lock_path = journal.lock_path(&id);
        let lock = File::create_new(&lock_path).and_then(|file| file.lock().map(|()| file));
        let lock = lock.inspect_err(|_| drop(fs::remove_file(&lock_path))).ok();
        let (journal, beating, beat_id) = (journal.clone(), journal.clone(), id.clone());
        let mut lease = Self { journal, id, lacks_conditions: None, _lock: lock, heartbeat: None, pin };
        lease.journal.put(&lease.id, WRITER, &[], Put::Replacing)?;
        lease.lacks_conditions = match lease.journal.put(&lease.id, WRITER, &[], Put::New) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => None,
            Err(error) if error.kind() == io::ErrorKind::Unsupported => Some(error.to_string()),
            Err(error) => return Err(error),
            Ok(()) => Some("it ignores If-None-Match".to_owned()),
        };
        let (running, stopped) = mpsc::channel();
        let beats = thread::Builder::new().spawn(move || {
            while stopped.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                beating.put(&beat_id, ALIVE, &[], Put::Replacing).ok();
            }
        })?;
        lease.heartbeat = Some((running, beats));
        Ok(lease)
    }

    /// Refuses `work` unless writers can be kept apart. Appends do not need that, since they cannot conflict.
    pub(in crate::connector::filesystem) fn require_conditions(&self, work: &str) -> io::Result<()> {
        let Some(why) = &self.lacks_conditions else { return Ok(()) };
        Err(io::Error::other(format!("{work} needs conditional writes to be safe, and this store lacks them ({why})")))
    }

    /// The way to create a file that must be created only once, or the nearest that the storage has.
    pub(super) fn at_best(&self, how: Put) -> Put {
        if self.lacks_conditions.is_none() { how } else { Put::Replacing }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((running, beats)) = self.heartbeat.take() {
            // A beat that is under way would otherwise land after its file has been deleted.
            drop(running);
            beats.join().ok();
        }
        // What stays behind is cleared away as if this process had died.
        self.journal.unregister(&self.id).ok();
    }
}

impl Journal {
    fn lock_path(&self, writer: &str) -> PathBuf {
        let in_journal = self.storage.local_path(&names::in_journal(writer, LOCK));
        in_journal.unwrap_or_else(|| std::env::temp_dir().join(format!("datafusion-flink-{writer}.{LOCK}")))
    }

    pub(super) fn unregister(&self, writer: &str) -> io::Result<()> {
        self.delete(writer, WRITER)?;
        self.delete(writer, ALIVE)?;
        fs::remove_file(self.lock_path(writer)).ok();
        Ok(())
    }

    /// Whether a writer is known to have ended, or at the time `now` has been silent for longer than `patience`.
    pub(super) fn is_dead(&self, writer: &str, log: &Log, now: i64, patience: Duration) -> bool {
        let lock = names::is_id(writer).then(|| File::open(self.lock_path(writer)).ok()).flatten();
        let seen = log.writers.get(writer).filter(|seen| seen.is_registered);
        match lock.map(|file| file.try_lock_shared()) {
            Some(Ok(())) => true,
            Some(Err(TryLockError::WouldBlock)) => false,
            _ => seen.is_none_or(|seen| now.saturating_sub(seen.last_seen) > patience.as_millis() as i64),
        }
    }
}
