//! Listing jobs. The rule first makes due jobs ready, so it may write.

use std::fmt;
use std::rc::Rc;

use super::limits::SEARCHED_AT_ONCE;
use super::read::caught_up;
use super::state::job::{Card, Job, JobState};
use super::state::root::{Index, Queue};
use super::state::set::{Member, insert_in_order};
use super::{Progress, Spec};
use crate::engine::limits::MAX_SAFE_INTEGER;
use crate::engine::{Error, Ruling, View};

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub state: Option<JobState>,
    /// Lists every unfinished job, in place of one `state`.
    pub only_unfinished: bool,
    pub group: Option<Rc<str>>,
    pub after: Option<Cursor>,
    pub reverse: bool,
    pub limit: usize,
}

/// With `group` or `only_unfinished`, a page may be short though more jobs follow, because one
/// call searches only so far.
#[derive(Clone)]
pub struct Page {
    pub jobs: Vec<Job>,
    pub next: Option<Cursor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor(Member);

pub fn list(view: &mut View, spec: &Spec, listing: &Listing) -> Ruling<Progress<Page>> {
    let Some(mut queue) = caught_up(view, spec)? else {
        return Ok(Progress::CatchingUp);
    };
    let (members, mut next) = queue.searched(listing)?;
    members.iter().for_each(|member| queue.want_card(member.id));
    let (mut cards, mut last) = (Vec::new(), None);
    for member in members {
        let card = queue.card(member.id)?;
        if !listing.matches(&card) {
            continue;
        }
        if cards.len() == listing.limit {
            next = last;
            break;
        }
        queue.want_parents(member.id, &card);
        cards.push((member.id, card));
        last = Some(member);
    }
    let jobs = cards
        .iter()
        .map(|(id, card)| queue.job_of(*id, card))
        .collect::<Ruling<_>>()?;
    let next = next.map(Cursor);
    queue.save(Progress::Done(Page { jobs, next }))
}

impl Listing {
    fn matches(&self, card: &Card) -> bool {
        (self.group.is_none() || self.group == card.group)
            && self.state.is_none_or(|state| state == card.state)
    }
}

impl Cursor {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let safe = -MAX_SAFE_INTEGER..=MAX_SAFE_INTEGER;
        let number = |text: &str| text.parse().ok().filter(|number| safe.contains(number));
        let parts = text
            .strip_prefix("job:")
            .and_then(|rest| rest.split_once(':'));
        let member = parts.and_then(|(rank, id)| {
            Some(Member {
                rank: number(rank)?,
                id: number(id)?,
            })
        });
        let message = "options.after must be the `next` of an earlier page of this list.";
        member.map(Self).ok_or_else(|| Error::invalid(message))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "job:{}:{}", self.0.rank, self.0.id)
    }
}

impl Queue<'_, '_> {
    /// The jobs that may match, and the last one searched if others follow it.
    fn searched(&mut self, listing: &Listing) -> Ruling<(Vec<Member>, Option<Member>)> {
        let is_filtered = listing.only_unfinished || listing.group.is_some();
        let span = listing
            .limit
            .max(if is_filtered { SEARCHED_AT_ONCE } else { 1 });
        // One extra job is read, to tell whether more follow.
        let mut members = self.candidates_of(listing, span + 1)?;
        let last = members.get(span).and(members.get(span - 1)).copied();
        members.truncate(span);
        if listing.only_unfinished && listing.group.is_none() {
            let finished = self.with_finished(Vec::new(), listing, span)?;
            members.retain(|member| finished.binary_search(member).is_err());
        }
        Ok((members, last))
    }

    /// At least the first `count` jobs that may match, in the list's order.
    fn candidates_of(&mut self, listing: &Listing, count: usize) -> Ruling<Vec<Member>> {
        let (after, reverse) = (listing.after.map(|after| after.0), listing.reverse);
        let mut members = Vec::new();
        if listing.group.is_some() {
            let after = after.map(|after| after.id);
            for member in self.group_members(&listing.group, after, reverse, count)? {
                insert_in_order(&mut members, member);
            }
            // A finished job is no longer in its group's record, and only its card names the group. So
            // every finished job is a candidate.
            if !listing.only_unfinished && listing.state.is_none_or(JobState::is_finished) {
                members = self.with_finished(members, listing, count)?;
            }
        } else if let Some(index) = listing.state.map_or(Some(Index::Kept), Index::of) {
            return self.members(index, after, reverse, count);
        } else {
            members.extend(
                self.root
                    .running
                    .iter()
                    .map(|running| Member::unranked(running.id)),
            );
            members.retain(|&member| {
                after.is_none_or(|after| member != after && (member < after) == reverse)
            });
        }
        if reverse {
            members.reverse();
        }
        Ok(members)
    }

    /// Adds the listing's next `count` done jobs and next `count` cancelled jobs to
    /// `members`, which is sorted by id.
    fn with_finished(
        &mut self,
        mut members: Vec<Member>,
        listing: &Listing,
        count: usize,
    ) -> Ruling<Vec<Member>> {
        let after = listing.after.map(|after| after.0);
        for index in [Index::Done, Index::Cancelled] {
            for member in self.members(index, after, listing.reverse, count)? {
                insert_in_order(&mut members, member);
            }
        }
        Ok(members)
    }
}
