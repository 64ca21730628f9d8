//! Reads one version of an object, in ranges, wherever commits move it meanwhile.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use bytes::{Buf, Bytes};
use datafusion::common::runtime::SpawnedTask;
use object_store::GetOptions;

use super::Place;
use super::remote::{PART_SIZE, Remote, io_error};
use crate::format::ByteSource;

const FIRST_REQUEST: u64 = 512 << 10;

#[derive(Debug, Clone)]
pub(super) struct Object(Arc<Version>);

#[derive(Debug)]
struct Version {
    remote: Remote,
    size: u64,
    /// Each place has the tag that the listing gave, or else the one that its first answer did.
    places: Vec<(String, OnceLock<String>)>,
    /// The first place that the object has not been seen to have left.
    current: AtomicUsize,
}

impl Object {
    pub(super) fn new(remote: Remote, size: u64, places: Vec<Place>) -> Self {
        let pinned = |place: Place| (place.relative, place.tag.map_or_else(OnceLock::new, OnceLock::from));
        Self(Arc::new(Version { remote, size, places: places.into_iter().map(pinned).collect(), current: 0.into() }))
    }

    async fn get(self, range: Range<u64>) -> io::Result<Bytes> {
        let Version { remote, size, places, current } = self.0.as_ref();
        for (at, (relative, tag)) in places.iter().enumerate().skip(current.load(Ordering::Relaxed)) {
            let options =
                GetOptions { range: Some(range.clone().into()), if_match: tag.get().cloned(), ..GetOptions::default() };
            match remote.store.get_opts(&remote.path(relative)?, options).await {
                // Not every store obeys `If-Match`, and some quote a tag only in the header.
                Ok(found) => {
                    let is_pinned =
                        |given: &String| tag.get_or_init(|| given.clone()).trim_matches('"') == given.trim_matches('"');
                    if found.meta.size == *size && found.meta.e_tag.as_ref().is_none_or(is_pinned) {
                        return found.bytes().await.map_err(io_error);
                    }
                }
                Err(object_store::Error::NotFound { .. } | object_store::Error::Precondition { .. }) => {}
                Err(error) => return Err(io_error(error)),
            }
            current.fetch_max(at + 1, Ordering::Relaxed);
        }
        Err(io::Error::other("it has been replaced or deleted since the query began"))
    }
}

impl ByteSource for Object {
    fn fetch(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.0.remote.runtime.block_on(self.clone().get(range))
    }

    fn least_fetch(&self) -> u64 {
        4 << 20
    }

    fn open(&self, range: Range<u64>) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(Download {
            object: self.clone(),
            unrequested: range.start..range.end.min(self.0.size),
            request_size: FIRST_REQUEST,
            requests: VecDeque::new(),
            chunk: Bytes::new(),
        }))
    }
}

/// Reads a range in requests of rising size. No request stays open while a slow query works, so none times out.
struct Download {
    object: Object,
    unrequested: Range<u64>,
    request_size: u64,
    requests: VecDeque<SpawnedTask<io::Result<Bytes>>>,
    chunk: Bytes,
}

impl Download {
    fn request(&mut self) {
        let range = self.unrequested.start..self.unrequested.end.min(self.unrequested.start + self.request_size);
        (self.unrequested.start, self.request_size) = (range.end, (self.request_size * 4).min(PART_SIZE as u64));
        let _in_runtime = self.object.0.remote.runtime.enter();
        self.requests.push_back(SpawnedTask::spawn(self.object.clone().get(range)));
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
            self.chunk = self.object.0.remote.runtime.block_on(request)??;
        }
        let count = out.len().min(self.chunk.len());
        self.chunk.copy_to_slice(&mut out[..count]);
        Ok(count)
    }
}
