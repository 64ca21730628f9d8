use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::{environment, quoted, rows};

#[tokio::test]
async fn a_log_with_no_key_leaves_what_applying_each_change_in_turn_leaves() {
    for seed in 0..10 {
        let mut random = StdRng::seed_from_u64(seed);
        let (mut log, mut table) = (String::new(), Vec::new());
        for _ in 0..60 {
            let [before, after] = [(); 2].map(|()| random.random_range(0..8).to_string());
            let op = ["c", "u", "d"][random.random_range(0..3)];
            log += &format!("{{\"before\": {{\"n\": {before}}}, \"after\": {{\"n\": {after}}}, \"op\": \"{op}\"}}\n");
            if let Some(position) = table.iter().position(|row| *row == before).filter(|_| op != "c") {
                table.remove(position);
            }
            table.extend((op != "d").then_some(after));
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, log).unwrap();
        let path = quoted(file.path().to_str().unwrap());
        let script = format!(
            "SET 'datafusion.execution.batch_size' = '4';
             CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = {path}, 'format' = 'debezium-json')"
        );
        table.sort();
        assert_eq!(rows(&environment(&script).await, "SELECT n FROM t ORDER BY n").await, table, "seed {seed}");
    }
}
