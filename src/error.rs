//! Errors, their place in a script, and their passage through DataFusion.

use std::borrow::Cow;
use std::fmt;

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;

use crate::secrets::{Secrets, Source, masked};

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A range of bytes in the text of a statement.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Span {
    /// The range from the start of this one to the end of `last`.
    pub(crate) fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

/// The stage at which a statement failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not Flink SQL.
    Syntax,
    /// A name, type or option is wrong.
    Validation,
    /// Valid Flink SQL that this crate does not run.
    Unsupported,
    /// Reading, computing or writing failed.
    Execution,
}

/// What a statement names that is not there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Missing {
    /// A catalog or a database, or something that a statement looks for in one.
    Object,
    /// A function that is called.
    Function,
}

/// What went wrong, and where. Passwords and keys in its message are masked.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Span>,
    missing: Option<Missing>,
    /// The same work may succeed on fewer rows at a time.
    is_batch_too_large: bool,
}

impl Error {
    /// An error with no place.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), span: None, missing: None, is_batch_too_large: false }))
    }

    /// The stage that failed.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The part of the statement at fault, if one is.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    #[cfg(feature = "cli")]
    pub(crate) fn missing(&self) -> Option<Missing> {
        self.0.missing
    }

    pub(crate) fn for_lack_of(mut self, missing: Missing) -> Self {
        self.0.missing = Some(missing);
        self
    }

    pub(crate) fn is_batch_too_large(&self) -> bool {
        self.0.is_batch_too_large
    }

    pub(crate) fn for_too_large_a_batch(mut self) -> Self {
        self.0.is_batch_too_large = true;
        self
    }

    /// Gives the error a place, unless it has a closer one already.
    pub(crate) fn at(mut self, span: Span) -> Self {
        if span != Span::default() {
            self.0.span.get_or_insert(span);
        }
        self
    }

    /// Masks the token that a syntax error quotes, where that holds a secret of the text. The error's statement starts
    /// at `offset` in it.
    pub(crate) fn without_secrets(mut self, secrets: &Secrets, text: &str, offset: usize) -> Self {
        const FOUND: &str = ", but found ";
        const LONGEST_QUOTED: usize = 60;
        if let (ErrorKind::Syntax, Some(span)) = (self.0.kind, self.0.span)
            && let Some(token) = text.get(offset + span.start..offset + span.end)
            && let Cow::Owned(shown) = secrets.masked(text, offset + span.start..offset + span.end)
        {
            self.0.message = match self.0.message.split_once(FOUND) {
                Some((expected, _)) => format!("{expected}{FOUND}{shown:.LONGEST_QUOTED$}."),
                None => self.0.message.replace(token, &shown),
            };
        }
        self
    }

    /// Names the stored object in which the error arose. Its place is in that object's text, so it is dropped.
    pub(crate) fn within(self, object: impl fmt::Display) -> Self {
        Self::new(self.0.kind, format!("In {object}: {}", self.0.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&masked(&self.0.message, Source::Prose))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kind, span, .. } = &*self.0;
        f.debug_struct("Error").field("kind", kind).field("message", &self.to_string()).field("span", span).finish()
    }
}

impl std::error::Error for Error {}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        let mut cause: Option<&(dyn std::error::Error + 'static)> = Some(&error);
        while let Some(current) = cause {
            if let Some(own) = current.downcast_ref::<Error>() {
                return own.clone();
            }
            cause = current.source();
        }
        let root = error.find_root();
        // DataFusion has no kind of error for this, and its message is a dump of the plan.
        if matches!(root, DataFusionError::Plan(message) if message.starts_with("Cannot execute pipeline breaking")) {
            let advice = "Give the table a 'number-of-rows', or read it through a LIMIT.";
            return Self::new(
                ErrorKind::Unsupported,
                format!("This query needs the end of an unbounded table. {advice}"),
            );
        }
        let kind = match root {
            DataFusionError::NotImplemented(_) => ErrorKind::Unsupported,
            DataFusionError::Plan(_) | DataFusionError::SchemaError(..) => ErrorKind::Validation,
            _ => ErrorKind::Execution,
        };
        Self::new(kind, root.strip_backtrace())
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Execution, error.to_string())
    }
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        DataFusionError::External(Box::new(error))
    }
}

/// An [`ErrorKind::Validation`] error with a formatted message.
macro_rules! invalid {
    ($($message:tt)*) => {
        $crate::error::Error::new($crate::error::ErrorKind::Validation, format!($($message)*))
    };
}

/// An [`ErrorKind::Validation`] error with a formatted message, for a [`Missing::Object`].
macro_rules! not_found {
    ($($message:tt)*) => {
        $crate::error::invalid!($($message)*).for_lack_of($crate::error::Missing::Object)
    };
}

/// An [`ErrorKind::Unsupported`] error. The formatted text is the subject of "is not supported".
macro_rules! unsupported {
    ($($subject:tt)*) => {
        $crate::error::Error::new(
            $crate::error::ErrorKind::Unsupported,
            format!("{} is not supported.", format_args!($($subject)*)),
        )
    };
}

/// An [`ErrorKind::Execution`] error with a formatted message.
macro_rules! failed {
    ($($message:tt)*) => {
        $crate::error::Error::new($crate::error::ErrorKind::Execution, format!($($message)*))
    };
}

pub(crate) use {failed, invalid, not_found, unsupported};

/// The error at the end of a chain of sources, which tells most.
#[cfg(any(feature = "ballista", feature = "s3"))]
pub(crate) fn root_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a dyn std::error::Error {
    error.source().map_or(error, root_cause)
}

/// " Did you mean 'x'?" for the candidate nearest to a wrong name, or nothing if none is near.
pub(crate) fn suggestion<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    const LONGEST_COMPARED: usize = 200;
    if wrong.len() > LONGEST_COMPARED {
        return String::new();
    }
    let wrong = wrong.to_lowercase();
    candidates
        .into_iter()
        .map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= (wrong.len() + 1) / 3)
        .min()
        .map_or_else(String::new, |(_, name)| format!(" Did you mean '{name}'?"))
}
