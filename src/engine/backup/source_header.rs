//! The header of the store that a backup was made of, and what a restored store takes from it.

use std::rc::Rc;

use super::copied::{Undecoded, to_envelope};
use crate::engine::store::additions::Additions;
use crate::engine::store::feature::{Build, Feature};
use crate::engine::store::header::{self, Header};
use crate::engine::{Error, Ruling, View, halt};

pub(super) struct SourceHeader {
    pub header: Rc<Header>,
    additions: Additions,
    /// Only by `haltNumbering`. Any other halt says that its counters may be behind.
    pub was_halted: bool,
}

impl SourceHeader {
    /// Fails with NEWER_FORMAT wherever `open` would.
    pub fn read(bytes: &[u8]) -> Result<Rc<Self>, Error> {
        let key = header::key();
        let envelope = to_envelope(key, bytes);
        let (header, additions) = (header::read(&envelope)?, envelope.decoded_additions());
        header::check_features(&additions, Build::THIS)?;
        let halts: Option<halt::State> = additions.get(Feature::HALTS, key)?;
        let halt = halts.and_then(|state| state.halt);
        Ok(Rc::new(Self {
            header,
            additions,
            was_halted: halt.is_some_and(|halt| halt.cause == halt::Cause::Asked),
        }))
    }

    /// The store keeps its id, its `onCreate`, its journal, and the definitions that the source lacks.
    pub fn adopt(&self, view: &mut View) -> Ruling<()> {
        let key = header::key();
        let (own, own_additions) = (header::get(view)?, view.additions_under(key));
        let mut header = Header::clone(&own);
        header.definitions = self.header.definitions.clone();
        for definition in &own.definitions {
            if self
                .header
                .definition(definition.kind, &definition.name)
                .is_none()
            {
                header.definitions.push(definition.clone());
            }
        }
        let mut additions = self.additions.clone();
        for feature in [Feature::JOURNAL, Feature::SIGN_OUT] {
            additions.remove(feature);
            if let Some(Undecoded(own)) = own_additions.get(feature, key)? {
                additions.insert(feature, own);
            }
        }
        view.write(key.clone(), Rc::new(header), None, additions);
        for feature in header::binding_features(&own_additions)? {
            header::use_feature(view, feature)?;
        }
        Ok(())
    }
}
