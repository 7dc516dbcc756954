//! Plants faults in a copy of the encoder and the rewriter, and counts those that their own tests or the soak catch.
//!
//! A fault swaps one call that builds a term for a similar one. One build has them all, and a variable picks one.

use crate::shell::{Shell, root};
use crate::tools;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};

const COPY: &str = "target/faults";
/// Each folder, with what it calls its `Terms`, and the package and name of its tests.
const FOLDERS: [(&str, &str, [&str; 2]); 2] = [
    ("crates/encode/src", "t", ["lockstep-check", "closed"]),
    ("crates/term/src/rewrite", "self", ["lockstep-term", "rewriting"]),
];
/// These only guess, so no fault in them makes a verdict wrong.
const GUESSES: [&str; 3] = ["shadow/samples.rs", "shadow/states.rs", "shadow/values.rs"];
/// A method, its stand-in, and the type of its second parameter.
const SWAPS: [(&str, &str, &str); 14] = [
    ("and", "or", "Term"),
    ("or", "and", "Term"),
    ("eq", "ne", "Term"),
    ("ne", "eq", "Term"),
    ("add", "sub", "Term"),
    ("sub", "add", "Term"),
    ("ult", "ule", "Term"),
    ("ule", "ult", "Term"),
    ("ugt", "uge", "Term"),
    ("slt", "ult", "Term"),
    ("bv_and", "bv_or", "Term"),
    ("lshr", "ashr", "Term"),
    ("zext", "sext", "u32"),
    ("sext", "zext", "u32"),
];

/// Tries `count` faults of each folder, evenly spread. `arguments` go to the soak.
pub fn run(shell: &Shell, count: &str, arguments: &[&str]) -> Result<()> {
    let count: usize = count.parse().context("the number of faults")?;
    tools::llvm(shell)?;
    let sites = plant()?;
    let manifest = format!("{COPY}/Cargo.toml");
    let cargo = ["--release", "--manifest-path", &manifest, "--target-dir", "target", "--package"];

    shell.run("cargo", &[&["build"], &cargo[..], &["lockstep-soak"]].concat())?;

    let shell = tools::Z3.ensure(shell)?.searching(root().join("target/release"));
    let soak = [&["--fail-fast", "--out", "target/faults/found"], arguments].concat();
    ensure!(shell.output("soak", &soak).is_some(), "the soak fails without any fault");
    for (folder, _, [package, name]) in FOLDERS {
        let tests = [&["test"], &cargo[..], &[package, "--test", name]].concat();
        shell.run("cargo", &tests)?;
        let own: Vec<_> =
            sites.iter().enumerate().filter(|(_, site)| site.starts_with(folder)).collect();
        let tried = count.min(own.len());
        let chosen: Vec<_> =
            (0..tried).map(|step| own[(2 * step + 1) * own.len() / (2 * tried)]).collect();
        let is_caught = |&&(number, site): &&(usize, &String)| {
            let shell = shell.setting("LOCKSTEP_FAULT", number.to_string());
            let passes =
                shell.output("cargo", &tests).is_some() && shell.output("soak", &soak).is_some();
            if passes {
                println!("missed: {site}");
            }
            !passes
        };
        let share = tried.div_ceil(std::thread::available_parallelism()?.get()).max(1);
        let caught: usize = std::thread::scope(|scope| {
            let threads: Vec<_> = chosen
                .chunks(share)
                .map(|part| scope.spawn(|| part.iter().filter(is_caught).count()))
                .collect();
            threads.into_iter().map(|thread| thread.join().expect("it only runs programs")).sum()
        });
        println!("{folder}: caught {caught} of {tried} faults, from {} sites", own.len());
    }
    Ok(())
}

/// Makes the copy, and describes the site of each fault.
fn plant() -> Result<Vec<String>> {
    let (copy, mut sites) = (root().join(COPY), Vec::new());
    let mut files = ["Cargo.toml", "Cargo.lock"].map(PathBuf::from).to_vec();
    ["crates", "web", "tests/ir"]
        .iter()
        .try_for_each(|folder| list(Path::new(folder), &mut files))?;
    for file in files {
        let mut bytes = fs::read(root().join(&file))?;
        let folder = FOLDERS.iter().find(|(folder, ..)| file.starts_with(folder));
        if let Some((_, receiver, _)) =
            folder.filter(|_| !GUESSES.iter().any(|name| file.ends_with(name)))
        {
            bytes = with_faults(&String::from_utf8(bytes)?, receiver, &file, &mut sites).into();
        } else if file == Path::new("crates/term/src/lib.rs") {
            bytes.extend(switches().bytes());
        }
        fs::create_dir_all(copy.join(&file).parent().context("a folder")?)?;
        // An unchanged file keeps its time, so that cargo keeps its work.
        if fs::read(copy.join(&file)).ok().as_ref() != Some(&bytes) {
            fs::write(copy.join(&file), bytes)?;
        }
    }
    Ok(sites)
}

fn list(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let entries = root().join(folder).read_dir()?.map(|entry| Ok(folder.join(entry?.file_name())));
    let mut paths = entries.collect::<Result<Vec<_>>>()?;
    paths.sort();
    for path in paths.into_iter().filter(|path| !path.ends_with("fuzz")) {
        if root().join(&path).is_dir() { list(&path, files)? } else { files.push(path) }
    }
    Ok(())
}

fn with_faults(text: &str, receiver: &str, file: &Path, sites: &mut Vec<String>) -> String {
    let (mut changed, mut is_eligible) = (String::new(), true);
    for (line, number) in text.lines().zip(1..) {
        if line.starts_with("impl") || line == "#[cfg(test)]" {
            is_eligible = line.starts_with(if receiver == "self" { "impl Terms" } else { "impl" });
        }
        let mut line = line.to_owned();
        for (method, other, _) in SWAPS.iter().filter(|_| is_eligible) {
            let call = format!("{receiver}.{method}(");
            let starts_word = |line: &str, at: usize| {
                !line[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')
            };
            while let Some((at, _)) =
                line.match_indices(&call).find(|&(at, _)| starts_word(&line, at))
            {
                line.replace_range(
                    at..at + call.len(),
                    &format!("{receiver}.faulty_{method}({}, ", sites.len()),
                );
                sites.push(format!("{}:{number}: {other} for {method}", file.display()));
            }
        }
        changed += &(line + "\n");
    }
    changed
}

fn switches() -> String {
    let method = |(method, other, second): (&str, &str, &str)| {
        format!(
            "pub fn faulty_{method}(&self, site: usize, a: Term, b: {second}) -> Term {{
                if *FAULT == Some(site) {{ self.{other}(a, b) }} else {{ self.{method}(a, b) }}
            }}"
        )
    };
    format!(
        "static FAULT: std::sync::LazyLock<Option<usize>> =
            std::sync::LazyLock::new(|| std::env::var(\"LOCKSTEP_FAULT\").ok()?.parse().ok());
        impl Terms {{ {} }}",
        SWAPS.map(method).concat()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_call_on_the_terms_gets_a_number() {
        let mut sites = Vec::new();
        let changed =
            with_faults("t.or(t.or(a, b), first.or(c))", "t", Path::new("f.rs"), &mut sites);
        assert_eq!(changed, "t.faulty_or(0, t.faulty_or(1, a, b), first.or(c))\n");
        assert_eq!(sites, ["f.rs:1: and for or"; 2]);
    }
}
