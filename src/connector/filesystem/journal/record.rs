//! The stored form of a commit. `docs/commits.md` describes it, and `testdata/journals` holds a sample of each version.

use std::io;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Journal;
use super::names::{self, RECORD};
use crate::connector::filesystem::storage::{Address, Put};

const VERSION: u32 = 1;

/// How one turn changes one table. Paths are relative to the table's folder.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// It is empty in the record that shuts a stalled writer out.
    pub writer: String,
    pub added: Vec<Added>,
    pub removed: Vec<Removed>,
    pub success_files: Vec<String>,
    /// In a statement set, the turn whose record is the commit point of all tables, unless that is this one.
    pub leader: Option<Link>,
    /// The turns that have this one for their leader.
    pub followers: Vec<Link>,
}

/// A file that comes into the table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::connector::filesystem) struct Added {
    pub staged: String,
    pub path: String,
    pub size: u64,
}

/// A file that leaves the table.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Removed {
    pub path: String,
    pub version: String,
    pub size: u64,
}

/// A turn of another table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Link {
    #[serde(flatten)]
    pub table: Address,
    pub turn: String,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    body: T,
}

impl Record {
    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let version =
            serde_json::from_slice::<Versioned<IgnoredAny>>(bytes).map_err(|error| error.to_string())?.version;
        if version != VERSION {
            return Err(format!("it has format version {version}, and this release reads version {VERSION}"));
        }
        let record: Self = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        record.stays_inside().ok_or("it names a file that no commit can touch")?;
        Ok(record)
    }

    /// A table may come from anywhere, and merely reading it carries its records out.
    fn stays_inside(&self) -> bool {
        let is_below = |path: &String| !path.is_empty() && path.split(['/', '\\']).all(|name| name != "..");
        let is_ours = |file: &Added| names::writer_of(&file.staged).is_some() && names::is_data_name(&file.path);
        let (added, removed) = (self.added.iter().map(|file| &file.path), self.removed.iter().map(|file| &file.path));
        added.chain(removed).chain(&self.success_files).all(is_below)
            && self.added.iter().all(is_ours)
            && self.leader.iter().chain(&self.followers).all(|link| super::log::number_of(&link.turn).is_some())
    }
}

impl Journal {
    pub(super) fn record(&self, turn: &str) -> io::Result<Option<Record>> {
        let unreadable = |why| io::Error::other(format!("{} is unreadable: {why}", names::in_journal(turn, RECORD)));
        self.read(turn, RECORD)?.map(|bytes| Record::parse(&bytes).map_err(unreadable)).transpose()
    }

    /// The record that a turn has for good. A turn with none gets an empty one, so that its writer cannot commit.
    pub(super) fn fence(&self, turn: &str, how: Put) -> io::Result<Record> {
        if let Some(record) = self.record(turn)? {
            return Ok(record);
        }
        match self.put_record(turn, &Record::default(), how) {
            Ok(()) => Ok(Record::default()),
            Err(error) => self.record(turn)?.ok_or(error),
        }
    }

    pub(super) fn put_record(&self, turn: &str, record: &Record, how: Put) -> io::Result<()> {
        self.put(turn, RECORD, &serde_json::to_vec(&Versioned { version: VERSION, body: record })?, how)
    }
}
