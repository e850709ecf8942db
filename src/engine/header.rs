//! The header: the store's format, identity and definitions. Every transaction reads it.

use std::rc::Rc;

use super::codec::{Codec, codec, decode, encode};
use super::key::kind;
use super::notice::Notice;
use super::record::damaged;
use super::{Code, Error, Key, Record, Scan, SessionId, Step, Tx, limits};

pub const FORMAT: u32 = 1;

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
}

codec! { enum Creation { 0 => Finished, 1 => RunningIn(value), 2 => Abandoned } }

#[derive(Clone)]
pub struct Definition {
    pub kind: Kind,
    pub name: String,
    /// Decoded only by the calls that need it.
    body: Vec<u8>,
}

codec! { struct Definition { kind, name, body } }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Sequence,
    Series,
    Queue,
}

codec! { enum Kind { 0 => Sequence, 1 => Series, 2 => Queue } }

/// What a handle must find in the header before any of its calls runs.
#[derive(Clone, Debug)]
pub struct Pass {
    pub store_id: String,
    /// Set while the handle runs `onCreate`.
    pub creator: Option<SessionId>,
}

pub enum Opened {
    Admitted(Pass),
    /// That session is running `onCreate`.
    WaitFor(SessionId),
}

pub fn key() -> Key {
    Key::new(kind::HEADER)
}

pub fn get(tx: &mut Tx) -> Step<Rc<Header>> {
    Ok(find(tx)?.ok_or_else(lost)?)
}

pub fn lost() -> Error {
    let message = "The store was wiped or destroyed. Open it again, which runs onCreate.";
    Error::new(Code::StoreLost, message)
}

pub fn admit(tx: &mut Tx, pass: &Pass) -> Step<()> {
    let header = get(tx)?;
    if header.store_id != pass.store_id {
        return Err(lost().into());
    }
    if pass
        .creator
        .is_some_and(|creator| header.creation != Creation::RunningIn(creator))
    {
        let message =
            "This tab went silent during onCreate and lost its turn. Open the store again.";
        return Err(Error::new(Code::Aborted, message).into());
    }
    Ok(())
}

/// The only rule that creates a store. It scans before it writes, so it must be alone in its batch.
pub fn open(tx: &mut Tx, new_store_id: &str, has_on_create: bool) -> Step<Opened> {
    let found = find(tx)?;
    let mut header = match &found {
        Some(header) => Header::clone(header),
        None => create(tx, new_store_id, has_on_create)?,
    };
    let creator = match header.creation {
        Creation::RunningIn(session) => return Ok(Opened::WaitFor(session)),
        Creation::Abandoned if has_on_create => Some(tx.session()),
        _ => None,
    };
    let pass = Pass {
        store_id: header.store_id.clone(),
        creator,
    };
    if found.is_none() || creator.is_some() {
        header.creation = creator.map_or(header.creation, Creation::RunningIn);
        tx.put(key(), header);
    }
    Ok(Opened::Admitted(pass))
}

/// Ends `onCreate`, if `session` is running it.
pub fn end_creation(tx: &mut Tx, session: SessionId, outcome: Creation) -> Step<()> {
    let header = get(tx)?;
    if header.creation == Creation::RunningIn(session) {
        tx.put(
            key(),
            Header {
                creation: outcome,
                ..Header::clone(&header)
            },
        );
        tx.notify(Notice::Header);
    }
    Ok(())
}

/// Stores or replaces a definition.
pub fn define<T: Codec>(tx: &mut Tx, kind: Kind, name: &str, body: &T) -> Step<()> {
    store_definition(
        tx,
        Definition {
            kind,
            name: name.into(),
            body: encode(body),
        },
    )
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
        decode(&self.body).ok_or_else(|| damaged(&key()))
    }

    /// For comparing with a handle's own encoded definition, which is cheaper than decoding.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }
}

fn find(tx: &mut Tx) -> Step<Option<Rc<Header>>> {
    let key = key();
    let Some(entry) = tx.entry(&key)? else {
        return Ok(None);
    };
    if !entry.is_decoded() {
        let format: u32 = entry.decode_start(&key)?;
        if format > FORMAT {
            let message = format!(
                "The store has format {format}, and this version of Counterfoil reads format \
                 {FORMAT}. Reload the page to get the newer version."
            );
            return Err(Error::new(Code::NewerFormat, message).into());
        }
    }
    Ok(Some(entry.read(&key)?))
}

fn create(tx: &mut Tx, store_id: &str, has_on_create: bool) -> Step<Header> {
    // A new header over old records would forget their definitions.
    let records = Scan {
        upper: Key::new(kind::FAREWELL),
        keys_only: true,
        ..Scan::prefix(Key::new(""), 2)
    };
    if tx
        .scan(records)?
        .iter()
        .any(|row| row.key != Key::new(kind::BALLAST))
    {
        return Err(damaged(&key()).into());
    }
    let creation = if has_on_create {
        Creation::Abandoned
    } else {
        Creation::Finished
    };
    Ok(Header {
        format: FORMAT,
        store_id: store_id.into(),
        creation,
        definitions: Vec::new(),
    })
}

fn store_definition(tx: &mut Tx, definition: Definition) -> Step<()> {
    let mut header = Header::clone(&*get(tx)?);
    let is_same =
        |known: &&mut Definition| known.kind == definition.kind && known.name == definition.name;
    let count = header.definitions.len();
    match header.definitions.iter_mut().find(is_same) {
        Some(known) => *known = definition,
        None if count < limits::DEFINITIONS => header.definitions.push(definition),
        None => {
            let message = format!("A store holds at most {count} sequences, series and queues.");
            return Err(Error::new(Code::LimitExceeded, message).into());
        }
    }
    tx.put(key(), header);
    Ok(())
}
