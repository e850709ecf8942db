//! How a rule ends: with a reply, a failure or a miss.

use crate::engine::{Code, Error};

pub type Ruling<T> = Result<T, Stop>;

/// A failure or a miss. It is laid out as an error is, so that `?` converts nothing and a
/// `Ruling<()>` is one word, which an enum would not be.
#[derive(Debug)]
pub struct Stop(Error);

thread_local! {
    /// Known by its address. No caller is ever given it.
    static MISS: Error = Error::new(Code::Aborted, "miss");
}

impl Stop {
    /// A record is needed that has not been fetched, or an answer that has not been given. The rule will run again.
    #[inline(never)]
    pub fn miss() -> Self {
        Self(MISS.with(Error::clone))
    }

    pub fn is_miss(&self) -> bool {
        std::ptr::eq(&*self.0, &*Self::miss().0)
    }

    /// `None` for a miss.
    #[inline(never)]
    pub fn failure(self) -> Option<Error> {
        (!self.is_miss()).then_some(self.0)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self(error)
    }
}
