mod backfill;
mod clocks;
mod copies;
mod cost;
mod delivery;
mod fixture;
mod support;
