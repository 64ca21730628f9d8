//! Where a table's files are kept: on this machine, or in an object store.

mod local;
mod remote;
#[cfg(feature = "s3")]
mod s3;

use std::fmt::Debug;
use std::io;
use std::sync::Arc;

use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
use local::Local;
pub(crate) use local::open_local;
use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use remote::Remote;

use crate::config::Settings;
use crate::error::{Result, invalid};
use crate::format::{ByteSource, Options};

/// A stored file.
#[derive(Debug, Clone)]
pub(super) struct Entry {
    /// The path below the table's own, which is empty if the table is this one file.
    pub relative: String,
    pub size: u64,
    pub modified_millis: i64,
}

/// The files at and below a table's path. Paths are relative to it, and every call may block.
pub(super) trait Storage: Debug + Send + Sync {
    /// Whether calls are quick enough to be made on a task of the runtime. Others must not be.
    fn is_local(&self) -> bool;

    /// The path with no scheme or host, as Flink's `file.path` has it.
    fn absolute(&self, relative: &str) -> String;

    /// The files whose every name below the table is visible, or `None` if the path does not exist.
    fn list(&self, is_visible: &dyn Fn(&str) -> bool) -> Result<Option<Vec<Entry>>>;

    fn source(&self, entry: &Entry) -> Arc<dyn ByteSource>;

    /// Makes sure that the table's path is a folder.
    fn create_root(&self) -> io::Result<()>;

    fn create(&self, relative: &str) -> io::Result<Box<dyn Upload>>;

    /// Makes a file, or the names in a folder, survive a crash.
    fn sync(&self, relative: &str) -> io::Result<()>;

    /// Moves a file, making the folders that it needs.
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;

    fn delete(&self, relative: &str) -> io::Result<()>;

    fn exists(&self, relative: &str) -> io::Result<bool>;
}

/// A file being written. It holds no file descriptor between calls.
pub(super) trait Upload {
    /// Takes bytes from the front of `bytes`: all, or as many as suit the store.
    fn append(&mut self, bytes: &mut Vec<u8>) -> io::Result<()>;

    /// Takes the last bytes.
    fn finish(&mut self, bytes: Vec<u8>) -> io::Result<()>;
}

/// The option `path`. It is taken as written: it has no wildcards and no escapes.
#[derive(Debug)]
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

    pub(super) fn connect(&self, runtime: &RuntimeEnv) -> Result<Arc<dyn Storage>> {
        let store = self.object_store(runtime)?;
        if self.store != ObjectStoreUrl::local_filesystem() {
            return Ok(Arc::new(Remote::new(store, &self.path)?));
        }
        // DataFusion's own store for local files neither syncs them nor takes every name.
        let local = Local::new(&self.path)?;
        match store.to_string() == LocalFileSystem::new().to_string() {
            true => Ok(Arc::new(local)),
            false => Ok(Arc::new(Remote::new(store, &local.absolute(""))?)),
        }
    }
}

fn join(root: &str, relative: &str) -> String {
    if relative.is_empty() { root.to_owned() } else { format!("{}/{relative}", root.trim_end_matches('/')) }
}
