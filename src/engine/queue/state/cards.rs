//! Reading and writing the cards of a queue's jobs.

use std::rc::Rc;

use super::job::{self, Card, DECK_CARDS, Deck, Due, Job, JobState};
use super::root::{Index, Queue};
use super::set::Member;
use crate::engine::queue::Ticket;
use crate::engine::store::feature::Feature;
use crate::engine::store::header;
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::{Key, Ruling};

impl Queue<'_, '_> {
    pub fn deck_key(&self, id: i64) -> Key {
        self.job_key(kind::DECK, id / DECK_CARDS)
    }

    pub fn want_card(&mut self, id: i64) {
        self.view.want(&self.deck_key(id));
    }

    /// `None` for a job that never was, or is no longer kept.
    pub fn find_card(&mut self, id: i64) -> Ruling<Option<Card>> {
        if !(1..=self.root.last_id).contains(&id) || self.root.forgotten.contains(&id) {
            return Ok(None);
        }
        let card = self.stored_card(id)?;
        // A job that the queue still lists must have a card. If a lost deck were taken to mean a
        // finished job, `prune` would drop the job's document.
        let before = Some(Member::unranked(id - 1));
        if card.is_none() && self.members(Index::Kept, before, false, 1)? == [Member::unranked(id)]
        {
            return Err(damaged(&self.deck_key(id)).into());
        }
        Ok(card)
    }

    pub fn unfinished_card(&mut self, id: i64) -> Ruling<Option<Card>> {
        Ok(self.find_card(id)?.filter(|card| !card.state.is_finished()))
    }

    /// The card of a claimed job. Fails if the ticket's token is out of date, so that a holder whose
    /// claim was taken away can change nothing.
    pub fn held_card(&mut self, ticket: Ticket) -> Ruling<Card> {
        let holder = self.root.holder(ticket.id);
        if holder.is_none_or(|holder| holder.token != ticket.token) {
            return Err(ticket
                .lost("it was settled, cancelled, timed out or taken over")
                .into());
        }
        self.card(ticket.id)
    }

    pub fn card(&mut self, id: i64) -> Ruling<Card> {
        Ok(self
            .stored_card(id)?
            .ok_or_else(|| damaged(&self.deck_key(id)))?)
    }

    pub fn put_card(&mut self, id: i64, mut card: Option<Card>) -> Ruling<()> {
        if let Some(card) = &mut card {
            let flow = std::mem::take(&mut card.flow);
            card.additions.remove(Feature::WORKFLOWS);
            if flow.is_used() {
                card.additions.set(self.view, Feature::WORKFLOWS, &flow)?;
            }
        }
        let (key, index) = (self.deck_key(id), (id % DECK_CARDS) as usize);
        // The first card of a deck starts a new record, so there is nothing to read.
        let is_first_card = id > self.root.last_id && (index == 0 || id == 1);
        let mut deck = if is_first_card {
            Deck::default()
        } else {
            self.view.copy_or_default::<Deck>(&key)?
        };
        if deck.0.len() <= index {
            deck.0.resize(index + 1, None);
        }
        deck.0[index] = card.map(Rc::new);
        self.edit();
        if deck.0.iter().any(Option::is_some) {
            self.view.put(key, deck);
        } else {
            self.view.delete(key);
        }
        Ok(())
    }

    pub fn job_of(&mut self, id: i64, card: &Card) -> Ruling<Job> {
        let has_inputs = card.flow.parents.is_some() && card.flow.awaited.is_empty();
        let parents = has_inputs
            .then(|| self.parent_gates(id, card))
            .transpose()?;
        let payload = self.payload_records(id, card)?;
        let mut deferred = |kind, number| self.view.deferred(self.job_key(kind, number));
        let flow = &card.flow;
        Ok(Job {
            payload,
            last_error: card.has_error.then(|| deferred(kind::LAST_ERROR, id)),
            result: card.has_result.then(|| deferred(kind::RESULT, id)),
            progress: flow.has_progress.then(|| deferred(kind::PROGRESS, id)),
            inputs: parents.map(|gates| {
                gates
                    .iter()
                    .map(|&gate| deferred(kind::GATE_VALUE, gate))
                    .collect()
            }),
            id,
            uid: job::uid(self.root.salt, card, id),
            state: card.state,
            priority: card.priority,
            group: card.group.clone(),
            failures: card.failures,
            crashes: card.crashes,
            created_ms: card.created_ms,
            run_at_ms: self.run_at_ms(card),
        })
    }

    /// Gives a job a uid that no server has seen, for a new payload.
    pub fn renew_uid(&mut self, card: &mut Card) -> Ruling<()> {
        header::use_feature(self.view, Feature::WIDE_SALTS)?;
        card.salt = job::next_salt(card.salt, self.view.random());
        Ok(())
    }

    pub fn device_ms(&self, due: Due) -> Option<i64> {
        match due {
            Due::Now => None,
            Due::After(time_ms) => Some(self.root.clock.to_device_ms(time_ms)),
            Due::At(time_ms) => Some(time_ms),
        }
    }

    /// A job's `runAt`. A delay that ran out while the clock was far ahead is hidden once the clock
    /// is corrected, because it would seem to have ended before the job was added.
    fn run_at_ms(&self, card: &Card) -> Option<i64> {
        let time_ms = self.device_ms(card.due)?;
        let is_shown = match (card.state, card.due) {
            (JobState::Ready, _) => false,
            (_, Due::After(_)) => time_ms > self.view.now() || time_ms >= card.created_ms,
            _ => true,
        };
        is_shown.then_some(time_ms)
    }

    fn stored_card(&mut self, id: i64) -> Ruling<Option<Card>> {
        let key = self.deck_key(id);
        let deck = self.view.get::<Deck>(&key)?;
        let index = (id % DECK_CARDS) as usize;
        let Some(Some(stored)) = deck.as_ref().and_then(|deck| deck.0.get(index)) else {
            return Ok(None);
        };
        let mut card = Card::clone(stored);
        if let Some(flow) = card.additions.get(Feature::WORKFLOWS, &key)? {
            card.flow = flow;
        }
        Ok(Some(card))
    }
}
