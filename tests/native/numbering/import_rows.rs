//! Rows that make no document of their own: repeats, line items, totals and units.

use std::cell::RefCell;
use std::rc::Rc;

use counterfoil::engine::Code;
use counterfoil::engine::series::*;

use super::import_support::*;
use super::support::*;

fn holding(text: &str, data: impl std::any::Any) -> Row {
    Row {
        data: Some(Rc::new(data)),
        date: date("2026-01-05"),
        ..row(text)
    }
}

fn line(text: &str, customer: &'static str, amount: i32) -> Row {
    holding(text, (customer, RefCell::new(vec![amount])))
}

/// The rows that are refused, and those that are passed over.
fn listed(rows: impl IntoIterator<Item = SheetRow>) -> (Vec<usize>, Vec<usize>) {
    let (_, findings) = Books::plain().dry_run(rows);
    (
        findings.problems.iter().map(|bad| bad.row).collect(),
        findings.skipped.iter().map(|skipped| skipped.row).collect(),
    )
}

#[test]
fn a_row_that_repeats_another_is_passed_over() {
    let rows = || [holding("1", 5), row("2"), holding("1", 5), row("2")].map(undated);
    assert_eq!(listed(rows()), (vec![], vec![3, 4]));
    assert_eq!(Books::plain().import_sheet(rows(), None).unwrap(), 2);
}

#[test]
fn line_items_are_joined_in_their_order_and_an_item_may_stand_twice() {
    let rows = [("1", 5), ("1", 5), ("2", 6), ("1", 7)].map(|(text, sum)| line(text, "Acme", sum));
    let first = rows[0].data.clone().unwrap();
    let imported = Books::plain().import_sheet(rows.map(undated), None);
    assert_eq!(imported.unwrap(), 2);
    let (_, amounts) = first.downcast_ref::<Invoice>().unwrap();
    assert_eq!(*amounts.borrow(), [5, 5, 7]);
}

#[test]
fn rows_that_could_be_two_documents_with_one_number_are_refused() {
    let changed = |change: fn(&mut Row)| {
        let mut row = line("1", "Acme", 6);
        change(&mut row);
        row
    };
    let cases = [
        (line("1", "Roth", 6), "but other data"),
        (changed(|row| row.data = None), "but other data"),
        (
            changed(|row| row.date = date("2026-01-06")),
            "but another date",
        ),
        (
            changed(|row| row.reference = Some("a".into())),
            "but another ref",
        ),
        (
            changed(|row| row.voided = Some("a".into())),
            "but another value of voided",
        ),
        (line("1", "Acme", 5), "and the same line item"),
    ];
    for (twin, words) in cases {
        let rows = [line("1", "Acme", 5), row("2"), twin].map(undated);
        assert_fails(
            Books::plain().import_sheet(rows, None),
            Code::Conflict,
            &format!("row 3: \"1\" has the same number as row 1, {words}"),
        );
    }
}

#[test]
fn only_a_row_with_no_number_and_no_date_is_an_aside() {
    let books = Books::new(options(&[], None, "TOTAL {n}"));
    let cases = [
        ("Total:,,20.50", Some(Aside::Totals)),
        ("Total for 2026,,20.50", Some(Aside::Totals)),
        ("Grand Total,,Acme,20.50", Some(Aside::Totals)),
        (",,Summe,20.50", Some(Aside::Totals)),
        (",,EUR", Some(Aside::Units)),
        ("no.,dd/mm/yyyy,EUR", Some(Aside::Units)),
        (",,$20.50", Some(Aside::Sums)),
        ("Total 17,,20.50", None),
        ("SUM 17,,20.50", None),
        ("Total,2026-01-05,20.50", None),
        (",2026-01-05,20.50", None),
        (",,Total Care,20.50", None),
        ("pending,,Total,20.50", None),
        ("#REF!,#REF!,Acme", None),
        ("XIV,,Acme", None),
    ];
    for (line, aside) in cases {
        let cells: Vec<String> = line.split(',').map(String::from).collect();
        let others = || Some(cells[2..].to_vec());
        let found = Aside::of(&books.series, &cells[0], Some(&cells[1]), others, HOST);
        assert_eq!(found, aside, "{line}");
    }
    let undated = |text| Aside::of(&books.series, text, None, || Some(vec!["20".into()]), HOST);
    assert_eq!([undated("Total"), undated("")], [Some(Aside::Totals), None]);
}

#[test]
fn units_must_come_first_and_sums_last_and_a_ledger_needs_a_document() {
    let ledger = |aside| {
        let aside = || SheetRow::Aside(aside);
        [
            aside(),
            undated(row("1")),
            aside(),
            undated(row("2")),
            aside(),
        ]
    };
    assert_eq!(listed(ledger(Aside::Totals)), (vec![], vec![1, 3, 5]));
    assert_eq!(listed(ledger(Aside::Units)), (vec![3, 5], vec![1]));
    assert_eq!(listed(ledger(Aside::Sums)), (vec![1, 3], vec![5]));
    assert_fails(
        Books::plain().import_sheet([SheetRow::Blank, SheetRow::Aside(Aside::Units)], None),
        Code::InvalidArgument,
        "row 2: text holds no number",
    );
}
