//! How a rule ends: with a reply, a failure or a miss.

use crate::engine::Error;

pub type Ruling<T> = Result<T, Stop>;

#[derive(Debug)]
pub enum Stop {
    /// A record is needed that has not been fetched, or an answer that the app has not given. The rule
    /// will run again.
    Miss,
    Failure(Error),
}

impl Stop {
    pub fn is_miss(&self) -> bool {
        matches!(self, Self::Miss)
    }

    /// `None` for a miss.
    pub fn failure(self) -> Option<Error> {
        match self {
            Self::Miss => None,
            Self::Failure(error) => Some(error),
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failure(error)
    }
}
