//! `Series.import`.

pub(crate) mod cell;
pub(crate) mod methods;
pub(crate) mod row;
