//! Finds LLVM's programs, and runs them within limits on time and output.

use crate::children::{self, Output};
use crate::slots::Queue;
use crate::{Result, failure};
use lockstep_check::{Diagnostic, Options};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// A program gets this many times a function's limit, so that `--timeout` serves a slow build of it too.
const TIME_LIMITS_FOR_A_TOOL: f64 = 6.0;
const LEAST_SECONDS_FOR_A_TOOL: f64 = 10.0;
/// A crash goes on with a long stack trace.
const LINES_OF_COMPLAINT: usize = 8;

/// A program that ran.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
pub struct Identity {
    pub program: String,
    /// Of LLVM, such as "22.1.0". Null if the program does not say.
    pub version: Option<String>,
}

impl Identity {
    pub fn major_version(&self) -> Option<u32> {
        self.version.as_ref()?.split('.').next()?.parse().ok()
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.program)?;
        self.version.iter().try_for_each(|version| write!(f, " (LLVM {version})"))
    }
}

/// One of LLVM's programs, at work for one check.
#[derive(Clone)]
pub struct Tool<'a> {
    /// `opt`, `llvm-dis` or `clang`, which is also the flag that names another.
    name: &'static str,
    pub program: PathBuf,
    queue: Queue<'a>,
    limit: Duration,
}

impl<'a> Tool<'a> {
    /// The `chosen` program, or else `name` on PATH, or else its newest versioned form.
    pub fn find(
        name: &'static str,
        chosen: Option<&Path>,
        queue: Queue<'a>,
        options: &Options,
    ) -> Option<Self> {
        let program = match chosen {
            Some(chosen) => locate(chosen).unwrap_or_else(|| chosen.into()),
            None => locate(Path::new(name)).or_else(|| Some(newest(name)?.1))?,
        };
        let seconds = options.time_limit_millis() / 1000.0 * TIME_LIMITS_FOR_A_TOOL;
        let limit = Duration::try_from_secs_f64(seconds.max(LEAST_SECONDS_FOR_A_TOOL));
        Some(Self { name, program, queue, limit: limit.unwrap_or(Duration::MAX) })
    }

    pub fn identify(&self) -> Identity {
        let output = self.run(&|command| _ = command.arg("--version"), &[]).ok();
        let version = output.and_then(|output| {
            let text = String::from_utf8_lossy(&output.stdout);
            Some(text.split_once("LLVM version ")?.1.split_whitespace().next()?.to_owned())
        });
        Identity { program: self.program.display().to_string(), version }
    }

    /// Runs it to its end, whatever its status.
    pub fn run(&self, arrange: &dyn Fn(&mut Command), input: &[u8]) -> Result<Output> {
        let cancelled = || self.queue.is_cancelled();
        let _core = self.queue.cores.take(1, &cancelled).ok_or_else(|| failure("cancelled"))?;
        // A relative path must outlast a change of directory. A bare name is left for PATH.
        let absolute = std::path::absolute(&self.program).ok();
        let absolute = absolute.filter(|_| self.program.components().count() > 1);
        let mut command = Command::new(absolute.as_ref().unwrap_or(&self.program));
        arrange(&mut command);
        let output = children::run(&mut command, input, &|time| time > self.limit || cancelled())?;
        output.ok_or_else(|| match cancelled() {
            true => failure("cancelled"),
            false => failure(format!(
                "{} was stopped after {} s; a larger --timeout gives it longer",
                self.program.display(),
                self.limit.as_secs()
            )),
        })
    }

    /// The text that it prints for `input`, which messages call `file`.
    pub fn print(
        &self,
        arrange: &dyn Fn(&mut Command),
        file: &str,
        input: &[u8],
    ) -> Result<String> {
        let program = self.program.display();
        let own_fault = |message| match file {
            "" => failure(message),
            _ => failure(format!("{message} (its input was {file})")),
        };
        let output = self.run(arrange, input).map_err(|failure| own_fault(failure.message))?;
        if !output.status.success() {
            // A signal means a crash, which another version's success would not excuse.
            let advice = output.status.code().and_then(|_| self.too_old(arrange, input));
            let advice = advice.map(|advice| advice + "\n").unwrap_or_default();
            return Err(Diagnostic::new(file, advice + &self.complaint(&output)));
        }
        match String::from_utf8(output.stdout) {
            Ok(text) if text.trim().is_empty() => {
                Err(own_fault(format!("{program} reported success, but printed nothing")))
            }
            Ok(text) if !text.contains('\0') => Ok(text),
            _ => Err(own_fault(format!("{program} printed binary data instead of IR"))),
        }
    }

    pub fn complaint(&self, output: &Output) -> String {
        let said: Vec<_> = output.stderr.lines().take(LINES_OF_COMPLAINT).collect();
        format!("{} failed ({}): {}", self.program.display(), output.status, said.join("\n"))
    }

    /// What to tell the user if this version refused an input that a later one accepts.
    fn too_old(&self, arrange: &dyn Fn(&mut Command), input: &[u8]) -> Option<String> {
        let (identity, name) = (self.identify(), self.name);
        let own = identity.major_version()?;
        let Some((version, program)) = newest(name).filter(|(version, _)| *version > own) else {
            return (own < OPAQUE_POINTERS_SINCE && has_opaque_pointers(input)).then(|| {
                format!("{identity} is too old for `ptr`; name a newer one with --{name}")
            });
        };
        let output = Self { program, ..self.clone() }.run(arrange, input).ok()?;
        output.status.success().then(|| {
            format!(
                "{identity} is too old for this input, which {name}-{version} on PATH accepts; \
                 run again with --{name} {name}-{version}"
            )
        })
    }
}

const OPAQUE_POINTERS_SINCE: u32 = 15;

fn has_opaque_pointers(input: &[u8]) -> bool {
    let items = lockstep_ir::items(str::from_utf8(input).unwrap_or_default());
    items.iter().flatten().any(|word| word.text == "ptr")
}

/// The `name` of the same build or package as `opt`: beside it, or on PATH with the same suffix.
pub fn companion(opt: &Path, name: &str) -> Option<PathBuf> {
    let renamed = |opt: &Path| {
        let suffix = opt.file_name()?.to_str()?.strip_prefix("opt")?;
        locate(&opt.with_file_name(format!("{name}{suffix}")))
    };
    locate(opt).and_then(|found| renamed(&found)).or_else(|| renamed(opt))
}

/// The file that runs under this name.
pub fn locate(program: &Path) -> Option<PathBuf> {
    let bare = program.components().count() == 1;
    let directories = if bare { directories_on_path() } else { vec![PathBuf::new()] };
    let mut with_suffix = program.as_os_str().to_owned();
    with_suffix.push(std::env::consts::EXE_SUFFIX);
    let files = directories.iter().flat_map(|it| [it.join(program), it.join(&with_suffix)]);
    files.into_iter().find(|file| file.is_file())
}

/// The latest versioned form of `name` on PATH, as Debian names them: `opt-22`.
fn newest(name: &str) -> Option<(u32, PathBuf)> {
    let version = |path: &Path| {
        path.file_name()?.to_str()?.strip_prefix(name)?.strip_prefix('-')?.parse::<u32>().ok()
    };
    // Of equal versions the last is taken, which must be the first on PATH.
    let directories = directories_on_path().into_iter().rev();
    let files = directories.filter_map(|directory| directory.read_dir().ok()).flatten().flatten();
    files.filter_map(|file| Some((version(&file.path())?, file.path()))).max_by_key(|found| found.0)
}

fn directories_on_path() -> Vec<PathBuf> {
    std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect()
}
