//! Features: the additions to the stored format, and which builds must know of each.

use super::codec::codec;

/// A feature's number is part of the stored format. The number also says which builds must know the
/// feature, so even a build that has never heard of it can tell whether it may use the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Feature(u32);

codec! { struct Feature { 0 } }

/// The builds that must know a feature to use a store that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binds {
    /// No build needs to know the feature. A build that does not know it just keeps its bytes.
    Nobody = 0,
    /// Builds that have sequences and series must know the feature.
    Numbering = 1,
    Everyone = 2,
}

/// A feature's number modulo this value gives its [`Binds`].
const BINDS_VALUES: u32 = 4;

/// What a build of Counterfoil can do.
#[derive(Clone, Copy, Debug)]
pub struct Build {
    pub has_numbering: bool,
    pub features: &'static [Feature],
}

impl Feature {
    /// The header's addition that lists the features in use which some builds must know.
    pub(crate) const BINDING: Self = Self::new(0, Binds::Nobody);
    /// Extras, `dayStartsAt`, and the tokens `{M}`, `{D}`, `{MMM}` and `{FQ}`.
    pub const PRINTING: Self = Self::new(1, Binds::Numbering);
    /// `maxDaysAhead`.
    pub const DATE_GUARD: Self = Self::new(2, Binds::Numbering);
    pub const MISDATING: Self = Self::new(3, Binds::Numbering);
    pub const SEALS: Self = Self::new(4, Binds::Numbering);
    /// Amendments and erasures.
    pub const CORRECTIONS: Self = Self::new(5, Binds::Numbering);
    /// A payload whose document has extras, corrections or links.
    pub const FULL_PAYLOAD: Self = Self::new(6, Binds::Everyone);
    pub const CHAINS: Self = Self::new(7, Binds::Numbering);
    pub const HALTS: Self = Self::new(8, Binds::Numbering);
    /// `after`, checkpoints, steps, batches, `rate`, `maxRunning` and schedules.
    pub const WORKFLOWS: Self = Self::new(9, Binds::Everyone);
    /// A backup is under way. Every build of format 2 knows this feature, so the header need
    /// not list it.
    pub const JOURNAL: Self = Self::new(10, Binds::Nobody);
    /// Pauses that a server's answer caused.
    pub const SERVER_PAUSES: Self = Self::new(11, Binds::Everyone);
    /// A gate whose value `erase` has deleted.
    pub const ERASED_INPUTS: Self = Self::new(12, Binds::Everyone);
    /// A card that names only one of its unfinished parents, and may list them in another record.
    pub const MANY_PARENTS: Self = Self::new(13, Binds::Everyone);
    /// A job's salt of more than 21 bits.
    pub const WIDE_SALTS: Self = Self::new(14, Binds::Everyone);
    /// The clock guard's latest reading of the device's clock.
    pub const CLOCK: Self = Self::new(15, Binds::Nobody);
    /// The `changes` of a series.
    pub const CHANGES: Self = Self::new(23, Binds::Numbering);
    /// A series that notes which documents are issued and changed.
    pub const TRAIL: Self = Self::new(26, Binds::Numbering);
    pub const CLOSINGS: Self = Self::new(27, Binds::Numbering);
    /// A card that points at its document. Every build of format 3 knows this feature.
    pub const DOCUMENT_POINTERS: Self = Self::new(22, Binds::Nobody);
    /// The latest `close({ everywhere })`. Every build of format 3 knows this feature.
    pub const SIGN_OUT: Self = Self::new(20, Binds::Nobody);
    /// A document, or a job's copy of one, that has a `personal` part. On a card, a run during which
    /// the part was erased.
    pub const PERSONAL: Self = Self::new(30, Binds::Everyone);
    /// A chain whose values come from the default `link`.
    pub const DEFAULT_LINK: Self = Self::new(31, Binds::Numbering);
    /// A store that has a head office, and the documents and voids that are in its log.
    pub const TIE: Self = Self::new(32, Binds::Numbering);
    /// How far the store's exchanges with head office have come.
    pub const CONTACT: Self = Self::new(33, Binds::Nobody);
    /// Seals that leave out the device field before a later field.
    pub const DEVICE_SEALS: Self = Self::new(34, Binds::Numbering);
    /// The void of another device's document, whose link lies in the chain of the device that voided it.
    pub const FOREIGN_VOIDS: Self = Self::new(35, Binds::Numbering);
    /// The extent of a tied store's log. `TIE` already binds the builds that must keep it.
    pub const LOG: Self = Self::new(36, Binds::Nobody);
    /// Head office's clock beside the device's.
    pub const SERVER_TIME: Self = Self::new(37, Binds::Nobody);
    /// The numbers that a copy has printed in series which this store has yet to use.
    pub const SKIPS: Self = Self::new(38, Binds::Nobody);

    pub const fn new(serial: u32, binds: Binds) -> Self {
        Self(serial * BINDS_VALUES + binds as u32)
    }

    pub fn number(self) -> u32 {
        self.0
    }

    pub(crate) fn binds(self) -> Binds {
        match self.0 % BINDS_VALUES {
            0 => Binds::Nobody,
            1 => Binds::Numbering,
            _ => Binds::Everyone,
        }
    }
}

impl Build {
    pub const THIS: Self = Self {
        has_numbering: cfg!(feature = "numbering"),
        features: &[
            Feature::PRINTING,
            Feature::DATE_GUARD,
            Feature::MISDATING,
            Feature::SEALS,
            Feature::CORRECTIONS,
            Feature::FULL_PAYLOAD,
            Feature::CHAINS,
            Feature::PERSONAL,
            Feature::DEFAULT_LINK,
            Feature::HALTS,
            Feature::TIE,
            Feature::DEVICE_SEALS,
            Feature::FOREIGN_VOIDS,
            Feature::TRAIL,
            Feature::CLOSINGS,
            Feature::WORKFLOWS,
            Feature::SERVER_PAUSES,
            Feature::ERASED_INPUTS,
            Feature::CHANGES,
            Feature::MANY_PARENTS,
            Feature::WIDE_SALTS,
        ],
    };

    pub(crate) fn lacks(self, feature: Feature) -> bool {
        let is_bound = match feature.binds() {
            Binds::Nobody => false,
            Binds::Numbering => self.has_numbering,
            Binds::Everyone => true,
        };
        is_bound && !self.features.contains(&feature)
    }
}
