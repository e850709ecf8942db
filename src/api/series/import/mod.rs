//! `Series.import`.

pub(crate) mod cell;
mod lines;
pub(crate) mod methods;
pub(crate) mod row;
