//! The one commit of all file tables that a statement writes.
//!
//! With several tables, the first is the leader. The records of the others are stored first and point to the leader's
//! turn, so the leader's record is the commit point of all.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::lease::Lease;
use super::log::Log;
use super::record::{Added, Link, Record, Removed};
use super::snapshot::{Snapshot, is_listed};
use super::{Journal, names};
use crate::connector::filesystem::FileTable;
use crate::connector::filesystem::storage::{Address, Entry, Put};
use crate::error::{Result, failed};

/// The longest that a writer sleeps before it asks for a turn again.
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// What one `INSERT` has prepared.
#[derive(Debug)]
pub(in crate::connector::filesystem) struct Change {
    pub table: Arc<FileTable>,
    pub lease: Arc<Lease>,
    pub added: Vec<Added>,
    pub success_files: Vec<String>,
    pub replaces: Option<Replacement>,
}

/// What an `INSERT OVERWRITE` removes.
#[derive(Debug)]
pub(in crate::connector::filesystem) struct Replacement {
    /// The folders of the partitions.
    pub folders: BTreeSet<String>,
    /// The versions of the table that the statement has seen. It removes nothing else.
    pub seen: Vec<Arc<Snapshot>>,
}

/// Gathers the changes of one run of a statement.
#[derive(Debug, Default)]
pub(crate) struct JointCommit {
    snapshots: Vec<Arc<Snapshot>>,
    /// By table. Every statement takes its turns in this order, so no two wait for each other. A local table leads, since
    /// it can be asked without keys.
    changes: Mutex<BTreeMap<(bool, Address), Vec<Change>>>,
    may_have_committed: AtomicBool,
}

impl JointCommit {
    /// `snapshots` are the versions of tables that the statement was planned on.
    pub(in crate::connector) fn new(snapshots: Vec<Arc<Snapshot>>) -> Self {
        Self { snapshots, ..Self::default() }
    }

    /// The versions of a table that the statement was planned on, or else the present one.
    pub(in crate::connector::filesystem) fn seen(&self, journal: &Journal) -> io::Result<Vec<Arc<Snapshot>>> {
        let address = journal.storage.address();
        let seen: Vec<_> = self.snapshots.iter().filter(|snapshot| snapshot.address == address).cloned().collect();
        Ok(if seen.is_empty() { vec![Arc::new(Snapshot::take(journal)?)] } else { seen })
    }

    pub(in crate::connector::filesystem) fn enlist(&self, change: Change) {
        let storage = &change.lease.journal.storage;
        self.changes.lock().entry((!storage.is_local(), storage.address())).or_default().push(change);
    }

    /// If so, the staged files are no longer their writer's to delete.
    pub(in crate::connector::filesystem) fn may_have_committed(&self) -> bool {
        self.may_have_committed.load(Ordering::Relaxed)
    }

    /// Commits what has been enlisted. `go_on` is asked until the commit point, and its error ends the commit.
    pub(in crate::connector) fn commit(&self, go_on: &dyn Fn() -> Result<()>) -> Result<()> {
        let tables = std::mem::take(&mut *self.changes.lock());
        if tables.len() > 1 {
            for Change { table, lease, .. } in tables.values().flatten() {
                table.writing(lease.require_conditions("a statement set with several tables"))?;
            }
        }
        loop {
            let mut parts = Vec::new();
            for changes in tables.values() {
                let Change { table, lease, .. } = &changes[0];
                if parts.iter().any(|part: &Part<'_>| part.log.writers.contains_key(&lease.id)) {
                    return table.writing(Err(io::Error::other("the statement set also writes it under another path")));
                }
                parts.push(Part::begin(changes, go_on)?);
            }
            link(&mut parts);
            go_on()?;
            let Some((leader, followers)) = parts.split_first_mut() else { return Ok(()) };
            let is_ready = followers
                .iter_mut()
                .try_fold(true, |is_ready, part| Ok::<_, crate::Error>(is_ready && part.store()?))?;
            if !is_ready {
                continue;
            }
            let stored = leader.store();
            if !matches!(stored, Ok(true)) && !leader.is_in_doubt {
                // Another statement took this one for dead, and its turn from it.
                stored?;
                continue;
            }
            self.may_have_committed.store(true, Ordering::Relaxed);
            parts.iter_mut().for_each(|part| part.ends_on_drop = false);
            return stored.map(|_| finish(&parts));
        }
    }
}

/// One table's turn in a commit.
struct Part<'a> {
    table: &'a FileTable,
    lease: &'a Lease,
    turn: String,
    log: Log,
    record: Record,
    is_in_doubt: bool,
    /// False once the record may count, after which only moving its files ends the turn.
    ends_on_drop: bool,
}

impl<'a> Part<'a> {
    /// Waits for the table's turn, and works out its record. There is at least one change.
    fn begin(changes: &'a [Change], go_on: &dyn Fn() -> Result<()>) -> Result<Self> {
        let (Change { table, lease, .. }, start) = (&changes[0], Instant::now());
        let (turn, log) = loop {
            go_on()?;
            if let Some(taken) = table.writing(lease.try_turn())? {
                break taken;
            }
            let pause = (start.elapsed() / 4).clamp(Duration::from_millis(1), LONGEST_PAUSE);
            std::thread::sleep(pause.mul_f64(rand::random_range(0.5..1.0)));
        };
        let record = Record { writer: lease.id.clone(), ..Record::default() };
        let mut part = Self { table, lease, turn, log, record, is_in_doubt: false, ends_on_drop: true };
        changes.iter().try_for_each(|change| part.add(change))?;
        part.record.removed.sort_unstable();
        part.record.removed.dedup();
        table.writing(part.prepare_folders())?;
        Ok(part)
    }

    fn add(&mut self, change: &Change) -> Result<()> {
        let (table, path) = (&change.table, change.table.location.display(""));
        if !self.log.writers.get(&change.lease.id).is_some_and(|writer| writer.is_registered) {
            return Err(failed!(
                "The files that were being written to {path} have been deleted, since this process seemed to be dead."
            ));
        }
        self.record.added.extend_from_slice(&change.added);
        self.record.success_files.extend_from_slice(&change.success_files);
        let Some(Replacement { folders, seen }) = &change.replaces else { return Ok(()) };
        let storage = self.lease.journal.storage.as_ref();
        let now =
            table.files_in(folders, storage, &table.writing(storage.list("", &is_listed))?.unwrap_or_default())?;
        if let Some(link) = now.iter().find_map(|entry| entry.link.as_ref()) {
            let link = table.location.display(link);
            return Err(failed!(
                "INSERT OVERWRITE would have to delete files behind the link {link}. Remove the link, or overwrite the \
                 folder that it leads to."
            ));
        }
        let removed = removals(&now);
        for snapshot in seen {
            if removals(&table.files_in(folders, storage, snapshot.entries.as_deref().unwrap_or_default())?) != removed
            {
                return Err(failed!(
                    "Another writer has changed {path} since this INSERT OVERWRITE began, so nothing was written. Run \
                     the statement again to overwrite that change too."
                ));
            }
        }
        self.record.removed.extend(removed);
        Ok(())
    }

    /// Finds out now what would keep the files from being moved after the commit point.
    fn prepare_folders(&self) -> io::Result<()> {
        let (storage, Record { added, removed, success_files, .. }) = (&self.lease.journal.storage, &self.record);
        let paths = added.iter().map(|file| &file.path).chain(removed.iter().map(|file| &file.path));
        let folders: BTreeSet<&str> = paths.chain(success_files).map(|path| names::folder_of(path)).collect();
        storage.prepare_moves(&Vec::from_iter(folders))?;
        // The names of the staged files and of the journal must last as surely as the record.
        storage.sync("")
    }

    fn link(&self, from: &Self) -> Link {
        let table = self.lease.journal.storage.address().seen_from(&from.lease.journal.storage.address());
        Link { table, turn: self.turn.clone() }
    }

    /// Stores the record, and tells whether it is the turn's.
    fn store(&mut self) -> Result<bool> {
        let (journal, how) = (&self.lease.journal, self.lease.at_best(Put::NewDurable));
        let Err(error) = journal.put_record(&self.turn, &self.record, how) else { return Ok(true) };
        // A request whose answer was lost may have taken effect, or may yet.
        let is_refusal = journal.storage.is_local() || error.kind() == io::ErrorKind::PermissionDenied;
        let standing = if is_refusal { journal.record(&self.turn) } else { journal.fence(&self.turn, how).map(Some) };
        match standing {
            Ok(Some(record)) if record.writer == self.record.writer => Ok(true),
            Ok(Some(_)) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            Err(_) if self.record.leader.is_none() => {
                self.is_in_doubt = true;
                Err(failed!(
                    "Cannot tell whether the write to {} was committed: {error}. The next statement finds all of it or \
                     none.",
                    self.table.location.display("")
                ))
            }
            _ => self.table.writing(Err(error)),
        }
    }
}

impl Drop for Part<'_> {
    fn drop(&mut self) {
        if self.ends_on_drop {
            // Otherwise the turn is taken over once the lease has gone.
            self.lease.journal.end_turn(&self.turn).ok();
        }
    }
}

fn removals(entries: &[Entry]) -> BTreeSet<Removed> {
    let removal =
        |entry: &Entry| Removed { path: entry.relative.clone(), version: names::version(entry), size: entry.size };
    entries.iter().map(removal).collect()
}

/// Makes the first part the leader of the others.
fn link(parts: &mut [Part<'_>]) {
    let Some((leader, followers)) = parts.split_first_mut() else { return };
    for follower in followers {
        follower.record.writer.clone_from(&leader.record.writer);
        follower.record.leader = Some(leader.link(follower));
        leader.record.followers.push(follower.link(leader));
    }
}

/// Moves the files. The statement has committed, so a failure here is no failure of the statement.
fn finish(parts: &[Part<'_>]) {
    let mut is_awaited = false;
    for Part { table, lease, turn, log, record, .. } in parts.iter().rev() {
        let journal = &lease.journal;
        let needs_mark = record.leader.is_some() || (!record.followers.is_empty() && !is_awaited);
        let marked = if needs_mark { journal.mark_committed(turn) } else { Ok(()) };
        is_awaited |= marked.is_err();
        if let Err(error) = marked.and_then(|()| journal.carry_out(record)).and_then(|()| journal.end_turn(turn)) {
            table.warnings.push(format!(
                "The write to {} is committed, but not all of its files are in place: {error}. Other engines may see a \
                 part of it until the next statement on the table completes it.",
                table.location.display("")
            ));
        }
        lease.pin.expire(log);
    }
}
