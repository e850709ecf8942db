//! Seeded mutation of good inputs, for each parser. `npm run fuzz` runs the same checks under libFuzzer.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use super::parsers::{Case, cells, encodings, records, texts};

/// Separated by `|`.
const FRAGMENTS: &str = "0|1|9|00|12|31|53|60|99|0000|9999|2147483648|9007199254740992|\
    99999999999999999999|-|+|:|.|,|/| |\t|\0|\u{a0}|\u{200b}|\u{301}|T|Z|W|Q|FY|f|ff|{|}|{{|}}|{n}|\
    {n:64}|{shop}|{shop:3}|{till}|{YY}|{MM}|{DD}|{WW}|{GGGG}|{FY:2}|{M}|{D}|{MMM}|{FQ}|ß|İ|ﬃ|Ö|٣|７|第|😀|\u{ffff}";

/// Mutations must give inputs that are accepted, and inputs that are not.
fn fuzz(cases: &[Case], inputs: u64, mutate: fn(&mut Rng, &[u8]) -> Vec<u8>) {
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..inputs {
        let case = &cases[rng.usize(..cases.len())];
        let input = mutate(&mut rng, &case.seed);
        let outcome = catch_unwind(AssertUnwindSafe(|| case.accepts(&input)));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("{}", case.failure(&input))));
    }
    assert!(0 < accepted && accepted < inputs, "{accepted} accepted");
}

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

/// Replaces a few short runs with nothing, with a copy of another run, or with something new.
fn mutate<T: Clone>(
    rng: &mut Rng,
    mut items: Vec<T>,
    fragment: impl Fn(&mut Rng) -> Vec<T>,
) -> Vec<T> {
    for _ in 0..pick(rng, &[1, 1, 1, 2, 3, 8]) {
        let [target, source] = [2, 12].map(|longest| {
            let start = rng.usize(..=items.len());
            start..items.len().min(start + rng.usize(..=longest))
        });
        let replacement = match rng.u8(..5) {
            0 => Vec::new(),
            1 => items[source].to_vec(),
            _ => fragment(rng),
        };
        items.splice(target, replacement);
    }
    items
}

fn mutate_text(rng: &mut Rng, text: &[u8]) -> Vec<u8> {
    let letters = String::from_utf8_lossy(text).chars().collect();
    let fragment = |rng: &mut Rng| {
        pick(rng, &Vec::from_iter(FRAGMENTS.split('|')))
            .chars()
            .collect()
    };
    String::from_iter(mutate(rng, letters, fragment)).into_bytes()
}

fn mutate_bytes(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    mutate(rng, bytes.to_vec(), |rng| match rng.u8(..8) {
        0 => [vec![0xff; rng.usize(1..12)], vec![1]].concat(),
        1..4 => vec![rng.u8(..)],
        _ => vec![rng.u8(..8)],
    })
}

#[test]
fn a_format_is_refused_or_prints_numbers_apart() {
    fuzz(&texts::formats(), 4_000, mutate_text);
}

#[test]
fn a_printed_text_has_one_reading_or_none() {
    fuzz(&texts::printed(), 4_000, mutate_text);
}

#[test]
fn a_period_label_is_refused_or_becomes_one_that_reads_as_itself() {
    fuzz(&texts::period_labels(), 8_000, mutate_text);
}

#[test]
fn a_key_value_is_refused_or_becomes_one_that_reads_as_itself() {
    fuzz(&texts::key_values(), 2_000, mutate_text);
}

#[test]
fn a_date_is_refused_or_means_what_jiff_reads() {
    fuzz(&cells::dates(), 20_000, mutate_text);
}

#[test]
fn a_time_in_the_options_is_refused_or_leaves_a_series_that_issues() {
    fuzz(&cells::option_times(), 1_000, mutate_text);
}

#[test]
fn a_ledger_is_refused_or_imported_as_its_dry_run_said() {
    fuzz(&cells::ledgers(), 1_000, mutate_text);
}

#[test]
fn a_heading_or_a_void_flag_is_refused_or_reads_alike_in_padding() {
    fuzz(&cells::headings_and_flags(), 2_000, mutate_text);
}

#[test]
fn a_queue_cursor_is_refused_or_lists_in_order() {
    fuzz(&cells::queue_cursors(), 4_000, mutate_text);
}

#[test]
fn a_series_cursor_is_refused_or_lists_in_order() {
    fuzz(&cells::series_cursors(), 8_000, mutate_text);
}

#[test]
fn a_record_with_a_valid_checksum_and_any_body_gives_an_answer_or_an_error() {
    fuzz(&records::of_format_1(), 4_000, mutate_bytes);
}

#[test]
fn a_record_with_any_additions_gives_an_answer_or_an_error() {
    fuzz(&records::with_additions(), 4_000, mutate_bytes);
}

#[test]
fn a_record_of_a_later_format_with_any_body_gives_an_answer_or_an_error() {
    fuzz(&records::of_later_formats(), 2_000, mutate_bytes);
}

#[test]
fn a_backup_with_any_record_is_refused_or_leaves_a_halted_store() {
    fuzz(&records::in_a_backup(), 300, mutate_bytes);
}

#[test]
fn a_key_gives_back_its_parts_and_sorts_as_in_indexeddb() {
    fuzz(&encodings::keys(), 4_000, mutate_bytes);
}

#[test]
fn what_is_heard_of_a_broadcast_can_be_sent_again_unchanged() {
    fuzz(&encodings::messages(), 4_000, mutate_bytes);
}

#[test]
fn a_mark_halts_a_store_exactly_when_it_lies_ahead() {
    fuzz(&encodings::marks(), 2_000, mutate_bytes);
}
