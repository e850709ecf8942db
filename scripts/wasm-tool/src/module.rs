//! What the commands need to know of a module, as wasmparser's validator sees it.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result};
use wasm_encoder::{RawSection, SectionId};
use wasmparser::{
    DataKind, FuncType, FuncValidator, FunctionBody, KnownCustom, Name, NameSectionReader,
    Operator, Parser, Payload, ValType, ValidPayload, Validator, ValidatorResources, WasmFeatures,
    WasmModuleResources,
};

/// Later features add ways to call or to leave a function, such as tail calls and exceptions.
/// A module that uses one is refused, since `frame.rs` and `fit.rs` would overlook them.
const FEATURES: WasmFeatures = WasmFeatures::WASM2.difference(WasmFeatures::SIMD);

#[derive(Default)]
pub struct Module<'a> {
    pub sections: Vec<RawSection<'a>>,
    /// The functions that have a body here, in order.
    pub functions: Vec<Function<'a>>,
    pub function_names: BTreeMap<u32, &'a str>,
    /// The global that points to Rust's own stack, in linear memory.
    pub stack_pointer: Option<u32>,
    /// The addresses of the first data segment, where the linker puts what is read-only.
    pub first_data: Option<Range<usize>>,
}

pub struct Function<'a> {
    pub index: u32,
    pub type_index: u32,
    pub signature: FuncType,
    /// The parameters, and then the declared locals.
    pub locals: Vec<ValType>,
    pub body: FunctionBody<'a>,
    /// The calls that can be reached, by their offset in the file.
    pub calls: BTreeMap<usize, Call>,
}

/// The operand stack at a call, from the bottom up.
pub struct Call {
    /// How many operands belong to enclosing blocks. No instruction at the call can reach them.
    pub enclosed: usize,
    /// The innermost block's operands that lie beneath the arguments.
    pub beneath: Vec<ValType>,
    pub arguments: Vec<ValType>,
    pub results: Vec<ValType>,
}

impl Call {
    /// How many operands stay on the stack until the call has returned.
    pub fn waiting(&self) -> usize {
        self.enclosed + self.beneath.len()
    }
}

impl<'a> Module<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut module = Self::default();
        let mut validator = Validator::new_with_features(FEATURES);
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload?;
            if let ValidPayload::Func(function, body) = validator.payload(&payload)? {
                let type_index = function.ty;
                let validator = function.into_validator(Default::default());
                let function = read_function(validator, type_index, body)?;
                module.functions.push(function);
            }
            if let Some((id, range)) = payload.as_section() {
                let data = &bytes[range];
                module.sections.push(RawSection { id, data });
            }
            match payload {
                Payload::DataSection(segments) => {
                    if let Some(segment) = segments.into_iter().next().transpose()?
                        && let DataKind::Active { offset_expr, .. } = segment.kind
                        && let Operator::I32Const { value } =
                            offset_expr.get_operators_reader().read()?
                    {
                        let start = usize::try_from(value)?;
                        module.first_data = Some(start..start + segment.data.len());
                    }
                }
                Payload::CustomSection(section) => {
                    if let KnownCustom::Name(names) = section.as_known() {
                        module.read_names(names)?;
                    }
                }
                _ => {}
            }
        }
        Ok(module)
    }

    fn read_names(&mut self, section: NameSectionReader<'a>) -> Result<()> {
        for names in section {
            match names? {
                Name::Function(names) => {
                    for naming in names {
                        let naming = naming?;
                        self.function_names.insert(naming.index, naming.name);
                    }
                }
                Name::Global(names) => {
                    for naming in names {
                        let naming = naming?;
                        if naming.name == "__stack_pointer" {
                            self.stack_pointer = Some(naming.index);
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn describe(&self, function: &Function) -> String {
        let name = self.function_names.get(&function.index).unwrap_or(&"");
        format!("function {} {name}", function.index)
    }

    pub fn without_custom_sections(&self) -> Vec<u8> {
        let mut output = wasm_encoder::Module::new();
        for section in &self.sections {
            if section.id != u8::from(SectionId::Custom) {
                output.section(section);
            }
        }
        output.finish()
    }
}

type BodyValidator = FuncValidator<ValidatorResources>;

fn read_function<'a>(
    mut validator: BodyValidator,
    type_index: u32,
    body: FunctionBody<'a>,
) -> Result<Function<'a>> {
    validator.read_locals(&mut body.get_binary_reader())?;
    let locals = (0..validator.len_locals())
        .filter_map(|local| validator.get_local_type(local))
        .collect();
    let mut calls = BTreeMap::new();
    for entry in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = entry?;
        if let Some(call) = read_call(&validator, &operator)? {
            calls.insert(offset, call);
        }
        validator.op(offset, &operator)?;
    }
    Ok(Function {
        index: validator.index(),
        type_index,
        signature: signature_at(&validator, type_index)?.clone(),
        locals,
        body,
        calls,
    })
}

/// Describes `operator` if it is a call that can be reached. The validator must stand just before it.
fn read_call(validator: &BodyValidator, operator: &Operator) -> Result<Option<Call>> {
    let (type_index, table_slot) = match *operator {
        Operator::Call { function_index } => {
            let type_index = validator.resources().type_index_of_function(function_index);
            (type_index.context("A call names no function")?, None)
        }
        Operator::CallIndirect { type_index, .. } => (type_index, Some(ValType::I32)),
        _ => return Ok(None),
    };
    let block = validator.get_control_frame(0);
    let block = block.context("A call lies after its function's end")?;
    if block.unreachable {
        return Ok(None);
    }
    let signature = signature_at(validator, type_index)?;
    let arguments: Vec<_> = signature
        .params()
        .iter()
        .copied()
        .chain(table_slot)
        .collect();
    let in_block = validator.operand_stack_height() as usize - block.height;
    let beneath = (arguments.len()..in_block)
        .rev()
        .map(|depth| validator.get_operand_type(depth).flatten())
        .collect::<Option<_>>();
    Ok(Some(Call {
        enclosed: block.height,
        beneath: beneath.context("An operand has no known type")?,
        arguments,
        results: signature.results().to_vec(),
    }))
}

fn signature_at(validator: &BodyValidator, type_index: u32) -> Result<&FuncType> {
    let found = validator.resources().sub_type_at(type_index);
    Ok(found.context("A type is missing")?.unwrap_func())
}
