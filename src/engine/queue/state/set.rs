//! An ordered set of (rank, id), run-length encoded, so that jobs in arrival order are one run.
//!
//! The set is a B+ tree whose top node lives inside its owner's record. Until that node
//! splits, the set needs no record of its own, and so costs no request. Nodes are dropped
//! when they empty, and never merged.
//!
//! Runs let a claim read the same records in a queue of any size. A claim never seeks, which is slow in
//! Chromium after many deletes.

use std::rc::Rc;

use crate::engine::store::codec::codec;
use crate::engine::store::record::damaged;
use crate::engine::{Key, Record, Ruling, View};

/// A node with more items than this splits. Every write to a queue rewrites the top nodes of all its sets.
const NODE_ITEMS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    pub rank: i64,
    pub id: i64,
}

codec! { struct Member { rank, id } }

#[derive(Clone, Default)]
pub struct Set {
    count: i64,
    top: Node,
}

codec! { struct Set { count, top } }

/// Where a queue's sets keep their nodes.
pub struct Nodes<'a> {
    pub prefix: &'a Key,
    pub last_node: &'a mut i64,
}

#[derive(Clone, Default)]
struct Node {
    /// The node's height, which is zero in a leaf. A child must be lower than its parent, so that a
    /// stale node in a forecast cannot cause an endless loop.
    height: u8,
    items: Vec<Item>,
}

codec! { struct Node { height, items } }

impl Record for Node {}

#[derive(Clone, Copy)]
struct Item {
    /// The lowest member under this item. It is kept exact in branches too, so the set's first member is
    /// known without reading a child node.
    first: Member,
    /// In a leaf, the count of consecutive ids that start at `first`. In a branch, the number
    /// of the child node.
    length_or_node: i64,
}

codec! { struct Item { first, length_or_node } }

impl Set {
    pub fn count(&self) -> i64 {
        self.count
    }

    pub fn first(&self) -> Option<Member> {
        self.top.items.first().map(|item| item.first)
    }

    /// Adds `member` or takes it out. Tells whether that changed the set.
    pub fn toggle(
        &mut self,
        view: &mut View,
        nodes: &mut Nodes,
        member: Member,
        present: bool,
    ) -> Ruling<bool> {
        if !self.top.toggle(view, nodes, member, present)? {
            return Ok(false);
        }
        self.count = self.count.wrapping_add(if present { 1 } else { -1 });
        if let Some(upper) = self.top.split() {
            let lower = std::mem::take(&mut self.top);
            let height = lower.height.saturating_add(1);
            let items = [lower, upper]
                .into_iter()
                .filter_map(|half| nodes.store(view, None, half));
            self.top = Node {
                height,
                items: items.collect(),
            };
        }
        while let (1.., [only]) = (self.top.height, &self.top.items[..]) {
            let key = nodes.key(only.length_or_node);
            self.top = Node::clone(&*self.top.child(view, &key)?);
            view.delete(key);
        }
        Ok(true)
    }

    /// Up to `limit` members beyond `after`, in order or in reverse.
    pub fn members(
        &self,
        view: &mut View,
        node_prefix: &Key,
        after: Option<Member>,
        reverse: bool,
        limit: usize,
    ) -> Ruling<Vec<Member>> {
        let mut walk = Walk {
            node_prefix,
            after,
            reverse,
            limit,
            found: Vec::new(),
        };
        walk.visit(view, &self.top)?;
        Ok(walk.found)
    }
}

pub(crate) fn insert_in_order(members: &mut Vec<Member>, member: Member) {
    let (Ok(index) | Err(index)) = members.binary_search(&member);
    members.insert(index, member);
}

impl Member {
    pub fn unranked(id: i64) -> Self {
        Self { rank: 0, id }
    }

    fn plus(self, offset: i64) -> Self {
        Self {
            id: self.id.wrapping_add(offset),
            ..self
        }
    }
}

impl Node {
    fn child(&self, view: &mut View, key: &Key) -> Ruling<Rc<Self>> {
        let child = view.require::<Self>(key)?;
        if child.height >= self.height {
            return Err(damaged(key).into());
        }
        Ok(child)
    }

    fn toggle(
        &mut self,
        view: &mut View,
        nodes: &mut Nodes,
        member: Member,
        present: bool,
    ) -> Ruling<bool> {
        let index = self.items.partition_point(|item| item.first <= member);
        if self.height == 0 {
            return Ok(if present {
                self.add(index, member)
            } else {
                self.take(index, member)
            });
        }
        let index = index.saturating_sub(1);
        let Some(address) = self.items.get(index).map(|item| item.length_or_node) else {
            return Ok(false);
        };
        let mut child = Node::clone(&*self.child(view, &nodes.key(address))?);
        if !child.toggle(view, nodes, member, present)? {
            return Ok(false);
        }
        if let Some(item) = child
            .split()
            .and_then(|upper| nodes.store(view, None, upper))
        {
            self.items.insert(index + 1, item);
        }
        match nodes.store(view, Some(address), child) {
            Some(item) => self.items[index] = item,
            None => drop(self.items.remove(index)),
        }
        Ok(true)
    }

    /// `index` is the position of the first run that starts after `member`.
    fn add(&mut self, index: usize, member: Member) -> bool {
        let before = index.checked_sub(1).map(|before| self.items[before].end());
        if before.is_some_and(|end| member < end) {
            return false;
        }
        let mut length = 1;
        if self
            .items
            .get(index)
            .is_some_and(|next| next.first == member.plus(1))
        {
            length += self.items.remove(index).length_or_node;
        }
        if before == Some(member) {
            self.items[index - 1].length_or_node += length;
        } else {
            self.items.insert(
                index,
                Item {
                    first: member,
                    length_or_node: length,
                },
            );
        }
        true
    }

    fn take(&mut self, index: usize, member: Member) -> bool {
        let Some(index) = index
            .checked_sub(1)
            .filter(|&run| member < self.items[run].end())
        else {
            return false;
        };
        let run = self.items.remove(index);
        let above = Item {
            first: member.plus(1),
            length_or_node: run.end().id - member.id - 1,
        };
        let below = Item {
            first: run.first,
            length_or_node: member.id - run.first.id,
        };
        for piece in [above, below] {
            if piece.length_or_node > 0 {
                self.items.insert(index, piece);
            }
        }
        true
    }

    fn split(&mut self) -> Option<Self> {
        let is_full = self.items.len() > NODE_ITEMS;
        is_full.then(|| Self {
            height: self.height,
            items: self.items.split_off(NODE_ITEMS / 2),
        })
    }
}

impl Item {
    /// The member just past a leaf's run.
    fn end(self) -> Member {
        self.first.plus(self.length_or_node)
    }
}

impl Nodes<'_> {
    fn key(&self, address: i64) -> Key {
        self.prefix.clone().number(address)
    }

    /// Writes a node and gives its parent's item for it, or deletes it if it is empty.
    fn store(&mut self, view: &mut View, address: Option<i64>, node: Node) -> Option<Item> {
        let address = address.unwrap_or_else(|| {
            *self.last_node += 1;
            *self.last_node
        });
        let item = node.items.first().map(|item| Item {
            first: item.first,
            length_or_node: address,
        });
        match item {
            Some(_) => view.put(self.key(address), node),
            None => view.delete(self.key(address)),
        }
        item
    }
}

struct Walk<'a> {
    node_prefix: &'a Key,
    after: Option<Member>,
    reverse: bool,
    limit: usize,
    found: Vec<Member>,
}

impl Walk<'_> {
    fn visit(&mut self, view: &mut View, node: &Node) -> Ruling<()> {
        let start = self
            .after
            .map(|after| node.items.partition_point(|item| item.first <= after));
        let items = match start {
            None => &node.items[..],
            Some(start) if self.reverse => &node.items[..start],
            Some(start) => &node.items[start.saturating_sub(1)..],
        };
        for step in 0..items.len() {
            if self.found.len() >= self.limit {
                break;
            }
            let item = items[if self.reverse {
                items.len() - 1 - step
            } else {
                step
            }];
            if node.height > 0 {
                let child =
                    node.child(view, &self.node_prefix.clone().number(item.length_or_node))?;
                self.visit(view, &child)?;
            } else {
                self.collect(item);
            }
        }
        Ok(())
    }

    fn collect(&mut self, run: Item) {
        let mut ids = run.first.id..run.end().id;
        match self.after {
            Some(after) if after.rank == run.first.rank && self.reverse => {
                ids.end = ids.end.min(after.id)
            }
            Some(after) if after.rank == run.first.rank => {
                ids.start = ids.start.max(after.id.saturating_add(1))
            }
            Some(after) if after.rank > run.first.rank && !self.reverse => return,
            _ => {}
        }
        while self.found.len() < self.limit
            && let Some(id) = if self.reverse {
                ids.next_back()
            } else {
                ids.next()
            }
        {
            self.found.push(Member {
                rank: run.first.rank,
                id,
            });
        }
    }
}
