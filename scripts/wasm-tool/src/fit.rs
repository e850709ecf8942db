//! Shrinks the frames that `frame.rs` finds exposed, and says there when this pass can go.
//!
//! An exposed function keeps its most used locals. The others move to a spill area, which the
//! function takes from Rust's own stack in linear memory. Where many operands wait for a call,
//! they are parked in that area too. No other function changes, and every function keeps its index.

use std::cmp::Reverse;

use anyhow::{Context, Result, ensure};
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{BlockType, CodeSection, InstructionSink, MemArg, SectionId};
use wasmparser::{Operator, ValType};

use crate::frame;
use crate::module::{Call, Function, Module};

/// Each waiting operand takes the room of four locals, so a call with more than these parks them.
const MOST_WAITING_OPERANDS: usize = 1;
/// A use inside a loop counts as this many uses outside it.
const LOOP_WEIGHT: u64 = 8;
const SLOT_BYTES: u32 = 8;
const STACK_ALIGNMENT: u32 = 16;

pub fn fit_frames(module: &Module) -> Result<Vec<u8>> {
    let stack_pointer = module.stack_pointer;
    let stack_pointer = stack_pointer.context("No global is named __stack_pointer")?;
    let mut code = CodeSection::new();
    for function in &module.functions {
        if frame::is_exposed(function) {
            let layout = Layout::plan(function)
                .with_context(|| format!("{} cannot be fitted", module.describe(function)))?;
            code.function(&rewrite(function, &layout, stack_pointer)?);
        } else {
            code.raw(function.body.as_bytes());
        }
    }
    let mut output = wasm_encoder::Module::new();
    for section in &module.sections {
        if section.id == u8::from(SectionId::Code) {
            output.section(&code);
        } else {
            output.section(section);
        }
    }
    Ok(output.finish())
}

#[derive(Clone, Copy)]
enum Home {
    Local(u32),
    Slot(u32),
}

/// Where a rewritten function keeps its values.
struct Layout {
    /// The new locals, parameters first.
    locals: Vec<ValType>,
    /// The new home of each of the old locals.
    homes: Vec<Home>,
    /// The local that holds the spill area's address. One scratch local for each type follows it.
    area: u32,
    /// The spill area's first slots hold locals, and the rest hold parked operands.
    local_slots: u32,
    area_bytes: u32,
}

impl Layout {
    fn plan(function: &Function) -> Result<Self> {
        let types = &function.locals;
        let parameters = function.signature.params().len();
        let parking = || function.calls.values().filter(|call| parks(call));
        let waiting = function.calls.values().map(|call| {
            if parks(call) {
                call.enclosed
            } else {
                call.waiting()
            }
        });
        let waiting = waiting.max().unwrap_or(0);

        let mut fixed = types[..parameters].to_vec();
        fixed.push(ValType::I32);
        for number in [ValType::I32, ValType::F32, ValType::I64, ValType::F64] {
            let is_parked = parking().flat_map(values_of).any(|value| value == number);
            if is_parked || types[parameters..].contains(&number) {
                fixed.push(number);
            }
        }
        let with_kept = |kept: &[usize]| -> Vec<ValType> {
            let kept = kept.iter().map(|&local| types[local]);
            fixed.iter().copied().chain(kept).collect()
        };

        // Linear memory cannot hold a reference, so those locals have to stay.
        let (mut kept, mut movable): (Vec<_>, Vec<_>) =
            (parameters..types.len()).partition(|&local| types[local].is_reference_type());
        ensure!(
            frame::fits(with_kept(&kept), waiting),
            "Its {parameters} parameters, {} references and {waiting} waiting operands are too many",
            kept.len()
        );
        let uses = weigh_uses(function)?;
        movable.sort_by_key(|&local| Reverse(uses[local]));
        let mut spilled = Vec::new();
        for local in movable {
            let mut more = [&kept[..], &[local]].concat();
            // Sorting by size leaves the least padding.
            more.sort_by_key(|&local| frame::size_of(types[local]));
            if frame::fits(with_kept(&more), waiting) {
                kept = more;
            } else {
                spilled.push(local);
            }
        }

        let mut homes: Vec<_> = (0..types.len() as u32).map(Home::Local).collect();
        for (index, &local) in (fixed.len() as u32..).zip(&kept) {
            homes[local] = Home::Local(index);
        }
        for (slot, &local) in (0..).zip(&spilled) {
            homes[local] = Home::Slot(slot);
        }
        let parking_slots = parking().map(|call| values_of(call).count()).max();
        let slots = (spilled.len() + parking_slots.unwrap_or(0)) as u32;
        Ok(Self {
            locals: with_kept(&kept),
            homes,
            area: parameters as u32,
            local_slots: spilled.len() as u32,
            area_bytes: (slots * SLOT_BYTES).next_multiple_of(STACK_ALIGNMENT),
        })
    }

    fn scratch(&self, value: ValType) -> u32 {
        (self.area + 1..)
            .find(|&local| self.locals[local as usize] == value)
            .expect("`plan` gives a scratch local to each type that is stored")
    }

    /// Pops the top operand into a slot. The type's scratch local is left with a copy.
    fn store(&self, code: &mut InstructionSink, value: ValType, slot: u32) {
        let scratch = self.scratch(value);
        code.local_set(scratch);
        code.local_get(self.area).local_get(scratch);
        let place = place_of(value, slot);
        match value {
            ValType::I32 => code.i32_store(place),
            ValType::I64 => code.i64_store(place),
            ValType::F32 => code.f32_store(place),
            ValType::F64 => code.f64_store(place),
            _ => unreachable!("only numbers are given slots"),
        };
    }

    fn load(&self, code: &mut InstructionSink, value: ValType, slot: u32) {
        code.local_get(self.area);
        let place = place_of(value, slot);
        match value {
            ValType::I32 => code.i32_load(place),
            ValType::I64 => code.i64_load(place),
            ValType::F32 => code.f32_load(place),
            ValType::F64 => code.f64_load(place),
            _ => unreachable!("only numbers are given slots"),
        };
    }

    /// Pops operands of these types into the slots from `first` on.
    fn store_all(&self, code: &mut InstructionSink, values: &[ValType], first: u32) {
        for (place, &value) in values.iter().enumerate().rev() {
            self.store(code, value, first + place as u32);
        }
    }

    fn load_all(&self, code: &mut InstructionSink, values: &[ValType], first: u32) {
        for (slot, &value) in (first..).zip(values) {
            self.load(code, value, slot);
        }
    }
}

fn place_of(value: ValType, slot: u32) -> MemArg {
    MemArg {
        offset: (slot * SLOT_BYTES).into(),
        align: frame::size_of(value).ilog2(),
        memory_index: 0,
    }
}

fn values_of(call: &Call) -> impl Iterator<Item = ValType> {
    let values = call.beneath.iter().chain(&call.arguments);
    values.chain(&call.results).copied()
}

/// Whether the operands beneath this call's arguments wait in the spill area.
fn parks(call: &Call) -> bool {
    call.waiting() > MOST_WAITING_OPERANDS
        && !call.beneath.is_empty()
        && !values_of(call).any(|value| value.is_reference_type())
}

/// Estimates how often each local is read or written.
fn weigh_uses(function: &Function) -> Result<Vec<u64>> {
    let mut uses = vec![0_u64; function.locals.len()];
    let mut block_weights = vec![1_u64];
    for operator in function.body.get_operators_reader()? {
        let weight = block_weights.last().copied().unwrap_or(1);
        match operator? {
            Operator::Block { .. } | Operator::If { .. } => block_weights.push(weight),
            Operator::Loop { .. } => block_weights.push(weight.saturating_mul(LOOP_WEIGHT)),
            Operator::End => drop(block_weights.pop()),
            Operator::LocalGet { local_index }
            | Operator::LocalSet { local_index }
            | Operator::LocalTee { local_index } => {
                let total = &mut uses[local_index as usize];
                *total = total.saturating_add(weight);
            }
            _ => {}
        }
    }
    Ok(uses)
}

/// The old body becomes a block, so that every way out of it passes the code that frees the area.
fn rewrite(
    function: &Function,
    layout: &Layout,
    stack_pointer: u32,
) -> Result<wasm_encoder::Function> {
    let declared = layout.locals[layout.area as usize..].to_vec();
    let mut output =
        wasm_encoder::Function::new_with_locals_types(RoundtripReencoder.val_types(declared)?);
    let area_bytes = i32::try_from(layout.area_bytes)?;

    let code = &mut output.instructions();
    code.global_get(stack_pointer).i32_const(area_bytes);
    code.i32_sub().local_tee(layout.area);
    code.global_set(stack_pointer);
    // A local starts at zero.
    for slot in 0..layout.local_slots {
        code.local_get(layout.area).i64_const(0);
        code.i64_store(place_of(ValType::I64, slot));
    }
    open_block_for_body(code, function)?;

    copy_body(&mut output, function, layout)?;

    let code = &mut output.instructions();
    code.local_get(layout.area).i32_const(area_bytes).i32_add();
    code.global_set(stack_pointer).end();
    Ok(output)
}

fn open_block_for_body(code: &mut InstructionSink, function: &Function) -> Result<()> {
    match *function.signature.results() {
        [] => code.block(BlockType::Empty),
        [result] => code.block(BlockType::Result(RoundtripReencoder.val_type(result)?)),
        // Several results need a declared type. The function's own will do, given its parameters.
        _ => {
            let parameters = 0..function.signature.params().len() as u32;
            for parameter in parameters.clone() {
                code.local_get(parameter);
            }
            code.block(BlockType::FunctionType(function.type_index));
            parameters.fold(code, |code, _| code.drop())
        }
    };
    Ok(())
}

fn copy_body(
    output: &mut wasm_encoder::Function,
    function: &Function,
    layout: &Layout,
) -> Result<()> {
    let mut open_blocks = 0_u32;
    let operators = function.body.get_operators_reader()?;
    for entry in operators.into_iter_with_offsets() {
        let (operator, offset) = entry?;
        match operator {
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => {
                open_blocks += 1;
            }
            Operator::End => open_blocks = open_blocks.saturating_sub(1),
            _ => {}
        }
        let code = &mut output.instructions();
        let local = |index: u32| {
            (
                layout.homes[index as usize],
                function.locals[index as usize],
            )
        };
        match operator {
            Operator::Return => _ = code.br(open_blocks),
            Operator::LocalGet { local_index } => match local(local_index) {
                (Home::Local(index), _) => _ = code.local_get(index),
                (Home::Slot(slot), value) => layout.load(code, value, slot),
            },
            Operator::LocalSet { local_index } => match local(local_index) {
                (Home::Local(index), _) => _ = code.local_set(index),
                (Home::Slot(slot), value) => layout.store(code, value, slot),
            },
            Operator::LocalTee { local_index } => match local(local_index) {
                (Home::Local(index), _) => _ = code.local_tee(index),
                (Home::Slot(slot), value) => {
                    layout.store(code, value, slot);
                    code.local_get(layout.scratch(value));
                }
            },
            _ => {
                let instruction = RoundtripReencoder.instruction(operator)?;
                match function.calls.get(&offset).filter(|call| parks(call)) {
                    Some(call) => call_with_parking(output, layout, call, &instruction),
                    None => _ = output.instruction(&instruction),
                }
            }
        }
    }
    Ok(())
}

/// The arguments, and later the results, lie on top of the operands to park, so they move aside too.
fn call_with_parking(
    output: &mut wasm_encoder::Function,
    layout: &Layout,
    call: &Call,
    instruction: &wasm_encoder::Instruction,
) {
    let parked = layout.local_slots;
    let aside = parked + call.beneath.len() as u32;

    let code = &mut output.instructions();
    layout.store_all(code, &call.arguments, aside);
    layout.store_all(code, &call.beneath, parked);
    layout.load_all(code, &call.arguments, aside);

    let code = &mut output.instruction(instruction).instructions();
    layout.store_all(code, &call.results, aside);
    layout.load_all(code, &call.beneath, parked);
    layout.load_all(code, &call.results, aside);
}
