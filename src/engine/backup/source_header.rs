//! The header and the definitions of the store that a backup was made of, and what a restored store
//! takes from them.

use std::rc::Rc;

use super::restoring::misshapen;
use crate::engine::store::additions::Additions;
use crate::engine::store::definitions::{self, Definitions};
use crate::engine::store::feature::{Build, Feature};
use crate::engine::store::header::{self, FORMAT, Header};
use crate::engine::store::record::Envelope;
use crate::engine::store::upgrade;
use crate::engine::{Error, Ruling, View, halt};

/// The latest header and definitions that have been read from the file.
#[derive(Clone, Default)]
pub(super) struct Source {
    header: Option<(Rc<Header>, Additions)>,
    definitions: Option<Rc<Definitions>>,
}

/// What a restore reports about the store that was backed up.
pub(super) struct Adopted {
    pub store_id: String,
    /// Whether `haltNumbering` had halted the source. Other halts do not count, since they mean that the
    /// source's counters may be behind.
    pub was_halted: bool,
}

impl Source {
    /// Fails with NEWER_FORMAT wherever `open` would.
    pub fn read_header(&mut self, body: &[u8]) -> Result<(), Error> {
        let envelope = if header::format_of(body)? < FORMAT {
            let (envelope, definitions) = upgrade::split_header(body)?;
            self.definitions = Some(Rc::new(definitions));
            envelope
        } else {
            Envelope::of_body(body.into(), None)
        };
        let additions = envelope.additions::<Header>(header::key())?;
        header::check_features(additions, Build::THIS)?;
        self.header = Some((envelope.read(header::key())?, additions.clone()));
        Ok(())
    }

    pub fn read_definitions(&mut self, body: &[u8]) -> Result<(), Error> {
        self.definitions = Some(Envelope::of_body(body.into(), None).read(definitions::key())?);
        Ok(())
    }

    /// Takes over the source's definitions and header additions. This store keeps its own id, `onCreate`
    /// state, journal and sign-out, and any definitions that the source lacks.
    pub fn adopt(&self, view: &mut View) -> Ruling<Adopted> {
        let key = header::key();
        let (header, additions) = self.header.as_ref().ok_or_else(misshapen)?;
        if header.has_definitions && self.definitions.is_none() {
            return Err(misshapen().into());
        }
        let mut merged = self.definitions.as_deref().cloned().unwrap_or_default();
        for own in definitions::get(view)?.iter() {
            if merged.definition(own.kind, &own.name).is_none() {
                merged.set(own.clone());
            }
        }
        definitions::put(view, merged)?;

        let own_additions = view.additions::<Header>(key)?;
        view.edit_additions::<Header>(key, |edited| {
            *edited = additions.clone();
            edited.copy_from(&own_additions, Feature::JOURNAL);
            edited.copy_from(&own_additions, Feature::SIGN_OUT);
        })?;
        for feature in header::binding_features(&own_additions)? {
            header::use_feature(view, feature)?;
        }
        let halt = halt::state(view)?.halt;
        Ok(Adopted {
            store_id: header.store_id.clone(),
            was_halted: halt.is_some_and(|halt| halt.cause == halt::Cause::Asked),
        })
    }
}
