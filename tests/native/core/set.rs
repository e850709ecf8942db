//! The ordered set against a `BTreeSet`.

use std::collections::BTreeSet;

use counterfoil::engine::Key;
use counterfoil::engine::queue::set::{Member, Nodes, Set};
use counterfoil::engine::store::codec::{decode, encode};
use counterfoil::engine::store::kind;
use counterfoil::engine::store::memory::{MemoryStore, spilled};
use fastrand::Rng;

use crate::support::store;

struct Pair {
    store: MemoryStore,
    set: Set,
    last_node: i64,
    model: BTreeSet<Member>,
}

impl Pair {
    fn new() -> Self {
        Self {
            store: store(),
            set: Set::default(),
            last_node: 0,
            model: BTreeSet::new(),
        }
    }

    /// Makes the changes in one call.
    fn toggle(&mut self, changes: Vec<(Member, bool)>) {
        let apply = |(member, present): &(Member, bool)| match present {
            true => self.model.insert(*member),
            false => self.model.remove(member),
        };
        let expected: Vec<_> = changes.iter().map(apply).collect();
        let (bytes, last_node) = (encode(&self.set), self.last_node);
        let changed;
        (self.set, self.last_node, changed) = self
            .store
            .run(move |view| {
                let (mut set, mut last_node) = (decode::<Set>(&bytes).unwrap(), last_node);
                let mut nodes = Nodes {
                    prefix: &Key::new(kind::SET_NODE),
                    last_node: &mut last_node,
                };
                let mut changed = Vec::new();
                for &(member, present) in &changes {
                    changed.push(set.toggle(view, &mut nodes, member, present)?);
                }
                Ok((set, last_node, changed))
            })
            .unwrap();
        assert_eq!(changed, expected);
        assert_eq!(self.set.count(), self.model.len() as i64);
        assert_eq!(self.set.first(), self.model.first().copied());
    }

    fn compare(&mut self, after: Option<Member>, limit: usize) {
        for reverse in [false, true] {
            let mut expected: Vec<_> = self.model.iter().copied().collect();
            if reverse {
                expected.reverse();
            }
            expected.retain(|&member| {
                after.is_none_or(|after| {
                    if reverse {
                        member < after
                    } else {
                        member > after
                    }
                })
            });
            expected.truncate(limit);
            let set = self.set.clone();
            let found = self.store.run(move |view| {
                set.members(view, &Key::new(kind::SET_NODE), after, reverse, limit)
            });
            assert_eq!(
                found.unwrap(),
                expected,
                "after {after:?}, reverse {reverse}"
            );
        }
    }

    fn empty(&mut self, random: &mut Rng, until: usize) {
        let mut members: Vec<_> = self.model.iter().map(|&member| (member, false)).collect();
        random.shuffle(&mut members);
        for changes in members[until..].chunks(8) {
            self.toggle(changes.to_vec());
        }
        self.compare(None, usize::MAX);
    }

    fn nodes(&self) -> usize {
        spilled(&self.store.records).len() - 1
    }
}

#[test]
fn random_changes_match_the_model_as_the_set_spills_and_collapses() {
    for seed in 0..4 {
        let (mut pair, mut random) = (Pair::new(), Rng::with_seed(seed));
        let member = |random: &mut Rng| Member {
            rank: random.i64(-1..=1),
            id: random.i64(1..200),
        };
        for percent_added in [90, 50, 20] {
            for _ in 0..80 {
                pair.toggle(
                    (0..8)
                        .map(|_| (member(&mut random), random.u8(..100) < percent_added))
                        .collect(),
                );
                pair.compare(Some(member(&mut random)), random.usize(..100));
            }
            pair.compare(None, usize::MAX);
            assert!(pair.nodes() > 0, "seed {seed} did not spill");
        }
        pair.empty(&mut random, 1);
        assert_eq!(pair.nodes(), 0);
        pair.empty(&mut random, 0);
    }
}

#[test]
fn a_tree_of_three_levels_matches_the_model_and_leaves_no_node_behind() {
    let (mut pair, mut random) = (Pair::new(), Rng::with_seed(1));
    for hundred in 0..24 {
        pair.toggle(
            (0..100)
                .map(|index| (Member::unranked(2 * (hundred * 100 + index)), true))
                .collect(),
        );
    }
    assert!(pair.nodes() > 64 + 2, "more leaves than one branch holds");
    for _ in 0..30 {
        pair.compare(Some(Member::unranked(random.i64(-5..4_805))), 70);
    }
    pair.empty(&mut random, 1);
    assert_eq!(pair.nodes(), 0);
}

#[test]
fn neighbouring_ids_join_into_one_run() {
    let mut pair = Pair::new();
    let swapped_in_pairs = (0..10_000).map(|id| (Member::unranked(id ^ 1), true));
    pair.toggle(swapped_in_pairs.collect());
    assert_eq!(pair.nodes(), 0);
    assert!(encode(&pair.set).len() < 16);
    pair.compare(Some(Member::unranked(5_000)), 10);
}
