//! Long runs of the cross-checks in crates/soak.

use crate::shell::Shell;
use crate::tools;
use anyhow::Result;

pub fn run(shell: &Shell, arguments: &[&str]) -> Result<()> {
    tools::llvm(shell)?;
    let cargo = ["run", "--locked", "--release", "--package", "lockstep-soak", "--"];
    tools::Z3.ensure(shell)?.run("cargo", &[&cargo, arguments].concat())
}
