//! From paths to texts.

use crate::check::Checker;
use crate::llvm::{self, Tool};
use crate::{Result, failure};
use lockstep_check::{Diagnostic, Input, Options};
use std::io::Read;
use std::path::{Path, PathBuf};

/// UTF-16 takes two bytes for each of the parser's, and one more shows that the limit is passed.
const MOST_BYTES: u64 = 2 * lockstep_ir::MAX_TEXT_BYTES as u64 + 3;

/// Reads textual IR or bitcode. `-` is standard input.
pub fn read(path: &Path, checker: &Checker, options: &Options) -> Result<Input> {
    let from_stdin = path == Path::new("-");
    let name = if from_stdin { "<stdin>".into() } else { path.display().to_string() };
    let mut bytes = Vec::new();
    let read = match from_stdin {
        true => std::io::stdin().take(MOST_BYTES).read_to_end(&mut bytes),
        false => {
            std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes))
        }
    };
    read.map_err(|error| Diagnostic::new(&name, format!("cannot read it: {error}")))?;
    let text = match lockstep_ir::is_bitcode(&bytes) {
        true => disassemble(&name, &bytes, checker, options)?,
        false => {
            lockstep_ir::decode(&bytes).map_err(|error| Diagnostic::new(&name, error.message))?
        }
    };
    Ok(Input::new(name, text))
}

fn disassemble(file: &str, bitcode: &[u8], checker: &Checker, options: &Options) -> Result<String> {
    let of_opt = || llvm::companion(checker.opt.as_ref()?, "llvm-dis");
    let chosen = checker.llvm_dis.clone().or_else(of_opt);
    let tool =
        Tool::find("llvm-dis", chosen.as_deref(), checker.queue(), options).ok_or_else(|| {
            let advice = "name one with --llvm-dis";
            failure(format!("{file} is bitcode, and there is no llvm-dis on PATH; {advice}"))
        })?;
    tool.print(&|command| _ = command.args(["-o", "-", "-"]), file, bitcode)
}

/// The files under `directory` that have one of these extensions, relative to it and sorted. Hidden ones are left out.
pub fn files_under(directory: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in
        walkdir::WalkDir::new(directory).sort_by_file_name().into_iter().filter_entry(visible)
    {
        let entry = entry
            .map_err(|error| Diagnostic::new(directory.display().to_string(), error.to_string()))?;
        let path = entry.path();
        if path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
            && !path.is_dir()
        {
            files.push(path.strip_prefix(directory).unwrap_or(path).to_owned());
        }
    }
    Ok(files)
}
