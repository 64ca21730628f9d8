//! Compiles each pattern, path or zone name once, however many rows and batches use it.

use std::any::{Any, TypeId};
use std::sync::Arc;

use hashbrown::HashMap;
use memchr::memmem::Finder;
use parking_lot::Mutex;

use super::{Call, Texts};
use crate::cpu::Padded;

/// Patterns that come from a column can all differ, so the cache starts afresh at this size.
const CAPACITY: usize = 128;

type Entries = HashMap<TypeId, HashMap<String, Arc<dyn Any + Send + Sync>>>;

/// What one expression keeps from batch to batch.
#[derive(Debug, Default)]
pub(super) struct Cache(Mutex<Entries>);

/// The compiled form of a text argument.
pub(crate) struct Compiled<'a, T> {
    texts: Texts,
    compile: fn(&str) -> T,
    cache: Option<&'a Cache>,
    /// The last row that needed a look-up, and its result.
    latest: Option<(usize, Arc<T>)>,
}

/// A text argument to search for.
pub(crate) struct Needles {
    texts: Texts,
    constant: Option<Finder<'static>>,
}

/// Text to search for.
#[derive(Clone, Copy)]
pub(crate) struct Needle<'a> {
    pub text: &'a str,
    /// Made once, for text that many rows search for.
    pub finder: Option<&'a Finder<'a>>,
}

impl Needle<'_> {
    /// The text before and after the first occurrence.
    #[inline(always)]
    pub(crate) fn split_once(self, text: Padded) -> Option<(Padded, Padded)> {
        let start = text.find(self.text, self.finder)?;
        Some((text.before(start), text.after(start + self.text.len())))
    }
}

impl Needles {
    #[inline(always)]
    pub(crate) fn at(&self, row: usize) -> Needle<'_> {
        Needle { text: self.texts.at(row), finder: self.constant.as_ref() }
    }
}

impl<'a> Call<'a> {
    pub(crate) fn needles(&self, position: usize) -> Needles {
        let texts = self.texts(position);
        Needles { constant: texts.is_constant().then(|| Finder::new(texts.at(0)).into_owned()), texts }
    }

    pub(crate) fn compiled<T>(&self, position: usize, default: &str, compile: fn(&str) -> T) -> Compiled<'a, T> {
        Compiled { texts: self.texts_or(position, default), compile, cache: self.cache, latest: None }
    }

    /// A value that this expression keeps for as long as its plan lives.
    pub(crate) fn state<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        remembered(self.cache, "", make)
    }
}

impl<T: Any + Send + Sync> Compiled<'_, T> {
    #[inline]
    pub(crate) fn at(&mut self, row: usize) -> &T {
        let Self { texts, compile, cache, latest } = self;
        if !texts.is_constant() {
            latest.take_if(|(before, _)| texts.at(*before) != texts.at(row));
        }
        &latest.get_or_insert_with(|| (row, remembered(*cache, texts.at(row), || compile(texts.at(row))))).1
    }
}

fn remembered<T: Any + Send + Sync>(cache: Option<&Cache>, text: &str, make: impl FnOnce() -> T) -> Arc<T> {
    let Some(Cache(entries)) = cache else { return Arc::new(make()) };
    let mut by_type = entries.lock();
    let entries = by_type.entry(TypeId::of::<T>()).or_default();
    if let Some(known) = entries.get(text).and_then(|known| known.clone().downcast().ok()) {
        return known;
    }
    if entries.len() >= CAPACITY {
        entries.clear();
    }
    let made = Arc::new(make());
    entries.insert(text.to_owned(), made.clone());
    made
}
