//! Child processes, none of which outlives Lockstep, and threads that need not be waited for.

use crate::{Result, failure};
use std::io::{Read, Write};
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

/// How often a wait looks at whether it should give up. An answer ends the wait at once.
pub const PATIENCE: Duration = Duration::from_millis(20);
/// Only the pages that are touched cost anything.
pub const STACK_BYTES: usize = 64 << 20;
/// Of a program's standard output. The parser would take no more.
const MOST_OUTPUT_BYTES: u64 = lockstep_ir::MAX_TEXT_BYTES as u64;
/// What a program says on standard error beyond this is dropped.
const MOST_MESSAGE_BYTES: u64 = 1 << 20;
const INTERRUPTED: i32 = 130;

static RUNNING: Mutex<Vec<std::process::Child>> = Mutex::new(Vec::new());

fn running() -> MutexGuard<'static, Vec<std::process::Child>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A running program, which is killed when this is dropped.
pub struct Child {
    id: u32,
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Child {
    pub fn spawn(command: &mut Command) -> std::io::Result<(Self, Pipes)> {
        // The handler costs a thread, so a run that starts no program does without it.
        static HANDLER: Once = Once::new();
        HANDLER.call_once(|| drop(ctrlc::set_handler(|| kill_all_and_exit(INTERRUPTED))));
        // In a group of its own, the program can be killed together with whatever a wrapper script has started.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut running = running();
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (child, pipes) = (
            Self { id: process.id() },
            (process.stdin.take(), process.stdout.take(), process.stderr.take()),
        );
        running.push(process);
        drop(running);
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(std::io::ErrorKind::BrokenPipe.into());
        };
        Ok((child, Pipes { stdin, stdout, stderr }))
    }

    fn status(&self) -> Option<ExitStatus> {
        let mut running = running();
        let position = running.iter().position(|process| process.id() == self.id)?;
        let status = running[position].try_wait().ok()??;
        // Its id may now be reused, so it must never be signalled again.
        running.swap_remove(position).wait().ok().or(Some(status))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let mut running = running();
        if let Some(position) = running.iter().position(|process| process.id() == self.id) {
            kill(running.swap_remove(position));
        }
    }
}

/// Errors mean that it has already gone.
fn kill(mut process: std::process::Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(&process),
        rustix::process::Signal::KILL,
    );
    let _ = process.kill();
    let _ = process.wait();
}

pub fn kill_all_and_exit(status: i32) -> ! {
    // The lock is held to the end, so that no other thread starts a program.
    let mut running = running();
    running.drain(..).for_each(kill);
    std::process::exit(status)
}

pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Runs a program to its end. None if it was killed because `give_up`, given the time so far, said so.
pub fn run(
    command: &mut Command,
    input: &[u8],
    give_up: &dyn Fn(Duration) -> bool,
) -> Result<Option<Output>> {
    let start = Instant::now();
    let (child, Pipes { mut stdin, stdout, mut stderr }) =
        Child::spawn(command).map_err(|error| {
            failure(format!("cannot run {}: {error}", command.get_program().display()))
        })?;
    let input: Arc<[u8]> = input.into();
    // A program that stops reading early says why on its standard error.
    std::thread::spawn(move || drop(stdin.write_all(&input)));
    let stdout = start_thread(move || read_up_to(stdout, MOST_OUTPUT_BYTES + 1));
    let stderr = start_thread(move || {
        let said = read_up_to(&mut stderr, MOST_MESSAGE_BYTES);
        let _ = std::io::copy(&mut stderr, &mut std::io::sink());
        said
    });
    let Some(stdout) = wait(&stdout, &|| give_up(start.elapsed())) else { return Ok(None) };
    if stdout.len() as u64 > MOST_OUTPUT_BYTES {
        let (program, limit) = (command.get_program().display(), MOST_OUTPUT_BYTES >> 20);
        return Err(failure(format!("{program} was stopped, as it printed more than {limit} MiB")));
    }
    let Some(stderr) = wait(&stderr, &|| give_up(start.elapsed())) else { return Ok(None) };
    while !give_up(start.elapsed()) {
        if let Some(status) = child.status() {
            return Ok(Some(Output {
                status,
                stdout,
                stderr: String::from_utf8_lossy(&stderr).into_owned(),
            }));
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    Ok(None)
}

fn read_up_to(pipe: impl Read, limit: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = pipe.take(limit).read_to_end(&mut bytes);
    bytes
}

/// The result of `work`. None if `give_up` said so first, and the thread is then left to end by itself.
pub fn on_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
    give_up: &dyn Fn() -> bool,
) -> Option<T> {
    wait(&start_thread(work), give_up)
}

/// If the thread cannot start, nothing is ever received.
fn start_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(work()));
    receiver
}

fn wait<T>(result: &Receiver<T>, give_up: &dyn Fn() -> bool) -> Option<T> {
    loop {
        match result.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Timeout) if !give_up() => {}
            result => return result.ok(),
        }
    }
}
