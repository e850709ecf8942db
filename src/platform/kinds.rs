//! The plain types that both platforms share.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageEvent {
    Freeze,
    Resume,
    /// The page is closing, reloading or entering the back/forward cache.
    Hide,
    Show,
}

/// What a transaction may do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Read,
    Write,
    /// A write that only deletes, and so may run on a full disk.
    Delete,
    /// A write over every object store of the database, so that the app can write to its own stores too.
    WriteAll,
}

/// How a connection was lost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// The browser closed the connection, which it also does when it wipes storage.
    Closed,
    Upgraded,
    Deleted,
}
