//! What the sessions of one store tell each other. A lost message may delay work, but never loses it.

use crate::engine::SessionId;
use crate::engine::halt::mark::Mark;
use crate::engine::store::codec::{Codec, Reader, codec};
use crate::engine::store::notice::Notice;

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Notices(Vec<Notice>),
    Ask(SessionId),
    Answer {
        session: SessionId,
        is_holding: bool,
    },
    Left(SessionId),
    /// The notices that the session promises to send, for commits that are under way or not yet
    /// broadcast. The list replaces the session's earlier one.
    Owes {
        session: SessionId,
        notices: Vec<Notice>,
    },
    /// A worker has looked at the queue and left no job ready, so those on standby need not look.
    Emptied {
        queue: String,
        retry_in_ms: Option<i64>,
    },
    /// Every handle is to close.
    SignOut,
    /// The sender's rollback mark, which is the latest version of the ledger that it has seen committed.
    Mark(Mark),
}

codec! {
    enum Message {
        0 => Notices(value),
        1 => Ask(value),
        2 => Answer { session, is_holding },
        3 => Left(value),
        4 => Owes { session, notices },
        5 => Emptied { queue, retry_in_ms },
        6 => SignOut,
        7 => Mark(value),
    }
}

pub fn encode(messages: &[Message]) -> Vec<u8> {
    let mut bytes = Vec::new();
    messages
        .iter()
        .for_each(|message| message.write(&mut bytes));
    bytes
}

/// `None` if any part is unknown or cut short. The hearer then assumes that anything may have changed.
pub fn decode(bytes: &[u8]) -> Option<Vec<Message>> {
    let (mut reader, mut messages) = (Reader::new(bytes), Vec::new());
    while !reader.rest()?.is_empty() {
        messages.push(Message::read(&mut reader));
    }
    Some(messages)
}
