//! Counterfoil's core. Imports point one way: api → runtime → store and session → engine.

pub mod engine;
