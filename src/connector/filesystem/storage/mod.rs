//! Where a table's files are kept: on this machine, or in an object store.

mod address;
mod download;
#[cfg(test)]
pub(super) mod hook;
mod local;
mod remote;
#[cfg(feature = "s3")]
mod s3;
#[cfg(feature = "s3")]
mod s3_http;

use std::fmt::Debug;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) use address::Address;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
pub(super) use local::Local;
pub(crate) use local::open_local;
use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
pub(super) use remote::LARGEST_COPY;
use remote::Remote;
#[cfg(all(feature = "s3", feature = "ballista"))]
pub(super) use s3::is_s3_setting;

use crate::config::Settings;
use crate::error::{Result, invalid};
use crate::format::{ByteSource, Options};

/// A stored file.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "ballista", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Entry {
    /// The path below the table's own, which is empty if the table is this one file.
    pub relative: String,
    pub size: u64,
    pub modified_millis: i64,
    /// An object store's name for this version of the file.
    #[cfg_attr(feature = "ballista", serde(skip_serializing_if = "Option::is_none"))]
    pub tag: Option<String>,
    /// The link to a folder, below the table's own, through which the file was found.
    #[cfg_attr(feature = "ballista", serde(skip))]
    pub link: Option<String>,
    /// The hidden name of a committed file that may not have been moved yet.
    #[cfg_attr(feature = "ballista", serde(skip_serializing_if = "Option::is_none"))]
    pub staged: Option<String>,
}

/// A path at which a file may be found.
#[derive(Debug)]
pub(super) struct Place {
    pub relative: String,
    /// A file there with another tag is another file.
    pub tag: Option<String>,
}

/// How a small file is stored. It appears whole or not at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Put {
    Replacing,
    /// It fails with `AlreadyExists` if there is such a file, or with `Unsupported` if the storage cannot tell.
    New,
    /// The same, and the file survives a crash.
    NewDurable,
}

/// The files at and below a table's path. Paths are relative to it, and every call may block.
pub(super) trait Storage: Debug + Send + Sync {
    /// The path on this machine, unless the files are in an object store.
    fn local_path(&self, relative: &str) -> Option<PathBuf>;

    /// Whether calls are quick enough to be made on a task of the runtime. Others must not be.
    fn is_local(&self) -> bool {
        self.local_path("").is_some()
    }

    /// The path with no scheme or host, as Flink's `file.path` has it.
    fn absolute(&self, relative: &str) -> String;

    fn address(&self) -> Address;

    /// Another table, if what leads to this one also leads there.
    fn reach(&self, address: &Address) -> Option<Arc<dyn Storage>>;

    /// The files whose every name below a folder is wanted, by their paths below it, or `None` if it does not exist.
    fn list(&self, folder: &str, is_wanted: &dyn Fn(&str) -> bool) -> io::Result<Option<Vec<Entry>>>;

    /// The bytes of a file, from the first of its places that has it.
    fn source(&self, size: u64, places: Vec<Place>) -> Arc<dyn ByteSource>;

    fn read(&self, relative: &str) -> io::Result<Vec<u8>>;

    fn exists(&self, relative: &str) -> io::Result<bool>;

    /// Makes sure that the table's path is a folder.
    fn create_root(&self) -> io::Result<()>;

    /// Makes sure of a folder in the table's own, open to whoever that is open to.
    fn create_folder(&self, name: &str) -> io::Result<()>;

    fn create(&self, relative: &str) -> io::Result<Box<dyn Upload>>;

    fn put(&self, relative: &str, bytes: &[u8], how: Put) -> io::Result<()>;

    /// Makes a file, or the names in a folder, survive a crash.
    fn sync(&self, relative: &str) -> io::Result<()>;

    /// Makes these folders, and fails if files could not be moved between them and the table's own.
    fn prepare_moves(&self, folders: &[&str]) -> io::Result<()>;

    /// Moves a file, making the folders that it needs.
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;

    /// Moves a file away, or where that cannot be done, deletes it.
    fn retire(&self, from: &str, to: &str, size: u64) -> io::Result<()>;

    fn delete(&self, relative: &str) -> io::Result<()>;

    /// Deletes a local folder, if it is there, and what it holds.
    fn remove_folder(&self, name: &str) -> io::Result<()>;
}

/// A file being written. It holds no file descriptor between calls.
pub(super) trait Upload {
    /// Takes bytes from the front of `bytes`: all, or as many as suit the store.
    fn append(&mut self, bytes: &mut Vec<u8>) -> io::Result<()>;

    /// Takes the last bytes.
    fn finish(&mut self, bytes: Vec<u8>) -> io::Result<()>;
}

/// The option `path`. It is taken as written: it has no wildcards and no escapes.
#[derive(Debug, Clone)]
pub(super) struct Location {
    written: String,
    store: ObjectStoreUrl,
    /// The path within the store.
    path: String,
    #[cfg(feature = "s3")]
    s3: Option<s3::Access>,
}

impl Location {
    #[cfg_attr(not(feature = "s3"), expect(unused_variables))]
    pub(super) fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let written = options.required("path")?;
        let is_scheme =
            |name: &str| name.len() > 1 && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c));
        let (store, path) = match written.split_once("://").filter(|(scheme, _)| is_scheme(scheme)) {
            Some(("file", path)) if path.starts_with('/') => (ObjectStoreUrl::local_filesystem(), path),
            Some(("file", _)) => return Err(options.refusal("path", "absolute after file://, as in file:///data")),
            Some((scheme, rest)) => {
                let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
                let store = ObjectStoreUrl::parse(format!("{scheme}://{host}"));
                (store.map_err(|_| options.refusal("path", "a path or a URL"))?, path)
            }
            None => (ObjectStoreUrl::local_filesystem(), written.trim_prefix("file:")),
        };
        if written.trim().is_empty() {
            return Err(options.refusal("path", "a file or folder"));
        }
        Ok(Self {
            written: written.to_owned(),
            #[cfg(feature = "s3")]
            s3: s3::Access::new(store.as_ref(), options, settings)?,
            store,
            path: path.to_owned(),
        })
    }

    /// A file's path in the user's own spelling.
    pub(super) fn display(&self, relative: &str) -> String {
        join(&self.written, relative)
    }

    /// The option `path` in a spelling that does not depend on the working folder.
    #[cfg(feature = "ballista")]
    pub(super) fn for_other_process(&self) -> Result<String> {
        let is_url = self.store != ObjectStoreUrl::local_filesystem();
        Ok(if is_url { self.written.clone() } else { Local::new(&self.path)?.absolute("") })
    }

    /// The store that the host has registered for this location, or else one of our own.
    fn object_store(&self, runtime: &RuntimeEnv) -> Result<Arc<dyn ObjectStore>> {
        let registered = runtime.object_store(&self.store);
        #[cfg(feature = "s3")]
        if let Some(access) = self.s3.as_ref().filter(|access| access.is_tables_own || registered.is_err()) {
            return access.connect();
        }
        registered.map_err(|_| invalid!("No object store is registered for '{}'.", self.store))
    }

    pub(super) fn connect(&self, runtime: &Arc<RuntimeEnv>) -> Result<Arc<dyn Storage>> {
        let (store, mut location) = (self.object_store(runtime)?, self.clone());
        if self.store == ObjectStoreUrl::local_filesystem() {
            // DataFusion's own store for local files neither syncs them nor takes every name.
            let local = Local::new(&self.path)?;
            if store.to_string() == LocalFileSystem::new().to_string() {
                let local: Arc<dyn Storage> = Arc::new(local);
                #[cfg(test)]
                let local = hook::hooked(local, runtime);
                return Ok(local);
            }
            location.path = local.absolute("");
        }
        Ok(Arc::new(Remote::new(store, location, runtime)?))
    }

    /// The address of a location in an object store.
    fn address(&self) -> Address {
        let url: &url::Url = self.store.as_ref();
        // `s3`, `s3a` and `s3p` name one bucket.
        let scheme = if is_s3(url) { "s3" } else { url.scheme() };
        Address {
            store: format!("{scheme}://{}", url.authority()),
            endpoint: cfg_select! {
                feature = "s3" => self.s3.as_ref().and_then(s3::Access::endpoint),
                _ => None,
            },
            path: format!("/{}", address::names(&self.path).collect::<Vec<_>>().join("/")),
        }
    }

    /// Another location in an object store, if this one's keys are meant for its endpoint.
    fn neighbour(&self, address: &Address) -> Option<Self> {
        let here = self.address();
        let mut there = Self { path: address.path_from(&here), written: address.to_string(), ..self.clone() };
        if !address.is_relative() {
            there.store = ObjectStoreUrl::parse(&address.store).ok().filter(|_| address.endpoint == here.endpoint)?;
            #[cfg(feature = "s3")]
            {
                there.s3 = there.s3.and_then(|access| access.for_bucket(there.store.as_ref()));
            }
        }
        Some(there)
    }
}

fn is_s3(url: &url::Url) -> bool {
    matches!(url.scheme(), "s3" | "s3a" | "s3p")
}

fn join(root: &str, relative: &str) -> String {
    if relative.is_empty() { root.to_owned() } else { format!("{}/{relative}", root.trim_end_matches('/')) }
}
