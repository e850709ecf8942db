//! The steps of the build that read or rewrite the wasm. `scripts/build/wasm.js` runs them.

mod fit;
mod frame;
mod module;

use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use module::Module;

const USAGE: &str = "Usage: wasm-tool <command> <file>
  constants    Prints the first address of the read-only data, and the address after it
  names        Prints `index:name` for each function
  fit-frames   Rewrites the functions that are exposed to WebKit's fault, in place
  check-frames Fails if any function is exposed to WebKit's fault
  strip        Removes the names and the other custom sections, in place";

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [command, path] = &arguments[..] else {
        bail!(USAGE);
    };
    let bytes = fs::read(path).with_context(|| format!("{path} could not be read"))?;
    let module = Module::read(&bytes)?;
    match command.as_str() {
        "constants" => {
            let span = module.first_data.context("The module has no data")?;
            println!("{} {}", span.start, span.end);
        }
        "names" => {
            for (index, name) in &module.function_names {
                println!("{index}:{name}");
            }
        }
        "fit-frames" => fs::write(path, fit::fit_frames(&module)?)?,
        "check-frames" => check_frames(&module)?,
        "strip" => fs::write(path, module.without_custom_sections())?,
        _ => bail!(USAGE),
    }
    Ok(())
}

fn check_frames(module: &Module) -> Result<()> {
    let exposed: Vec<String> = module
        .functions
        .iter()
        .filter(|function| frame::is_exposed(function))
        .map(|function| module.describe(function))
        .collect();
    ensure!(
        exposed.is_empty(),
        "WebKit could corrupt the frames of {} functions:\n{}",
        exposed.len(),
        exposed.join("\n")
    );
    Ok(())
}
