//! Runs every case under `testdata/conformance` with `datafusion-flink test`, one test a file.
//!
//! With the feature `ballista` each case also runs on a cluster, so each of its plans goes through the codec.

#[cfg(feature = "ballista")]
#[path = "integration/cluster/services.rs"]
mod services;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

/// Queries must give the same rows however their input is cut up.
const PARTITION_COUNTS: [usize; 2] = [1, 8];

fn main() -> std::io::Result<ExitCode> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/conformance");
    let mut trials = Vec::new();
    #[cfg(feature = "ballista")]
    let cluster = services::Cluster::start(&[])?;
    for case in cases(&root)? {
        let name = case.strip_prefix(&root).unwrap_or(&case).with_extension("").display().to_string();
        if case.starts_with(root.join("cases/queries")) {
            trials.extend(PARTITION_COUNTS.map(|count| {
                let options =
                    vec![format!("-Dparallelism.default={count}"), "-Ddatafusion.execution.batch_size=2".into()];
                trial(format!("{name}/partitions_{count}"), case.clone(), options)
            }));
        }
        #[cfg(feature = "ballista")]
        trials.push(trial(format!("{name}/cluster"), case.clone(), vec![format!("--cluster={}", cluster.address)]));
        trials.push(trial(name, case, Vec::new()));
    }
    trials.sort_by(|first, second| first.name().cmp(second.name()));
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn cases(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(cases(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "sql") {
            found.push(path);
        }
    }
    Ok(found)
}

/// A case has a working folder of its own, so it needs a process of its own.
fn trial(name: String, case: PathBuf, options: Vec<String>) -> Trial {
    Trial::test(name, move || {
        let output =
            Command::new(env!("CARGO_BIN_EXE_datafusion-flink")).arg("test").args(options).arg(&case).output()?;
        let printed = String::from_utf8([output.stdout, output.stderr].concat())?;
        if output.status.success() { Ok(()) } else { Err(Failed::from(printed)) }
    })
}
