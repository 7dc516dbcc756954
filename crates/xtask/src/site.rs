//! Builds and serves the page. Trunk.toml holds the steps.

use crate::shell::Shell;
use crate::tools;
use anyhow::Result;

pub fn build(shell: &Shell) -> Result<()> {
    prepare(shell)?.run("trunk", &["build", "--locked"])
}

pub fn serve(shell: &Shell, flags: &[&str]) -> Result<()> {
    prepare(shell)?.run("trunk", &[&["serve"], flags].concat())
}

/// A shell in which Trunk finds everything that it needs.
pub fn prepare(shell: &Shell) -> Result<Shell> {
    let shell = tools::npm_packages(shell)?;
    let shell = tools::TRUNK.ensure(&shell)?;
    let shell = tools::wasm_bindgen(&shell)?;
    tools::wasm_compiler(&shell)
}
