//! The one error type, which JavaScript sees as a `QueryError`.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::url::without_secrets;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong. Programs match on [`Code::name`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Syntax,
    UnknownColumn,
    UnknownTable,
    UnknownFunction,
    AmbiguousName,
    AlreadyExists,
    TypeMismatch,
    /// A query that parses, but means nothing: an ungrouped column, a missing parameter.
    InvalidQuery,
    InvalidArgument,
    Unsupported,
    /// Input past a stated limit of size or nesting.
    LimitExceeded,
    Overflow,
    Conversion,
    /// A scalar subquery gave more than one row.
    TooManyRows,
    Constraint,
    FileNotFound,
    /// By a server, or by the confinement of the session.
    AccessDenied,
    CorruptFile,
    Io,
    OutOfMemory,
    Aborted,
    Closed,
    Internal,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Self::Syntax => "SYNTAX",
            Self::UnknownColumn => "UNKNOWN_COLUMN",
            Self::UnknownTable => "UNKNOWN_TABLE",
            Self::UnknownFunction => "UNKNOWN_FUNCTION",
            Self::AmbiguousName => "AMBIGUOUS_NAME",
            Self::AlreadyExists => "ALREADY_EXISTS",
            Self::TypeMismatch => "TYPE_MISMATCH",
            Self::InvalidQuery => "INVALID_QUERY",
            Self::InvalidArgument => "INVALID_ARGUMENT",
            Self::Unsupported => "UNSUPPORTED",
            Self::LimitExceeded => "LIMIT_EXCEEDED",
            Self::Overflow => "OVERFLOW",
            Self::Conversion => "CONVERSION",
            Self::TooManyRows => "TOO_MANY_ROWS",
            Self::Constraint => "CONSTRAINT",
            Self::FileNotFound => "FILE_NOT_FOUND",
            Self::AccessDenied => "ACCESS_DENIED",
            Self::CorruptFile => "CORRUPT_FILE",
            Self::Io => "IO",
            Self::OutOfMemory => "OUT_OF_MEMORY",
            Self::Aborted => "ABORTED",
            Self::Closed => "CLOSED",
            Self::Internal => "INTERNAL",
        }
    }
}

/// A place in SQL text, counted from one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Boxed, so that a `Result` stays small on the paths that do not fail.
#[derive(Clone, Debug)]
pub struct Error(Box<ErrorDetails>);

#[derive(Clone, Debug)]
pub struct ErrorDetails {
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
    pub cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
    pub position: Option<Position>,
    pub file: Option<String>,
    /// The step of an API plan that is at fault, so that the error can show the user's call.
    pub step: Option<usize>,
}

impl Error {
    #[cold]
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(ErrorDetails { code, message, hint: None, cause: None, position: None, file: None, step: None }))
    }

    /// A fault of ours, not of the user's.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(Code::Internal, message).with_hint("this is a bug in Dunnart: please report it, with the query")
    }

    /// Wraps what `catch_unwind` caught.
    pub fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Self::internal(format!("the engine panicked: {}", text.unwrap_or("no message")))
    }

    /// Another message, with the same code and hint.
    pub fn reworded(&self, message: impl Into<String>) -> Self {
        self.hint.iter().fold(Self::new(self.code, message), Self::with_hint)
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    pub fn with_cause(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.cause = Some(Arc::new(cause));
        self
    }

    /// Hints at the candidate nearest to a misspelt `name`, if any is near.
    pub fn with_nearest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let name = name.to_lowercase();
        let likeness = |candidate: &str| strsim::normalized_damerau_levenshtein(&name, &candidate.to_lowercase());
        let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
        match scored.min_by(|a, b| b.0.total_cmp(&a.0)) {
            Some((score, nearest)) if score >= 0.4 => self.with_hint(format!("did you mean {nearest:?}?")),
            _ => self,
        }
    }

    /// The innermost position is the most exact, so a later one does not replace it.
    pub fn at(mut self, position: Position) -> Self {
        self.0.position.get_or_insert(position);
        self
    }

    pub fn in_file(mut self, path: impl Into<String>) -> Self {
        self.0.file.get_or_insert_with(|| path.into());
        self
    }

    pub fn in_step(mut self, step: usize) -> Self {
        self.0.step.get_or_insert(step);
        self
    }

    /// A complaint about SQL may quote a signed URL. One about a value has to show it as it is.
    pub fn shown_message(&self) -> String {
        if self.code == Code::Conversion { self.message.clone() } else { without_secrets(&self.message) }
    }
}

impl std::ops::Deref for Error {
    type Target = ErrorDetails;

    fn deref(&self) -> &ErrorDetails {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", self.code.name(), self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.as_deref().map(|cause| cause as _)
    }
}
