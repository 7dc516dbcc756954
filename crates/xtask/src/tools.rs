//! Finds the tools that the chores need, and installs those that are missing.

use crate::shell::{Shell, root};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

pub const WASM: &str = "wasm32-unknown-unknown";
const CONDA_RUST: &str = "1.96.0";
const DOWNLOAD_LIMIT: Duration = Duration::from_secs(10 * 60);
const COMPILE_LIMIT: Duration = Duration::from_secs(60 * 60);

/// A program that can be installed without touching the rest of the machine.
pub struct Tool<'a> {
    program: &'a str,
    /// The version that we install.
    version: &'a str,
    accepts: Accepts,
    conda_package: Option<&'a str>,
    otherwise: Source<'a>,
}

enum Accepts {
    ThatVersion,
    AtLeast(&'static str),
}

enum Source<'a> {
    Crate { name: &'a str, flags: &'a [&'a str] },
    Pip(&'a str),
    Website(&'a str),
}

pub const TRUNK: Tool = Tool {
    program: "trunk",
    version: "0.21.14",
    accepts: Accepts::AtLeast("0.21.14"),
    conda_package: Some("trunk"),
    otherwise: Source::Crate { name: "trunk", flags: &["--locked"] },
};

pub const XZ: Tool = Tool {
    program: "xz",
    version: "5",
    accepts: Accepts::AtLeast("5"),
    conda_package: Some("xz"),
    otherwise: Source::Website("https://tukaani.org/xz/"),
};

pub const MDBOOK: Tool = Tool {
    program: "mdbook",
    version: "0.5.2",
    accepts: Accepts::AtLeast("0.5"),
    conda_package: Some("mdbook"),
    otherwise: Source::Crate { name: "mdbook", flags: &["--locked"] },
};

pub const Z3: Tool = Tool {
    program: "z3",
    version: "4.16.0",
    accepts: Accepts::AtLeast("4.16"),
    conda_package: Some("z3-solver"),
    otherwise: Source::Pip("z3-solver"),
};

pub const CARGO_FUZZ: Tool = Tool {
    program: "cargo-fuzz",
    version: "0.13.2",
    accepts: Accepts::AtLeast("0.13"),
    conda_package: None,
    otherwise: Source::Crate { name: "cargo-fuzz", flags: &["--locked"] },
};

const NODE: Tool = Tool {
    program: "node",
    version: "22",
    accepts: Accepts::AtLeast("20.10"),
    conda_package: Some("nodejs"),
    otherwise: Source::Website("https://nodejs.org/en/download"),
};

impl Tool<'_> {
    /// A shell that finds this tool.
    pub fn ensure(&self, shell: &Shell) -> Result<Shell> {
        if self.works_in(shell) {
            return Ok(shell.clone());
        }
        let prefix = prefix(self.program, self.version)?;
        let shell = shell.searching(prefix.join("bin"));
        if !self.works_in(&shell) {
            self.install(&shell, &prefix)
                .with_context(|| format!("could not install {} {}", self.program, self.version))?;
            ensure!(self.works_in(&shell), "{} in {} does not run", self.program, prefix.display());
        }
        Ok(shell)
    }

    fn works_in(&self, shell: &Shell) -> bool {
        let Some(printed) = shell.output(self.program, &["--version"]) else { return false };
        match self.accepts {
            Accepts::ThatVersion => version_in(&printed) == version_in(self.version),
            Accepts::AtLeast(oldest) => version_in(&printed) >= version_in(oldest),
        }
    }

    fn install(&self, shell: &Shell, prefix: &Path) -> Result<()> {
        let version = self.version;
        if let Some(package) = self.conda_package
            && shell.find("micromamba").is_some()
        {
            match conda(shell, prefix, &[&format!("{package}={version}")]) {
                Ok(()) => return Ok(()),
                Err(error) => eprintln!("warning: {error:#}"),
            }
        }
        let prefix = &*prefix.to_string_lossy();
        match self.otherwise {
            Source::Crate { name, flags } => {
                let install = ["install", name, "--force", "--version", version, "--root", prefix];
                // These run for seconds, so full optimisation would never repay its minutes.
                let shell = shell.setting("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1");
                shell.install("cargo", &[&install, flags].concat(), COMPILE_LIMIT)
            }
            Source::Pip(name) => {
                let package = format!("{name}=={version}");
                pip(shell, prefix, &package)
                    .with_context(|| format!("install it with `pipx install {package}`"))
            }
            Source::Website(address) => bail!("install it from {address}"),
        }
    }
}

/// The first dotted number in a text such as "Z3 version 4.16.0 - 64 bit" or "v20.20.2".
fn version_in(text: &str) -> Vec<u32> {
    let numbers = |word: &str| -> Option<Vec<u32>> {
        word.trim_start_matches('v').split('.').map(|part| part.parse().ok()).collect()
    };
    text.split_whitespace().find_map(numbers).unwrap_or_default()
}

fn prefix(name: &str, version: &str) -> Result<PathBuf> {
    let tools = env::var_os("LOCKSTEP_TOOLS").map_or_else(|| root().join(".tools"), PathBuf::from);
    Ok(std::path::absolute(tools)?.join(format!("{name}-{version}")))
}

fn conda(shell: &Shell, prefix: &Path, packages: &[&str]) -> Result<()> {
    // micromamba refuses the remains of an interrupted installation.
    if prefix.exists() {
        fs::remove_dir_all(prefix)?;
    }
    let prefix = prefix.to_string_lossy();
    let create = ["create", "--quiet", "--yes", "--prefix", &prefix, "--channel", "conda-forge"];
    shell.install("micromamba", &[&create, packages].concat(), DOWNLOAD_LIMIT)
}

/// A shell in which `BITWUZLA_PYTHON` names a Python that can import Bitwuzla, which is packaged for nothing else.
pub fn bitwuzla(shell: &Shell) -> Result<Shell> {
    const VERSION: &str = "0.10.0";
    let python = shell.find("python3").context("the tests need Python 3, with pip")?;
    let prefix = prefix("bitwuzla", VERSION)?;
    let ready = shell.setting("PYTHONPATH", &prefix).setting("BITWUZLA_PYTHON", python);
    if ready.output("python3", &["-c", "import bitwuzla"]).is_none() {
        pip(shell, &prefix.to_string_lossy(), &format!("bitwuzla=={VERSION}"))?;
    }
    Ok(ready)
}

fn pip(shell: &Shell, prefix: &str, package: &str) -> Result<()> {
    let install = ["-m", "pip", "install", "--upgrade", "--target", prefix, package];
    shell.install("python3", &install, DOWNLOAD_LIMIT)
}

/// The command must have exactly the version of the library that the page links.
pub fn wasm_bindgen(shell: &Shell) -> Result<Shell> {
    let lock = fs::read_to_string(root().join("Cargo.lock"))?;
    let version = (lock.lines().skip_while(|line| *line != r#"name = "wasm-bindgen""#).nth(1))
        .and_then(|line| line.split('"').nth(1))
        .context("Cargo.lock does not name wasm-bindgen")?;
    let otherwise = Source::Crate { name: "wasm-bindgen-cli", flags: &["--bin", "wasm-bindgen"] };
    let accepts = Accepts::ThatVersion;
    Tool { program: "wasm-bindgen", version, accepts, conda_package: None, otherwise }.ensure(shell)
}

/// A shell whose `cargo` can build for the browser.
pub fn wasm_compiler(shell: &Shell) -> Result<Shell> {
    let has_target = |shell: &Shell| {
        let libraries = shell.output("rustc", &["--print", "target-libdir", "--target", WASM]);
        libraries.is_some_and(|folder| Path::new(&folder).is_dir())
    };
    let prefix = prefix("rust", CONDA_RUST)?;
    let from_conda = shell.searching(prefix.join("bin"));
    if let Some(ready) = [shell, &from_conda].into_iter().find(|shell| has_target(shell)) {
        return Ok(ready.clone());
    }
    // conda-forge comes first because it leaves the machine's own toolchain as it is.
    if shell.find("micromamba").is_some() {
        let packages = [&format!("rust={CONDA_RUST}"), &*format!("rust-std-{WASM}={CONDA_RUST}")];
        match conda(shell, &prefix, &packages) {
            Ok(()) => return Ok(from_conda),
            Err(error) => eprintln!("warning: {error:#}"),
        }
    }
    (shell.install("rustup", &["target", "add", WASM], DOWNLOAD_LIMIT)).with_context(|| {
        format!("Rust's {WASM} target is missing; install it with `rustup target add {WASM}`")
    })?;
    Ok(shell.clone())
}

/// A shell with Node.js, once node_modules matches package-lock.json.
pub fn npm_packages(shell: &Shell) -> Result<Shell> {
    let shell = NODE.ensure(shell)?;
    let lock = fs::read(root().join("package-lock.json"))?;
    let installed = root().join("node_modules/.installed-lock.json");
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        shell.install("npm", &["ci", "--ignore-scripts"], DOWNLOAD_LIMIT)?;
        fs::write(installed, lock)?;
    }
    Ok(shell)
}

/// A shell in which `CHROMIUM` and `FIREFOX` name the browsers.
pub fn browsers(shell: &Shell) -> Result<Shell> {
    let browsers: [(&str, &[&str]); 2] = [
        ("CHROMIUM", &["chromium", "chromium-browser", "google-chrome"]),
        ("FIREFOX", &["firefox-esr", "firefox"]),
    ];
    let mut shell = shell.clone();
    for (variable, names) in browsers {
        if env::var_os(variable).is_none() {
            let file = system_program(&shell, names, names[0])
                .map_err(|error| anyhow!("{error:#}, or set {variable} to the browser's path"))?;
            shell = shell.setting(variable, file);
        }
    }
    Ok(shell)
}

/// The tests compare the parser and the interpreter with LLVM's own tools.
pub fn llvm(shell: &Shell) -> Result<()> {
    for (program, package) in
        [("opt-22", "llvm-22"), ("lli-22", "llvm-22-runtime"), ("clang-22", "clang-22")]
    {
        system_program(shell, &[program], package)?;
    }
    // The sanitizers come with no program, so a file of theirs stands for one.
    let folder = shell.output("clang-22", &["-print-resource-dir"]).unwrap_or_default();
    system_program(
        shell,
        &[&format!("{folder}/include/sanitizer/asan_interface.h")],
        "libclang-rt-22-dev",
    )?;
    Ok(())
}

/// Finds a program under one of its names. Only root installs Debian's `package` unasked.
fn system_program(shell: &Shell, names: &[&str], package: &str) -> Result<PathBuf> {
    let find = || names.iter().find_map(|name| shell.find(name));
    let is_root = || shell.output("id", &["-u"]).is_some_and(|id| id == "0");
    if find().is_none() && shell.find("apt-get").is_some() && is_root() {
        let shell = shell.setting("DEBIAN_FRONTEND", "noninteractive");
        // One unreachable source fails the update, though the others may have the package.
        if let Err(error) = shell.install("apt-get", &["update", "-qq"], DOWNLOAD_LIMIT) {
            eprintln!("warning: {error:#}");
        }
        let install = ["install", "-qq", "--no-install-recommends", package];
        shell.install("apt-get", &install, DOWNLOAD_LIMIT)?;
    }
    find().with_context(|| {
        format!("{} is missing; install it with `sudo apt-get install {package}`", names[0])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_from_what_tools_print_and_compare_as_numbers() {
        assert_eq!(version_in("Z3 version 4.16.0 - 64 bit"), [4, 16, 0]);
        assert_eq!(version_in("mdbook v0.5.2"), [0, 5, 2]);
        assert!(version_in("Z3 version 4.8.12 - 64 bit") < version_in("4.16"));
        assert!(version_in("command not found") < version_in("0.1"));
    }

    #[test]
    fn a_program_that_cannot_be_installed_is_named_with_its_command() {
        let shell = Shell::default();
        let error = system_program(&shell, &["opt-22"], "llvm-22").unwrap_err();
        assert_eq!(
            error.to_string(),
            "opt-22 is missing; install it with `sudo apt-get install llvm-22`"
        );
    }
}
