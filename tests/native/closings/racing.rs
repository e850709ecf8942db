//! Closings beside other writers, which get a turn after each of a closing's transactions.

use super::support::*;

fn total(report: &str) -> i64 {
    let (_, rest) = report.split_once('=').unwrap();
    rest.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn what_happens_during_a_count_is_left_whole_to_the_next_closing() {
    for is_first in [true, false] {
        for turn in 1..=3 {
            let mut shop = Shop::new();
            if !is_first {
                shop.close();
            }
            shop.sell(1, &[1, 10, 100]);
            let report = shop.close_beside(None, |shop, turns| {
                if turns == turn {
                    shop.void(1);
                    shop.amend(2, "20");
                    shop.sell(1, &[1000]);
                }
            });
            assert_eq!(report, "+3 -0 ?0 =111 [R-A-1..R-A-3/0]");
            assert_eq!(shop.close(), "+1 -1 ?0 =1009 [R-A-4..R-A-4/0]");
        }
    }
}

#[test]
fn a_seal_leaves_nothing_of_its_days_uncovered() {
    for turn in 1..=3 {
        let mut shop = Shop::new();
        shop.sell(1, &[1, 10, 100]);
        let report = shop.close_beside(Some(1), |shop, turns| {
            if turns == turn {
                shop.void(1);
                shop.amend(2, "20");
                shop.sell(1, &[1000]);
                shop.sell(2, &[5]);
            }
        });
        assert_eq!(
            (&*report, shop.late_entries.get()),
            ("+4 -1 ?0 =1120 [R-A-1..R-A-4/1]", 0)
        );
        assert_eq!(shop.close(), "+1 -0 ?0 =5 [R-A-5..R-A-5/0]");
    }
}

#[test]
fn a_tab_that_never_stops_selling_cannot_starve_a_seal() {
    for burst in [1, 100] {
        let (mut shop, mut sold) = (Shop::new(), 0);
        let report = shop.close_beside(Some(1), |shop, _| {
            shop.sell(1, &vec![1; burst]);
            sold += burst;
        });
        assert_eq!(
            report,
            format!("+{sold} -0 ?0 ={sold} [R-A-1..R-A-{sold}/0]")
        );
        assert!(shop.late_entries.get() > 0);
        assert_eq!(shop.close(), NOTHING);
    }
}

#[test]
fn two_closings_at_once_share_no_sale() {
    for (through, turn) in [None, Some(1)]
        .into_iter()
        .flat_map(|day| [1, 2, 3].map(|turn| (day, turn)))
    {
        let (mut shop, mut other) = (Shop::new(), String::new());
        shop.sell(1, &[1, 10]);
        let slow = shop.close_beside(through, |shop, turns| {
            if turns == turn {
                other = shop.close();
                shop.sell(1, &[100]);
            }
        });
        assert_eq!(
            (total(&other), &*slow),
            (11, "+1 -0 ?0 =100 [R-A-3..R-A-3/0]")
        );
    }
}

#[test]
fn two_closings_at_once_under_one_ref_are_one() {
    let mut shop = Shop::new();
    let call = |shop: &Shop| {
        let mut call = shop.call("A", Some(1));
        call.issue.reference = Some("1 March".into());
        call
    };
    shop.sell(1, &[1]);
    let slow = shop
        .drive(call(&shop), |shop, _| _ = shop.run(call(shop)).unwrap())
        .unwrap();
    assert_eq!((slow.replayed, slow.found.document.number), (true, 1));
}
