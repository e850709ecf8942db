//! The calls of a ledger's later life, on [`Books`].

use std::rc::Rc;

use counterfoil::engine::document::Document;
use counterfoil::engine::queue::{Delay, Spec};
use counterfoil::engine::series::*;
use counterfoil::engine::{Error, Part};

pub use crate::numbering::support::*;
use crate::storage::sample::value;

pub fn extras(values: &[(&str, &str)]) -> Option<ExtrasSource> {
    let pair = |(name, value): &(&str, &str)| (name.to_string(), Part::Text(value.to_string()));
    let values: Vec<_> = values.iter().map(pair).collect();
    Some(Rc::new(move |_, _| Ok(values.clone())))
}

pub fn upload() -> Option<Enqueue> {
    Some(Enqueue {
        queue: Spec::named("uploads"),
        priority: 0,
        delay: Delay::None,
        group: None,
    })
}

pub fn text(text: &str) -> Locator {
    Locator::Text(text.into())
}

impl Books {
    pub fn at(mut self, moment: &str) -> Self {
        self.store.now_ms = instant_ms(moment);
        self
    }

    pub fn issue_extras(&mut self, values: &[(&str, &str)]) -> Result<Document, Error> {
        let call = Issue {
            extras: extras(values),
            ..Issue::default()
        };
        Ok(self.issue_with(call)?.found.document)
    }

    pub fn misdate(&mut self, which: &str, enqueue: Option<Enqueue>) -> Result<Document, Error> {
        let which = text(which);
        let found = self
            .run(move |series, view| series.void_as(view, &which, "clock", enqueue.as_ref(), true));
        Ok(found?.document)
    }

    pub fn seal(&mut self, values: &[&str], through: &str) -> Result<(), Error> {
        let (key, through) = (key(values), date(through).unwrap());
        self.run(move |series, view| series.seal(view, &key, through, false))
    }

    pub fn unseal(&mut self, values: &[&str], from: &str) -> Result<(), Error> {
        let (key, from) = (key(values), date(from).unwrap());
        self.run(move |series, view| series.unseal(view, &key, from, "late receipt"))
    }

    pub fn sealed_through(&mut self, values: &[&str]) -> Option<String> {
        let key = key(values);
        let through = self.run(move |series, view| series.sealed_through(view, &key));
        through.unwrap().map(|day| day.to_string())
    }

    pub fn amend(
        &mut self,
        which: &str,
        data: &str,
        enqueue: Option<Enqueue>,
    ) -> Result<Found, Error> {
        let (which, data) = (text(which), value(data));
        self.run(move |series, view| {
            series.amend(view, &which, data.clone(), "typo", enqueue.as_ref())
        })
    }

    pub fn erase(&mut self, which: &str) -> Result<Found, Error> {
        let which = text(which);
        self.run(move |series, view| series.erase(view, &which, "asked to"))
    }

    pub fn summary(&mut self, from: &str, to: &str) -> Summary {
        let query = Query {
            from: date(from),
            to: date(to),
            ..Query::default()
        };
        self.fold(Summary::new(self.series.clone(), query).unwrap())
            .unwrap()
    }
}
