//! Compiles C to the IR that the checker reads.

use crate::llvm::Tool;
use crate::slots::Queue;
use crate::{Result, failure};
use lockstep_check::host::{CLANG_ARGUMENTS, clang_errors};
use lockstep_check::{Diagnostic, Input, Language, Request, Side};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

pub fn is_c(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("c"))
}

/// Gives each text of a request for C its IR. `options` are the user's `-I` and `-D`.
pub fn compile(
    chosen: Option<&Path>,
    queue: Queue,
    request: &mut Request,
    options: &[OsString],
) -> Result<()> {
    if request.language != Language::C {
        return Ok(());
    }
    let clang = Tool::find("clang", chosen, queue, &request.options);
    let clang = clang.ok_or_else(|| {
        failure("checking C needs clang, and there is none on PATH; name one with --clang")
    })?;
    let run = |input: &Input, side| {
        let arrange = |command: &mut Command| {
            command.args(CLANG_ARGUMENTS);
            command.args(["-w", "-fno-color-diagnostics", "-fno-caret-diagnostics"]);
            // The text comes on standard input, so that what is compiled is what was read.
            let directory = Path::new(&input.name).parent().unwrap_or(Path::new(""));
            command.arg("-iquote").arg(Path::new(".").join(directory));
            command.args(options).args(["-o", "-", "-x", "c", "-"]);
        };
        let output = clang.run(&arrange, input.text.as_bytes());
        let output = output.map_err(|failure| Diagnostic::new(&input.name, failure.message))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let first = clang_errors(input, side, &output.stderr).into_iter().next();
        Err(first.unwrap_or_else(|| Diagnostic::new(&input.name, clang.complaint(&output))))
    };
    let (source, target) = std::thread::scope(|scope| {
        let target = scope
            .spawn(|| request.target.as_ref().map(|input| run(input, Side::Target)).transpose());
        (
            run(&request.source, Side::Source),
            target.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    request.source.ir = Some(source?);
    if let (ir, Some(input)) = (target?, &mut request.target) {
        input.ir = ir;
    }
    Ok(())
}
