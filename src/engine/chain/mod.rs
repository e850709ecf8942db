//! Chains. A chain has an append-only list of links for each key, and the app derives each link's
//! value from the previous link. One transaction reads the chain's head and adds the link, so a chain
//! cannot fork.

mod adding;
mod devices;
mod documents;
mod keys;
mod link;
mod listing;
mod sending;
mod verifying;

pub use adding::{Append, Appended, Seed};
pub use documents::Composer;
pub(super) use documents::fetch_link_values;
pub use link::{Draft, Link, LinkKind};
pub use listing::{LinkListing, LinkQuery};
pub use sending::SentLink;
pub use verifying::{Check, Verdict, Verifier};

use super::counters::definition::changed;
use super::counters::key_value::{check_fields, list};
use super::store::additions::Additions;
use super::store::codec::codec;
use super::store::definitions::{self, Kind};
use super::store::feature::Feature;
use super::store::header::{self};
use super::text::folding::quote;
use super::{Code, Error, Opaque, Ruling, View};

pub struct Chain {
    pub name: String,
    pub options: ChainOptions,
    linker: Box<dyn Linker>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChainOptions {
    pub by: Vec<String>,
    /// Whether a void is a link too.
    pub voids: bool,
}

codec! { struct ChainOptions { by, voids } }

/// A chain's definition in the header.
pub struct ChainDefinition {
    pub options: ChainOptions,
    /// The series that have added a link, and so can no longer write without the chain.
    pub series: Vec<String>,
}

codec! { struct ChainDefinition { options, series } }

/// The app's side of a chain. The engine never looks inside a value.
pub trait Linker {
    /// The value of the link that `entry` is about to become.
    fn link(
        &self,
        view: &mut View,
        entry: &Link,
        previous: Option<&Link>,
    ) -> Ruling<Option<Opaque>>;
    /// Whether the chain uses the default `link` rather than one of the app's own.
    fn is_default(&self) -> bool {
        false
    }
    fn is_same(&self, one: &Option<Opaque>, other: &Option<Opaque>) -> bool;
    /// Packs several values into one, since a record carries only one.
    fn bundle(&self, values: &[&Option<Opaque>]) -> Opaque;
    fn unbundle(&self, bundle: &Option<Opaque>, index: u32) -> Option<Opaque>;
    /// The whole link as a job's payload.
    fn payload(&self, link: &Link) -> Opaque;
}

impl Chain {
    pub fn new(
        name: String,
        options: ChainOptions,
        linker: Box<dyn Linker>,
    ) -> Result<Self, Error> {
        check_fields("by", &options.by)?;
        Ok(Self {
            name,
            options,
            linker,
        })
    }

    /// Checks this definition against the stored one, and gives the stored one.
    fn admit(&self, view: &mut View) -> Ruling<Option<ChainDefinition>> {
        let definitions = definitions::get(view)?;
        let Some(definition) = definitions.definition(Kind::Chain, &self.name) else {
            return Ok(None);
        };
        let stored: ChainDefinition = definition.read()?;
        let ChainOptions { by, voids } = &stored.options;
        let (option, value) = if *by != self.options.by {
            ("by", list(by))
        } else if *voids != self.options.voids {
            ("voids", if *voids { "on" } else { "off" }.into())
        } else {
            return Ok(Some(stored));
        };
        Err(changed("chain", &self.name, option, &value).into())
    }

    /// Refuses a handle that would mix the default `link` and the app's own in one chain. This catches
    /// a handle that left `options.link` out by mistake.
    pub fn check_linker(&self, view: &mut View) -> Ruling<()> {
        let definitions = definitions::get(view)?;
        let Some(definition) = definitions.definition(Kind::Chain, &self.name) else {
            return Ok(());
        };
        let additions = definition.additions::<ChainDefinition>()?;
        let is_default = additions.get(Feature::DEFAULT_LINK, definitions::key())? == Some(true);
        if is_default == self.linker.is_default() {
            return Ok(());
        }
        let advice = match is_default {
            true => "the default link, so leave options.link out",
            false => "a link of the app's own, so pass that as options.link",
        };
        let message = format!("The chain {} was begun with {advice}.", quote(&self.name));
        Err(Error::new(Code::Conflict, message).into())
    }

    /// Stores the definition, with `series` among its members.
    fn define(&self, view: &mut View, series: Option<&String>) -> Ruling<()> {
        let stored = self.admit(view)?;
        self.check_linker(view)?;
        let is_new = stored.is_none();
        let mut members = stored.map_or(Vec::new(), |stored| stored.series);
        let newcomer = series.filter(|series| !members.contains(series));
        if !is_new && newcomer.is_none() {
            return Ok(());
        }
        members.extend(newcomer.cloned());
        let definition = ChainDefinition {
            options: self.options.clone(),
            series: members,
        };
        header::use_feature(view, Feature::CHAINS)?;
        if is_new && self.linker.is_default() {
            let mut additions = Additions::default();
            additions.set(view, Feature::DEFAULT_LINK, &true)?;
            return definitions::define_with(
                view,
                Kind::Chain,
                &self.name,
                &definition,
                &additions,
            );
        }
        definitions::define(view, Kind::Chain, &self.name, &definition)
    }
}
