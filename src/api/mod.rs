//! The methods behind the package's handles. They convert arguments and replies, and decide nothing.

mod backup;
mod binding;
mod chain;
mod halt;
mod numbering_arguments;
mod queue;
mod sequence;
mod series;
mod store;
mod sync;

use binding::method::Method;

/// The entry `counterfoil/queue` leaves out the tables of numbering, and the linker then drops the
/// code behind them.
const HAS_NUMBERING: bool = cfg!(feature = "numbering");

const QUEUE_TABLES: &[&[Method]] = &[
    store::opening::METHODS,
    store::methods::METHODS,
    store::subscribing::METHODS,
    queue::methods::METHODS,
    queue::claims::METHODS,
    queue::schedules::METHODS,
];

const NUMBERING_TABLES: &[&[Method]] = &[
    halt::METHODS,
    backup::METHODS,
    sequence::METHODS,
    series::methods::METHODS,
    series::bulk::METHODS,
    series::corrections::METHODS,
    series::closing::METHODS,
    series::import::methods::METHODS,
    chain::methods::METHODS,
    sync::methods::METHODS,
];

fn methods() -> impl Iterator<Item = &'static Method> {
    let numbering = if HAS_NUMBERING { NUMBERING_TABLES } else { &[] };
    QUEUE_TABLES.iter().chain(numbering).copied().flatten()
}

/// Finds a method by its index across all the tables, which is how the package identifies it.
fn method_at(place: usize) -> Option<&'static Method> {
    methods().nth(place)
}
