//! libFuzzer's entry, which `npm run fuzz` builds and starts. `FUZZ_TARGET` names the parsers, and
//! their seeds go into the directory `FUZZ_SEEDS`.
//!
//! An input is two bytes that pick a case, and then what that case's parser reads.
#![no_main]

use std::cell::Cell;
use std::path::Path;
use std::{env, fs, panic};

use libfuzzer_sys::{Corpus, fuzz_target};
use native::parsers::{self, Case};

thread_local! {
    static CASES: Vec<Case> = parsers::of_target(&setting("FUZZ_TARGET"));
    /// The case and the input that are being checked.
    static CURRENT: Cell<Option<(usize, Vec<u8>)>> = const { Cell::new(None) };
}

fuzz_target!(init: CASES.with(|cases| prepare(cases)), |data: &[u8]| -> Corpus {
    CASES.with(|cases| check(cases, data))
});

fn setting(name: &str) -> String {
    env::var(name).expect(name)
}

fn prepare(cases: &[Case]) {
    let seeds = setting("FUZZ_SEEDS");
    for (case, index) in cases.iter().zip(0_u16..) {
        let seed = [&index.to_le_bytes(), &case.seed[..]].concat();
        fs::write(Path::new(&seeds).join(index.to_string()), seed).unwrap();
    }
    // libFuzzer's own hook aborts, so nothing could name the case afterwards.
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if let Some((index, input)) = CURRENT.take() {
            CASES.with(|cases| eprintln!("{}", cases[index].failure(&input)));
        }
        abort(panic);
    }));
}

fn check(cases: &[Case], data: &[u8]) -> Corpus {
    let Some((choice, input)) = data.split_first_chunk() else {
        return Corpus::Reject;
    };
    let index = usize::from(u16::from_le_bytes(*choice)) % cases.len();
    CURRENT.set(Some((index, input.into())));
    cases[index].accepts(input);
    Corpus::Keep
}
