//! Set-up, build and test chores.

mod faults;
mod fuzz;
mod release;
mod shell;
mod site;
mod soak;
mod test;
mod tools;

use anyhow::{Result, bail};
use shell::Shell;
use std::process::ExitCode;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  serve [TRUNK-FLAGS]    Serve the page, and rebuild it when a file changes
  build                  Make dist/ and target/release/lockstep
  site                   Make dist/ alone
  test [PART [ARGS]]     Run every check, or one of: fmt, js, clippy, rust, browser
  soak [ARGS]            Cross-check the checker on generated programs; see `soak --help`
  fuzz [TARGET] [FLAGS]  Fuzz each parser for five minutes, or as libFuzzer's flags say
  faults N [ARGS]        Plant N faults in the encoder and N in the rewriter, and run the soak on each
  bench [ARGS]           Time the checker natively and in Chromium; see `bench --help`
  dist                   Pack the site, the binary and the npm package into target/dist, and test them
  env                    Print a shell line after which plain `trunk serve` works

Each command installs what it needs into .tools/, or into $LOCKSTEP_TOOLS.";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match run(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[&str]) -> Result<()> {
    let shell = Shell::from_environment();
    match arguments {
        ["serve", flags @ ..] => site::serve(&shell, flags),
        ["build"] => release::build(&shell),
        ["bench", rest @ ..] => release::bench(&shell, rest),
        ["dist"] => release::dist(&shell),
        ["faults", count, rest @ ..] => faults::run(&shell, count, rest),
        ["site"] => site::build(&shell),
        ["test"] => test::all(&shell),
        ["test", part, rest @ ..] => test::part(&shell, part, rest),
        ["soak", rest @ ..] => soak::run(&shell, rest),
        ["fuzz", rest @ ..] => fuzz::run(&shell, rest),
        ["env"] => {
            let path = site::prepare(&shell)?.path()?;
            println!("export PATH='{}'", path.to_string_lossy().replace('\'', r"'\''"));
            Ok(())
        }
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("unknown command `{}`\n\n{USAGE}", arguments.join(" ")),
    }
}
