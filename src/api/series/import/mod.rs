//! `Series.import`.

mod cell;
mod lines;
pub(crate) mod methods;
mod row;
mod row_cells;
