//! Takes turns and carries them out, and does the same for writers that have died.

use std::collections::{BTreeSet, HashMap};
use std::io;

use super::lease::{FILE_PATIENCE, Lease, TURN_PATIENCE};
use super::log::{Log, turn_name};
use super::names::{self, COMMIT, DONE, JOURNAL, RECORD, TURN};
use super::record::{Added, Link, Record};
use super::snapshot::is_listed;
use super::tidy::Pin;
use super::{Journal, delete, for_all, if_found};
use crate::connector::filesystem::storage::Put;

impl Lease {
    /// Takes the table's next turn and ends those of dead writers. It gives `None` while a live writer has the turn.
    pub(super) fn try_turn(&self) -> io::Result<Option<(String, Log)>> {
        let (journal, log) = (&self.journal, self.journal.log()?);
        if let Some(open) = log.open_turns().next_back()
            && !journal.is_abandoned(open, &log, log.latest)?
        {
            return Ok(None);
        }
        let turn = turn_name(log.last_number() + 1, self.lacks_conditions.as_ref().map(|_| self.id.as_str()));
        // A request that seems to have failed may have taken effect.
        if let Err(error) = journal.put(&turn, TURN, self.id.as_bytes(), self.at_best(Put::New))
            && journal.read(&turn, TURN)?.as_deref() != Some(self.id.as_bytes())
        {
            return if error.kind() == io::ErrorKind::AlreadyExists { Ok(None) } else { Err(error) };
        }
        match self.end_turns_before(&turn) {
            Ok(Some(log)) => Ok(Some((turn, log))),
            // The turn is given back, so that those of statements that all fail in the same way do not pile up.
            outcome => outcome.and(journal.delete(&turn, TURN)).map(|()| None),
        }
    }

    /// Gives the log, or `None` if `turn` is no longer the last.
    fn end_turns_before(&self, turn: &str) -> io::Result<Option<Log>> {
        let (journal, log) = (&self.journal, self.journal.log()?);
        if log.turns.keys().next_back().is_none_or(|last| last != turn) {
            return Ok(None);
        }
        let mut has_recovered = false;
        for open in log.open_turns().filter(|open| *open != turn) {
            if self.lacks_conditions.is_none() || journal.is_abandoned(open, &log, log.latest)? {
                let unfinished = |error| format!("an earlier write is unfinished, and cannot be completed: {error}");
                self.recover(open).map_err(|error| io::Error::new(error.kind(), unfinished(error)))?;
                has_recovered = true;
            }
        }
        if has_recovered || journal.has_dead_writer(&log, log.latest) {
            // Files that stay are hidden, and whoever comes next tries again.
            journal.sweep().ok();
        }
        Ok(Some(log))
    }

    /// Ends a dead writer's turn: as a commit if that writer reached its commit point, and otherwise with no change.
    fn recover(&self, turn: &str) -> io::Result<()> {
        let journal = &self.journal;
        let mut record = journal.fence(turn, self.at_best(Put::NewDurable))?;
        // While it is pinned, the leader's journal keeps the record that is asked for.
        let leader = record.leader.as_ref().and_then(|link| journal.reach(link));
        let _pin = leader.as_ref().map(Pin::new).transpose()?;
        if journal.is_committed(turn, &record, true)? {
            if record.leader.is_some() {
                journal.mark_committed(turn)?;
            }
            // Someone may have put another file, or a link to somewhere else, in the place of an old one.
            let listed = journal.storage.list("", &is_listed)?.unwrap_or_default();
            let inside = listed.iter().filter(|entry| entry.link.is_none());
            let versions: HashMap<_, _> = inside.map(|entry| (&entry.relative, names::version(entry))).collect();
            record.removed.retain(|file| versions.get(&file.path) == Some(&file.version));
            journal.carry_out(&record)?;
        }
        journal.end_turn(turn)
    }
}

impl Journal {
    pub(super) fn reach(&self, link: &Link) -> Option<Self> {
        Some(Self { storage: self.storage.reach(&link.table)? })
    }

    pub(super) fn end_turn(&self, turn: &str) -> io::Result<()> {
        self.put(turn, DONE, &[], Put::Replacing)
    }

    /// A follower is marked before any of its files move, so one with no mark is whole without its record.
    pub(super) fn mark_committed(&self, turn: &str) -> io::Result<()> {
        self.put(turn, COMMIT, &[], Put::Replacing)?;
        self.storage.sync(JOURNAL)
    }

    pub(super) fn is_marked(&self, turn: &str) -> io::Result<bool> {
        self.storage.exists(&names::in_journal(turn, COMMIT))
    }

    pub(super) fn is_abandoned(&self, turn: &str, log: &Log, now: i64) -> io::Result<bool> {
        let owner = String::from_utf8_lossy_owned(self.read(turn, TURN)?.unwrap_or_default());
        Ok(self.is_dead(&owner, log, now, TURN_PATIENCE))
    }

    pub(super) fn has_dead_writer(&self, log: &Log, now: i64) -> bool {
        log.writers.keys().any(|writer| self.is_dead(writer, log, now, FILE_PATIENCE))
    }

    /// Whether a record counts. With `is_final`, a statement set that has not committed yet never will.
    pub(super) fn is_committed(&self, turn: &str, record: &Record, is_final: bool) -> io::Result<bool> {
        let Some(link) = &record.leader else { return Ok(true) };
        let ask = |leader: Self| {
            let is_ours = is_final && leader.read(&link.turn, TURN)?.as_deref() == Some(record.writer.as_bytes());
            let decision =
                if is_ours { Some(leader.fence(&link.turn, Put::NewDurable)?) } else { leader.record(&link.turn)? };
            Ok(decision.is_some_and(|decision| decision.writer == record.writer))
        };
        let answer = self.reach(link).map_or_else(|| Err(io::Error::other("it is on another store")), ask);
        // The leader's record goes only after the mark has been made, so the mark is looked for second.
        if matches!(answer, Ok(true)) || self.is_marked(turn)? {
            return Ok(true);
        }
        answer.map_err(|error| {
            let (leader, [mark, record]) = (&link.table, [COMMIT, RECORD].map(|kind| names::in_journal(turn, kind)));
            io::Error::other(format!(
                "a statement set stopped while it wrote this table and {leader}, which alone knows whether the set \
                 committed, and cannot be asked: {error}. If that table has the set's rows, create the empty file \
                 {mark} in this one. If it has not, delete {record}"
            ))
        })
    }

    /// Moves the files of a committed record. Doing that twice does no harm.
    pub(super) fn carry_out(&self, record: &Record) -> io::Result<()> {
        let storage = &self.storage;
        for_all(&record.added, |file| self.publish(file))?;
        if !record.removed.is_empty() {
            storage.create_folder(names::REPLACED)?;
        }
        for_all(&record.removed, |file| {
            let retire =
                || if_found(storage.retire(&file.path, &names::replaced_name(&file.path, &file.version), file.size));
            retire().or_else(|_| retire()).map(drop)
        })?;
        for_all(&record.success_files, |path| match storage.exists(path)? {
            true => Ok(()),
            false => storage.put(path, &[], Put::Replacing),
        })?;
        let mut folders = BTreeSet::new();
        for path in record.added.iter().map(|file| &file.path).chain(record.removed.iter().map(|file| &file.path)) {
            folders.extend(path.match_indices('/').map(|(end, _)| &path[..end]).chain([""]));
        }
        for_all(&Vec::from_iter(folders), |folder| if_found(storage.sync(folder)).map(drop))
    }

    fn publish(&self, Added { staged, path, .. }: &Added) -> io::Result<()> {
        let Err(error) = self.storage.rename(staged, path) else { return Ok(()) };
        match self.storage.exists(path)? {
            true => Ok(()),
            false if error.kind() == io::ErrorKind::NotFound => Err(io::Error::other(format!(
                "its file {path} has been deleted. Delete the folder {JOURNAL} to take the table as it is"
            ))),
            false => self.storage.rename(staged, path),
        }
    }

    /// Deletes the staged files of dead writers. Only the holder of the turn may, so that none of them commits meanwhile.
    pub(super) fn sweep(&self) -> io::Result<()> {
        let mut staged = self.storage.list("", &|name| names::writer_of(name).is_some())?.unwrap_or_default();
        // A writer registers before it writes, so the log is read second.
        let log = self.log()?;
        let writers = staged.iter().filter_map(|file| names::writer_of(&file.relative));
        let writers: BTreeSet<&str> = writers.chain(log.writers.keys().map(String::as_str)).collect();
        let dead = writers.into_iter().filter(|writer| self.is_dead(writer, &log, log.latest, FILE_PATIENCE));
        let dead: BTreeSet<String> = dead.map(str::to_owned).collect();
        // Where turns do not keep writers apart, one of them may have committed just now.
        if log.open_turns().count() > 1 {
            return Ok(());
        }
        dead.iter().try_for_each(|writer| self.unregister(writer))?;
        staged.retain(|file| names::writer_of(&file.relative).is_some_and(|writer| dead.contains(writer)));
        for_all(&staged, |file| delete(self.storage.as_ref(), &file.relative))
    }
}
