//! The header holds the store's format and identity. Its additions hold other facts that every
//! transaction must know. The header lies in the head, so reading or changing it costs no extra request.

use std::rc::Rc;
use std::sync::LazyLock;

use super::additions::Additions;
use super::codec::{codec, decode, encode};
use super::feature::{Binds, Build, Feature};
use super::kind;
use super::notice::Notice;
use super::record::damaged;
use crate::engine::{Code, Error, Key, Record, Ruling, Scan, SessionId, View};

/// The format that this build writes, and the highest that it reads.
pub const FORMAT: u32 = 3;

#[derive(Clone)]
pub struct Header {
    /// This field comes first in every version of the stored format, so that any release can read it.
    pub format: u32,
    pub store_id: String,
    pub creation: Creation,
    /// Whether the definitions' record has been written. Without this flag, a store that had lost that
    /// record would look like one that had never been used.
    pub has_definitions: bool,
}

codec! { struct Header { format, store_id, creation, has_definitions } }

impl Record for Header {}

/// How far `onCreate` has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Creation {
    Finished,
    RunningIn(SessionId),
    /// `onCreate` threw or its session ended, so the next `open` runs it again.
    Abandoned,
    /// An `open` with no `onCreate` made the store. A later `open` that has an `onCreate` runs it,
    /// unless the store has a counter by then.
    Skipped,
}

codec! { enum Creation { 0 => Finished, 1 => RunningIn(value), 2 => Abandoned, 3 => Skipped } }

/// What a handle must find in the header before any of its calls runs.
#[derive(Clone, Debug)]
pub struct Admission {
    pub store_id: String,
    /// The random token of the latest sign-out before the handle opened.
    pub last_sign_out: Option<u64>,
    /// Set while the handle runs `onCreate`.
    pub creator: Option<SessionId>,
    pub build: Build,
}

pub enum Opened {
    Admitted(Admission),
    /// Another session is running `onCreate`, and this one must wait for it.
    WaitFor(SessionId),
}

pub fn key() -> &'static Key {
    static KEY: LazyLock<Key> = LazyLock::new(|| Key::new(kind::HEAD));
    &KEY
}

pub fn get(view: &mut View) -> Ruling<Rc<Header>> {
    Ok(find(view)?.ok_or_else(lost)?)
}

pub fn lost() -> Error {
    let message = "The store was wiped or destroyed. Open it again, which runs onCreate.";
    Error::new(Code::StoreLost, message)
}

const SIGNED_OUT: &str = "The store has been closed everywhere.";

pub fn signed_out() -> Error {
    Error::new(Code::Closed, SIGNED_OUT)
}

pub fn is_signed_out(error: &Error) -> bool {
    error.code == Code::Closed && error.message == SIGNED_OUT
}

/// The admission of a handle that opens the store as it stands, and does not run `onCreate`.
pub fn present_admission(view: &mut View) -> Ruling<Admission> {
    Ok(Admission {
        store_id: get(view)?.store_id.clone(),
        last_sign_out: last_sign_out(view)?,
        creator: None,
        build: Build::THIS,
    })
}

pub fn admit(view: &mut View, admission: &Admission) -> Ruling<()> {
    let header = get(view)?;
    if header.store_id != admission.store_id {
        return Err(lost().into());
    }
    check_features(&view.additions_under(key()), admission.build)?;
    if last_sign_out(view)? != admission.last_sign_out {
        return Err(signed_out().into());
    }
    if admission
        .creator
        .is_some_and(|creator| header.creation != Creation::RunningIn(creator))
    {
        let message =
            "This tab went silent during onCreate and lost its turn. Open the store again.";
        return Err(Error::new(Code::Aborted, message).into());
    }
    Ok(())
}

/// The only rule that creates a store. It scans before it writes, so it must be alone in its cohort.
pub fn open(view: &mut View, new_store_id: &str, has_on_create: bool) -> Ruling<Opened> {
    open_as(view, Build::THIS, new_store_id, has_on_create)
}

pub fn open_as(
    view: &mut View,
    build: Build,
    new_store_id: &str,
    has_on_create: bool,
) -> Ruling<Opened> {
    let found = find(view)?;
    check_features(&view.additions_under(key()), build)?;
    let mut header = match &found {
        Some(header) => Header::clone(header),
        None => create(new_store_id, has_on_create),
    };
    if found.is_some() && !view.has_stored_head() {
        // Writing the header raises the format, which shuts out the tabs of earlier releases.
        view.put(key().clone(), header.clone());
        view.notify(Notice::Header);
    }
    let creator = match header.creation {
        Creation::RunningIn(session) => return Ok(Opened::WaitFor(session)),
        Creation::Abandoned if has_on_create => Some(view.session()),
        Creation::Skipped if has_on_create && !has_counters(view)? => Some(view.session()),
        _ => None,
    };
    let admission = Admission {
        store_id: header.store_id.clone(),
        last_sign_out: last_sign_out(view)?,
        creator,
        build,
    };
    if found.is_none() || creator.is_some() {
        header.creation = creator.map_or(header.creation, Creation::RunningIn);
        view.put(key().clone(), header);
    }
    Ok(Opened::Admitted(admission))
}

/// Ends `onCreate`, if `session` is running it.
pub fn end_creation(view: &mut View, session: SessionId, outcome: Creation) -> Ruling<()> {
    let header = get(view)?;
    if header.creation == Creation::RunningIn(session) {
        view.put(
            key().clone(),
            Header {
                creation: outcome,
                ..Header::clone(&header)
            },
        );
        view.notify(Notice::Header);
    }
    Ok(())
}

/// Lists `feature` in the header if some builds must know it. Any of those builds that lacks the feature
/// then refuses the store.
pub fn use_feature(view: &mut View, feature: Feature) -> Ruling<()> {
    get(view)?;
    let mut binding = binding_features(&view.additions_under(key()))?;
    if feature.binds() != Binds::Nobody && !binding.contains(&feature) {
        binding.push(feature);
        view.edit_additions::<Header>(key(), |additions| {
            additions.insert(Feature::BINDING, encode(&binding))
        })?;
        view.notify(Notice::Header);
    }
    Ok(())
}

/// The format of a head, or of a header in a backup. Fails if it is newer than this build's.
pub fn format_of(body: &[u8]) -> Result<u32, Error> {
    match decode(body).ok_or_else(|| damaged(key()))? {
        format @ ..=FORMAT => Ok(format),
        format => Err(too_new("format", format)),
    }
}

pub(crate) fn binding_features(additions: &Additions) -> Result<Vec<Feature>, Error> {
    Ok(additions.get(Feature::BINDING, key())?.unwrap_or_default())
}

pub(crate) fn check_features(additions: &Additions, build: Build) -> Result<(), Error> {
    let binding = binding_features(additions)?;
    match binding.into_iter().find(|&feature| build.lacks(feature)) {
        Some(feature) => Err(too_new("feature", feature.number())),
        None => Ok(()),
    }
}

/// Gives the header, or `None` if the store is empty. A store with records but no head is damaged: the
/// head held the latest counters, so going on from the remaining records would repeat numbers.
fn find(view: &mut View) -> Ruling<Option<Rc<Header>>> {
    view.check_head()?;
    if let Some(header) = view.get(key())? {
        return Ok(Some(header));
    }
    let records = Scan {
        upper: Key::new(kind::FAREWELL),
        keys_only: true,
        ..Scan::prefix(Key::new(""), 2)
    };
    let hits = view.scan(records)?;
    match hits.iter().all(|hit| hit.key.is_of_kind(kind::BALLAST)) {
        true => Ok(None),
        false => Err(damaged(key()).into()),
    }
}

/// The header must have been read.
fn last_sign_out(view: &View) -> Result<Option<u64>, Error> {
    view.additions_under(key()).get(Feature::SIGN_OUT, key())
}

fn has_counters(view: &mut View) -> Ruling<bool> {
    let firsts = [kind::SEQUENCE, kind::SERIES, kind::CHAIN].map(|kind| {
        view.scan(Scan {
            keys_only: true,
            ..Scan::prefix(Key::new(kind), 1)
        })
    });
    firsts
        .into_iter()
        .try_fold(false, |has_any, hits| Ok(!hits?.is_empty() || has_any))
}

fn too_new(noun: &str, number: u32) -> Error {
    let message = format!(
        "The store has {noun} {number}, which this version of Counterfoil does not know. Reload \
         the page to get the newer version."
    );
    Error::new(Code::NewerFormat, message)
}

fn create(store_id: &str, has_on_create: bool) -> Header {
    let creation = if has_on_create {
        Creation::Abandoned
    } else {
        Creation::Skipped
    };
    Header {
        format: FORMAT,
        store_id: store_id.into(),
        creation,
        has_definitions: false,
    }
}
