//! Builds and serves the page. Trunk.toml holds the steps.

use crate::shell::Shell;
use crate::tools;
use anyhow::Result;

pub const CARGO_SELECTION: [&str; 6] =
    ["--package", "lockstep-web", "--target", tools::WASM, "--profile", "web"];

pub fn build(shell: &Shell) -> Result<()> {
    let shell = prepare(shell)?;
    // Trunk would link the three binaries one after another.
    shell.run("cargo", &[&["build", "--locked"], &CARGO_SELECTION[..]].concat())?;
    shell.run("trunk", &["build", "--locked"])
}

pub fn serve(shell: &Shell, flags: &[&str]) -> Result<()> {
    prepare(shell)?.run("trunk", &[&["serve"], flags].concat())
}

/// A shell in which Trunk finds everything that it needs.
pub fn prepare(shell: &Shell) -> Result<Shell> {
    let shell = tools::npm_packages(shell)?;
    let shell = tools::TRUNK.ensure(&shell)?;
    let shell = tools::XZ.ensure(&shell)?;
    let shell = tools::wasm_bindgen(&shell)?;
    tools::wasm_compiler(&shell)
}
