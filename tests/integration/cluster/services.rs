//! A scheduler and two executors, as processes of the real binary on loopback.

use std::io;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

#[allow(dead_code, reason = "not every test binary reads every field")]
pub struct Cluster {
    /// The scheduler's, and then each executor's two.
    pub ports: Vec<u16>,
    pub address: String,
    /// The scheduler comes first.
    pub processes: Vec<Child>,
    pub work: TempDir,
}

impl Cluster {
    /// `scheduler_flags` are added to those that it needs here.
    pub fn start(scheduler_flags: &[&str]) -> io::Result<Self> {
        Self::start_with(scheduler_flags, |command| command)
    }

    /// `adjust` is given the command of each service.
    pub fn start_with(scheduler_flags: &[&str], adjust: fn(&mut Command) -> &mut Command) -> io::Result<Self> {
        let listeners = (0..5).map(|_| TcpListener::bind("127.0.0.1:0")).collect::<io::Result<Vec<_>>>()?;
        let ports = listeners.into_iter().map(|free| Ok(free.local_addr()?.port())).collect::<io::Result<Vec<_>>>()?;
        let address = format!("df://127.0.0.1:{}", ports[0]);
        let mut cluster = Self { ports: ports.clone(), address, processes: Vec::new(), work: tempfile::tempdir()? };
        cluster.spawn(ports[0], |command| adjust(command.arg("scheduler").args(scheduler_flags)))?;
        for own in ports[1..].chunks(2) {
            let work = cluster.work.path().join(own[0].to_string());
            cluster.spawn(own[0], |command| {
                command.args(["executor", "--vcores", "2", "--executor-heartbeat-interval-seconds", "1"]);
                command.args([format!("--scheduler-port={}", ports[0]), format!("--bind-grpc-port={}", own[1])]);
                adjust(command.arg("--work-dir").arg(work))
            })?;
        }
        Ok(cluster)
    }

    /// Starts a service in another folder than any client's, and waits until it listens.
    fn spawn(&mut self, port: u16, service: impl FnOnce(&mut Command) -> &mut Command) -> io::Result<()> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_datafusion-flink"));
        service(&mut command).arg(format!("--bind-port={port}")).args(["--log-level-setting", "off"]);
        let process = self.processes.push_mut(command.current_dir(&self.work).stdout(Stdio::null()).spawn()?);
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            if let Some(status) = process.try_wait()? {
                return Err(io::Error::other(format!("{command:?} ended with {status}")));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for process in &mut self.processes {
            process.kill().and_then(|()| process.wait()).ok();
        }
    }
}
