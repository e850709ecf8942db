//! Writes runs as JSON, for tests/server to replay through the real `headOffice`.

use serde_json::{Value, json};

use super::fleet::Fleet;
use super::server::{Number, Server};
use crate::seeds::setting;

#[test]
#[ignore = "tests/server runs it, with the file to write in SIMULATION_RECORDING"]
fn record_runs() {
    let path = std::env::var("SIMULATION_RECORDING").unwrap();
    let first = setting("SIMULATION_SEED").unwrap_or(1);
    let seeds = first..first + setting("SIMULATION_RUNS").unwrap_or(1);
    std::fs::write(path, seeds.map(record).collect::<Value>().to_string()).unwrap();
}

#[test]
fn a_seed_always_gives_the_same_recording() {
    assert!(record(1) == record(1));
}

fn record(seed: u64) -> Value {
    let mut fleet = Fleet::new(seed);
    fleet.recording = Some(Vec::new());
    fleet.run();
    json!({ "seed": seed, "steps": fleet.recording })
}

/// The documents and the devices, as `headOffice` lists them.
pub fn state(server: &Server) -> Value {
    let documents = server.documents.values().flat_map(|same_number| {
        (same_number.iter().enumerate())
            .map(|(index, held)| json!({ "doc": held.doc, "device": held.device, "isDouble": index > 0 }))
    });
    let named = |(counter, number): Number| {
        let mut named: Value = counter.parse().unwrap();
        named["number"] = json!(number);
        named
    };
    let devices = server.devices.iter().map(|(number, device)| {
        let doubles = server
            .documents
            .values()
            .flat_map(|same_number| &same_number[1..]);
        json!({
            "device": number,
            "copyOf": device.copy_of,
            "retired": device.is_retired,
            "doubles": doubles.filter(|held| held.device == *number).count(),
            "missing": server.missing(device).into_iter().map(named).collect::<Value>(),
        })
    });
    json!({
        "documents": documents.collect::<Value>(),
        "devices": devices.collect::<Value>(),
    })
}
