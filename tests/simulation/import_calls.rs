//! Imports, through the runtime's own loop.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::series::{
    Aside, DataComparer, ImportOptions, Importer, Likeness, LineItems, Row, Sheet, SheetRow,
};
use counterfoil::engine::time::Date;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::{Code, Error, Opaque};
use counterfoil::platform::control::Tab;
use counterfoil::runtime::numbering::{self, WriteRows};

use crate::app::{App, sleep};
use crate::call::{assert_reply, wrap};
use crate::series_calls::nearby;
use crate::series_model::{PLAIN, Shelf};
use crate::world::World;

type Rows = BTreeMap<(Shelf, i64), Day>;

/// A tab has one at a time, so the rows that it writes can be told.
pub struct ImportUnderWay {
    tab: Rc<Tab>,
    rows: Rows,
    /// Those of the chunks that have landed.
    rows_seen: usize,
    imported: i64,
}

struct Numbers;

impl DataComparer for Numbers {
    fn is_same(&self, own: &Opaque, stored: &Opaque) -> bool {
        own.downcast_ref::<u64>() == stored.downcast_ref()
    }

    fn has_unread_blobs(&self) -> bool {
        false
    }
}

impl LineItems for Numbers {
    fn compare(&self, first: &Opaque, later: &Opaque) -> Likeness {
        match self.is_same(first, later) {
            true => Likeness::Same,
            false => Likeness::Different,
        }
    }

    fn append(&self, _: &Opaque, _: &Opaque) {
        unreachable!("a number has no line items");
    }
}

pub fn import(world: &mut World, app: &Rc<App>) {
    if world
        .imports
        .iter()
        .any(|import| Rc::ptr_eq(&import.tab, &app.tab))
    {
        return;
    }
    let (rows, mut sheet) = (any_rows(world), Sheet::new(ImportOptions::default()));
    // A repeated row and a row of totals must make no difference to the model.
    sheet.push(Ok(SheetRow::Aside(Aside::Totals))).unwrap();
    for (&(shelf, number), &day) in rows.iter().rev().chain(rows.first_key_value()) {
        let row = Row {
            text: shelf.text(number),
            date: Some(Date::Day(day)),
            data: wrap(0),
            ..Row::default()
        };
        sheet
            .push(Ok(SheetRow::Filled(Box::new(row), None)))
            .unwrap();
    }
    let importer = Importer::new(
        world.series[PLAIN].series.clone(),
        sheet,
        Rc::new(Numbers),
        Rc::new(Numbers),
    );
    let tab = app.tab.clone();
    world.imports.push(ImportUnderWay {
        tab,
        rows,
        rows_seen: 0,
        imported: 0,
    });
    app.call("import".into(), async move |app, handle| {
        let (imported, tab) = (
            numbering::import(&handle.committer, Box::new(importer), async || {}).await,
            app.tab.clone(),
        );
        // An import that writes nothing is answered just before its transaction ends.
        sleep(5).await;
        app.report(move |world| {
            let import = world.imports.swap_remove(position(world, &tab));
            match imported {
                Ok(imported) => assert_eq!(imported.count, import.imported),
                Err(error) if error.code == Code::Conflict => {
                    assert!(collides(world, &import.rows))
                }
                Err(error) => assert!(
                    error.may_have_committed || import.imported == 0,
                    "{error:?}"
                ),
            }
        });
    });
}

/// The chunks go in the order of counters and numbers.
pub fn check_import(world: &mut World, _: &WriteRows, reply: Result<i64, Error>, tab: &Rc<Tab>) {
    let index = position(world, tab);
    let import = &mut world.imports[index];
    let all = import.rows.iter().map(|(&address, &day)| (address, day));
    let mut rows: Rows = all.skip(import.rows_seen).take(CHUNK_ITEMS).collect();
    // One that writes nothing may run again.
    import.rows_seen = (import.rows_seen + rows.len()) % import.rows.len();
    assert!(!collides(world, &rows), "a row that collides has landed");
    let model = &mut world.series[PLAIN];
    rows.retain(|&address, _| model.filed(address).is_none());
    assert_reply(reply, Ok(rows.len() as i64));
    for (&(shelf, number), &day) in &rows {
        let mut filed = model.new_entry(shelf, number, day, 0, world.now_ms);
        filed.is_imported = true;
        model.store(shelf, number, filed);
    }
    world.imports[index].imported += rows.len() as i64;
    world.count("document imported", rows.len());
}

/// Now and then enough to need several chunks.
fn any_rows(world: &mut World) -> Rows {
    let mut rows = Rows::new();
    for _ in 0..world.pick(&[1, 2, 4]) {
        let (shelf, day) = Shelf::any(world);
        let (first, count) = (
            nearby(world, shelf),
            if world.one_in(300) { 300 } else { 1 },
        );
        rows.extend((first..first + count).map(|number| ((shelf, number), day)));
    }
    rows
}

fn position(world: &World, tab: &Rc<Tab>) -> usize {
    world
        .imports
        .iter()
        .position(|import| Rc::ptr_eq(&import.tab, tab))
        .unwrap()
}

fn collides(world: &World, rows: &Rows) -> bool {
    rows.iter().any(|((shelf, number), day)| {
        world.series[PLAIN].books.get(shelf).is_some_and(|book| {
            let stored = book.documents.get(number);
            book.gaps.get(number) == Some(&"pruned")
                || stored.is_some_and(|filed| !filed.is_imported || filed.day != *day)
        })
    })
}
