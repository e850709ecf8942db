//! The wasm-bindgen classes behind the package's handles. They convert, and decide nothing.

mod argument;
mod defaults;
mod import_cell;
mod import_loop;
mod import_row;
mod numbering_arguments;
mod promise;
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
