//! The three causes for which a queue gives out no jobs, and how each of them ends.
//!
//! A queue that a server has signed out still gives out one job now and then: a *probe*. A probe
//! that gets through ends the pause, so the queue starts again with no call from the app.

use super::Spec;
use super::limits::{PROBE_CHOICES, SHORTEST_PROBE_WAIT_MS};
use super::state::root::Queue;
use crate::engine::store::codec::codec;
use crate::engine::{Ruling, View};

/// Stands for the end of a pause that only `resume` ends.
const UNTIL_RESUMED: i64 = i64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PauseCause {
    Asked,
    SignedOut,
    RateLimited,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pause {
    /// If the queue is paused for several causes, this is the first in the order of [`PauseCause`].
    pub cause: PauseCause,
    /// When a job will next be tried, by the device's clock. `None` if only `resume` ends the pause.
    pub until_ms: Option<i64>,
}

/// The pauses that a server's answers caused, as stored in a queue's root. Times are on the
/// queue's clock.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct ServerPauses {
    signed_out: Option<SignedOut>,
    /// Claims up to this token began before the latest sign-in, so a 401 for one of them does
    /// not pause the queue.
    stale_through_token: i64,
    rate_limited_until_ms: Option<i64>,
    /// The job that last met a rate limit, until it is claimed again.
    rate_limited_id: Option<i64>,
}

codec! { struct ServerPauses { signed_out, stale_through_token, rate_limited_until_ms, rate_limited_id } }

#[derive(Clone, Copy, PartialEq, Eq)]
struct SignedOut {
    /// The last token before the pause. Every later claim is a probe.
    since_token: i64,
    /// Probes since the pause began, or since a worker last started.
    probes: i64,
    next_probe_ms: i64,
    is_reported: bool,
}

codec! { struct SignedOut { since_token, probes, next_probe_ms, is_reported } }

/// A pause never shortens one that is in force.
pub fn pause(view: &mut View, spec: &Spec, for_ms: Option<i64>) -> Ruling<()> {
    let mut queue = Queue::load(view, spec)?;
    let until_ms = for_ms.map_or(UNTIL_RESUMED, |for_ms| {
        queue.now_ms().saturating_add(for_ms)
    });
    queue.edit().paused_until_ms = queue.root.paused_until_ms.max(Some(until_ms));
    queue.save(())
}

/// Ends every pause. A request that is already under way cannot sign the queue out again.
pub fn resume(view: &mut View, spec: &Spec) -> Ruling<()> {
    let mut queue = Queue::load(view, spec)?;
    if queue.root.paused_until_ms.is_some() || queue.current_pause().is_some() {
        let root = queue.edit();
        root.paused_until_ms = None;
        (root.pauses.signed_out, root.pauses.rate_limited_until_ms) = (None, None);
        queue.wake_claimers();
    }
    if !queue.root.running.is_empty() {
        queue.edit().pauses.stale_through_token = queue.root.last_token;
    }
    queue.save(())
}

pub fn is_paused(view: &mut View, spec: &Spec) -> Ruling<bool> {
    let queue = Queue::load(view, spec)?;
    let is_paused = queue.current_pause().is_some();
    queue.save(is_paused)
}

/// Makes a signed-out queue's next probe due at once. A worker calls this when it starts, since the user
/// may just have signed in and reloaded the page.
pub fn hasten_probe(view: &mut View, spec: &Spec) -> Ruling<()> {
    let mut queue = Queue::load(view, spec)?;
    if let Some(signed_out) = queue.root.pauses.signed_out {
        queue.edit().pauses.signed_out = Some(SignedOut {
            probes: 0,
            next_probe_ms: queue.now_ms(),
            is_reported: false,
            ..signed_out
        });
        queue.wake_claimers();
    }
    queue.save(())
}

impl PauseCause {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Asked => "asked",
            Self::SignedOut => "signedOut",
            Self::RateLimited => "rateLimited",
        }
    }
}

impl Queue<'_, '_> {
    pub fn current_pause(&self) -> Option<Pause> {
        let (now_ms, pauses) = (self.now_ms(), self.root.pauses);
        let in_force = |until_ms: Option<i64>| until_ms.filter(|&until_ms| until_ms > now_ms);
        let probe_ms = pauses.signed_out.map(|out| out.next_probe_ms.max(now_ms));
        let ends_ms = [
            (PauseCause::Asked, in_force(self.root.paused_until_ms)),
            (PauseCause::SignedOut, probe_ms),
            (
                PauseCause::RateLimited,
                in_force(pauses.rate_limited_until_ms),
            ),
        ];
        let (cause, _) = *ends_ms.iter().find(|(_, end_ms)| end_ms.is_some())?;
        let last_end_ms = ends_ms.iter().filter_map(|(_, end_ms)| *end_ms).max()?;
        let until_ms =
            (last_end_ms != UNTIL_RESUMED).then(|| self.root.clock.to_device_ms(last_end_ms));
        Some(Pause { cause, until_ms })
    }

    /// When each timed pause ends, by the device's clock. Some of these times may have passed.
    pub fn pause_ends_ms(&self) -> impl Iterator<Item = i64> {
        let asked_ms = self
            .root
            .paused_until_ms
            .filter(|&end_ms| end_ms != UNTIL_RESUMED);
        let ends_ms = asked_ms
            .into_iter()
            .chain(self.root.pauses.rate_limited_until_ms);
        ends_ms.map(|end_ms| self.root.clock.to_device_ms(end_ms))
    }

    /// The pause that stops a claim from taking any job. Gives `None` if a probe is due and
    /// no other is running.
    pub fn barring_pause(&self) -> Option<Pause> {
        let is_probing = self
            .root
            .running
            .iter()
            .any(|running| self.is_probe(running.token));
        self.current_pause()
            .filter(|pause| is_probing || pause.until_ms != Some(self.view.now()))
    }

    pub fn is_signed_out(&self) -> bool {
        self.root.pauses.signed_out.is_some()
    }

    /// How many ready jobs [`Self::choose_ready`] needs to see, to choose `count` of them.
    pub fn choices_for(&self, count: usize) -> usize {
        match self.is_signed_out() {
            true => PROBE_CHOICES,
            false => count + usize::from(self.root.pauses.rate_limited_id.is_some()),
        }
    }

    /// Chooses among the first ready jobs, so that one which a server always turns away cannot keep
    /// the others from being tried. Probes take turns, and a job that met a rate limit goes last.
    pub fn choose_ready(&self, mut ids: Vec<i64>, count: usize) -> Vec<i64> {
        let pauses = self.root.pauses;
        if let Some(signed_out) = pauses.signed_out {
            let turn = signed_out.probes as usize % ids.len().max(1);
            ids.rotate_left(turn);
        } else if ids.len() > count {
            ids.retain(|&id| Some(id) != pauses.rate_limited_id);
        }
        ids.truncate(count);
        ids
    }

    /// Notes that a job was claimed. If it is a probe, the next probe is scheduled now, so that the
    /// backoff applies however this one ends.
    pub fn note_claim(&mut self, id: i64) {
        self.edit()
            .pauses
            .rate_limited_id
            .take_if(|limited| *limited == id);
        if let Some(mut signed_out) = self.root.pauses.signed_out {
            signed_out.probes = signed_out.probes.saturating_add(1);
            signed_out.next_probe_ms = self.next_probe_ms(signed_out.probes);
            self.edit().pauses.signed_out = Some(signed_out);
        }
    }

    /// Ends a signed-out pause if the claim that got through is a probe.
    pub fn note_success(&mut self, token: i64) {
        if self.is_probe(token) {
            let pauses = &mut self.edit().pauses;
            (pauses.signed_out, pauses.stale_through_token) = (None, token - 1);
            self.wake_claimers();
        }
    }

    pub fn note_signed_out(&mut self, token: i64) {
        if token <= self.root.pauses.stale_through_token {
            return;
        }
        let signed_out = match self.root.pauses.signed_out {
            Some(known) if known.is_reported || !self.is_probe(token) => return,
            Some(known) => SignedOut {
                is_reported: true,
                ..known
            },
            None => SignedOut {
                since_token: self.root.last_token,
                probes: 0,
                next_probe_ms: self.next_probe_ms(0),
                is_reported: true,
            },
        };
        self.edit().pauses.signed_out = Some(signed_out);
        self.report_stall(format!(
            "The queue \"{}\" is paused, because its server says that the user is signed out. \
             One job is tried now and then, and the first to get through ends the pause.",
            self.name
        ));
    }

    pub fn note_rate_limit(&mut self, id: i64, for_ms: i64) {
        let until_ms = self.now_ms().saturating_add(for_ms);
        let pauses = &mut self.edit().pauses;
        pauses.rate_limited_until_ms = pauses.rate_limited_until_ms.max(Some(until_ms));
        pauses.rate_limited_id = Some(id);
    }

    /// The pauses to store, with the fields that no longer matter cleared. Gives `None` if
    /// nothing is left.
    pub fn pauses_to_store(&self) -> Option<ServerPauses> {
        let mut pauses = self.root.pauses;
        let mut tokens = self.root.running.iter().map(|running| running.token);
        if tokens.all(|token| token > pauses.stale_through_token) {
            pauses.stale_through_token = 0;
        }
        pauses
            .rate_limited_until_ms
            .take_if(|until_ms| *until_ms <= self.now_ms());
        (pauses != ServerPauses::default()).then_some(pauses)
    }

    fn is_probe(&self, token: i64) -> bool {
        let signed_out = self.root.pauses.signed_out;
        signed_out.is_some_and(|signed_out| token > signed_out.since_token)
    }

    fn next_probe_ms(&mut self, probes: i64) -> i64 {
        let wait_ms = self
            .root
            .options
            .backoff_ms(probes.saturating_add(1), self.view.random());
        self.now_ms()
            .saturating_add(wait_ms.max(SHORTEST_PROBE_WAIT_MS))
    }
}
