// Reads a wasm module as far as the build needs: its functions' instructions, and its constants.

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
const DATA_SECTION = 11;
/** After `PREFIX`, from `memory.init` to `table.fill`. */
const BULK_OPERAND_COUNTS = [2, 1, 2, 1, 2, 1, 2, 1, 1, 1];
const FIRST_BULK_INSTRUCTION = 8;

/** @param {number} opcode */
export function isMemoryAccess(opcode) {
  return opcode >= Op.FIRST_LOAD && opcode <= Op.LAST_STORE;
}

class Reader {
  at = PREAMBLE_BYTES;
  #module;

  /** @param {Uint8Array} module */
  constructor(module) {
    this.#module = module;
  }

  /** Passes `count` LEB128 numbers, and gives the last. */
  numbers(count = 1) {
    let value = 0;
    for (let left = count; left > 0; left--) {
      value = 0;
      for (let scale = 1, byte = 128; byte > 127; scale *= 128) {
        byte = this.#module[this.at++];
        value += (byte & 127) * scale;
      }
    }
    return value;
  }

  /** Goes to a section's first item, and gives how many it has. @param {number} section */
  enter(section) {
    while (this.numbers() !== section) this.at = this.numbers() + this.at;
    return this.numbers(2);
  }

  /** @returns {Body} */
  body() {
    const end = this.numbers() + this.at;
    const start = this.at;
    this.numbers(2 * this.numbers());
    const declarations = this.#module.subarray(start, this.at);
    const instructions = [];
    while (this.at < end) instructions.push(this.instruction());
    if (this.at !== end) {
      throw new SetupError("The wasm has an instruction that scripts/build/instructions.js lacks.");
    }
    return { declarations, instructions };
  }

  /** @returns {Instruction} */
  instruction() {
    const opcode = this.#module[this.at++];
    const start = this.at;
    if (opcode === Op.F32_CONST) this.at += 4;
    if (opcode === Op.F64_CONST) this.at += 8;
    const value = this.numbers(this.#countOperands(opcode));
    return { opcode, value, operands: this.#module.subarray(start, this.at) };
  }

  /** @param {number} opcode */
  #countOperands(opcode) {
    if (opcode === Op.BR_TABLE) return this.numbers() + 1;
    if (opcode === Op.PREFIX) return BULK_OPERAND_COUNTS[this.numbers() - FIRST_BULK_INSTRUCTION] ?? 0;
    if (isMemoryAccess(opcode) || opcode === Op.CALL_INDIRECT || opcode === Op.TYPED_SELECT) return 2;
    if (opcode >= Op.BLOCK && opcode <= Op.IF) return 1;
    if (opcode >= Op.LOCAL_GET && opcode <= Op.I64_CONST) return 1;
    return [Op.BR, Op.BR_IF, Op.CALL, Op.REF_NULL, Op.REF_FUNC].includes(opcode) ? 1 : 0;
  }
}

/** @param {Uint8Array} module */
export function readModule(module) {
  const reader = new Reader(module);
  const count = reader.enter(CODE_SECTION);
  const before = module.subarray(0, reader.at);
  const bodies = Array.from({ length: count }, () => reader.body());
  return { before, bodies, after: module.subarray(reader.at) };
}

/**
 * The linker puts the constants in the first data segment, which wasm-opt later cuts up.
 * @param {Buffer} module It has not been through wasm-opt.
 */
export function readConstants(module) {
  const reader = new Reader(module);
  reader.enter(DATA_SECTION);
  const [flags, address, end] = [reader.numbers(), reader.instruction(), reader.instruction()];
  if (flags !== 0 || address.opcode !== Op.I32_CONST || end.opcode !== Op.END) {
    throw new SetupError("The wasm's data has changed. Update scripts/build/instructions.js.");
  }
  const length = reader.numbers();
  const bytes = module.subarray(reader.at, reader.at + length);
  return { start: address.value, end: address.value + length, bytes };
}
