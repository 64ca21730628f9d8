//! One whole version of a table's files, whatever writers do meanwhile.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use super::lease::Lease;
use super::log::{Log, number_of};
use super::record::Record;
use super::tidy::Pin;
use super::{Journal, names};
use crate::connector::filesystem::splits::blocking;
use crate::connector::filesystem::storage::{Address, Entry};
use crate::error::Result;

pub(in crate::connector::filesystem) fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '_'])
}

/// Whether a name can be part of a table. A hidden one can, as the folder of a partition key such as `_day`.
pub(super) fn is_listed(name: &str) -> bool {
    !is_hidden(name) || name.contains('=')
}

/// The files below a table's path at one moment. They stay readable while this lives, or on an object store for a time.
#[derive(Debug)]
pub(in crate::connector) struct Snapshot {
    pub(in crate::connector::filesystem) address: Address,
    /// In the order of their paths, or `None` if there is nothing at the table's path.
    pub(in crate::connector::filesystem) entries: Option<Vec<Entry>>,
    /// What went wrong that leaves the version whole.
    pub(in crate::connector::filesystem) trouble: Option<io::Error>,
    pin: Pin,
}

tokio::task_local! {
    /// The snapshots of the statement that is being planned.
    static SHARED: Mutex<HashMap<Address, Arc<tokio::sync::OnceCell<Arc<Snapshot>>>>>;
}

/// Runs the planning of a statement so that it sees one version of each table, however often it names it.
pub(in crate::connector::filesystem) async fn sharing_snapshots<T>(planning: impl Future<Output = T>) -> T {
    if SHARED.try_with(|_| ()).is_ok() { planning.await } else { SHARED.scope(Mutex::default(), planning).await }
}

impl Snapshot {
    /// Those that have been taken for the statement that is being planned.
    pub(in crate::connector::filesystem) fn shared() -> Vec<Arc<Self>> {
        let taken = SHARED.try_with(|shared| shared.lock().values().filter_map(|cell| cell.get().cloned()).collect());
        taken.unwrap_or_default()
    }

    /// The version that the statement that is being planned sees.
    pub(in crate::connector::filesystem) async fn for_statement(journal: Journal) -> Result<Arc<Self>> {
        let cell = SHARED.try_with(|shared| Arc::clone(shared.lock().entry(journal.storage.address()).or_default()));
        let is_local = journal.storage.is_local();
        let take = move || Ok(Arc::new(Self::take(&journal)?));
        let taking = async || if is_local { take() } else { blocking(take).await };
        cell.unwrap_or_default().get_or_try_init(taking).await.cloned()
    }

    pub(in crate::connector::filesystem) fn take(journal: &Journal) -> io::Result<Self> {
        let pin = Pin::new(journal)?;
        // A table that is one object has no journal, and can be read without the right to list.
        let before = journal.log();
        let listed = journal.storage.list("", &|name| is_listed(name) || names::writer_of(name).is_some())?;
        let mut snapshot = Self { address: journal.storage.address(), entries: None, trouble: None, pin };
        let Some(mut entries) = listed else { return Ok(snapshot) };
        if entries.iter().all(|entry| !entry.relative.is_empty()) {
            // The folder has been made since it was to be locked, and a commit may have come and gone.
            if !snapshot.pin.is_locked() && Pin::new(journal)?.is_locked() {
                return Self::take(journal);
            }
            let staged: Vec<_> = entries.extract_if(.., |entry| names::writer_of(&entry.relative).is_some()).collect();
            let before = before?;
            let after = log_without_gaps(journal, &before)?;
            entries = snapshot.corrected(journal, entries, &before, &after)?;
            let is_known = |writer| before.writers.contains_key(writer) || after.writers.contains_key(writer);
            let has_orphans = !staged.iter().filter_map(|file| names::writer_of(&file.relative)).all(is_known);
            // A reader that may not write has its version all the same.
            let is_read_only =
                |kind| matches!(kind, io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem);
            let failure = clean_up(journal, &after, has_orphans).err().filter(|error| !is_read_only(error.kind()));
            snapshot.trouble = snapshot.trouble.or(failure);
            snapshot.pin.expire(&after);
        }
        entries.sort_unstable_by(|a, b| a.relative.cmp(&b.relative));
        Ok(Self { entries: Some(entries), ..snapshot })
    }

    /// A listing may have caught any part of the turns that were not over when it began. This applies all of each.
    fn corrected(
        &mut self,
        journal: &Journal,
        listed: Vec<Entry>,
        before: &Log,
        after: &Log,
    ) -> io::Result<Vec<Entry>> {
        let was_over = |name: &String| before.turns.get(name).is_some_and(|turn| turn.done.is_some());
        let mut unfinished = after.turns.iter().skip_while(|(name, _)| was_over(name)).peekable();
        if unfinished.peek().is_none() {
            return Ok(listed);
        }
        let mut files = listed.into_iter().map(|entry| (entry.relative.clone(), entry)).collect();
        for (name, turn) in unfinished {
            let Some(time) = turn.recorded else { continue };
            let Some(record) = journal.record(name)? else { continue };
            match journal.is_committed(name, &record, false) {
                Ok(true) => apply(record, time, &mut files),
                Ok(false) => {}
                // With no mark, none of the record's files has moved.
                Err(error) if !journal.is_marked(name)? => self.trouble = Some(error),
                Err(_) => apply(record, time, &mut files),
            }
        }
        Ok(files.into_values().collect())
    }
}

fn apply(record: Record, modified_millis: i64, files: &mut BTreeMap<String, Entry>) {
    for file in record.removed {
        if files.get(&file.path).is_some_and(|entry| names::version(entry) == file.version) {
            files.remove(&file.path);
        }
    }
    for file in record.added {
        let (relative, size, staged) = (file.path.clone(), file.size, Some(file.staged));
        files.entry(file.path).or_insert(Entry { relative, size, modified_millis, staged, ..Entry::default() });
    }
}

/// A listing may miss a record that is stored while it runs, and yet show a later one. A second listing has both.
fn log_without_gaps(journal: &Journal, before: &Log) -> io::Result<Log> {
    let first = journal.log()?;
    let is_settled = |name: &String| before.turns.get(name).is_some_and(|turn| turn.done.is_some());
    let Some(last) = first.turns.keys().next_back().filter(|last| !is_settled(last)) else { return Ok(first) };
    let mut second = journal.log()?;
    second.turns.retain(|name, _| number_of(name) <= number_of(last));
    Ok(second)
}

/// Ends the turns of dead writers and deletes their files, unless a live writer has the turn and so will.
fn clean_up(journal: &Journal, log: &Log, has_orphans: bool) -> io::Result<()> {
    let now = jiff::Timestamp::now().as_millisecond();
    let is_needed = match log.open_turns().next_back() {
        Some(open) => journal.is_abandoned(open, log, now)?,
        None => has_orphans || journal.has_dead_writer(log, now),
    };
    if !is_needed {
        return Ok(());
    }
    let lease = Lease::take(journal, names::new_id())?;
    let Some((turn, _)) = lease.try_turn()? else { return Ok(()) };
    let swept = if has_orphans { journal.sweep() } else { Ok(()) };
    journal.end_turn(&turn).and(swept)
}
