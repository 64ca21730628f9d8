//! Files in an object store, behind blocking calls.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use datafusion::common::runtime::SpawnedTask;
use futures::TryStreamExt;
use object_store::path::Path;
use object_store::{MultipartUpload, ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio::runtime::Handle;

use super::{Entry, Storage, Upload, join};
use crate::error::{Result, failed, invalid};
use crate::format::ByteSource;

/// The size of each part of an upload but the last. S3 takes no less than 5 MiB.
const PART_SIZE: usize = 8 << 20;
const FIRST_REQUEST: u64 = 512 << 10;

#[derive(Debug, Clone)]
pub(super) struct Remote {
    store: Arc<dyn ObjectStore>,
    root: Path,
    runtime: Handle,
}

impl Remote {
    pub(super) fn new(store: Arc<dyn ObjectStore>, root: &str) -> Result<Self> {
        let root = Path::parse(root).map_err(|error| invalid!("{error}"))?;
        Ok(Self { store, root, runtime: Handle::try_current().map_err(|error| failed!("{error}"))? })
    }

    fn path(&self, relative: &str) -> io::Result<Path> {
        Path::parse(self.absolute(relative)).map_err(io::Error::other)
    }

    fn wait<T>(&self, call: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
        self.runtime.block_on(call).map_err(|error| match error {
            object_store::Error::NotFound { .. } => io::Error::new(io::ErrorKind::NotFound, error),
            _ => io::Error::other(error),
        })
    }

    fn head(&self, path: &Path) -> io::Result<Option<ObjectMeta>> {
        match self.wait(self.store.head(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    fn objects(&self) -> io::Result<Vec<ObjectMeta>> {
        let below = self.wait(self.store.list(Some(&self.root)).try_collect::<Vec<_>>());
        if self.root.is_root() || below.as_ref().is_ok_and(|below| !below.is_empty()) {
            return below;
        }
        self.head(&self.root)?.map_or(below, |file| Ok(vec![file]))
    }
}

impl Storage for Remote {
    fn is_local(&self) -> bool {
        false
    }

    fn absolute(&self, relative: &str) -> String {
        join(&format!("/{}", self.root), relative)
    }

    fn list(&self, is_visible: &dyn Fn(&str) -> bool) -> Result<Option<Vec<Entry>>> {
        let objects = self.objects().map_err(|error| failed!("Cannot list {}: {error}", self.root))?;
        let exists = !objects.is_empty();
        let entry = |object: ObjectMeta| {
            let relative = object.location.as_ref().strip_prefix(self.root.as_ref())?.trim_start_matches('/');
            // Consoles mark a folder with an empty object of its name.
            let is_file = object.size > 0 && relative.split('/').all(is_visible);
            let modified_millis = object.last_modified.timestamp_millis();
            is_file.then(|| Entry { relative: relative.to_owned(), size: object.size, modified_millis })
        };
        Ok(exists.then(|| objects.into_iter().filter_map(entry).collect()))
    }

    fn source(&self, entry: &Entry) -> Arc<dyn ByteSource> {
        Arc::new(Object { remote: self.clone(), entry: entry.clone() })
    }

    fn create_root(&self) -> io::Result<()> {
        let file = if self.root.is_root() { None } else { self.head(&self.root).unwrap_or(None) };
        match file.filter(|file| file.size > 0) {
            Some(_) => Err(io::Error::other("it is a file, and a table is written into a folder")),
            None => Ok(()),
        }
    }

    fn create(&self, relative: &str) -> io::Result<Box<dyn Upload>> {
        Ok(Box::new(NewObject { remote: self.clone(), path: self.path(relative)?, parts: None }))
    }

    fn sync(&self, _relative: &str) -> io::Result<()> {
        Ok(())
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.wait(self.store.rename(&self.path(from)?, &self.path(to)?))
    }

    fn delete(&self, relative: &str) -> io::Result<()> {
        self.wait(self.store.delete(&self.path(relative)?))
    }

    fn exists(&self, relative: &str) -> io::Result<bool> {
        Ok(self.head(&self.path(relative)?)?.is_some())
    }
}

#[derive(Debug)]
struct Object {
    remote: Remote,
    entry: Entry,
}

impl ByteSource for Object {
    fn fetch(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.remote.wait(self.remote.store.get_range(&self.remote.path(&self.entry.relative)?, range))
    }

    fn least_fetch(&self) -> u64 {
        4 << 20
    }

    fn open(&self, range: Range<u64>) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(Download {
            remote: self.remote.clone(),
            path: self.remote.path(&self.entry.relative)?,
            unrequested: range.start..range.end.min(self.entry.size),
            request_size: FIRST_REQUEST,
            requests: VecDeque::new(),
            chunk: Bytes::new(),
        }))
    }
}

/// Reads a range in requests of rising size. No request stays open while a slow query works, so none times out.
struct Download {
    remote: Remote,
    path: Path,
    unrequested: Range<u64>,
    request_size: u64,
    requests: VecDeque<SpawnedTask<object_store::Result<Bytes>>>,
    chunk: Bytes,
}

impl Download {
    fn request(&mut self) {
        let range = self.unrequested.start..self.unrequested.end.min(self.unrequested.start + self.request_size);
        (self.unrequested.start, self.request_size) = (range.end, (self.request_size * 4).min(PART_SIZE as u64));
        let (store, path, _in_runtime) =
            (Arc::clone(&self.remote.store), self.path.clone(), self.remote.runtime.enter());
        self.requests.push_back(SpawnedTask::spawn(async move { store.get_range(&path, range).await }));
    }
}

impl Read for Download {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            // Only a reader that has come some way is likely to go on, and worth reading ahead for.
            let wanted = if self.request_size < PART_SIZE as u64 { 1 } else { 3 };
            while self.requests.len() < wanted && !self.unrequested.is_empty() {
                self.request();
            }
            let Some(request) = self.requests.pop_front() else { return Ok(0) };
            self.chunk = self.remote.runtime.block_on(request)?.map_err(io::Error::other)?;
        }
        let count = out.len().min(self.chunk.len());
        self.chunk.copy_to_slice(&mut out[..count]);
        Ok(count)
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
