//! Closings, and the sales, voids, amendments and prunes that race them.

use std::rc::Rc;

use counterfoil::engine::series::closing::{Closing, Report, Step};
use counterfoil::engine::series::{Filter, Issue, Locator, Pruner};
use counterfoil::engine::time::Date;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::{Code, Error, Part};
use counterfoil::runtime::numbering::{self, Measure, WriteClosing};

use crate::app::App;
use crate::call::{Call, assert_reply, unwrap, wrap};
use crate::clock_model::Calendar;
use crate::closing_model::{Sale, TILLS};
use crate::world::World;

const CALENDAR: Calendar = Calendar {
    day_at: |device_ms| day("1970-01-01").plus(device_ms.div_euclid(86_400_000) as i32),
    most_days_ahead: 360,
};

pub fn any(world: &mut World, app: &Rc<App>) {
    let till = usize::from(world.one_in(4));
    let count = world.closings.tills[till].sales.len();
    let recent = (count > 0).then(|| world.random.usize(count.saturating_sub(8)..count));
    let call = match (world.random.u32(..20), recent) {
        (0..3, Some(index)) => correct(world, till, index, None),
        (3..6, Some(index)) => {
            let cents = world.new_value();
            correct(world, till, index, Some(cents))
        }
        (6, _) => return prune(world, app, till),
        (7..13, _) => {
            let through = world.one_in(2).then(|| any_day(world, till));
            let reference =
                (world.one_in(3)).then(|| format!("{till} {through:?} {}", world.steps / 500));
            close(world, app, till, through, reference);
            // A sale that follows at once comes between the closing's first commit and its last.
            sell(world, till)
        }
        _ => sell(world, till),
    };
    app.submit(call);
}

/// Closes each till for the last time, when its closings must add up to its issues less its voids.
pub fn close_everything(world: &mut World) {
    if world.sequences.halts.is_halted() {
        return;
    }
    for till in 0..TILLS.len() {
        let app = world.apps[0].clone();
        close(world, &app, till, None, None);
        world.calm();
        world.doing = "adding up the closings".into();
        let model = &world.closings.tills[till];
        let voids = model.sales.iter().filter(|sale| sale.is_void).count();
        let total = model.sales.iter().map(Sale::worth).sum();
        assert_eq!(model.sums, (model.sales.len() as i64, voids as i64, total));
    }
}

fn day(text: &str) -> Day {
    match Date::parse("day", text) {
        Ok(Date::Day(day)) => day,
        other => panic!("{other:?}"),
    }
}

fn key(till: usize) -> Vec<Part> {
    vec![Part::Text(TILLS[till].into())]
}

/// Near the till's seal, and years before any clock of the simulation.
fn any_day(world: &mut World, till: usize) -> Day {
    let sealed = world.closings.tills[till].sealed;
    sealed
        .unwrap_or(day("2001-01-01"))
        .plus(world.pick(&[0, 1, 1, 1, 2, 4]))
}

fn sell(world: &mut World, till: usize) -> Call {
    let (day, cents) = (any_day(world, till), world.new_value());
    let series = world.closings.sales.clone();
    let call = Issue {
        key: key(till),
        date: Some(Date::Day(day)),
        data: wrap(cents),
        ..Issue::default()
    };
    Call::new(
        format!("sales: issue for {till} on {day}"),
        move |view| Ok(series.issue(view, &call)?.found.document.number),
        move |world, number| {
            let model = &mut world.closings.tills[till];
            if world.sequences.halts.is_halted() {
                return assert_reply(number, Err(Code::Halted));
            }
            if Some(day) <= model.sealed {
                return assert_reply(number, Err(Code::Sealed));
            }
            model.note_change();
            model.sales.push(Sale {
                day,
                cents,
                is_void: false,
                is_misdated: false,
            });
            assert_reply(number, Ok(model.sales.len() as i64));
        },
    )
}

/// Amends a sale to `cents`, or else voids it.
fn correct(world: &mut World, till: usize, index: usize, cents: Option<u64>) -> Call {
    let (series, is_misdated) = (world.closings.sales.clone(), world.one_in(4));
    let which = Locator::Parts {
        key: key(till),
        label: None,
        number: index as i64 + 1,
    };
    Call::new(
        format!("sales: correct {which:?} to {cents:?}"),
        move |view| match cents {
            Some(cents) => series
                .amend(view, &which, wrap(cents), "typo", None)
                .map(drop),
            None => series
                .void_as(view, &which, "void", None, is_misdated)
                .map(drop),
        },
        move |world, reply| {
            let model = &mut world.closings.tills[till];
            model.note_change();
            let sale = &mut model.sales[index];
            if reply
                .as_ref()
                .is_err_and(|error| error.code == Code::NotFound)
            {
                // Only a sale that the closings have seen as it stands may have been pruned.
                assert_eq!(
                    model.counted.get(&index).map(Sale::worth),
                    Some(sale.worth())
                );
                return world.count("covered sale pruned", 1);
            }
            match cents {
                Some(_) if sale.is_void => return assert_reply(reply, Err(Code::Conflict)),
                None if sale.is_void && sale.is_misdated >= is_misdated => {}
                _ if Some(sale.day) <= model.sealed => {
                    return assert_reply(reply, Err(Code::Sealed));
                }
                Some(cents) => sale.cents = cents,
                None => (sale.is_void, sale.is_misdated) = (true, is_misdated),
            }
            reply.unwrap();
        },
    )
}

/// Once the series has had a closing, a prune must change no later one.
fn prune(world: &mut World, app: &Rc<App>, till: usize) {
    if world.closings.tills.iter().all(|till| till.closings == 0) {
        return;
    }
    let before = Date::Day(any_day(world, till).plus(1));
    let pruner = Pruner::new(world.closings.sales.clone(), &Filter::default(), before);
    app.call("sales: prune".into(), async move |_, handle| {
        _ = numbering::fold(&handle.committer, "prune", pruner).await;
    });
}

fn close(
    world: &World,
    app: &Rc<App>,
    till: usize,
    through: Option<Day>,
    reference: Option<String>,
) {
    let closing = Rc::new(Closing {
        series: world.closings.reports.clone(),
        of: vec![world.closings.sales.clone()],
        through: through.map(Date::Day),
        issue: Issue {
            key: key(till),
            reference,
            is_date_confirmed: true,
            ..Issue::default()
        },
        describe: Box::new(|report| Ok(Some(Rc::new(report.clone())))),
    });
    let measure: Measure = Rc::new(|found| Ok(vec![("cents".into(), unwrap(&found.data) as i64)]));
    app.call(
        format!("close {till} through {through:?}"),
        async move |app, handle| {
            if let Ok(issued) =
                numbering::issue_closing(&handle.committer, closing, measure, None).await
            {
                let number = issued.found.document.number;
                app.report(move |world| assert!(number <= world.closings.tills[till].closings));
            }
        },
    );
}

pub fn check(world: &mut World, write: &WriteClosing, step: Result<Step, Error>) {
    let (closing, is_halted) = (&write.closing, world.sequences.halts.is_halted());
    let till = usize::from(closing.issue.key == key(1));
    let model = &mut world.closings;
    let reference = closing.issue.reference.clone();
    if let Some(&first) = reference.as_ref().and_then(|known| model.refs.get(known)) {
        assert!(
            matches!(step, Ok(Step::Issued(issued)) if issued.replayed && issued.found.document.number == first)
        );
        return world.count("closing replayed", 1);
    }
    let issued = match step {
        Err(error) => return assert!(is_halted && error.code == Code::Halted, "{error:?}"),
        Ok(Step::Overtaken) => return world.count("closing overtaken", 1),
        Ok(Step::Counting(_)) if write.count.is_some() => {
            return world.count("closing caught up", 1);
        }
        Ok(Step::Counting(_)) => return,
        Ok(Step::Issued(issued)) => issued,
    };
    let report: &Report = issued.found.data.as_ref().unwrap().downcast_ref().unwrap();
    let own = &mut model.tills[till];
    let (put_off, again) = own.cover(report);
    (own.closings, own.sealed) = (own.closings + 1, own.sealed.max(report.through));
    assert_eq!(
        (issued.found.document.number, is_halted),
        (own.closings, false)
    );
    model
        .refs
        .extend(reference.map(|known| (known, issued.found.document.number)));
    world.guard_refuses(&CALENDAR, true, &Ok(()));
    world.count("closing issued", 1);
    world.count("closing put a document off", put_off);
    world.count("closing took an amount back", again);
}
