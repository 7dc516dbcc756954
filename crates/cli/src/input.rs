//! From paths to texts.

use crate::check::Checker;
use crate::{Result, children};
use lockstep_check::{Diagnostic, Input};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

/// UTF-16 takes two bytes for each of the parser's, and one more shows that the limit is passed.
const MOST_BYTES: u64 = 2 * lockstep_ir::MAX_TEXT_BYTES as u64 + 3;
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// Reads textual IR or bitcode. `-` is standard input.
pub fn read(path: &Path, checker: &Checker) -> Result<Input> {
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
    if BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic)) {
        bytes = disassemble(&bytes, checker)
            .map_err(|failure| Diagnostic::new(&name, failure.message))?;
    }
    decode(name, &bytes)
}

pub fn decode(name: String, bytes: &[u8]) -> Result<Input> {
    match lockstep_ir::decode(bytes) {
        Ok(text) => Ok(Input::new(name, text)),
        Err(error) => Err(Diagnostic {
            line: Some(error.line),
            column: Some(error.column),
            ..Diagnostic::new(name, error.message)
        }),
    }
}

fn disassemble(bitcode: &[u8], checker: &Checker) -> Result<Vec<u8>> {
    let beside_opt = || {
        let opt = checker.opt.as_ref()?;
        let version = opt.file_name()?.to_str()?.strip_prefix("opt")?;
        Some(opt.with_file_name(format!("llvm-dis{version}"))).filter(|path| path.is_file())
    };
    let program = checker
        .llvm_dis
        .clone()
        .or_else(beside_opt)
        .or_else(|| children::find_llvm_tool("llvm-dis"));
    let program = program.ok_or_else(|| {
        crate::failure(
            "this is bitcode, and there is no llvm-dis on PATH; name one with --llvm-dis",
        )
    })?;
    checker.run_llvm_tool(Command::new(program).args(["-o", "-", "-"]), bitcode)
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
