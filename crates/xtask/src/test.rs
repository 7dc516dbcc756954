//! The project's checks, quickest first.

use crate::shell::{Shell, root};
use crate::{site, tools};
use anyhow::{Context, Result, ensure};
use std::time::Instant;

type Part = fn(&Shell, &[&str]) -> Result<()>;

const PARTS: [(&str, Part); 5] =
    [("fmt", format), ("js", scripts), ("clippy", clippy), ("rust", rust), ("browser", browser)];

/// Runs every part, also after one has failed, so that one run shows all that is wrong.
pub fn all(shell: &Shell) -> Result<()> {
    let mut summary = String::new();
    let mut failed = Vec::new();
    for (name, run) in PARTS {
        let start = Instant::now();
        let outcome = run(shell, &[]).map_or_else(
            |error| {
                failed.push(name);
                format!("FAILED: {error:#}")
            },
            |()| "ok".to_owned(),
        );
        summary += &format!("{name:8} {:4} s  {outcome}\n", start.elapsed().as_secs());
    }
    eprint!("\n{summary}");
    ensure!(failed.is_empty(), "these parts failed: {}", failed.join(", "));
    Ok(())
}

pub fn part(shell: &Shell, name: &str, arguments: &[&str]) -> Result<()> {
    let (_, run) = PARTS.iter().find(|(part, _)| *part == name).with_context(|| {
        format!("there is no part `{name}`; the parts are {}", PARTS.map(|part| part.0).join(", "))
    })?;
    run(shell, arguments)
}

fn format(shell: &Shell, arguments: &[&str]) -> Result<()> {
    shell.run("cargo", &[&["fmt", "--all", "--check"], arguments].concat())
}

fn scripts(shell: &Shell, arguments: &[&str]) -> Result<()> {
    let shell = tools::npm_packages(shell)?.searching(root().join("node_modules/.bin"));
    shell.run("eslint", &[&["--max-warnings", "0"], arguments].concat())?;
    shell.run("tsc", &[])?;
    shell.run("tsc", &["--project", "web/service-worker"])
}

fn clippy(shell: &Shell, arguments: &[&str]) -> Result<()> {
    let clippy = |shell: &Shell, selection: &[&str]| {
        let deny = ["--", "--deny", "warnings"];
        shell.run("cargo", &[&["clippy", "--locked"], selection, arguments, &deny].concat())
    };
    clippy(shell, &["--all-targets"])?;
    // With the page's own profile, its build reuses the macros that this compiles.
    clippy(&tools::wasm_compiler(shell)?, &site::CARGO_SELECTION)
}

fn rust(shell: &Shell, arguments: &[&str]) -> Result<()> {
    tools::llvm(shell)?;
    let shell = tools::Z3.ensure(&tools::bitwuzla(shell)?)?;
    shell.run("cargo", &[&["test", "--locked", "--no-fail-fast"], arguments].concat())
}

/// Each argument names a file of tests/browser, without its `.test.js`, or is a flag for Node.js.
fn browser(shell: &Shell, arguments: &[&str]) -> Result<()> {
    let shell = tools::browsers(shell)?;
    let shell = tools::Z3.ensure(&shell)?;
    let shell = tools::MDBOOK.ensure(&shell)?;
    site::build(&shell)?;
    // The same selection as `cargo test`, so that nothing is compiled twice.
    shell.run("cargo", &["build", "--locked", "--bins", "--tests"])?;

    let (flags, names): (Vec<&str>, Vec<&str>) =
        arguments.iter().partition(|it| it.starts_with('-'));
    let mut files: Vec<String> = names.iter().map(|name| format!("{name}.test.js")).collect();
    if files.is_empty() {
        for entry in root().join("tests/browser").read_dir()? {
            files.push(entry?.file_name().to_string_lossy().into_owned());
        }
        files.retain(|file| file.ends_with(".test.js"));
        files.sort();
    }
    let files: Vec<String> = files.iter().map(|file| format!("tests/browser/{file}")).collect();
    let mut command = vec!["--test", "--test-reporter=spec", "--test-concurrency=1"];
    command.extend(flags);
    command.extend(files.iter().map(String::as_str));
    tools::npm_packages(&shell)?.run("node", &command)
}
