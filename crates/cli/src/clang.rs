//! Compiles C to the IR that the checker reads.

use crate::check::Checker;
use crate::{Result, children, failure};
use lockstep_check::host::{CLANG_ARGUMENTS, clang_errors};
use lockstep_check::{Diagnostic, Input, Language, Request, Side};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// Macros can make a short text take any time.
const LONGEST_COMPILATION: Duration = Duration::from_secs(30);

pub fn is_c(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("c"))
}

/// Gives each text of a request for C its IR. `options` are the user's `-I` and `-D`.
pub fn compile(checker: &Checker, request: &mut Request, options: &[OsString]) -> Result<()> {
    if request.language != Language::C {
        return Ok(());
    }
    let program = checker.clang.clone().or_else(|| children::find_llvm_tool("clang"));
    let program = program.ok_or_else(|| {
        failure("checking C needs clang, and there is none on PATH; name one with --clang")
    })?;
    let run = |input: &Input, side| {
        let mut command = Command::new(&program);
        command.args(CLANG_ARGUMENTS).args([
            "-w",
            "-fno-color-diagnostics",
            "-fno-caret-diagnostics",
        ]);
        // The text comes on standard input, so that what is compiled is what was read.
        let directory = Path::new(&input.name).parent().unwrap_or(Path::new(""));
        command
            .arg("-iquote")
            .arg(Path::new(".").join(directory))
            .args(options)
            .args(["-o", "-", "-x", "c", "-"]);
        let give_up = |elapsed| elapsed > LONGEST_COMPILATION || checker.is_cancelled();
        match children::run(&mut command, input.text.as_bytes(), &give_up)? {
            Some(output) if output.status.success() => {
                Ok(String::from_utf8_lossy(&output.stdout).into_owned())
            }
            Some(output) => Err(clang_errors(input, side, &output.stderr)
                .into_iter()
                .next()
                .unwrap_or_else(|| {
                    let said = output.stderr.lines().take(4).collect::<Vec<_>>().join("\n");
                    Diagnostic::new(
                        &input.name,
                        format!("{} failed ({}): {said}", program.display(), output.status),
                    )
                })),
            None => Err(Diagnostic::new(
                &input.name,
                format!("{} was stopped before it finished", program.display()),
            )),
        }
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
