//! A store as a later release might leave it, made byte by byte as the manual describes.

use counterfoil::engine::Key;
use counterfoil::engine::store::codec::{Codec, Reader, encode};
use counterfoil::engine::store::header;
use counterfoil::engine::store::header::Header;
use counterfoil::engine::store::kind;
use counterfoil::engine::store::record::Stored;

use super::damage::with_checksum;
use super::fixture::kind_of;
use super::fixture::load;
use super::questions::{Records, open};

type Stamps = Vec<(u32, u32)>;
/// The kind, the name and the body of each.
type Definitions = Vec<(u32, (String, Vec<u8>))>;

/// Two additions that bind nobody. They name their holder, so that a mix-up shows.
pub fn additions(holder: &str) -> Vec<u8> {
    encode(&vec![
        (3_996_u32, holder.as_bytes().to_vec()),
        (4_000, vec![]),
    ])
}

/// A record's bytes without its checksum.
pub fn content<'a>(records: &'a Records, key: &Key) -> &'a [u8] {
    records[key].bytes.split_last_chunk::<4>().unwrap().0
}

/// Gives additions to each record, job and definition of `records` that `old` has too, and adds a
/// new kind of definition and of record.
pub fn grown(records: &Records, old: &Records) -> Records {
    let mut grown = records.clone();
    for (key, stored) in &mut grown {
        if !old.contains_key(key) || kind_of(key) == kind::BALLAST {
            continue;
        }
        let (now, before) = (content(records, key), content(old, key));
        let content = match &*kind_of(key) {
            kind::HEAD => {
                stored.bytes = with_checksum(key, &grow_header(now));
                continue;
            }
            kind::DEFINITIONS => grow_definitions(now, before),
            kind::DECK => grow_jobs(now, before),
            _ => now.to_vec(),
        };
        stored.bytes = with_checksum(key, &[content, additions(&key.to_string())].concat());
    }
    let link = Key::new("c").text("receipts").number(1);
    let bytes = with_checksum(&link, &[0, 0xff, 0xff]);
    grown.insert(link, Stored { bytes, value: None });
    grown
}

pub fn format_of(records: &Records) -> u32 {
    let mut reader = Reader::new(content(records, header::key()));
    <(Stamps, u32)>::read(&mut reader).1
}

/// The stamps, the format, the commit and the three versions of a head, and then its header.
type HeadStart = ((Stamps, [u64; 5]), Vec<u8>);

pub fn header_of(records: &Records) -> Vec<u8> {
    HeadStart::read(&mut Reader::new(content(records, header::key()))).1
}

/// The same store with other bytes for the header's fields and additions.
pub fn with_header(records: &Records, header: Vec<u8>) -> Records {
    let (mut records, key) = (records.clone(), header::key());
    let head = replace_header(content(&records, key), |_| header);
    records.get_mut(key).unwrap().bytes = with_checksum(key, &head);
    records
}

fn replace_header(head: &[u8], replace: impl FnOnce(Vec<u8>) -> Vec<u8>) -> Vec<u8> {
    let reader = &mut Reader::new(head);
    let (fields, header) = HeadStart::read(reader);
    [&encode(&(fields, replace(header))), reader.rest().unwrap()].concat()
}

fn grow_header(head: &[u8]) -> Vec<u8> {
    replace_header(head, |header| {
        let reader = &mut Reader::new(&header);
        let fields = Header::read(reader);
        let mut all = Vec::<(u32, Vec<u8>)>::read(reader);
        all.extend(Vec::read(&mut Reader::new(&additions("header"))));
        all.sort();
        encode(&(fields, all))
    })
}

fn grow_definitions(now: &[u8], before: &[u8]) -> Vec<u8> {
    let read = |bytes| <(Stamps, Definitions)>::read(&mut Reader::new(bytes));
    let (stamps, mut definitions) = read(now);
    for (_, (name, body)) in &mut definitions[..read(before).1.len()] {
        body.extend(additions(name));
    }
    // This one shares a queue's name, and must not pass for that queue.
    definitions.insert(0, (300, ("mail".into(), vec![0xff; 3])));
    encode(&(stamps, definitions))
}

fn grow_jobs(now: &[u8], before: &[u8]) -> Vec<u8> {
    let (jobs, old_count) = (jobs_of(now), jobs_of(before).len());
    let mut bytes = encode(&[0, jobs.len() as u32]);
    for (index, job) in jobs.into_iter().enumerate() {
        bytes.extend(match job {
            None => vec![0],
            Some(job) if index >= old_count => [&[1], job].concat(),
            Some(job) => [&[2], job, &additions(&index.to_string())].concat(),
        });
    }
    bytes
}

fn jobs_of(content: &[u8]) -> Vec<Option<&[u8]>> {
    let reader = &mut Reader::new(content);
    let (_, count) = <(Stamps, u32)>::read(reader);
    let read_job = |_| {
        bool::read(reader).then(|| {
            let start = reader.rest().unwrap();
            <([u64; 2], ([Option<String>; 2], [i64; 3]))>::read(reader);
            let has_due_time = u8::read(reader) != 0;
            has_due_time.then(|| i64::read(reader));
            <[u64; 4]>::read(reader);
            &start[..start.len() - reader.rest().unwrap().len()]
        })
    };
    (0..count).map(read_job).collect()
}

/// The store of format 1 once it has been opened, with each record under its own key.
pub fn raised() -> Records {
    open(&load(1)).unwrap().records
}
