//! Files on this machine.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};

use walkdir::WalkDir;

use super::address::LOCAL;
use super::{Address, Entry, Place, Put, Storage, Upload, join};
use crate::format::{ByteSource, InputFile};

/// After this many bytes the disk is set to work, so that the commit has little left to wait for.
const EARLY_SYNC: usize = 4 << 20;

static STORE: LazyLock<String> =
    LazyLock::new(|| format!("{LOCAL}{}", sysinfo::System::host_name().unwrap_or_default()));

#[derive(Debug)]
pub(in crate::connector::filesystem) struct Local {
    /// Absolute, with no `.` or `..` in it.
    root: String,
}

impl Local {
    pub(in crate::connector::filesystem) fn new(path: &str) -> io::Result<Self> {
        let mut root = PathBuf::new();
        for part in std::path::absolute(path)?.components() {
            if part == Component::ParentDir {
                // The parent of a link is that of its target.
                root = if root.is_symlink() { root.canonicalize()? } else { root };
                root.pop();
            } else {
                root.push(part);
            }
        }
        Ok(Self { root: utf8(&root)? })
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.absolute(relative).into()
    }

    /// A folder that a table in an object store names, if that was on this machine.
    pub(super) fn at(address: &Address) -> Option<Arc<dyn Storage>> {
        Some(Arc::new(Self::new(&address.path).ok().filter(|_| address.store == *STORE)?))
    }
}

fn utf8(path: &Path) -> io::Result<String> {
    let text = path.to_str().ok_or_else(|| io::Error::other(format!("The path {} is not UTF-8.", path.display())))?;
    Ok(text.replace(std::path::MAIN_SEPARATOR, "/"))
}

impl Storage for Local {
    fn local_path(&self, relative: &str) -> Option<PathBuf> {
        Some(self.path(relative))
    }

    fn absolute(&self, relative: &str) -> String {
        join(&self.root, relative)
    }

    fn address(&self) -> Address {
        // The folder may not exist yet, and is to have the same address once it does.
        let root = Path::new(&self.root);
        let resolve = |above: &Path| Some(above.canonicalize().ok()?.join(root.strip_prefix(above).ok()?));
        let path = root.ancestors().find_map(resolve).and_then(|path| utf8(&PathBuf::from_iter(&path)).ok());
        Address { store: STORE.clone(), endpoint: None, path: path.unwrap_or_else(|| self.root.clone()) }
    }

    fn reach(&self, address: &Address) -> Option<Arc<dyn Storage>> {
        // A shared folder may have been written from another machine, so the name of that does not count.
        let path = address.store.starts_with(LOCAL).then(|| Path::new(&self.address().path).join(&address.path))?;
        Some(Arc::new(Self::new(path.to_str()?).ok()?))
    }

    fn list(&self, folder: &str, is_wanted: &dyn Fn(&str) -> bool) -> io::Result<Option<Vec<Entry>>> {
        let top = self.path(folder);
        let is_shown = |path: &Path| path.file_name().is_none_or(|name| is_wanted(&name.to_string_lossy()));
        let (mut walk, mut entries) = (WalkDir::new(&top).follow_links(true).into_iter(), Vec::new());
        let mut link: Option<PathBuf> = None;
        while let Some(found) = walk.next() {
            if let Some(hidden) = found.as_ref().ok().filter(|found| found.depth() > 0 && !is_shown(found.path())) {
                if hidden.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                continue;
            }
            let (metadata, found) = match found.and_then(|found| Ok((found.metadata()?, found))) {
                Ok(found) => found,
                Err(error) => match (error.io_error().is_some_and(is_missing), error.path()) {
                    (true, _) if error.depth() == 0 => return Ok(None),
                    // A commit has moved it since its name was read.
                    (true, path) if !path.is_some_and(Path::is_symlink) => continue,
                    // Such as the broken link that an editor leaves as a lock.
                    (_, Some(path)) if error.depth() > 0 && !is_shown(path) => continue,
                    _ => {
                        return Err(io::Error::new(
                            error.io_error().map_or(io::ErrorKind::Other, io::Error::kind),
                            error,
                        ));
                    }
                },
            };
            let relative = found.path().strip_prefix(&top).unwrap_or(found.path());
            link.take_if(|link| !relative.starts_with(link));
            if metadata.is_dir() && found.depth() > 0 && found.path_is_symlink() {
                link.get_or_insert_with(|| relative.to_owned());
            }
            // A pipe is read only if the table names it.
            if metadata.is_file() || (found.depth() == 0 && !metadata.is_dir()) {
                let modified = metadata.modified().ok().and_then(|time| jiff::Timestamp::try_from(time).ok());
                entries.push(Entry {
                    relative: utf8(relative)?,
                    size: metadata.len(),
                    modified_millis: modified.map_or(0, jiff::Timestamp::as_millisecond),
                    link: link.as_deref().map(utf8).transpose()?,
                    ..Entry::default()
                });
            }
        }
        Ok(Some(entries))
    }

    fn source(&self, _size: u64, places: Vec<Place>) -> Arc<dyn ByteSource> {
        Arc::new(LocalFile(places.iter().map(|place| self.path(&place.relative)).collect()))
    }

    fn read(&self, relative: &str) -> io::Result<Vec<u8>> {
        fs::read(self.path(relative))
    }

    fn exists(&self, relative: &str) -> io::Result<bool> {
        self.path(relative).try_exists()
    }

    fn create_root(&self) -> io::Result<()> {
        let root = Path::new(&self.root);
        if root.is_file() {
            return Err(io::Error::other("it is a file, and a table is written into a folder"));
        }
        let parents_of_new: Vec<_> =
            root.ancestors().take_while(|folder| !folder.exists()).filter_map(Path::parent).collect();
        fs::create_dir_all(root)?;
        parents_of_new.into_iter().try_for_each(sync)
    }

    fn create_folder(&self, name: &str) -> io::Result<()> {
        let path = self.path(name);
        match fs::create_dir(&path) {
            Ok(()) => {
                // Some file systems have no permissions to set.
                fs::metadata(&self.root).and_then(|root| fs::set_permissions(&path, root.permissions())).ok();
                Ok(())
            }
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !path.is_symlink() => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn create(&self, relative: &str) -> io::Result<Box<dyn Upload>> {
        Ok(Box::new(NewFile { path: self.path(relative), exists: false, unsynced: 0, syncing: None }))
    }

    fn put(&self, relative: &str, bytes: &[u8], how: Put) -> io::Result<()> {
        let path = self.path(relative);
        if bytes.is_empty() && how == Put::Replacing {
            // Whatever has the name already may be a link, which must not be written through.
            return File::create_new(&path).map(drop).or_else(|error| match error.kind() {
                io::ErrorKind::AlreadyExists => {
                    fs::set_times_nofollow(&path, fs::FileTimes::new().set_modified(std::time::SystemTime::now()))
                }
                _ => Err(error),
            });
        }
        let folder = path.parent().unwrap_or(&path);
        // The usual temporary file is private, and readers of the table must be able to open this one.
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        if how == Put::NewDurable {
            file.as_file().sync_all()?;
        }
        let persisted = if how == Put::Replacing { file.persist(&path) } else { file.persist_noclobber(&path) };
        persisted.map_err(|failure| match failure.error.kind() {
            // The folder has just been written to, so this is a file system that makes no hard links.
            io::ErrorKind::PermissionDenied => io::Error::new(io::ErrorKind::Unsupported, failure.error),
            _ => failure.error,
        })?;
        if how == Put::NewDurable { sync(folder) } else { Ok(()) }
    }

    fn sync(&self, relative: &str) -> io::Result<()> {
        sync(&self.path(relative))
    }

    fn prepare_moves(&self, folders: &[&str]) -> io::Result<()> {
        for path in folders.iter().map(|folder| self.path(folder)) {
            let prepared = fs::create_dir_all(&path).and_then(|()| check_movable(Path::new(&self.root), &path));
            prepared.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))?;
        }
        Ok(())
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let (from, to) = (self.path(from), self.path(to));
        fs::rename(&from, &to)
            .or_else(|_| to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(&from, &to)))
    }

    fn retire(&self, from: &str, to: &str, _size: u64) -> io::Result<()> {
        let (from, to) = (self.path(from), self.path(to));
        // A relative link would lead elsewhere from another folder.
        #[cfg(unix)]
        if from.is_symlink() {
            from.canonicalize().and_then(|target| std::os::unix::fs::symlink(target, &to)).ok();
            return fs::remove_file(from);
        }
        fs::rename(from, to)
    }

    fn delete(&self, relative: &str) -> io::Result<()> {
        fs::remove_file(self.path(relative))
    }

    fn remove_folder(&self, name: &str) -> io::Result<()> {
        fs::remove_dir_all(self.path(name)).or_else(|error| if is_missing(&error) { Ok(()) } else { Err(error) })
    }
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Fails if files could not be renamed between two folders.
#[cfg_attr(not(unix), expect(unused_variables))]
fn check_movable(root: &Path, folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;

        rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?;
        if fs::metadata(root)?.dev() != fs::metadata(folder)?.dev() {
            return Err(io::ErrorKind::CrossesDevices.into());
        }
    }
    Ok(())
}

fn sync(path: &Path) -> io::Result<()> {
    let is_folder = path.is_dir();
    match OpenOptions::new().read(is_folder).write(!is_folder).open(path).and_then(|file| file.sync_all()) {
        // Not every system can sync a folder.
        Err(error) if is_folder && (cfg!(windows) || error.kind() == io::ErrorKind::InvalidInput) => Ok(()),
        outcome => outcome,
    }
}

/// Opens a file of this machine, decompressed as its extension says.
pub(crate) fn open_local(path: &str) -> io::Result<Box<dyn Read + Send>> {
    InputFile::new(path, std::fs::metadata(path)?.len(), Arc::new(LocalFile(vec![path.into()]))).open()
}

/// The places that a file passes through.
#[derive(Debug)]
struct LocalFile(Vec<PathBuf>);

impl ByteSource for LocalFile {
    fn open(&self, range: Range<u64>) -> io::Result<Box<dyn Read + Send>> {
        let found = self.0.iter().map(File::open).find(|opened| !opened.as_ref().is_err_and(is_missing));
        let mut file = found.unwrap_or_else(|| Err(io::Error::other("it has been deleted since the query began")))?;
        if range.start > 0 {
            file.seek(SeekFrom::Start(range.start))?;
        }
        Ok(Box::new(file.take(range.end.saturating_sub(range.start))))
    }
}

struct NewFile {
    path: PathBuf,
    exists: bool,
    unsynced: usize,
    syncing: Option<JoinHandle<io::Result<()>>>,
}

impl NewFile {
    /// The system reports a failed sync only once, so its outcome must not be dropped.
    fn await_sync(&mut self) -> io::Result<()> {
        self.syncing.take().map_or(Ok(()), |thread| thread.join().map_err(|_| io::Error::other("a sync panicked"))?)
    }
}

impl Upload for NewFile {
    fn append(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        if bytes.is_empty() && self.exists {
            return Ok(());
        }
        let mut file = OpenOptions::new().append(true).create_new(!self.exists).open(&self.path)?;
        file.write_all(bytes)?;
        (self.exists, self.unsynced) = (true, self.unsynced + bytes.len());
        bytes.clear();
        if self.unsynced >= EARLY_SYNC && self.syncing.as_ref().is_none_or(JoinHandle::is_finished) {
            self.await_sync()?;
            (self.unsynced, self.syncing) = (0, Some(thread::Builder::new().spawn(move || file.sync_data())?));
        }
        Ok(())
    }

    fn finish(&mut self, mut bytes: Vec<u8>) -> io::Result<()> {
        self.append(&mut bytes)?;
        self.await_sync()
    }
}
