// Runs in a page, before the first `open`.

/** Keeps the memory of the latest instance of the wasm in the global `memory`. */
export function watchMemory() {
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (...given) => {
    const made = await instantiate(...given);
    globalThis.memory = (made.instance ?? made).exports.memory;
    return made;
  };
}
