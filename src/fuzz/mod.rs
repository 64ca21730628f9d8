//! Feeds our parsers arbitrary bytes. `tools/fuzz` runs a target under libFuzzer, and `cargo test` runs each briefly.

#[cfg(fuzzing)]
mod driver;
mod seeds;
mod targets;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

struct Target {
    name: &'static str,
    /// Panics on a fault.
    run: fn(&[u8]),
    /// Sound inputs to start from.
    seeds: fn() -> Vec<Vec<u8>>,
}

const TARGETS: [Target; 7] = [
    Target { name: "sql", run: targets::sql, seeds: seeds::statements },
    Target { name: "csv", run: targets::csv, seeds: || seeds::files("csv") },
    Target { name: "json", run: targets::json, seeds: || seeds::files("json") },
    Target { name: "avro", run: targets::avro, seeds: seeds::avro_files },
    Target { name: "date_pattern", run: targets::date_pattern, seeds: seeds::date_patterns },
    Target { name: "json_path", run: targets::json_path, seeds: seeds::json_paths },
    Target { name: "regex", run: targets::regex, seeds: seeds::regular_expressions },
];

#[test]
fn spliced_seeds_pass_every_target() {
    let mut random = StdRng::seed_from_u64(7);
    for Target { name, run, seeds } in TARGETS {
        let seeds = seeds();
        assert!(seeds.len() > 20, "the cases give {name} too few seeds");
        for _ in 0..1000 {
            let (mut input, donor) = (seeds.choose(&mut random).unwrap().clone(), seeds.choose(&mut random).unwrap());
            let mut some_of = |length: usize| {
                let start = random.random_range(0..=length);
                start..length.min(start + random.random_range(0..8))
            };
            input.splice(some_of(input.len()), donor[some_of(donor.len())].iter().copied());
            assert!(std::panic::catch_unwind(|| run(&input)).is_ok(), "{name} on {}", input.escape_ascii());
        }
    }
}
