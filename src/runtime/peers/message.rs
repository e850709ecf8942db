//! What the sessions of one store tell each other. A lost message may delay work, but never loses it.
//!
//! Tabs of different releases share the channel. The first release reads only the first message of a
//! broadcast, and drops it whole if it holds a notice that it does not know. So a new kind of news is
//! a new `Message`, sent behind the old ones or alone, and never a new `Notice` among them.

use crate::engine::SessionId;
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
    /// The session owes these notices, for commits under way or not yet told of. It replaces what
    /// the session owed before.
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
}

const NOTICES: u8 = 0;

codec! {
    enum Message {
        0 => Notices(value),
        1 => Ask(value),
        2 => Answer { session, is_holding },
        3 => Left(value),
        4 => Owes { session, notices },
        5 => Emptied { queue, retry_in_ms },
        6 => SignOut,
    }
}

/// What could be read of one broadcast.
#[derive(Debug, Default, PartialEq)]
pub struct Broadcast {
    pub messages: Vec<Message>,
    /// An unknown notice hid those behind it, which might have been of any kind.
    pub hides_notices: bool,
}

pub fn encode(messages: &[Message]) -> Vec<u8> {
    let mut bytes = Vec::new();
    messages
        .iter()
        .for_each(|message| message.write(&mut bytes));
    bytes
}

/// Reads up to the first message or notice of a kind that this release does not know.
pub fn decode(bytes: &[u8]) -> Broadcast {
    let (mut reader, mut broadcast) = (Reader::new(bytes), Broadcast::default());
    while let Some(rest @ [_, ..]) = reader.rest() {
        let message = Message::read(&mut reader);
        match (reader.rest(), rest) {
            (Some(_), _) => broadcast.messages.push(message),
            (None, [NOTICES, list @ ..]) => broadcast.salvage_notices(list),
            (None, _) => {}
        }
    }
    broadcast
}

impl Broadcast {
    fn salvage_notices(&mut self, list: &[u8]) {
        let (mut reader, mut known) = (Reader::new(list), Vec::new());
        let count = reader.varint();
        while (known.len() as u64) < count {
            let notice = Notice::read(&mut reader);
            if reader.rest().is_none() {
                break;
            }
            known.push(notice);
        }
        self.hides_notices = count > known.len() as u64 + 1;
        self.messages.push(Message::Notices(known));
    }
}
