//! Scripts, and the notices and errors about them. All go to standard error.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::error::{Error, Result, Span, failed};
use crate::secrets::{Secrets, Source};
use crate::sql::ScriptStatement;
use crate::terminal::escaped;

pub(super) struct Script {
    pub name: String,
    pub text: String,
    /// Found in the whole script, since a stray quote can end a statement in the middle of a secret.
    secrets: OnceLock<Secrets>,
}

impl Script {
    pub(super) fn new(name: &str, text: String) -> Self {
        Self { name: name.to_owned(), text, secrets: OnceLock::new() }
    }

    /// The path `-` is standard input.
    pub(super) fn read(path: &Path) -> Result<Self> {
        let (name, text) = match path.to_str() {
            Some("-") => ("standard input".to_owned(), io::read_to_string(io::stdin())),
            _ => (path.display().to_string(), std::fs::read_to_string(path)),
        };
        Ok(Self::new(&name, text.map_err(|error| failed!("Cannot read {name}: {error}."))?))
    }

    pub(super) fn read_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        paths.iter().map(|path| Self::read(path)).collect()
    }

    pub(super) fn line_of(&self, offset: usize) -> usize {
        1 + memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset.min(self.text.len())]).count()
    }

    fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| Secrets::find(&self.text, Source::Sql))
    }

    /// A part of the text, with its secrets masked.
    pub(super) fn shown(&self, part: Range<usize>) -> Cow<'_, str> {
        self.secrets().masked(&self.text, part)
    }

    pub(super) fn without_secrets(&self, statement: &ScriptStatement, error: Error) -> Error {
        error.without_secrets(self.secrets(), &self.text, statement.offset)
    }

    /// The message, and below it the line at fault.
    pub(super) fn explain(&self, statement: &ScriptStatement, error: &Error) -> String {
        let span = error.span().filter(|span| statement.text.get(span.start..span.end).is_some());
        let span = span.unwrap_or(Span {
            start: 0,
            end: statement.text.find(char::is_whitespace).unwrap_or(statement.text.len()),
        });
        let (start, end) = (statement.offset + span.start, statement.offset + span.end);
        let line_start = self.text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = self.text[start..].find(['\r', '\n']).map_or(self.text.len(), |at| start + at);
        let (line, end) = (self.shown(line_start..line_end), end.min(line_end));
        let (marked_end, marked_length) = (self.shown(line_start..end).len(), self.shown(start..end).len());
        let snippet = Snippet::source(line)
            .path(escaped(&self.name, &[]))
            .line_start(self.line_of(start))
            .annotation(AnnotationKind::Primary.span(marked_end.saturating_sub(marked_length)..marked_end));
        let error = self.without_secrets(statement, error.clone());
        format!("{error}\n{}", Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]))
    }
}

/// The given scripts, and the `.sql` files anywhere below the given folders.
pub(super) fn find_scripts(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        let mut below = Vec::new();
        for entry in path.read_dir().map_err(|error| failed!("Cannot read {}: {error}.", path.display()))? {
            let entry = entry?;
            // A link to a folder is not followed: it may lead in a circle.
            if entry.file_type()?.is_dir()
                || (entry.path().is_file() && entry.path().extension().is_some_and(|end| end == "sql"))
            {
                below.push(entry.path());
            }
        }
        below.sort();
        found.extend(find_scripts(&below)?);
    }
    Ok(found)
}

/// There is nowhere to report that standard error is closed.
pub(super) fn say(label: &str, text: &str) {
    let _ = io::stderr().write_all(format!("[{label}] {}\n", escaped(text, &['\n'])).as_bytes());
}

pub(super) fn notice(label: &str, text: &str) {
    say(label, &escaped(text, &[]));
}

pub(super) fn error(error: &Error) {
    say("ERROR", &error.to_string());
}

/// `1 thing` or `2 things`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
