use counterfoil::engine::sessions::silence::Silence;

/// Asks every `step_ms` from `start_ms`, and gives the time of the ask that finds silence.
fn silent_at_ms(silence: &mut Silence, start_ms: i64, step_ms: i64) -> i64 {
    let mut times_ms = (0..1_000).map(|ask| start_ms + ask * step_ms);
    times_ms.find(|&now_ms| silence.ask(now_ms)).unwrap()
}

#[test]
fn silence_takes_the_whole_limit_and_one_more_ask() {
    for (limit_ms, expected_ms) in [(1, 20), (600, 700), (30_000, 31_000)] {
        let mut silence = Silence::new(limit_ms);
        let step_ms = silence.interval_ms();
        assert_eq!(silent_at_ms(&mut silence, 0, step_ms), expected_ms);
    }
}

#[test]
fn an_answer_restarts_the_count() {
    let mut silence = Silence::new(30_000);
    assert!((0..=30).all(|second| !silence.ask(second * 1_000)));
    silence.restart();
    assert_eq!(silent_at_ms(&mut silence, 31_000, 1_000), 62_000);
}

#[test]
fn an_asker_that_slept_does_not_count_its_own_absence() {
    let mut silence = Silence::new(30_000);
    silence.ask(0);
    assert_eq!(silent_at_ms(&mut silence, 3_600_000, 1_000), 3_629_000);
}

#[test]
fn an_asker_throttled_to_a_timer_a_minute_finds_silence_within_a_few_of_them() {
    assert_eq!(
        silent_at_ms(&mut Silence::new(30_000), 0, 60_000),
        3 * 60_000
    );
}
