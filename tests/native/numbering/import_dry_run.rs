use std::rc::Rc;

use counterfoil::engine::Code;
use counterfoil::engine::series::*;
use counterfoil::engine::time::Period;
use proptest::prelude::*;

use super::import_support::*;
use super::support::*;

fn referring(text: &str, reference: &str) -> Row {
    Row {
        reference: Some(reference.into()),
        ..row(text)
    }
}

fn rows_and_codes(findings: &Findings) -> Vec<(usize, Code)> {
    let brief = |problem: &Problem| (problem.row, problem.error.code);
    findings.problems.iter().map(brief).collect()
}

#[test]
fn a_dry_run_lists_every_bad_row_and_where_each_counter_would_end() {
    let mut books = Books::new(options(&["till"], Some(Period::Year), "{till}/{YY}/{n}"));
    books.issue_with(with_ref(&["2"], "taken")).unwrap();
    let rows = [
        undated(row("10/26/7000")),
        undated(row("2/26/1")),
        SheetRow::Blank,
        undated(row("Total")),
        undated(referring("2/26/9", "taken")),
        dated("2/26/3", Cell::Text("soon".into())),
        undated(referring("10/26/7000", "a")),
        undated(row("2/26/2")),
        undated(referring("10/26/7000", "b")),
    ];
    let (count, findings) = books.dry_run(rows);
    let (conflict, invalid) = (Code::Conflict, Code::InvalidArgument);
    assert_eq!(
        rows_and_codes(&findings),
        [
            (2, conflict),
            (4, invalid),
            (5, conflict),
            (6, invalid),
            (7, conflict),
            (9, conflict)
        ]
    );
    assert!(findings.problems[5].error.message.contains("as row 1"));
    let place = |till| Place {
        key: key(&[till]),
        label: "2026".into(),
    };
    assert_eq!(findings.counters, [(place("2"), 2), (place("10"), 7000)]);
    assert_eq!(count, 2);
    assert_eq!(books.texts(), ["2/26/1"]);
}

#[test]
fn a_dry_run_sees_a_collision_between_rows_that_lie_far_apart() {
    let rows = (1..=600).map(|number| referring(&number.to_string(), &(number % 599).to_string()));
    let (count, findings) = Books::plain().dry_run(rows.map(undated));
    assert_eq!(rows_and_codes(&findings), [(600, Code::Conflict)]);
    assert_eq!(
        (count, findings.counters.len(), findings.counters[0].1),
        (599, 1, 599)
    );
}

#[test]
fn a_dry_run_reports_the_first_thousand_bad_rows_whenever_it_finds_them() {
    let mut books = Books::plain();
    books.issue(&[]).unwrap();
    let totals = (0..1_200).map(|_| row("Total"));
    let (_, findings) = books.dry_run([row("1")].into_iter().chain(totals).map(undated));
    let rows = findings.problems.iter().map(|problem| problem.row);
    assert!(rows.eq(1..=1_000));
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn the_rows_that_a_dry_run_passes_import_as_it_said(
        picks in prop::collection::vec((0..2usize, 1..400i32, 0..900i32), 1..700),
    ) {
        let mut books = Books::new(options(&["type"], None, "{type}-{n}"));
        books.fill((0..20).map(|index| with_ref(&["A"], &index.to_string())));
        let rows: Vec<Row> = picks.iter().map(|&(kind, number, reference)| Row {
            data: Some(Rc::new(number)),
            ..referring(&format!("{}-{number}", ["A", "B"][kind]), &reference.to_string())
        }).collect();
        let (count, findings) = books.dry_run(rows.iter().cloned().map(undated));

        let is_good = |position| findings.problems.iter().all(|bad| bad.row != position);
        let good = rows.into_iter().zip(1..).filter(|&(_, position)| is_good(position));
        prop_assert_eq!(books.import_sheet(good.map(|(row, _)| undated(row)), None).unwrap(), count);
        let lines = books.lines();
        for (place, last) in findings.counters {
            prop_assert!(lines.iter().any(|line| line.place() == place && line.last == Some(last)));
        }
    }
}
