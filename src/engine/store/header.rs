//! The header: the store's format, identity and definitions. Every transaction reads it.

use std::rc::Rc;
use std::sync::LazyLock;

use super::additions::Additions;
use super::codec::{Codec, Reader, codec, decode, encode};
use super::feature::{Binds, Build, Feature};
use super::journal;
use super::key::kind;
use super::notice::Notice;
use super::record::{Envelope, damaged};
use crate::engine::{Code, Error, Key, Record, Ruling, Scan, SessionId, View, limits};

/// A store has this format until it uses something newer, so the first release can still open it.
pub const FIRST_FORMAT: u32 = 1;
/// The highest that this build reads.
pub const FORMAT: u32 = 2;

#[derive(Clone)]
pub struct Header {
    /// First in every format, so that any release can read it.
    pub format: u32,
    pub store_id: String,
    pub creation: Creation,
    pub definitions: Vec<Definition>,
}

codec! { struct Header { format, store_id, creation, definitions } }

impl Record for Header {
    const STAMPED: bool = true;
}

/// How far `onCreate` has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Creation {
    Finished,
    RunningIn(SessionId),
    /// It threw or its session ended, so the next `open` runs it again.
    Abandoned,
    /// An `open` with no `onCreate` made the store. A later one runs its own, unless there is a counter.
    Skipped,
}

codec! { enum Creation { 0 => Finished, 1 => RunningIn(value), 2 => Abandoned, 3 => Skipped } }

#[derive(Clone)]
pub struct Definition {
    pub kind: Kind,
    pub name: String,
    /// The options, then their additions. Decoded only by the calls that need it.
    body: Vec<u8>,
}

codec! { struct Definition { kind, name, body } }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Sequence,
    Series,
    Queue,
    Chain,
    /// A later release's, which is kept and passed over.
    Unknown(u32),
}

impl Codec for Kind {
    fn write(&self, bytes: &mut Vec<u8>) {
        let number = match *self {
            Self::Sequence => 0,
            Self::Series => 1,
            Self::Queue => 2,
            Self::Chain => 3,
            Self::Unknown(number) => number,
        };
        number.write(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        match u32::read(reader) {
            0 => Self::Sequence,
            1 => Self::Series,
            2 => Self::Queue,
            3 => Self::Chain,
            number => Self::Unknown(number),
        }
    }
}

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
    /// That session is running `onCreate`.
    WaitFor(SessionId),
}

/// Made once, since every rule looks at the header several times.
#[inline(never)]
pub fn key() -> &'static Key {
    static KEY: LazyLock<Key> = LazyLock::new(|| Key::new(kind::HEADER));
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
        None => create(view, new_store_id, has_on_create)?,
    };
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

/// Stores a definition, or replaces its options and keeps its additions.
pub fn define<T: Codec>(view: &mut View, kind: Kind, name: &str, options: &T) -> Ruling<()> {
    let additions = match get(view)?.definition(kind, name) {
        Some(stored) => stored.additions::<T>()?,
        None => Additions::default(),
    };
    define_with(view, kind, name, options, &additions)
}

/// `additions` must have begun as those of the stored definition, if there is one.
pub fn define_with<T: Codec>(
    view: &mut View,
    kind: Kind,
    name: &str,
    options: &T,
    additions: &Additions,
) -> Ruling<()> {
    let mut body = encode(options);
    additions.write_if_any(&mut body);
    let name = name.into();
    store_definition(view, Definition { kind, name, body })
}

/// Raises the format, and shuts out the builds that `feature` binds and that do not know it.
pub fn use_feature(view: &mut View, feature: Feature) -> Ruling<()> {
    raise_format(view)?;
    let mut binding = binding_features(&view.additions_under(key()))?;
    if feature.binds() != Binds::Nobody && !binding.contains(&feature) {
        binding.push(feature);
        edit_additions(view, &|additions| {
            additions.insert(Feature::BINDING, encode(&binding))
        })?;
        view.notify(Notice::Header);
    }
    Ok(())
}

/// Unlike [`View::set_addition`], this neither raises the format nor binds a build.
pub(crate) fn edit_additions(view: &mut View, edit: &dyn Fn(&mut Additions)) -> Ruling<()> {
    let (header, mut additions) = (get(view)?, view.additions_under(key()));
    edit(&mut additions);
    view.write(key().clone(), header, None, additions);
    Ok(())
}

/// Tells whether that changed it.
pub(crate) fn set_format(view: &mut View, format: u32) -> Ruling<bool> {
    let header = get(view)?;
    let differs = header.format != format;
    if differs {
        view.put(
            key().clone(),
            Header {
                format,
                ..Header::clone(&header)
            },
        );
    }
    Ok(differs)
}

/// Follows every rule, so that none can write a new kind of record into a store of format 1, or
/// write unseen by a backup.
pub(crate) fn cover_new_records(view: &mut View) -> Ruling<()> {
    if view.effects.writes.is_empty() {
        return Ok(());
    }
    let mut writes = view.effects.writes.iter();
    if writes.any(|(key, slot)| !key.is_of_first_format() && slot.envelope().is_some()) {
        raise_format(view)?;
    }
    journal::note_writes(view)
}

impl Header {
    pub fn definition(&self, kind: Kind, name: &str) -> Option<&Definition> {
        self.definitions
            .iter()
            .find(|known| known.kind == kind && known.name == name)
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Definition> {
        self.definitions
            .iter()
            .filter(move |known| known.kind == kind)
    }
}

impl Definition {
    pub fn read<T: Codec>(&self) -> Result<T, Error> {
        decode(&self.body).ok_or_else(|| damaged(key()))
    }

    /// `T` is the type of its options.
    pub fn additions<T: Codec>(&self) -> Result<Additions, Error> {
        let mut reader = Reader::new(&self.body);
        T::read(&mut reader);
        Additions::read_to_end(&mut reader).ok_or_else(|| damaged(key()))
    }

    /// They begin with the encoded options. Comparing those is cheaper than decoding.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }
}

fn find(view: &mut View) -> Ruling<Option<Rc<Header>>> {
    let envelope = view.envelope(key())?;
    Ok(envelope.as_deref().map(read).transpose()?)
}

pub(crate) fn read(envelope: &Envelope) -> Result<Rc<Header>, Error> {
    let key = key();
    if !envelope.is_decoded() {
        let format: u32 = envelope.decode_start(key)?;
        if format > FORMAT {
            return Err(too_new("format", format));
        }
    }
    envelope.read(key)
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
    Error::formatted(
        Code::NewerFormat,
        format_args!(
            "The store has {noun} {number}, which this version of Counterfoil does not know. Reload \
         the page to get the newer version."
        ),
    )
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

fn raise_format(view: &mut View) -> Ruling<()> {
    if set_format(view, FORMAT)? {
        view.notify(Notice::Header);
    }
    journal::keep_format(view)
}

fn create(view: &mut View, store_id: &str, has_on_create: bool) -> Ruling<Header> {
    // A new header over old records would forget their definitions.
    let records = Scan {
        upper: Key::new(kind::FAREWELL),
        keys_only: true,
        ..Scan::prefix(Key::new(""), 2)
    };
    if view
        .scan(records)?
        .iter()
        .any(|hit| hit.key != Key::new(kind::BALLAST))
    {
        return Err(damaged(key()).into());
    }
    let creation = if has_on_create {
        Creation::Abandoned
    } else {
        Creation::Skipped
    };
    Ok(Header {
        format: FIRST_FORMAT,
        store_id: store_id.into(),
        creation,
        definitions: Vec::new(),
    })
}

fn store_definition(view: &mut View, definition: Definition) -> Ruling<()> {
    if !matches!(definition.kind, Kind::Sequence | Kind::Series | Kind::Queue) {
        raise_format(view)?;
    }
    let mut header = Header::clone(&*get(view)?);
    let is_same =
        |known: &&mut Definition| known.kind == definition.kind && known.name == definition.name;
    let count = header.definitions.len();
    match header.definitions.iter_mut().find(is_same) {
        Some(known) => *known = definition,
        None if count < limits::DEFINITIONS => header.definitions.push(definition),
        None => {
            return Err(Error::formatted(
                Code::LimitExceeded,
                format_args!("A store holds at most {count} sequences, series, chains and queues."),
            )
            .into());
        }
    }
    view.put(key().clone(), header);
    Ok(())
}
