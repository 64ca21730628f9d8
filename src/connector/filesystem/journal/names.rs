//! The names of the files that writers make, and the places that a data file passes through.

use sha2::{Digest, Sha256};

use crate::connector::filesystem::storage::{Entry, Place};

pub(super) const JOURNAL: &str = ".datafusion-flink-journal";
/// The folder that keeps overwritten files for the queries that are still reading them.
pub(super) const REPLACED: &str = ".datafusion-flink-replaced";

pub(super) const WRITER: &str = "writer";
pub(super) const ALIVE: &str = "alive";
pub(super) const LOCK: &str = "lock";
pub(super) const TURN: &str = "turn";
pub(super) const RECORD: &str = "json";
pub(super) const COMMIT: &str = "commit";
pub(super) const DONE: &str = "done";

const ID_LENGTH: usize = 31;

/// A writer's id is in the names of its files, so that writers never collide. It rises with time, so that later files
/// are read later.
pub(in crate::connector::filesystem) fn new_id() -> String {
    format!("{:014x}-{:016x}", jiff::Timestamp::now().as_microsecond(), rand::random::<u64>())
}

pub(super) fn is_id(text: &str) -> bool {
    let fits = |(at, byte): (usize, u8)| if at == 14 { byte == b'-' } else { byte.is_ascii_hexdigit() };
    text.len() == ID_LENGTH && text.bytes().enumerate().all(fits)
}

/// The id that follows `prefix` in a name.
fn id_after<'a>(prefix: &str, name: &'a str) -> Option<&'a str> {
    name.strip_prefix(prefix)?.get(..ID_LENGTH).filter(|id| is_id(id))
}

pub(super) fn in_journal(stem: &str, kind: &str) -> String {
    format!("{JOURNAL}/{stem}.{kind}")
}

/// The name of a file once it is part of the table.
pub(in crate::connector::filesystem) fn data_name(writer: &str, task: usize, number: usize) -> String {
    format!("part-{writer}-{task:04}-{number:06}")
}

/// Whether a writer of ours named a file. Such a name never stands for other bytes.
pub(super) fn is_data_name(path: &str) -> bool {
    id_after("part-", path.rsplit_once('/').map_or(path, |(_, name)| name)).is_some()
}

/// The hidden name, in the table's own folder, of a file that is being written. A task that is run twice gets two.
pub(in crate::connector::filesystem) fn staged_name(writer: &str) -> String {
    format!(".part-{writer}-{:016x}.inprogress", rand::random::<u64>())
}

/// The writer of a staged file. Flink's own unfinished files have no id of ours, and so are left alone.
pub(in crate::connector::filesystem) fn writer_of(path: &str) -> Option<&str> {
    id_after(".part-", path).filter(|_| path.ends_with(".inprogress") && !path.contains('/'))
}

/// What tells a file from another that has had the same path.
pub(super) fn version(entry: &Entry) -> String {
    match &entry.tag {
        _ if is_data_name(&entry.relative) => String::new(),
        Some(tag) => tag.clone(),
        // Archives keep whole seconds.
        None => format!("{}@{}", entry.size, entry.modified_millis.div_euclid(1000)),
    }
}

/// Where an overwritten file is kept. A reader works this out without having seen the commit.
pub(super) fn replaced_name(path: &str, version: &str) -> String {
    format!("{REPLACED}/{}", hex::encode(&Sha256::digest(format!("{path}\0{version}"))[..16]))
}

/// Where a listed file may be by the time that it is read. Commits move it from each place to the next.
pub(in crate::connector::filesystem) fn places(entry: &Entry) -> Vec<Place> {
    let hidden = |relative| Place { relative, tag: None };
    let visible = Place { relative: entry.relative.clone(), tag: entry.tag.clone() };
    // A table that is one file has no journal.
    let replaced = (!entry.relative.is_empty()).then(|| replaced_name(&entry.relative, &version(entry)));
    entry.staged.clone().map(hidden).into_iter().chain([visible]).chain(replaced.map(hidden)).collect()
}

/// The folder of a path, with its last slash.
pub(in crate::connector::filesystem) fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}
