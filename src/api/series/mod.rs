//! `Series`.

pub(crate) mod arguments;
pub(crate) mod bulk;
pub mod changes;
pub(crate) mod closing;
mod detach;
pub(crate) mod import;
pub(crate) mod issue_closing;
pub(crate) mod methods;
mod range_source;
pub(crate) mod same_data;
