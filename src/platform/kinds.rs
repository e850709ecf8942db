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
    /// A write that puts nothing, and so may run on a full disk.
    Delete,
    /// Over every object store, so that the app can write its own.
    WriteAll,
}

/// How a connection was lost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// By the browser, which also does so when it wipes storage.
    Closed,
    Upgraded,
    Deleted,
}
