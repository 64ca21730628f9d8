//! Ctrl-C and SIGTERM. Both cancel the running statement, and neither cuts a commit short.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::Notify;

use crate::environment::TableEnvironment;

/// After SIGTERM, how long the client has to end by itself. It does not if it waits at a prompt or for a pipe.
#[cfg(unix)]
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub(super) struct Interrupts {
    /// For the code that prints rows, which does not await.
    pub is_pending: Arc<AtomicBool>,
    arrival: Arc<Notify>,
}

impl Interrupts {
    /// Takes the signals over from the system, for as long as the runtime lives.
    #[cfg(unix)]
    pub(super) fn listen(environment: TableEnvironment) -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};

        let (mut ctrl_c, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let interrupts = Self::default();
        let (on_ctrl_c, on_terminate) = (interrupts.clone(), interrupts.clone());
        tokio::spawn(async move {
            while ctrl_c.recv().await.is_some() {
                on_ctrl_c.raise();
            }
        });
        tokio::spawn(async move {
            terminate.recv().await;
            on_terminate.raise();
            while environment.cancel_write() {
                tokio::time::sleep(GRACE / 20).await;
            }
            tokio::time::sleep(GRACE).await;
            std::process::exit(128 + SignalKind::terminate().as_raw_value());
        });
        Ok(interrupts)
    }

    #[cfg(not(unix))]
    pub(super) fn listen(_environment: TableEnvironment) -> io::Result<Self> {
        let interrupts = Self::default();
        let on_ctrl_c = interrupts.clone();
        tokio::spawn(async move {
            while tokio::signal::ctrl_c().await.is_ok() {
                on_ctrl_c.raise();
            }
        });
        Ok(interrupts)
    }

    fn raise(&self) {
        self.is_pending.store(true, Ordering::SeqCst);
        self.arrival.notify_waiters();
    }

    /// Lets statements run again.
    pub(super) fn clear(&self) {
        self.is_pending.store(false, Ordering::SeqCst);
    }

    /// Ends once a signal is pending.
    pub(super) async fn pending(&self) {
        let arrival = self.arrival.notified();
        if !self.is_pending.load(Ordering::SeqCst) {
            arrival.await;
        }
    }
}
