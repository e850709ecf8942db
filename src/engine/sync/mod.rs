//! A store that is tied to a head office: its device number, its log of events, and the exchanges that
//! deliver the log. docs/reference/protocol.md defines what the two sides say.

pub mod tie;
