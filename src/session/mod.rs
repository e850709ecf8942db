//! A session: a Web Lock that says this handle lives, and a channel to the others.

mod channel;
pub mod farewell;
pub mod lifecycle;
pub mod locks;

pub use channel::{Channel, Message};

use crate::engine::SessionId;
use crate::host;

/// Set in the id of a session that holds a lock. Without one, only silence tells of its death.
const HAS_LOCK: SessionId = 1;

pub struct Session {
    pub id: SessionId,
    pub channel: Channel,
    _lock: Option<locks::Exclusive>,
}

impl Session {
    pub async fn begin(database: &str, on_message: Box<dyn Fn(Message)>) -> Self {
        // Ids go into keys, so they stay within JavaScript's exact integers.
        let id = host::random() >> 12 | HAS_LOCK;
        let lock = locks::acquire(&lock_name(database, id)).await;
        let id = if lock.is_some() { id } else { id & !HAS_LOCK };
        Self {
            id,
            channel: Channel::open(database, on_message),
            _lock: lock,
        }
    }
}

pub fn has_lock(session: SessionId) -> bool {
    session & HAS_LOCK != 0
}

pub fn lock_name(database: &str, session: SessionId) -> String {
    format!("{}{session}", lock_prefix(database))
}

/// The sessions whose locks are held. A stale snapshot, fit only for display.
pub async fn living(database: &str) -> Vec<SessionId> {
    let (prefix, names) = (lock_prefix(database), locks::held_names().await);
    names
        .iter()
        .filter_map(|name| name.strip_prefix(&prefix)?.parse().ok())
        .collect()
}

fn lock_prefix(database: &str) -> String {
    format!("counterfoil/{database}/session/")
}
