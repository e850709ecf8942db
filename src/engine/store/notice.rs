//! What a cohort tells this session and the others. Every notice is a hint to read again.

use super::codec::codec;
use super::definitions::Kind;
use crate::engine::{Part, SessionId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    Changed {
        kind: Kind,
        name: String,
    },
    /// A claim on this queue may now have a different result: a job is ready or delayed, or a
    /// pause ended.
    Claimable {
        queue: String,
    },
    /// The session holds claims, so the others must watch whether it dies or goes silent.
    Holding {
        session: SessionId,
    },
    Recovered {
        queue: String,
        ids: Vec<i64>,
    },
    /// These claims were ended by someone other than their holder.
    Revoked {
        queue: String,
        tokens: Vec<i64>,
        cancelled: bool,
    },
    RangeLow {
        name: String,
        key: Vec<(String, Part)>,
        remaining: i64,
    },
    /// The header was changed or deleted: for example, `onCreate` ended, or a new feature
    /// shuts out older builds.
    Header,
    /// The ballast, which is space set aside for cleaning up a full disk, was deleted.
    BallastSpent,
    /// The job is done, dead or cancelled.
    Settled {
        queue: String,
        id: i64,
    },
    /// A job died or a queue was signed out. Only `session`, which caused the notice, reports
    /// the message.
    Stalled {
        session: SessionId,
        message: String,
    },
    /// An exchange with head office has ended.
    Exchanged,
}

codec! {
    enum Notice {
        0 => Changed { kind, name },
        1 => Claimable { queue },
        2 => Holding { session },
        3 => Recovered { queue, ids },
        4 => Revoked { queue, tokens, cancelled },
        5 => RangeLow { name, key, remaining },
        6 => Header,
        7 => BallastSpent,
        8 => Settled { queue, id },
        9 => Stalled { session, message },
        10 => Exchanged,
    }
}

impl Notice {
    pub fn add_to(self, notices: &mut Vec<Self>) {
        if !notices.contains(&self) {
            notices.push(self);
        }
    }
}
