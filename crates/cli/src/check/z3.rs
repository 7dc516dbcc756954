//! A `z3` process that serves one job.

use crate::children::{Child, PATIENCE, Pipes};
use lockstep_check::Reason;
use lockstep_check::host::Finding;
use lockstep_term::{Budget, Transport, Unknown};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};

const END_OF_ANSWER: &str = "lockstep: end of answer";
const MEMORY_MIB: u32 = 2048;
/// Older versions have known wrong answers, so one that merely happens to be installed stays out of the race.
const OLDEST_TRUSTED: [u32; 2] = [4, 12];

pub struct Z3Process {
    program: Box<Path>,
    /// Z3's own limit, which ends it even if Lockstep is killed outright.
    lifetime_seconds: u64,
    /// None after a query that had to be interrupted, until the next.
    running: Option<Running>,
}

struct Running {
    _child: Child,
    scripts: Sender<String>,
    answers: Receiver<Result<String, Unknown>>,
}

impl Z3Process {
    /// `chosen` says that the user asked for Z3 alone.
    pub fn start(program: &Path, chosen: bool, budget: &Budget) -> Result<Self, Finding> {
        let lifetime_seconds = (budget.remaining_millis() / 1000.0).min(1e6) as u64 + 3;
        let mut process = Self { program: program.into(), lifetime_seconds, running: None };
        let unavailable = |why: String| {
            let advice = "Install Z3 4.12 or later, or name it with --z3";
            Finding::unknown(
                Reason::SolverUnavailable,
                format!("Cannot use {}: {why}. {advice}.", program.display()),
            )
        };
        let reply = process.run("(get-info :version)", budget).map_err(|why| match why {
            Unknown::Failure(why) => unavailable(why),
            _ => Finding::unknown(Reason::Timeout, "Z3 did not start within the time limit."),
        })?;
        let version = reply.split('"').nth(1).unwrap_or_default();
        let numbers: Vec<u32> =
            version.split('.').map_while(|number| number.parse().ok()).collect();
        if chosen || numbers[..] >= OLDEST_TRUSTED[..] {
            Ok(process)
        } else {
            Err(unavailable(format!("its version is \"{version}\"")))
        }
    }

    fn spawn(&self) -> std::io::Result<Running> {
        let limits = [format!("-T:{}", self.lifetime_seconds), format!("-memory:{MEMORY_MIB}")];
        let (child, pipes) =
            Child::spawn(Command::new(&*self.program).args(["-smt2", "-in"]).args(limits))?;
        let ((scripts, script_queue), (answer_queue, answers)) =
            (mpsc::channel::<String>(), mpsc::channel());
        // Reads and writes block, so they have a thread of their own, which ends when the process does.
        std::thread::Builder::new().spawn(move || {
            let Pipes { mut stdin, stdout, mut stderr } = pipes;
            let mut lines = BufReader::new(stdout).lines().map_while(Result::ok);
            for script in script_queue {
                let _ = stdin.write_all(script.as_bytes());
                let _ = answer_queue.send(read_answer(&mut lines, &mut stderr));
            }
        })?;
        Ok(Running { _child: child, scripts, answers })
    }
}

fn read_answer(
    lines: &mut impl Iterator<Item = String>,
    stderr: &mut impl Read,
) -> Result<String, Unknown> {
    let mut answer = String::new();
    for line in lines {
        if line.trim_matches('"') == END_OF_ANSWER {
            return Ok(answer);
        }
        answer.extend([&line, "\n"]);
    }
    let _ = stderr.read_to_string(&mut answer);
    Err(match answer.lines().last() {
        _ if answer.contains("out of memory") => Unknown::Memory,
        Some(last_words) => Unknown::Failure(format!("z3 ended with: {last_words}")),
        None => Unknown::Failure("z3 ended without an answer".into()),
    })
}

impl Transport for Z3Process {
    fn run(&mut self, script: &str, budget: &Budget) -> Result<String, Unknown> {
        // Only a process that has answered is put back, so every early return kills it.
        let (running, reset) = match self.running.take() {
            Some(running) => (running, "(reset)\n"),
            None => (self.spawn().map_err(|error| Unknown::Failure(error.to_string()))?, ""),
        };
        let _ = running.scripts.send(format!("{reset}{script}\n(echo \"{END_OF_ANSWER}\")\n"));
        let answer = loop {
            match running.answers.recv_timeout(PATIENCE) {
                Ok(answer) => break answer?,
                Err(RecvTimeoutError::Timeout) => budget.check()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Unknown::Failure("z3 cannot be reached".into()));
                }
            }
        };
        self.running = Some(running);
        Ok(answer)
    }
}
