//! Which functions a fault of WebKit can corrupt.
//!
//! On x86-64, JavaScriptCore's baseline compiler (BBQ) restores the stack pointer after each call
//! in two instructions: `mov %rbp,%rsp`, then `sub %r10,%rsp`. If a signal arrives between them,
//! the kernel spares only the 128 bytes below `%rbp`, and overwrites the rest of the frame.
//!
//! The layout here is that of `allocateStack` and `canonicalSlot` in WebKit's `WasmBBQJIT.cpp`.
//!
//! This file and `fit.rs` can go once every WebKit that we support restores the pointer in one
//! instruction. WebKitGTK 2.50 does not. To find out, run the soak `webkit-signals` on a build
//! without `fit-frames`, as docs/internals/browsers.md describes.

use wasmparser::ValType;

use crate::module::Function;

const RED_ZONE_BYTES: usize = 128;
/// Room at the top of the frame for saved registers, which some versions of BBQ keep there.
const RESERVED_BYTES: usize = 16;
const OPERAND_BYTES: usize = 16;
/// A call's further results may come back at the far end of the frame, and not in registers.
const MOST_RESULTS: usize = 4;

pub fn size_of(value: ValType) -> usize {
    match value {
        ValType::I32 | ValType::F32 => 4,
        ValType::I64 | ValType::F64 | ValType::Ref(_) => 8,
        ValType::V128 => 16,
    }
}

/// Whether these locals, parameters first, and this many operands all lie in the red zone.
pub fn fits(locals: impl IntoIterator<Item = ValType>, operands: usize) -> bool {
    let locals_end = locals
        .into_iter()
        .map(size_of)
        .fold(RESERVED_BYTES, |end, size| {
            end.next_multiple_of(size) + size
        });
    locals_end.next_multiple_of(OPERAND_BYTES) + operands * OPERAND_BYTES <= RED_ZONE_BYTES
}

/// Whether the function keeps anything outside the red zone during any of its calls.
pub fn is_exposed(function: &Function) -> bool {
    function.calls.values().any(|call| {
        call.results.len() > MOST_RESULTS || !fits(function.locals.iter().copied(), call.waiting())
    })
}
