//! Files in an object store, behind blocking calls.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use datafusion::execution::runtime_env::RuntimeEnv;
use futures::TryStreamExt;
use object_store::path::{Path, PathPart};
use object_store::{MultipartUpload, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode};
use tokio::runtime::Handle;

use super::address::LOCAL;
use super::download::Object;
use super::{Address, Entry, Local, Location, Place, Put, Storage, Upload, join};
use crate::error::{Result, failed, invalid};
use crate::format::ByteSource;

/// The size of each part of an upload but the last. S3 takes no less than 5 MiB.
pub(super) const PART_SIZE: usize = 8 << 20;
/// S3 copies no larger object in one request.
pub(in crate::connector::filesystem) const LARGEST_COPY: u64 = 5_000_000_000;
/// In a listing, it follows each name that `object_store` would refuse, such as the empty one in `a//b`.
pub(super) const NAME_PADDING: char = '\u{FDD0}';

#[derive(Debug, Clone)]
pub(super) struct Remote {
    pub store: Arc<dyn ObjectStore>,
    pub runtime: Handle,
    root: Path,
    /// With the host's stores, it leads to the other tables of a statement set.
    location: Arc<Location>,
    host: Arc<RuntimeEnv>,
}

pub(super) fn io_error(error: object_store::Error) -> io::Error {
    use object_store::Error::*;

    let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| (*error).source());
    let is_unsupported =
        causes.any(|cause| cause.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::Unsupported));
    let kind = match error {
        NotFound { .. } => io::ErrorKind::NotFound,
        AlreadyExists { .. } => io::ErrorKind::AlreadyExists,
        PermissionDenied { .. } | Unauthenticated { .. } => io::ErrorKind::PermissionDenied,
        NotImplemented { .. } | NotSupported { .. } => io::ErrorKind::Unsupported,
        _ if is_unsupported => io::ErrorKind::Unsupported,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, error)
}

impl Remote {
    pub(super) fn new(store: Arc<dyn ObjectStore>, location: Location, host: &Arc<RuntimeEnv>) -> Result<Self> {
        // As in Flink, slashes in a row count as one in the table's own path.
        let root = Path::parse(location.address().path).map_err(|error| invalid!("{error}"))?;
        let runtime = Handle::try_current().map_err(|error| failed!("{error}"))?;
        Ok(Self { store, runtime, root, location: Arc::new(location), host: Arc::clone(host) })
    }

    /// The path is built name by name, since `Path::parse` refuses the empty names that a key can hold.
    pub(super) fn path(&self, relative: &str) -> io::Result<Path> {
        let mut names = relative.split('/').filter(|_| !relative.is_empty());
        names.try_fold(self.root.clone(), |path, name| Ok(path.join(PathPart::parse(name).map_err(io::Error::other)?)))
    }

    fn wait<T>(&self, call: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
        self.runtime.block_on(call).map_err(io_error)
    }

    fn head(&self, path: &Path) -> io::Result<Option<ObjectMeta>> {
        match self.wait(self.store.head(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    fn objects(&self, top: &Path) -> io::Result<Vec<ObjectMeta>> {
        let below = self.wait(self.store.list(Some(top)).try_collect::<Vec<_>>());
        if *top != self.root || top.is_root() || below.as_ref().is_ok_and(|below| !below.is_empty()) {
            return below;
        }
        self.head(top)?.map_or(below, |file| Ok(vec![file]))
    }
}

impl Storage for Remote {
    fn local_path(&self, _relative: &str) -> Option<PathBuf> {
        None
    }

    fn absolute(&self, relative: &str) -> String {
        join(&format!("/{}", self.root), relative)
    }

    fn address(&self) -> Address {
        self.location.address()
    }

    fn reach(&self, address: &Address) -> Option<Arc<dyn Storage>> {
        if address.store.starts_with(LOCAL) && !address.is_relative() {
            return Local::at(address);
        }
        self.location.neighbour(address)?.connect(&self.host).ok()
    }

    fn list(&self, folder: &str, is_wanted: &dyn Fn(&str) -> bool) -> io::Result<Option<Vec<Entry>>> {
        let top = self.path(folder)?;
        let objects = self.objects(&top)?;
        let exists = !objects.is_empty();
        let entry = |object: ObjectMeta| {
            let padded = object.location.as_ref().strip_prefix(top.as_ref())?.trim_prefix('/');
            let names: Vec<_> = padded.split('/').map(|name| name.trim_suffix(NAME_PADDING)).collect();
            // Consoles mark a folder with an empty object of its name. Only the journal has a use for empty files.
            let is_file = (object.size > 0 || !folder.is_empty()) && !padded.ends_with(NAME_PADDING);
            (is_file && names.iter().copied().all(is_wanted)).then(|| Entry {
                relative: names.join("/"),
                size: object.size,
                modified_millis: object.last_modified.timestamp_millis(),
                tag: object.e_tag.clone(),
                ..Entry::default()
            })
        };
        Ok(exists.then(|| objects.into_iter().filter_map(entry).collect()))
    }

    fn source(&self, size: u64, places: Vec<Place>) -> Arc<dyn ByteSource> {
        Arc::new(Object::new(self.clone(), size, places))
    }

    fn read(&self, relative: &str) -> io::Result<Vec<u8>> {
        let path = self.path(relative)?;
        self.wait(async { self.store.get(&path).await?.bytes().await }).map(Vec::from)
    }

    fn exists(&self, relative: &str) -> io::Result<bool> {
        Ok(self.head(&self.path(relative)?)?.is_some())
    }

    fn create_root(&self) -> io::Result<()> {
        let file = if self.root.is_root() { None } else { self.head(&self.root).unwrap_or(None) };
        match file.filter(|file| file.size > 0) {
            Some(_) => Err(io::Error::other("it is a file, and a table is written into a folder")),
            None => Ok(()),
        }
    }

    fn create_folder(&self, _name: &str) -> io::Result<()> {
        Ok(())
    }

    fn create(&self, relative: &str) -> io::Result<Box<dyn Upload>> {
        Ok(Box::new(NewObject { remote: self.clone(), path: self.path(relative)?, parts: None }))
    }

    fn put(&self, relative: &str, bytes: &[u8], how: Put) -> io::Result<()> {
        let mode = if how == Put::Replacing { PutMode::Overwrite } else { PutMode::Create };
        self.wait(self.store.put_opts(&self.path(relative)?, bytes.to_vec().into(), mode.into())).map(drop)
    }

    fn sync(&self, _relative: &str) -> io::Result<()> {
        Ok(())
    }

    fn prepare_moves(&self, _folders: &[&str]) -> io::Result<()> {
        // Keys that may write need not be allowed to delete, and a store checks that before it looks for the object.
        self.delete(".datafusion-flink-probe").or_else(|error| match error.kind() {
            io::ErrorKind::NotFound => Ok(()),
            _ => Err(error),
        })
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.wait(self.store.rename(&self.path(from)?, &self.path(to)?))
    }

    fn retire(&self, from: &str, to: &str, size: u64) -> io::Result<()> {
        if size <= LARGEST_COPY {
            // The copy is only for queries in progress, which cannot be reading an archived object, say.
            self.wait(self.store.copy(&self.path(from)?, &self.path(to)?)).ok();
        }
        self.delete(from)
    }

    fn delete(&self, relative: &str) -> io::Result<()> {
        self.wait(self.store.delete(&self.path(relative)?))
    }

    fn remove_folder(&self, _name: &str) -> io::Result<()> {
        Ok(())
    }
}

struct NewObject {
    remote: Remote,
    path: Path,
    /// An upload that is neither complete nor aborted.
    parts: Option<Box<dyn MultipartUpload>>,
}

impl Upload for NewObject {
    fn append(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        while bytes.len() >= PART_SIZE {
            let parts = match &mut self.parts {
                Some(parts) => parts,
                None => self.parts.insert(self.remote.wait(self.remote.store.put_multipart(&self.path))?),
            };
            let rest = bytes.split_off(PART_SIZE);
            self.remote.wait(parts.put_part(std::mem::replace(bytes, rest).into()))?;
        }
        Ok(())
    }

    fn finish(&mut self, mut bytes: Vec<u8>) -> io::Result<()> {
        self.append(&mut bytes)?;
        let Some(parts) = &mut self.parts else {
            return self.remote.wait(self.remote.store.put(&self.path, bytes.into())).map(drop);
        };
        if !bytes.is_empty() {
            self.remote.wait(parts.put_part(bytes.into()))?;
        }
        self.remote.wait(parts.complete())?;
        self.parts = None;
        Ok(())
    }
}

impl Drop for NewObject {
    fn drop(&mut self) {
        if let Some(mut parts) = self.parts.take() {
            // The statement has failed already, and parts that stay behind are invisible.
            self.remote.wait(parts.abort()).ok();
        }
    }
}
