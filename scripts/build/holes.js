// Takes the operands out of a module's instructions and into streams, the reverse of pkg/src/streams.js.

import * as Hole from "../../pkg/src/streams.js";
import { isMemoryAccess, Op } from "./instructions.js";

/**
 * @typedef {import("./instructions.js").Instruction} Instruction
 * @typedef {number[]} Shape An instruction's bytes, with holes.
 */

const LONGEST_RUN = 255;
/** Rust puts its constants above a stack of this size. */
const FIRST_ADDRESS = 2 ** 20;
/** How many of the commonest instructions keep their operands. */
const WHOLE_INSTRUCTIONS = 55;
/** How many of the commonest kinds of instruction get shapes. The rest are copied. */
const SHAPED_KINDS = 70;

/** @param {ReturnType<typeof import("./instructions.js").readModule>} module */
export function makeHoles({ before, bodies, after }) {
  const instructions = bodies.flatMap((body) => body.instructions);
  const splitter = new Splitter(
    commonest(instructions.map(kindOf), SHAPED_KINDS),
    commonest(instructions.filter(mayStayWhole).map(nameOf), WHOLE_INSTRUCTIONS),
  );
  splitter.addRun(Hole.SECTIONS, before);
  for (const body of bodies) splitter.addBody(body);
  splitter.addRun(Hole.SECTIONS, after);
  return splitter;
}

class Splitter {
  /** @type {Shape[]} */
  shapes = [];
  /** By their numbers in pkg/src/streams.js. @type {number[][]} */
  streams = Array.from({ length: Hole.PHRASE_TABLE }, () => []);
  #shaped;
  #whole;
  #function = newFunction();

  /** @param {Set<string>} shaped @param {Set<string>} whole */
  constructor(shaped, whole) {
    this.#shaped = shaped;
    this.#whole = whole;
  }

  /** @param {number} hole @param {Uint8Array} bytes */
  addRun(hole, bytes) {
    for (let start = 0; start < bytes.length; start += LONGEST_RUN) {
      const run = bytes.subarray(start, start + LONGEST_RUN);
      this.streams[hole + Hole.REST].push(...run);
      this.shapes.push([this.#byte(hole, run.length)]);
    }
  }

  /** @param {import("./instructions.js").Body} body */
  addBody({ declarations, instructions }) {
    this.#function = newFunction();
    this.shapes.push([Hole.BODY_START]);
    this.addRun(Hole.DECLARATIONS, declarations);
    for (let index = this.#addPrologue(instructions); index < instructions.length; index++) {
      const instruction = instructions[index];
      if (!this.#shaped.has(kindOf(instruction))) {
        this.addRun(Hole.RARE_BYTES, Uint8Array.of(instruction.opcode, ...instruction.operands));
        continue;
      }
      const operands = this.#operands(instructions, index);
      this.shapes.push([instruction.opcode, ...(operands ?? [])]);
      const run = instruction.opcode === Op.BR_TABLE ? Hole.BRANCH_TABLE : Hole.RARE_BYTES;
      if (!operands) this.addRun(run, instruction.operands);
    }
    this.shapes.push([Hole.BODY_END]);
  }

  /** Gives how many instructions make the stack frame. @param {Instruction[]} instructions */
  #addPrologue([pointer, size, subtraction, local]) {
    const opcodes = [pointer, size, subtraction, local].map((instruction) => instruction?.opcode);
    if (String(opcodes) !== String([Op.GLOBAL_GET, Op.I32_CONST, Op.I32_SUB, Op.LOCAL_TEE])) return 0;
    if (pointer.value !== 0 || !isMultiple(size, 16) || local.operands.length > 1) return 0;
    Object.assign(this.#function, { frameLocal: local.value, frameSize: size.value });
    this.shapes.push(
      [Op.GLOBAL_GET, 0, Op.I32_CONST, this.#byte(Hole.NEW_FRAME_SIZE, size.value / 16)],
      [Op.I32_SUB, Op.LOCAL_TEE, this.#byte(Hole.NEW_FRAME_LOCAL, local.value)],
    );
    return opcodes.length;
  }

  /** @param {Instruction[]} instructions @param {number} index @returns {Shape | undefined} */
  #operands(instructions, index) {
    const instruction = instructions[index];
    const { opcode, operands } = instruction;
    const previous = instructions[index - 1];
    const isInFrame = previous?.opcode === Op.LOCAL_GET && previous.value === this.#function.frameLocal;
    if (operands.length === 0) return [];
    if (isLocalAccess(opcode)) return [this.#local(instruction)];
    if (isMemoryAccess(opcode)) return [operands[0], this.#offset(instruction, isInFrame)];
    if (opcode === Op.I32_CONST && instructions[index + 1].opcode === Op.I32_ADD) {
      return [this.#addend(instruction, isInFrame)];
    }
    if (this.#whole.has(nameOf(instruction))) return [...operands];
    const hole = plainHole(instruction);
    return hole === undefined ? undefined : [this.#number(hole, operands)];
  }

  /** @param {Instruction} instruction */
  #local({ opcode, operands, value }) {
    const { locals, frameLocal } = this.#function;
    if (value === frameLocal) return Hole.FRAME_LOCAL;
    if (operands.length > 1) return this.#number(Hole.RARE_OPERAND, operands);
    const age = locals.indexOf(value);
    locals.unshift(...locals.splice(age, 1));
    if (opcode !== Op.LOCAL_GET) return this.#byte(Hole.LOCAL_WRITE, age);
    return [Hole.LATEST_LOCAL, Hole.LOCAL_BEFORE][age] ?? this.#byte(Hole.LOCAL_READ, age);
  }

  /** @param {Instruction} instruction @param {boolean} isInFrame */
  #offset(instruction, isInFrame) {
    const { opcode, operands, value } = instruction;
    const isStore = opcode >= Op.FIRST_STORE;
    if (value === 0 && (isStore || !isInFrame)) return 0;
    if (isMultiple(instruction, 4)) {
      if (isStore) return this.#step(Hole.STORE_STEP, value);
      return this.#step(isInFrame ? Hole.FRAME_STEP : Hole.LOAD_STEP, value);
    }
    return this.#number(isStore ? Hole.STORE_OFFSET : Hole.LOAD_OFFSET, operands.subarray(1));
  }

  /** @param {Instruction} instruction @param {boolean} isInFrame */
  #addend(instruction, isInFrame) {
    if (!isInFrame || !isMultiple(instruction, 4)) return this.#number(Hole.ADDEND, instruction.operands);
    if (instruction.value === this.#function.frameSize) return Hole.FRAME_SIZE;
    this.#step(Hole.FRAME_STEP, instruction.value);
    return Hole.SIGNED_FRAME_STEP;
  }

  /** @param {number} hole @param {number} offset */
  #step(hole, offset) {
    const { words } = this.#function;
    const step = (offset / 4 - (words.get(hole) ?? 0)) & 255;
    words.set(hole, offset / 4);
    return this.#byte(hole, step);
  }

  /** @param {number} hole @param {Uint8Array} number */
  #number(hole, number) {
    this.#byte(hole, number[0]);
    this.streams[hole === Hole.CALL ? hole : hole + Hole.REST].push(...number.subarray(1));
    return hole;
  }

  /** @param {number} hole @param {number} byte */
  #byte(hole, byte) {
    this.streams[hole].push(byte);
    return hole;
  }
}

/** What joining remembers within a function. */
function newFunction() {
  /** @type {Map<number, number>} */
  const words = new Map();
  return { locals: [...Hole.FIRST_LOCALS], frameLocal: -1, frameSize: -1, words };
}

/** Whether its value is `unit` times a byte. @param {Instruction} instruction @param {number} unit */
function isMultiple({ opcode, operands, value }, unit) {
  const isNegative = opcode === Op.I32_CONST && operands[operands.length - 1] >= 64;
  return !isNegative && value % unit === 0 && value / unit < 256;
}

/** @param {number} opcode */
function isLocalAccess(opcode) {
  return opcode >= Op.LOCAL_GET && opcode <= Op.LOCAL_TEE;
}

/** @param {Instruction} instruction */
function plainHole({ opcode, value }) {
  if (opcode === Op.BR || opcode === Op.BR_IF) return Hole.BRANCH;
  if (opcode === Op.CALL) return Hole.CALL;
  if (opcode === Op.I32_CONST)
    return value >= FIRST_ADDRESS && value < 2 * FIRST_ADDRESS ? Hole.ADDRESS : Hole.CONSTANT;
  return opcode === Op.I64_CONST ? Hole.WIDE_CONSTANT : undefined;
}

/** @param {Instruction} instruction */
function nameOf({ opcode, operands }) {
  return `${opcode} ${operands.join()}`;
}

/** The opcode, and the alignment if it has one. @param {Instruction} instruction */
function kindOf({ opcode, operands }) {
  return isMemoryAccess(opcode) ? `${opcode} ${operands[0]}` : `${opcode}`;
}

/** @param {Instruction} instruction @param {number} index @param {Instruction[]} instructions */
function mayStayWhole({ opcode, operands }, index, instructions) {
  if (operands.length === 0 || isLocalAccess(opcode) || isMemoryAccess(opcode)) return false;
  if (opcode === Op.BR || opcode === Op.BR_IF) return false;
  if (opcode === Op.I32_CONST && instructions[index + 1].opcode === Op.I32_ADD) return false;
  return operands.every((byte) => byte < Hole.FIRST_HOLE || byte > Hole.LAST_HOLE);
}

/** @param {string[]} names @param {number} count */
function commonest(names, count) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const ranked = [...counts].sort(([, a], [, b]) => b - a);
  return new Set(ranked.slice(0, count).map(([name]) => name));
}
