//! The first use of a feature shuts out only the builds that it binds.

use counterfoil::engine::queue::Failure;
use counterfoil::engine::store::codec::encode;
use counterfoil::engine::store::cohort::rule;
use counterfoil::engine::store::definitions::{self, Kind};
use counterfoil::engine::store::feature::{Binds, Build, Feature};
use counterfoil::engine::store::header::{self, Header, Opened};
use counterfoil::engine::store::kind;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, Error, Key, Ruling, View};

use super::fixture::rows;
use super::future::{content, header_of, raised, with_header};
use super::questions::{QUESTIONS, Records, ask, open};
use crate::support::assert_fails;

const HINT: Feature = Feature::new(900, Binds::Nobody);
const CLOSING: Feature = Feature::new(901, Binds::Numbering);
const PARENTS: Feature = Feature::new(902, Binds::Everyone);

const QUEUE_ONLY: Build = Build {
    has_numbering: false,
    ..Build::THIS
};
const LATER: Build = Build {
    has_numbering: true,
    features: &[HINT, CLOSING, PARENTS],
};

type Use = fn(&mut View, Feature) -> Ruling<()>;

const FIELDS: [Use; 4] = [
    |view, feature| view.set_addition::<Failure>(&error_key(), feature, Some(&7_i64)),
    |view, feature| view.set_addition::<Header>(header::key(), feature, Some(&7_i64)),
    |view, feature| {
        let definitions = definitions::get(view)?;
        let mail = definitions.definition(Kind::Queue, "mail").unwrap();
        let mut additions = mail.additions::<()>()?;
        additions.set(view, feature, &7_i64)?;
        definitions::define_with(view, Kind::Queue, "mail", &(), &additions)
    },
    header::use_feature,
];

fn error_key() -> Key {
    Key::new(kind::LAST_ERROR).text("mail").number(2)
}

fn open_as(build: Build, records: &Records) -> Result<MemoryStore, Error> {
    let mut store = open(&raised())?;
    (store.records, store.admission) = (records.clone(), None);
    if let Opened::Admitted(admission) =
        store.run(move |view| header::open_as(view, build, "", false))?
    {
        store.admission = Some(admission);
    }
    Ok(store)
}

fn later() -> MemoryStore {
    open_as(LATER, &raised()).unwrap()
}

#[test]
fn a_call_that_fails_or_is_aborted_binds_nobody() {
    for write in FIELDS {
        let mut store = later();
        store
            .decide(&[rule(move |view| write(view, PARENTS))])
            .unwrap();
        let failing = rule::<()>(move |view| {
            write(view, PARENTS)?;
            Err(Error::invalid("No.").into())
        });
        assert!(store.run_cohort(&[failing]).unwrap()[0].is_err());
        store.run(header::get).unwrap();
        assert_eq!(rows(&store.records), rows(&raised()));
    }
}

#[test]
fn a_feature_shuts_out_the_builds_that_it_binds_and_no_others() {
    let cases = [
        (HINT, [true, true, true]),
        (CLOSING, [false, true, true]),
        (PARENTS, [false, false, true]),
    ];
    let (_, claim) = QUESTIONS
        .into_iter()
        .find(|(name, _)| *name == "claim mail")
        .unwrap();
    for (feature, admitted) in cases {
        for write in FIELDS {
            let mut writer = later();
            writer.run(move |view| write(view, feature)).unwrap();
            for (build, is_admitted) in [Build::THIS, QUEUE_ONLY, LATER].into_iter().zip(admitted) {
                let mut opened_before = open_as(build, &raised()).unwrap();
                opened_before.records = writer.records.clone();
                let opened_after = open_as(build, &writer.records).map(drop);
                for outcome in [opened_after, claim(&mut opened_before).map(drop)] {
                    match is_admitted {
                        true => outcome.unwrap(),
                        false => assert_fails(outcome, Code::NewerFormat, "Reload"),
                    }
                }
                assert_eq!(
                    rows(&opened_before.records) != rows(&writer.records),
                    is_admitted
                );
            }
        }
    }
}

#[test]
fn a_build_without_numbering_leaves_the_others_shut_out() {
    let mut writer = later();
    writer
        .run(|view| header::use_feature(view, CLOSING))
        .unwrap();
    let mut store = open_as(QUEUE_ONLY, &writer.records).unwrap();
    store
        .run(|view| definitions::define(view, Kind::Queue, "new", &()))
        .unwrap();
    assert_fails(
        open(&store.records).map(drop),
        Code::NewerFormat,
        "feature 3605",
    );
}

#[test]
fn additions_have_the_bytes_that_the_manual_gives_and_leave_none_when_removed() {
    let (mut store, old) = (later(), raised());
    let mut set = |feature, value: Option<i64>| {
        let call = move |view: &mut View| {
            view.set_addition::<Failure>(&error_key(), feature, value.as_ref())?;
            Ok(view
                .additions::<Failure>(&error_key())?
                .get(feature, &error_key())?)
        };
        assert_eq!(store.run(call).unwrap(), value);
        content(&store.records, &error_key())[content(&old, &error_key()).len()..].to_vec()
    };
    set(PARENTS, Some(5));
    set(HINT, Some(2));
    let both = vec![(3_600_u32, vec![4_u8]), (3_610, vec![2])];
    assert_eq!(set(PARENTS, Some(1)), encode(&both));
    set(HINT, None);
    assert_eq!(set(PARENTS, None), [0_u8; 0]);
    let binding = vec![(0_u32, encode(&vec![3_610_u32]))];
    assert!(header_of(&store.records).ends_with(&encode(&binding)));
}

#[test]
fn a_record_that_must_be_new_still_must_once_it_has_an_addition() {
    let inserted = later().run(|view| {
        view.insert(error_key(), (), None);
        view.set_addition::<()>(&error_key(), HINT, Some(&true))
    });
    assert_fails(inserted, Code::Corrupt, "[qe, mail, 2]");
}

#[test]
fn a_list_of_features_that_is_damaged_or_binds_in_an_unknown_way_admits_nobody() {
    for (listed, code) in [([2, 4], Code::Corrupt), ([1, 7], Code::NewerFormat)] {
        let header = [&header_of(&raised())[..], &[1, 0, 2], &listed].concat();
        let records = with_header(&raised(), header);
        assert_eq!(ask(&records, QUESTIONS[1].1).unwrap_err().code, code);
        assert_eq!(open_as(QUEUE_ONLY, &records).err().unwrap().code, code);
    }
}
