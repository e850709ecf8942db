//! The methods behind the package's handles. They convert arguments and replies, and decide nothing.

mod argument;
mod defaults;
mod driver;
mod import_cell;
mod import_row;
mod method;
mod numbering_arguments;
mod queue;
mod queue_arguments;
mod queue_claims;
mod range_source;
mod reply;
mod same_data;
mod sequence;
mod series;
mod series_arguments;
mod series_bulk;
mod series_import;
mod status;
mod store;

use method::Method;

/// Every method. The package calls one by its place in this list.
fn methods() -> impl Iterator<Item = &'static Method> {
    let tables = [
        store::METHODS,
        queue::METHODS,
        queue_claims::METHODS,
        sequence::METHODS,
        series::METHODS,
        series_bulk::METHODS,
        series_import::METHODS,
    ];
    tables.into_iter().flatten()
}
