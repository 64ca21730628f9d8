//! What the names in a journal's folder say of its turns and writers.

use std::collections::{BTreeMap, HashMap};
use std::io;

use super::Journal;
use super::names::{self, ALIVE, COMMIT, DONE, JOURNAL, RECORD, TURN, WRITER};

/// Times are milliseconds by the clock of the storage.
#[derive(Debug, Default)]
pub(super) struct Log {
    /// By name, which is the order in which they were taken.
    pub turns: BTreeMap<String, Turn>,
    /// By id.
    pub writers: HashMap<String, Writer>,
    /// The time of the newest file, which the clock of the storage has certainly reached.
    pub latest: i64,
}

#[derive(Debug, Default)]
pub(super) struct Turn {
    pub has_owner: bool,
    pub recorded: Option<i64>,
    pub has_commit_mark: bool,
    pub done: Option<i64>,
}

#[derive(Debug, Default)]
pub(super) struct Writer {
    /// False once the writer has been given up for dead, even if it goes on beating.
    pub is_registered: bool,
    pub last_seen: i64,
}

/// A turn's name is its number, followed by its writer's id where the storage cannot keep two from taking one number.
pub(super) fn turn_name(number: u64, writer: Option<&str>) -> String {
    writer.map_or_else(|| format!("{number:012}"), |writer| format!("{number:012}-{writer}"))
}

pub(super) fn number_of(turn: &str) -> Option<u64> {
    let (digits, writer) = turn.split_once('-').map_or((turn, None), |(digits, writer)| (digits, Some(writer)));
    let number = digits.parse::<u64>().ok().filter(|_| digits.len() == 12 && writer.is_none_or(names::is_id))?;
    (turn_name(number, writer) == turn).then_some(number)
}

impl Log {
    pub(super) fn last_number(&self) -> u64 {
        self.turns.keys().next_back().and_then(|turn| number_of(turn)).unwrap_or(0)
    }

    /// The turns that are not over.
    pub(super) fn open_turns(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.turns.iter().filter(|(_, turn)| turn.done.is_none()).map(|(name, _)| name.as_str())
    }

    fn note(&mut self, stem: &str, kind: &str, time: i64) {
        if matches!(kind, WRITER | ALIVE) && names::is_id(stem) {
            let writer = self.writers.entry(stem.to_owned()).or_default();
            writer.is_registered |= kind == WRITER;
            writer.last_seen = writer.last_seen.max(time);
        } else if matches!(kind, TURN | RECORD | COMMIT | DONE) && number_of(stem).is_some() {
            let turn = self.turns.entry(stem.to_owned()).or_default();
            match kind {
                TURN => turn.has_owner = true,
                RECORD => turn.recorded = Some(time),
                COMMIT => turn.has_commit_mark = true,
                _ => turn.done = Some(time),
            }
        }
        self.latest = self.latest.max(time);
    }
}

impl Journal {
    pub(super) fn log(&self) -> io::Result<Log> {
        let mut log = Log::default();
        for file in self.storage.list(JOURNAL, &|_| true)?.unwrap_or_default() {
            if let Some((stem, kind)) = file.relative.split_once('.') {
                log.note(stem, kind, file.modified_millis);
            }
        }
        Ok(log)
    }
}
