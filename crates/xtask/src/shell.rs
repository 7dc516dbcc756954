//! Runs programs from the project's root, with a search path of our own.

use anyhow::{Context, Result, ensure};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

#[derive(Clone, Default)]
pub struct Shell {
    folders: Vec<PathBuf>,
    variables: Vec<(&'static str, OsString)>,
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask lies in crates/xtask")
}

impl Shell {
    pub fn from_environment() -> Self {
        let folders = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        Self { folders, variables: Vec::new() }
    }

    /// A shell that looks for programs in `folder` first.
    pub fn searching(&self, folder: PathBuf) -> Self {
        let mut shell = self.clone();
        shell.folders.insert(0, folder);
        shell
    }

    pub fn setting(&self, name: &'static str, value: impl Into<OsString>) -> Self {
        let mut shell = self.clone();
        shell.variables.push((name, value.into()));
        shell
    }

    pub fn path(&self) -> Result<OsString> {
        Ok(env::join_paths(&self.folders)?)
    }

    pub fn find(&self, program: &str) -> Option<PathBuf> {
        let suffixes: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
        let in_folder = |folder: &PathBuf| {
            let mut files = suffixes.iter().map(|suffix| folder.join(format!("{program}{suffix}")));
            files.find(|file| file.is_file())
        };
        self.folders.iter().find_map(in_folder)
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> Result<()> {
        let status = self.announce(program, arguments)?.status()?;
        ensure!(status.success(), "`{program} {}` failed ({status})", arguments.join(" "));
        Ok(())
    }

    /// Runs an installer. Its output goes to standard error, and a dead network cannot hang it.
    pub fn install(&self, program: &str, arguments: &[&str], limit: Duration) -> Result<()> {
        let mut command = self.announce(program, arguments)?;
        let mut child = command.stdin(Stdio::null()).stdout(std::io::stderr()).spawn()?;
        let start = Instant::now();
        while child.try_wait()?.is_none() && start.elapsed() < limit {
            std::thread::sleep(Duration::from_millis(100));
        }
        child.kill()?;
        let status = child.wait()?;
        ensure!(status.success(), "`{program} {}` failed ({status})", arguments.join(" "));
        Ok(())
    }

    /// What the program prints, if it exists and succeeds.
    pub fn output(&self, program: &str, arguments: &[&str]) -> Option<String> {
        let output = self.command(program, arguments).ok()?.output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn announce(&self, program: &str, arguments: &[&str]) -> Result<Command> {
        let command = self.command(program, arguments)?;
        eprintln!("$ {program} {}", arguments.join(" "));
        Ok(command)
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Result<Command> {
        let file = self.find(program).with_context(|| format!("`{program}` is not on PATH"))?;
        let mut command = Command::new(file);
        command.args(arguments).current_dir(root()).env("PATH", self.path()?);
        // `cargo run` describes xtask in these. Passed on, they make build scripts run again.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text == "CARGO"
                || text.starts_with("CARGO_PKG_")
                || text.starts_with("CARGO_MANIFEST_")
            {
                command.env_remove(&name);
            }
        }
        command.envs(self.variables.iter().cloned());
        Ok(command)
    }
}
