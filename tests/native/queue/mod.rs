mod adding;
mod claiming;
mod cost;
mod groups;
mod listing;
mod recovery;
mod retrying;
pub mod support;
mod time;
