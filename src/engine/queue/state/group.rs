//! A group's jobs run in order, and one member at a time has the *turn*: the first running member, or
//! else the unfinished one with the lowest id. Every other member is blocked, dead, or running in the
//! same batch as the one that has the turn.

use std::rc::Rc;

use super::job::{Card, JobState};
use super::root::Queue;
use super::set::{Member, Set};
use crate::engine::store::codec::codec;
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::{Error, Record, Ruling};

#[derive(Clone, Default)]
struct Group {
    unfinished: Set,
    turn: Option<i64>,
}

codec! { struct Group { unfinished, turn } }

impl Record for Group {}

impl Queue<'_, '_> {
    /// Gives a state to a job that is new or has just left its state. The job enters `ending` if one is
    /// given, and otherwise waits to run.
    pub fn place(&mut self, id: i64, mut card: Card, ending: Option<JobState>) -> Ruling<()> {
        let Some(name) = &card.group else {
            return match ending {
                Some(state) => self.enter(id, card, state),
                None => self.schedule(id, card),
            };
        };
        let key = self.key(kind::GROUP).text(name);
        let mut group = self.view.copy_or_default::<Group>(&key)?;
        let is_unfinished = !ending.is_some_and(JobState::is_finished);
        let is_changed =
            self.toggle_in(&mut group.unfinished, Member::unranked(id), is_unfinished)?;
        // A job that finishes must be in its group's record. If that record is lost, report it, or the
        // group's other jobs would stay blocked with no explanation.
        if !is_changed && !is_unfinished {
            return Err(damaged(&key).into());
        }

        let before = group.turn;
        let follower = card.flow.follower.take();
        if ending != Some(JobState::Done) {
            self.send_back(follower, ending == Some(JobState::Cancelled))?;
        } else if before != Some(id) {
            return Err(Error::invalid(format!(
                "Job {id} cannot complete before those ahead of it in its group."
            ))
            .into());
        }
        let is_running = |id: &i64| self.root.holder(*id).is_some();
        let running = before.filter(is_running).or(follower.filter(is_running));
        group.turn = running.or(group.unfinished.first().map(|first| first.id));
        match ending {
            None if group.turn == Some(id) => self.schedule(id, card)?,
            _ => self.enter(id, card, ending.unwrap_or(JobState::Blocked))?,
        }
        if group.turn != before {
            for other in [before, group.turn]
                .into_iter()
                .flatten()
                .filter(|&other| other != id)
            {
                self.set_turn(other, group.turn == Some(other))?;
            }
        }
        match group.turn {
            Some(_) => self.view.put(key, group),
            None => self.view.delete(key),
        }
        Ok(())
    }

    /// Makes a job that has no group the first of a new one, and gives the group's name.
    pub fn begin_group(&mut self, id: i64, mut card: Card, mut name: String) -> Ruling<Rc<str>> {
        // The app may already have a group of this name, where this job could not go first.
        // So find an unused name.
        while self
            .view
            .envelope(&self.key(kind::GROUP).text(&name))?
            .is_some()
        {
            name.push('+');
        }
        if !card.state.is_finished() {
            let mut unfinished = Set::default();
            self.toggle_in(&mut unfinished, Member::unranked(id), true)?;
            let turn = Some(id);
            self.view.put(
                self.key(kind::GROUP).text(&name),
                Group { unfinished, turn },
            );
        }
        let name: Rc<str> = name.into();
        card.group = Some(name.clone());
        self.put_card(id, Some(card)).map(|()| name)
    }

    pub fn want_group(&mut self, name: Option<&str>) {
        if let Some(name) = name {
            self.view.want_unlikely(&self.key(kind::GROUP).text(name));
        }
    }

    /// The group's unfinished jobs beyond the id `after`.
    pub fn group_members(
        &mut self,
        name: &Option<Rc<str>>,
        after: Option<i64>,
        reverse: bool,
        limit: usize,
    ) -> Ruling<Vec<Member>> {
        let Some(name) = name else {
            return Ok(Vec::new());
        };
        let key = self.key(kind::GROUP).text(name);
        let group = self.view.get::<Group>(&key)?.unwrap_or_default();
        self.members_of(
            &group.unfinished,
            after.map(Member::unranked),
            reverse,
            limit,
        )
    }

    fn set_turn(&mut self, id: i64, has_turn: bool) -> Ruling<()> {
        let card = self.card(id)?;
        if matches!(card.state, JobState::Dead | JobState::Running) {
            return Ok(());
        }
        self.leave(id, &card)?;
        if has_turn {
            self.schedule(id, card)
        } else {
            self.enter(id, card, JobState::Blocked)
        }
    }
}
