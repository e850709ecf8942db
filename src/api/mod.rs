//! The methods behind the package's handles. They convert arguments and replies, and decide nothing.

mod argument;
#[cfg(feature = "numbering")]
mod backup;
#[cfg(feature = "numbering")]
mod chain;
#[cfg(feature = "numbering")]
mod chain_app;
mod defaults;
mod driver;
#[cfg(feature = "numbering")]
mod halt;
#[cfg(feature = "numbering")]
mod import_cell;
#[cfg(feature = "numbering")]
mod import_row;
mod method;
#[cfg(feature = "numbering")]
mod numbering_arguments;
mod queue;
mod queue_arguments;
mod queue_claims;
mod queue_reply;
mod queue_schedules;
#[cfg(feature = "numbering")]
mod range_source;
mod reply;
mod reply_document;
#[cfg(feature = "numbering")]
mod same_data;
#[cfg(feature = "numbering")]
mod sequence;
#[cfg(feature = "numbering")]
mod series;
#[cfg(feature = "numbering")]
mod series_arguments;
#[cfg(feature = "numbering")]
mod series_bulk;
#[cfg(feature = "numbering")]
mod series_closing;
#[cfg(feature = "numbering")]
mod series_import;
mod status;
mod store;

use method::Method;

const TABLES: &[&[Method]] = &[
    store::METHODS,
    queue::METHODS,
    queue_claims::METHODS,
    queue_schedules::METHODS,
    #[cfg(feature = "numbering")]
    halt::METHODS,
    #[cfg(feature = "numbering")]
    backup::METHODS,
    #[cfg(feature = "numbering")]
    sequence::METHODS,
    #[cfg(feature = "numbering")]
    series::METHODS,
    #[cfg(feature = "numbering")]
    series_bulk::METHODS,
    #[cfg(feature = "numbering")]
    series_closing::METHODS,
    #[cfg(feature = "numbering")]
    series_import::METHODS,
    #[cfg(feature = "numbering")]
    chain::METHODS,
];

/// The package calls a method by its place among them all.
fn method_at(mut place: usize) -> Option<&'static Method> {
    for table in TABLES {
        if place < table.len() {
            return table.get(place);
        }
        place -= table.len();
    }
    None
}
