//! The coded error that every failure becomes.

use std::ops::Deref;
use std::rc::Rc;

use super::Opaque;

/// A failure. Copies share their details, since all calls of a failed commit get the same one.
#[derive(Clone, Debug)]
pub struct Error(Rc<Details>);

#[derive(Debug)]
pub struct Details {
    pub code: Code,
    pub message: String,
    /// What lies behind the failure: the browser's own error, what the app threw, or the document
    /// that a ref conflicts with.
    pub cause: Option<Opaque>,
    /// Whether the call's writes may have been committed despite the failure.
    pub may_have_committed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    InvalidArgument,
    LimitExceeded,
    Conflict,
    NotFound,
    Exhausted,
    OutOfOrder,
    Sealed,
    DateSuspect,
    Halted,
    Unregistered,
    Locked,
    ClaimLost,
    Busy,
    Timeout,
    Aborted,
    QuotaExceeded,
    Storage,
    StoreLost,
    NewerFormat,
    Corrupt,
    Unsupported,
    Closed,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self::with_cause(code, message.into(), None)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    pub fn with_cause(code: Code, message: String, cause: Option<Opaque>) -> Self {
        Self(Rc::new(Details {
            code,
            message,
            cause,
            may_have_committed: false,
        }))
    }

    /// A copy of this error that says the call's writes may have been committed.
    pub fn in_doubt(&self) -> Self {
        Self(Rc::new(Details {
            code: self.code,
            message: self.message.clone(),
            cause: self.cause.clone(),
            may_have_committed: true,
        }))
    }
}

impl Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Code {
    /// Whether a handle that gets this error can never use its store again.
    pub fn is_final(self) -> bool {
        matches!(self, Self::StoreLost | Self::NewerFormat | Self::Closed)
    }

    /// Whether the same call may fare better later, with nothing changed by the app.
    pub fn may_pass(self) -> bool {
        matches!(self, Self::Busy | Self::Storage | Self::QuotaExceeded)
    }

    /// The code as `CounterfoilError.code` gives it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InvalidArgument => "INVALID_ARGUMENT",
            Self::LimitExceeded => "LIMIT_EXCEEDED",
            Self::Conflict => "CONFLICT",
            Self::NotFound => "NOT_FOUND",
            Self::Exhausted => "EXHAUSTED",
            Self::OutOfOrder => "OUT_OF_ORDER",
            Self::Sealed => "SEALED",
            Self::DateSuspect => "DATE_SUSPECT",
            Self::Halted => "HALTED",
            Self::Unregistered => "UNREGISTERED",
            Self::Locked => "LOCKED",
            Self::ClaimLost => "CLAIM_LOST",
            Self::Busy => "BUSY",
            Self::Timeout => "TIMEOUT",
            Self::Aborted => "ABORTED",
            Self::QuotaExceeded => "QUOTA_EXCEEDED",
            Self::Storage => "STORAGE",
            Self::StoreLost => "STORE_LOST",
            Self::NewerFormat => "NEWER_FORMAT",
            Self::Corrupt => "CORRUPT",
            Self::Unsupported => "UNSUPPORTED",
            Self::Closed => "CLOSED",
        }
    }
}
