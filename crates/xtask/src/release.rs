//! The optimised site and binary, and the chores that need both.

use crate::shell::Shell;
use crate::{site, tools};
use anyhow::Result;

pub fn build(shell: &Shell) -> Result<()> {
    site::build(shell)?;
    shell.run("cargo", &["build", "--locked", "--release", "--package", "lockstep"])
}

pub fn bench(shell: &Shell, arguments: &[&str]) -> Result<()> {
    build(shell)?;
    tools::llvm(shell)?;
    let shell = tools::Z3.ensure(&tools::browsers(shell)?)?;
    tools::npm_packages(&shell)?.run("node", &[&["tests/bench/main.js"], arguments].concat())
}

/// Packs what is shipped into target/dist, and tries each file from an empty folder.
pub fn dist(shell: &Shell) -> Result<()> {
    build(shell)?;
    let shell = tools::npm_packages(&tools::browsers(shell)?)?;
    shell.run("node", &["web/bundle/dist.js"])?;
    shell.run("node", &["--test", "--test-reporter=spec", "tests/dist/artifacts.test.js"])
}
