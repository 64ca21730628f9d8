//! The `datafusion-flink` client, and a way to put Flink's catalogs into a `datafusion-cli` of one's own.

mod arguments;
mod case;
mod check;
mod client;
mod context;
mod editor;
mod history;
mod interrupts;
mod messages;
mod output;
mod shell;
mod test;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use arguments::{Arguments, Command};
use client::{Client, Stop};
pub use context::FlinkCliContext;
use messages::Script;

use crate::error::{Result, invalid};

/// DataFusion walks plans by recursion. Only the part of a stack that is used takes memory.
const STACK_BYTES: usize = 64 << 20;

/// Runs the client on the arguments of this process.
pub fn main() -> ExitCode {
    // Finding the time zone walks the machine's whole database of them, which another core can do meanwhile.
    drop(std::thread::Builder::new().spawn(jiff::tz::db));
    let arguments = Arguments::read();
    let work = move || -> Result<bool> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build()?;
        let outcome = runtime.block_on(run(arguments));
        // A thread that a cancelled statement has left waiting for a store panics when the timers go. That is no news.
        std::panic::set_hook(Box::new(|_| {}));
        runtime.shutdown_timeout(std::time::Duration::from_secs(1));
        outcome
    };
    match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map(|thread| thread.join()) {
        Ok(Ok(Ok(true))) => return ExitCode::SUCCESS,
        Ok(Ok(Ok(false)) | Err(_)) => {}
        Ok(Ok(Err(error))) => messages::error(&error),
        Err(error) => messages::error(&error.into()),
    }
    ExitCode::FAILURE
}

/// Whether everything succeeded.
async fn run(arguments: Arguments) -> Result<bool> {
    let Arguments { command, setup, scripts, output } = arguments;
    if command.is_some() && !(scripts.file.is_empty() && scripts.command.is_empty()) {
        return Err(invalid!(
            "-f and -c do not go with a command. Give check and test their shared declarations with -i."
        ));
    }
    match command {
        Some(Command::Check { files }) => return check::run(&files, &setup).await,
        Some(Command::Test { paths, update }) => return test::run(&paths, update, &setup).await,
        #[cfg(feature = "ballista")]
        Some(Command::Scheduler(scheduler)) => return scheduler.run().await.map(|()| true),
        #[cfg(feature = "ballista")]
        Some(Command::Executor(executor)) => return executor.run(setup.memory_limit).await.map(|()| true),
        None => {}
    }
    let environment = setup.environment(setup.builder())?;
    let mut queue = Script::read_all(&scripts.file)?;
    queue.extend(scripts.command.into_iter().map(|text| Script::new("command", text)));
    let interactive = queue.is_empty() && io::stdin().is_terminal();
    if queue.is_empty() && !interactive {
        queue.push(Script::read("-".as_ref())?);
    }
    let initial = Script::read_all(&setup.init)?;
    if !interactive {
        arguments::verify_mock_names(&environment, initial.iter().chain(&queue))?;
    }
    let mut client = Client::new(environment, output)?;
    for (script, keep_going) in
        initial.iter().map(|script| (script, false)).chain(queue.iter().map(|script| (script, scripts.keep_going)))
    {
        match client.run_script(script, keep_going).await {
            Ok(()) => {}
            Err(Stop::Quit) => return Ok(!client.has_failed),
            Err(Stop::Failure) => return Ok(false),
        }
    }
    if interactive {
        shell::run(&mut client).await?;
    }
    client.environment.verify_mocks()?;
    Ok(interactive || !client.has_failed)
}
