//! Counterfoil's core. Imports point one way: api → runtime → platform → engine.

pub mod engine;
pub mod platform;
pub mod runtime;

#[cfg(target_arch = "wasm32")]
mod api;

/// A sixth of the size of the standard allocator.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: rlsf::SmallGlobalTlsf = rlsf::SmallGlobalTlsf::new();
