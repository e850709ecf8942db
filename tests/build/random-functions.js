// Writes random functions with many locals of every numeric type, in WebAssembly's text format.

const types = ["i32", "i64", "f32", "f64"];
const localsOfEachType = 12;

const toI32 = {
  i32: (value) => value,
  i64: (value) => `(i32.wrap_i64 (i64.shr_u (i64.mul ${value} (i64.const 0x100000001)) (i64.const 32)))`,
  f32: (value) => `(i32.reinterpret_f32 ${value})`,
  f64: (value) => toI32.i64(`(i64.reinterpret_f64 ${value})`),
};
const fromI32 = {
  i32: (value) => value,
  i64: (value) => `(i64.mul (i64.extend_i32_s ${value}) (i64.const 0x123456789))`,
  f32: (value) => `(f32.convert_i32_s ${value})`,
  f64: (value) => `(f64.convert_i32_s ${value})`,
};

/** Gives a function `main`, which takes a depth of recursion. It calls the import `$note`. */
export function randomFunctions(seed) {
  let state = seed;
  const below = (limit) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
  const pick = (choices) => choices[below(choices.length)];
  const localOf = (type) => `$${type}_${below(localsOfEachType)}`;

  function value(type, depth) {
    if (depth === 0) return below(4) ? `(local.get ${localOf(type)})` : `(${type}.const ${below(1000)})`;
    const inner = (innerType = type) => value(innerType, depth - 1);
    const other = pick(types);
    return pick([
      () => `(${type}.sub ${inner()} ${inner()})`,
      () => `(${type}.sub ${value(type, 0)} ${inner()})`,
      () => `(local.tee ${localOf(type)} ${inner()})`,
      () => fromI32[type](`(call $note ${toI32[other](inner(other))})`),
      () => fromI32[type](`(call $mix ${types.map(inner).join(" ")})`),
    ])();
  }

  function statement(depth) {
    const type = pick(types);
    const assign = () => `(local.set ${localOf(type)} ${value(type, 4)})`;
    if (depth === 0) return assign();
    const inner = () => `${statement(depth - 1)} ${statement(depth - 1)}`;
    const isRare = () => `(i32.eqz (i32.rem_u ${value("i32", 1)} (i32.const 7)))`;
    return pick([
      assign,
      () => `(if ${isRare()} (then ${inner()}) (else ${inner()}))`,
      () => `(if ${isRare()} (then ${leave} (return ${value("i32", 1)})))`,
      () => `(local.set $turns${depth} (i32.const 2)) (loop $again ${inner()}
        (br_if $again (local.tee $turns${depth} (i32.sub (local.get $turns${depth}) (i32.const 1)))))`,
    ])();
  }

  // Like compiled Rust, `main` keeps a value on the stack in linear memory, next to the spill area.
  const enter = `(global.set $__stack_pointer
      (local.tee $frame (i32.sub (global.get $__stack_pointer) (i32.const 16))))
    (i32.store offset=12 (local.get $frame) (local.get $depth))`;
  const leave = `(drop (call $note (i32.load offset=12 (local.get $frame))))
    (global.set $__stack_pointer (i32.add (local.get $frame) (i32.const 16)))`;
  const statements = () => Array.from({ length: 4 }, () => statement(2)).join("\n");
  const locals = types.flatMap((type) =>
    Array.from({ length: localsOfEachType }, (_, index) => ({ type, name: `$${type}_${index}` })),
  );
  const mixed = types.map((type, index) => toI32[type](`(local.get ${index})`));

  return `(func $mix (param ${types.join(" ")}) (result i32)
      ${mixed.reduce((sum, part) => `(i32.sub ${part} ${sum})`)})
    (func $main (export "main") (param $depth i32) (result i32)
      (local $frame i32) (local $turns1 i32) (local $turns2 i32)
      ${locals.map(({ type, name }) => `(local ${name} ${type})`).join(" ")}
      ${enter}
      ${statements()}
      (if (local.get $depth) (then
        (local.set ${localOf("i32")} (call $main (i32.sub (local.get $depth) (i32.const 1))))))
      ${statements()}
      ${locals.map(({ type, name }) => `(drop (call $note ${toI32[type](`(local.get ${name})`)}))`).join(" ")}
      ${leave}
      ${value("i32", 4)})`;
}
