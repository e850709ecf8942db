// Reads a wasm module as far as packing needs: its functions' instructions, and the bytes around them.

import { SetupError } from "../tools/system.js";

/**
 * @typedef {object} Instruction
 * @property {number} opcode
 * @property {Uint8Array} operands A view of the module.
 * @property {number} value Its last operand, read as an unsigned number.
 * @typedef {{ declarations: Uint8Array, instructions: Instruction[] }} Body
 */

export const Op = {
  BLOCK: 0x02,
  IF: 0x04,
  END: 0x0b,
  BR: 0x0c,
  BR_IF: 0x0d,
  BR_TABLE: 0x0e,
  CALL: 0x10,
  CALL_INDIRECT: 0x11,
  TYPED_SELECT: 0x1c,
  LOCAL_GET: 0x20,
  LOCAL_TEE: 0x22,
  GLOBAL_GET: 0x23,
  GLOBAL_SET: 0x24,
  FIRST_LOAD: 0x28,
  FIRST_STORE: 0x36,
  LAST_STORE: 0x3e,
  I32_CONST: 0x41,
  I64_CONST: 0x42,
  F32_CONST: 0x43,
  F64_CONST: 0x44,
  I32_ADD: 0x6a,
  I32_SUB: 0x6b,
  REF_NULL: 0xd0,
  REF_FUNC: 0xd2,
  PREFIX: 0xfc,
};

const PREAMBLE_BYTES = 8;
const CODE_SECTION = 10;
/** After `PREFIX`, from `memory.init` to `table.fill`. */
const BULK_OPERAND_COUNTS = [2, 1, 2, 1, 2, 1, 2, 1, 1, 1];
const FIRST_BULK_INSTRUCTION = 8;

/** @param {number} opcode */
export function isMemoryAccess(opcode) {
  return opcode >= Op.FIRST_LOAD && opcode <= Op.LAST_STORE;
}

/** @param {Uint8Array} module */
export function readModule(module) {
  let at = PREAMBLE_BYTES;

  /** Passes `count` LEB128 numbers, and gives the last. */
  function numbers(count = 1) {
    let value = 0;
    for (let left = count; left > 0; left--) {
      value = 0;
      for (let scale = 1, byte = 128; byte > 127; scale *= 128) {
        byte = module[at++];
        value += (byte & 127) * scale;
      }
    }
    return value;
  }

  /** @param {number} opcode */
  function countOperands(opcode) {
    if (opcode === Op.BR_TABLE) return numbers() + 1;
    if (opcode === Op.PREFIX) return BULK_OPERAND_COUNTS[numbers() - FIRST_BULK_INSTRUCTION] ?? 0;
    if (isMemoryAccess(opcode) || opcode === Op.CALL_INDIRECT || opcode === Op.TYPED_SELECT) return 2;
    if (opcode >= Op.BLOCK && opcode <= Op.IF) return 1;
    if (opcode >= Op.LOCAL_GET && opcode <= Op.I64_CONST) return 1;
    return [Op.BR, Op.BR_IF, Op.CALL, Op.REF_NULL, Op.REF_FUNC].includes(opcode) ? 1 : 0;
  }

  /** @returns {Body} */
  function body() {
    const end = numbers() + at;
    const start = at;
    numbers(2 * numbers());
    const declarations = module.subarray(start, at);
    const instructions = [];
    while (at < end) {
      const opcode = module[at++];
      const operandsStart = at;
      if (opcode === Op.F32_CONST) at += 4;
      if (opcode === Op.F64_CONST) at += 8;
      const value = numbers(countOperands(opcode));
      instructions.push({ opcode, value, operands: module.subarray(operandsStart, at) });
    }
    if (at !== end)
      throw new SetupError("The wasm has an instruction that scripts/build/instructions.js lacks.");
    return { declarations, instructions };
  }

  while (numbers() !== CODE_SECTION) at = numbers() + at;
  const count = numbers(2);
  const before = module.subarray(0, at);
  const bodies = Array.from({ length: count }, body);
  return { before, bodies, after: module.subarray(at) };
}
