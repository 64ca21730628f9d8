//! Lets a test stand between an environment and its storage.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::{fmt, io};

use datafusion::execution::runtime_env::RuntimeEnv;
use parking_lot::Mutex;

use super::{Address, Entry, Place, Put, Storage, Upload};
use crate::format::ByteSource;

/// It is told whether a call changes something, and makes the call or not.
pub(in crate::connector::filesystem) type Hook =
    Arc<dyn Fn(bool, &mut dyn FnMut() -> io::Result<()>) -> io::Result<()> + Send + Sync>;

static HOOKS: Mutex<Vec<(Weak<RuntimeEnv>, Hook)>> = Mutex::new(Vec::new());

pub(in crate::connector::filesystem) fn set_hook(runtime: &Arc<RuntimeEnv>, hook: Hook) {
    let mut hooks = HOOKS.lock();
    hooks.retain(|(known, _)| known.as_ptr() != Arc::as_ptr(runtime));
    hooks.push((Arc::downgrade(runtime), hook));
}

pub(super) fn hooked(storage: Arc<dyn Storage>, runtime: &Arc<RuntimeEnv>) -> Arc<dyn Storage> {
    match HOOKS.lock().iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(runtime)) {
        Some((_, hook)) => Arc::new(Hooked(storage, Arc::clone(hook))),
        None => storage,
    }
}

struct Hooked<T>(T, Hook);

impl<T> fmt::Debug for Hooked<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Hooked")
    }
}

fn through<T>(hook: &Hook, is_change: bool, mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut outcome = None;
    hook(is_change, &mut || call().map(|value| outcome = Some(value)))?;
    Ok(outcome.unwrap())
}

impl Upload for Hooked<Box<dyn Upload>> {
    fn append(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        through(&self.1, true, || self.0.append(bytes))
    }

    fn finish(&mut self, bytes: Vec<u8>) -> io::Result<()> {
        through(&self.1, true, || self.0.finish(bytes.clone()))
    }
}

impl Storage for Hooked<Arc<dyn Storage>> {
    fn local_path(&self, relative: &str) -> Option<PathBuf> {
        self.0.local_path(relative)
    }

    fn absolute(&self, relative: &str) -> String {
        self.0.absolute(relative)
    }

    fn address(&self) -> Address {
        self.0.address()
    }

    fn reach(&self, address: &Address) -> Option<Arc<dyn Storage>> {
        Some(Arc::new(Hooked(self.0.reach(address)?, Arc::clone(&self.1))))
    }

    fn list(&self, folder: &str, is_wanted: &dyn Fn(&str) -> bool) -> io::Result<Option<Vec<Entry>>> {
        through(&self.1, false, || self.0.list(folder, is_wanted))
    }

    fn source(&self, size: u64, places: Vec<Place>) -> Arc<dyn ByteSource> {
        self.0.source(size, places)
    }

    fn read(&self, relative: &str) -> io::Result<Vec<u8>> {
        through(&self.1, false, || self.0.read(relative))
    }

    fn exists(&self, relative: &str) -> io::Result<bool> {
        through(&self.1, false, || self.0.exists(relative))
    }

    fn create_root(&self) -> io::Result<()> {
        through(&self.1, true, || self.0.create_root())
    }

    fn create_folder(&self, name: &str) -> io::Result<()> {
        through(&self.1, true, || self.0.create_folder(name))
    }

    fn create(&self, relative: &str) -> io::Result<Box<dyn Upload>> {
        Ok(Box::new(Hooked(self.0.create(relative)?, Arc::clone(&self.1))))
    }

    fn put(&self, relative: &str, bytes: &[u8], how: Put) -> io::Result<()> {
        through(&self.1, true, || self.0.put(relative, bytes, how))
    }

    fn sync(&self, relative: &str) -> io::Result<()> {
        // The machine does not crash in a test, and syncing would be most of its time.
        through(&self.1, true, || self.0.exists(relative).map(drop))
    }

    fn prepare_moves(&self, folders: &[&str]) -> io::Result<()> {
        through(&self.1, true, || self.0.prepare_moves(folders))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        through(&self.1, true, || self.0.rename(from, to))
    }

    fn retire(&self, from: &str, to: &str, size: u64) -> io::Result<()> {
        through(&self.1, true, || self.0.retire(from, to, size))
    }

    fn delete(&self, relative: &str) -> io::Result<()> {
        through(&self.1, true, || self.0.delete(relative))
    }

    fn remove_folder(&self, name: &str) -> io::Result<()> {
        through(&self.1, true, || self.0.remove_folder(name))
    }
}
