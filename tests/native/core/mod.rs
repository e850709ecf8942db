mod batches;
mod header;
mod set;
mod silence;
mod stamps;
mod support;
