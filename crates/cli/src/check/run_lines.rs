//! Reads the `opt` commands of an LLVM test. No shell ever sees them, and no other program of theirs is run.

use super::opt::{Recipe, Run};
use super::pipeline::refuse_untrusted;

/// Flags that only say where and how opt prints, which Lockstep decides.
const PRINTING_FLAGS: &[&str] =
    &["S", "f", "debug", "debug-only", "debug-pass-manager", "disable-output", "stats"];
/// A flag with one of these as a word of its name may load code, start a program or touch a file.
const SUSPECT_WORDS: &[&str] = &[
    "channel",
    "diff",
    "dir",
    "directory",
    "dot",
    "dump",
    "exec",
    "file",
    "filename",
    "gcov",
    "output",
    "path",
    "plugin",
    "save",
    "summary",
    "view",
];

/// A RUN line that mentions `opt`.
#[derive(Debug, PartialEq, Eq)]
pub struct RunLine {
    pub line: u32,
    pub recipe: Result<Recipe, Obstacle>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The flag or pass could reach outside opt.
    Forbidden(String),
    /// Only lit or a shell can give the word a meaning.
    NeedsLit(String),
    /// opt reads the output of another program, or another file.
    OtherInput,
    /// Another program starts opt, as `not` does.
    Wrapped(String),
    OpenQuote,
}

impl Obstacle {
    /// The others only cause the line to be passed over.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Forbidden(_))
    }
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let fate = if self.is_refusal() { "is refused" } else { "was not run" };
        write!(f, "this RUN line {fate}: ")?;
        match self {
            Self::Forbidden(word) => write!(f, "`{word}` may load code, or read or write files"),
            Self::NeedsLit(word) => write!(f, "only lit can expand `{word}`"),
            Self::OtherInput => write!(f, "its opt does not read this file as it stands"),
            Self::Wrapped(program) => write!(f, "it starts opt through `{program}`"),
            Self::OpenQuote => write!(f, "a quote is not closed"),
        }
    }
}

pub fn read(text: &str) -> Vec<RunLine> {
    let mut commands = text.lines().zip(1..).filter_map(|(line, number)| {
        let (before, command) = line.split_once("RUN:")?;
        let is_comment = before.trim_start().starts_with(';');
        (is_comment && !before.contains(char::is_alphanumeric)).then(|| (command.trim(), number))
    });
    let mut lines = Vec::new();
    while let Some((first, line)) = commands.next() {
        let mut command = first.to_owned();
        while command.ends_with('\\') {
            command.pop();
            command += commands.next().map_or("", |(more, _)| more);
        }
        let Some(words) = shlex::split(&with_operators_apart(&command)) else {
            let has_opt = command.split_whitespace().any(|word| word == "opt");
            lines.extend(has_opt.then_some(RunLine { line, recipe: Err(Obstacle::OpenQuote) }));
            continue;
        };
        let pipelines = words.split(|word| matches!(&**word, "&&" | "||" | ";" | "&"));
        for pipeline in pipelines.filter(|words| words.iter().any(|word| word == "opt")) {
            let recipe = runs(pipeline).map(|runs| Recipe {
                name: format!("RUN line {line}"),
                runs,
                confined: true,
            });
            lines.push(RunLine { line, recipe });
        }
    }
    lines
}

/// Makes words of their own of the shell's operators, where they are not quoted.
fn with_operators_apart(command: &str) -> String {
    let (mut spaced, mut quote, mut was_operator) = (String::new(), None, false);
    for c in command.replace("2>&1", " ").replace(" 2>", " >").chars() {
        let is_operator = quote.is_none() && "|&;<>".contains(c);
        if is_operator != std::mem::replace(&mut was_operator, is_operator) {
            spaced.push(' ');
        }
        match quote {
            None if c == '\'' || c == '"' => quote = Some(c),
            Some(open) if c == open => quote = None,
            _ => {}
        }
        spaced.push(c);
    }
    spaced
}

/// The runs of opt with which a pipeline starts. What it goes on with, such as FileCheck, only looks at their output.
fn runs(pipeline: &[String]) -> Result<Vec<Run>, Obstacle> {
    let (mut runs, mut is_piped) = (Vec::new(), false);
    for command in pipeline.split(|word| word == "|") {
        let Some((program, arguments)) = command.split_first() else { break };
        let names_file = arguments.iter().any(|word| word == "%s");
        let only_names_file =
            arguments.iter().all(|word| matches!(&**word, "%s" | "<" | "-" | "-o"));
        match &**program {
            "opt" if names_file != is_piped => runs.push(run(arguments)?),
            "opt" => return Err(Obstacle::OtherInput),
            // These pass the module on as it is.
            "cat" | "llvm-as" | "llvm-dis" if only_names_file && names_file != is_piped => {}
            _ if !runs.is_empty() => break,
            _ if command.iter().any(|word| word == "opt") => {
                return Err(Obstacle::Wrapped(program.clone()));
            }
            _ => return Err(Obstacle::OtherInput),
        }
        is_piped = true;
    }
    if runs.is_empty() { Err(Obstacle::OtherInput) } else { Ok(runs) }
}

/// Each flag becomes one word that starts with a dash, so that opt can take none for a file to read.
fn run(arguments: &[String]) -> Result<Run, Obstacle> {
    let mut run = Run::default();
    let mut words = arguments.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        match word {
            "%s" | "<" | "-" => continue,
            ">" | ">>" | "&>" => {
                words.next();
                continue;
            }
            _ if word.starts_with('%') => return Err(Obstacle::NeedsLit(word.into())),
            _ if !word.starts_with('-') => return Err(Obstacle::Forbidden(word.into())),
            _ => {}
        }
        let flag = word.trim_start_matches('-');
        let is_value = |next: &&str| !next.starts_with(['-', '<', '>', '&']) && *next != "%s";
        let (name, value) = match flag.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None if flag == "S" => (flag, None),
            None => (flag, words.next_if(is_value)),
        };
        let flag = value.map_or(format!("-{name}"), |value| format!("-{name}={value}"));
        match (name, value.unwrap_or_default()) {
            ("o", "" | "-" | "/dev/null") => {}
            ("o", value) if value.starts_with("%t") => {}
            _ if PRINTING_FLAGS.contains(&name) => {}
            ("passes" | "p", value) if refuse_untrusted(value).is_ok() => {
                run.passes = Some(value.into())
            }
            ("o" | "load" | "passes" | "p", _) => return Err(Obstacle::Forbidden(flag)),
            (name, value) if reaches_outside(name, value) => return Err(Obstacle::Forbidden(flag)),
            _ if flag.contains('%') => return Err(Obstacle::NeedsLit(flag)),
            _ => run.flags.push(flag),
        }
    }
    Ok(run)
}

/// opt has thousands of flags. One that slips through still has no path but a plain name, in a directory that is thrown away.
fn reaches_outside(name: &str, value: &str) -> bool {
    let is_path = |text: &str| text.contains(['/', '\\']) || text.contains("..");
    let is_lit_path = ["%t", "%T", "%S", "%p", "%s"].iter().any(|path| value.starts_with(path));
    name.split(['-', '_']).any(|word| SUSPECT_WORDS.contains(&word))
        || name.starts_with("print-changed")
        || name.ends_with("-pipeline") && refuse_untrusted(value).is_err()
        || name.starts_with("passes-") && refuse_untrusted(value).is_err()
        || is_path(name)
        || is_path(value)
        || is_lit_path
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The arguments of each run of the only line.
    fn only(text: &str) -> Result<String, Obstacle> {
        let [line] = <[_; 1]>::try_from(read(text)).unwrap();
        let runs = line.recipe?.runs.into_iter();
        let runs = runs.map(|run| [run.passes.unwrap_or_default(), run.flags.join(" ")].join(":"));
        Ok(runs.collect::<Vec<_>>().join(" | "))
    }

    #[test]
    fn reads_the_spellings_that_tests_use() {
        let cases = [
            ("; RUN: opt < %s -passes=gvn -S | FileCheck %s", "gvn:"),
            (";RUN:opt -S -p gvn <%s|FileCheck %s --check-prefix=A", "gvn:"),
            (
                "; RUN: opt -S %s -passes='loop(licm),sroa<a;b>' -o - 2>&1 | count 3",
                "loop(licm),sroa<a;b>:",
            ),
            (
                "; RUN: opt %s -O2 -mtriple x86_64-- -enable-load-pre -o %t.bc",
                ":-O2 -mtriple=x86_64-- -enable-load-pre",
            ),
            (
                "; RUN: opt -passes=a \\\n; RUN:   -mattr=+avx,-sse %s > %t 2>/dev/null",
                "a:-mattr=+avx,-sse",
            ),
            (
                "; RUN: llvm-as < %s | opt -passes=a | opt -passes=b -debug-only=b | llvm-dis",
                "a: | b:",
            ),
            ("; RUN: rm -rf %t && opt -passes=a %s; touch x\n; RUN: llc < %s", "a:"),
        ];
        for (text, expected) in cases {
            assert_eq!(only(text).as_deref(), Ok(expected), "{text}");
        }
        assert_eq!(
            read("; NORUN: opt %s\n; RUN: llc %s\n@s = constant [8 x i8] c\"RUN: opt\""),
            []
        );
    }

    #[test]
    fn refuses_what_reaches_outside() {
        let flags = [
            "-load=x.so",
            "--load x.so",
            "-load-pass-plugin=x.so",
            "-o out.ll",
            "-o=/a",
            "-passes=dot-cfg",
            "-p insert-gcov-profiling",
            "-pass-remarks-output=%t",
            "-stats-file=s",
            "-exec-on-ir-change=sh",
            "-print-changed=diff",
            "-anything=../x",
            "-anything %t",
            "-S other.ll",
            "-S @flags",
            "-passes-ep-peephole=dot-cfg",
            "-view-cfg",
        ];
        for flag in flags {
            let obstacle = only(&format!("; RUN: opt %s {flag}")).unwrap_err();
            assert!(obstacle.is_refusal(), "{flag}: {obstacle}");
        }
    }

    #[test]
    fn passes_over_what_needs_more_than_opt() {
        let cases = [
            ("not opt -passes=a %s", Obstacle::Wrapped("not".into())),
            ("sed s/a/b/ %s | opt -passes=a", Obstacle::OtherInput),
            ("opt -passes=a %t.bc", Obstacle::OtherInput),
            ("opt %loadbye -passes=a %s", Obstacle::NeedsLit("%loadbye".into())),
            ("opt -passes='a %s", Obstacle::OpenQuote),
        ];
        for (command, obstacle) in cases {
            assert_eq!(only(&format!("; RUN: {command}")), Err(obstacle));
        }
    }
}
