//! Who the store is to head office, and how far their exchanges have come. It is an addition of the header.

use super::tie::{self, Standing};
use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::header::{self, Header};
use crate::engine::store::notice::Notice;
use crate::engine::{Ruling, View};

pub type Token = [u64; 2];

#[derive(Clone, Debug, Default)]
pub struct Contact {
    /// The log's name, which the store's copies share.
    pub log: Token,
    /// What the server gave to stand for the account that registered the store.
    pub account: Option<String>,
    /// The token with which the store asked for its number.
    pub claim: Token,
    /// The number that the server gave for `claim`. The store draws under it only once the tie has it.
    pub device: Option<i64>,
    pub copy_of: Option<i64>,
    pub turn: Turn,
    /// The `seq` up to which the server has the log.
    pub received: i64,
    /// The `seq` up to which the server has been told of the numbers that are on their way.
    pub(super) reported: i64,
    /// The log's length when the store took its present number.
    pub(super) inherited: i64,
    pub(super) heard_at_ms: Option<i64>,
    /// Why the latest try failed.
    pub(super) failure: Option<Failure>,
    /// The highest version of the app that the server has called outdated, or 0. Tabs may differ in theirs.
    pub(super) outdated_through: i64,
}

codec! {
    struct Contact {
        log, account, claim, device, copy_of, turn, received, reported, inherited, heard_at_ms,
        failure, outdated_through,
    }
}

/// The store's latest turn. Its `number` is 0 before the first under a claim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Turn {
    pub number: i64,
    pub token: Token,
    pub previous: Option<Token>,
    pub(super) is_unanswered: bool,
}

codec! { struct Turn { number, token, previous, is_unanswered } }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Offline,
    SignedOut,
    Server,
}

codec! { enum Failure { 0 => Offline, 1 => SignedOut, 2 => Server } }

impl Contact {
    /// `None` for a store that has never asked for a device number.
    pub fn find(view: &mut View) -> Ruling<Option<Self>> {
        let key = header::key();
        Ok(view.additions::<Header>(key)?.get(Feature::CONTACT, key)?)
    }

    pub fn get(view: &mut View) -> Ruling<Self> {
        Ok(Self::find(view)?.unwrap_or_default())
    }

    pub(super) fn save(&self, view: &mut View) -> Ruling<()> {
        view.set_addition::<Header>(header::key(), Feature::CONTACT, Some(self))
    }

    /// Draws a new turn, and with the first a new claim.
    pub(super) fn take_turn(&mut self, view: &mut View) {
        let is_first = self.turn.number == 0;
        if is_first {
            self.claim = new_token(view);
        }
        self.turn = Turn {
            number: self.turn.number + 1,
            token: new_token(view),
            previous: (!is_first).then_some(self.turn.token),
            is_unanswered: true,
        };
    }

    pub(super) fn start_new_log(&mut self, view: &mut View) {
        self.log = new_token(view);
        (self.received, self.reported, self.inherited) = (0, 0, 0);
    }
}

/// Stops the store from drawing under its number, which another store may be using, and has the next
/// exchange ask for a new one. `is_copy` says that the other store is this one's original.
pub(crate) fn give_up_number(view: &mut View, is_copy: bool) -> Ruling<()> {
    let Some(mut contact) = Contact::find(view)? else {
        return Ok(());
    };
    if let Some(mut tie) = tie::get(view)?.filter(|tie| tie.standing != Standing::Unnumbered) {
        contact.copy_of = is_copy.then_some(tie.device).or(contact.copy_of);
        tie.standing = Standing::Unnumbered;
        tie::put(view, &tie)?;
    }
    (contact.device, contact.turn) = (None, Turn::default());
    view.notify(Notice::Header);
    contact.save(view)
}

fn new_token(view: &mut View) -> Token {
    [view.random(), view.random()]
}
