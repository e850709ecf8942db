//! `Series`.

pub(crate) mod arguments;
pub(crate) mod bulk;
pub mod changes;
pub(crate) mod closing;
pub(crate) mod corrections;
mod detach;
pub(crate) mod import;
pub(crate) mod methods;
mod range_source;
pub(crate) mod same_data;
