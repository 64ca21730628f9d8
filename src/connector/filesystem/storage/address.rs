//! Names a table's folder in the journal of another.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What local stores start with. The name of the machine follows.
pub(super) const LOCAL: &str = "file://";

/// The same for every spelling of a folder's path. It holds no keys.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(in crate::connector::filesystem) struct Address {
    /// A URL with no path.
    pub store: String,
    /// That of an S3 store. It is only ever compared, since a journal must not lead anyone's keys elsewhere.
    pub endpoint: Option<String>,
    /// Absolute, or relative to the table that holds the address.
    pub path: String,
}

impl Address {
    /// Within one store the path becomes relative, so that tables can be moved or copied together.
    pub(in crate::connector::filesystem) fn seen_from(self, here: &Self) -> Self {
        if (&self.store, &self.endpoint) != (&here.store, &here.endpoint) {
            return self;
        }
        let common = names(&self.path).zip(names(&here.path)).take_while(|(a, b)| a == b).count();
        let steps = names(&here.path).skip(common).map(|_| "..").chain(names(&self.path).skip(common));
        Self { path: steps.collect::<Vec<_>>().join("/"), ..self }
    }

    pub(super) fn is_relative(&self) -> bool {
        !self.path.starts_with('/')
    }

    /// The absolute path, for the table at `here`.
    pub(super) fn path_from(&self, here: &Self) -> String {
        let mut path: Vec<&str> = if self.is_relative() { names(&here.path).collect() } else { Vec::new() };
        for name in names(&self.path) {
            match name {
                ".." => _ = path.pop(),
                _ => path.push(name),
            }
        }
        format!("/{}", path.join("/"))
    }
}

pub(super) fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_relative() { f.write_str(&self.path) } else { write!(f, "{}{}", self.store, self.path) }
    }
}
