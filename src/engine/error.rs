//! The coded error that every failure becomes.

use super::Opaque;

#[derive(Clone, Debug)]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// The browser's own failure, if one lies behind this.
    pub cause: Option<Opaque>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    InvalidArgument,
    LimitExceeded,
    Conflict,
    NotFound,
    Exhausted,
    OutOfOrder,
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
        Self {
            code,
            message: message.into(),
            cause: None,
        }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    pub fn with_cause(mut self, cause: Opaque) -> Self {
        self.cause = Some(cause);
        self
    }
}

impl Code {
    /// The spelling of `CounterfoilError.code`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InvalidArgument => "INVALID_ARGUMENT",
            Self::LimitExceeded => "LIMIT_EXCEEDED",
            Self::Conflict => "CONFLICT",
            Self::NotFound => "NOT_FOUND",
            Self::Exhausted => "EXHAUSTED",
            Self::OutOfOrder => "OUT_OF_ORDER",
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
