//! Child processes, none of which outlives Lockstep, and where their programs are found.

use crate::{Result, failure};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

/// How often a wait looks at whether it should give up. An answer ends the wait at once.
pub const PATIENCE: Duration = Duration::from_millis(20);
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
    let (child, Pipes { mut stdin, stdout, stderr }) = Child::spawn(command).map_err(|error| {
        failure(format!("cannot run {}: {error}", command.get_program().display()))
    })?;
    let input: Arc<[u8]> = input.into();
    // A program that stops reading early says why on its standard error.
    std::thread::spawn(move || drop(stdin.write_all(&input)));
    let readers = [Box::new(stdout) as Box<dyn Read + Send>, Box::new(stderr)].map(|mut pipe| {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = pipe.read_to_end(&mut bytes);
            let _ = sender.send(bytes);
        });
        receiver
    });
    let [Some(stdout), Some(stderr)] = readers.map(|reader| {
        loop {
            match reader.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) if !give_up(start.elapsed()) => {}
                result => return result.ok(),
            }
        }
    }) else {
        return Ok(None);
    };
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

/// The LLVM tool `name` on PATH, or else its newest versioned form, as Debian names them: `opt-22`.
pub fn find_llvm_tool(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let directories: Vec<PathBuf> = std::env::split_paths(&path).collect();
    let plain = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let version = |path: &Path| {
        path.file_name()?.to_str()?.strip_prefix(name)?.strip_prefix('-')?.parse::<u32>().ok()
    };
    directories.iter().map(|directory| directory.join(&plain)).find(|path| path.is_file()).or_else(
        || {
            let files = directories
                .iter()
                .rev()
                .filter_map(|directory| directory.read_dir().ok())
                .flatten()
                .flatten();
            files
                .filter_map(|file| Some((version(&file.path())?, file.path())))
                .max_by_key(|found| found.0)
                .map(|found| found.1)
        },
    )
}
