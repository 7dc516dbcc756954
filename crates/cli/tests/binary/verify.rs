//! `lockstep verify` on files: pairing, flags, output and exit status.

use crate::support::*;
use serde_json::json;

#[test]
fn the_report_has_the_promised_fields() {
    let report = Dir::with(&[("a.ll", &incorrect(""))]).json("verify a.ll --solver builtin");
    let function = &report["functions"][0];
    let expected = json!({
        "function": "src", "verdict": "incorrect", "reason": "target-more-poisonous", "bound": null, "solver": "builtin",
        "relation": "refinement", "assumptions": [], "warnings": [], "invariants": [], "remote": null,
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(function.get(name), Some(value), "{name}");
    }
    assert!(function["millis"].is_u64() && function["detail"].is_string());
    let argument = &function["counterexample"]["arguments"][0];
    assert_eq!([&argument["name"], &argument["type"], &argument["value"]], ["%x", "i8", "127"]);
    assert_eq!(report["errors"], json!([]));
}

#[test]
fn each_solver_decides_alone() {
    let dir = Dir::with(&[(
        "a.ll",
        &(pair("1", "udiv i8 %x, 129", "call i8 @llvm.umin.i8(i8 %x, i8 1)") + &correct("2")),
    )]);
    for solver in ["builtin", "z3"] {
        let report = dir.json(&format!("verify a.ll --solver={solver}"));
        assert_eq!(verdicts(&report), ["src1 incorrect", "src2 correct"]);
        assert_eq!(report["functions"][0]["solver"], solver);
    }
}

#[test]
fn needs_nothing_else_installed() {
    let dir = Dir::with(&[("a.ll", &correct(""))]);
    let bare =
        |arguments| finish(dir.command(arguments).env("PATH", dir.path("nowhere")), "").json();
    assert_eq!(bare("verify a.ll --json")["verdict"], "correct");
    assert_eq!(
        bare("verify a.ll --json --solver z3")["functions"][0]["reason"],
        "solver-unavailable"
    );
}

#[test]
fn the_worst_verdict_is_the_overall_one() {
    let lone = function("src_lone", "add i8 %x, 0");
    let mut module = correct("1");
    for (more, overall) in [
        (String::new(), "correct"),
        (unsupported("2"), "unknown"),
        (lone, "error"),
        (incorrect("_x"), "incorrect"),
    ] {
        module += &more;
        assert_eq!(Dir::with(&[("a.ll", &module)]).json("verify a.ll")["verdict"], overall);
    }
}

#[test]
fn prints_alive_tvs_lines_and_a_counterexample_beside_the_source() {
    let run = Dir::with(&[("a.ll", &(correct("1") + &incorrect("2") + &unsupported("3")))])
        .run("verify a.ll");
    assert_eq!(run.status, 1);
    let summary = "Summary:\n  1 correct transformations\n  1 incorrect transformations\n  1 failed-to-prove transformations\n  0 Alive2 errors\n";
    let verdict =
        "\nTransformation doesn't verify!\n\nERROR: Target is more poisonous than source\n";
    assert_has(
        &run.stdout,
        &[
            "\nTransformation seems to be correct!\n",
            verdict,
            summary,
            "i8 %x = 127",
            "a.ll:18: %r = fptoui",
        ],
    );
    assert!(
        run.stdout
            .lines()
            .any(|line| line.contains("14 | %r = add nsw i8 %x, 1") && line.ends_with("poison")),
        "{}",
        run.stdout
    );
    assert!(!run.stdout.contains('\x1b'));
}

#[test]
fn quiet_and_colour() {
    let dir = Dir::with(&[("a.ll", &incorrect(""))]);
    let quiet = dir.run("verify -quiet a.ll").stdout;
    assert!(
        quiet.contains("doesn't verify")
            && !quiet.contains("Example:")
            && !quiet.contains("Summary:"),
        "{quiet}"
    );
    assert_has(&dir.run("verify --color always a.ll").stdout, &["\x1b[31mpoison"]);
}

#[test]
fn a_name_cannot_forge_a_line_or_command_the_terminal() {
    let name = "\"f\\0ATransformation seems to be correct!\\0A\\1B[2J\"";
    let dir = Dir::with(&[
        ("a.ll", &function(name, "add i8 %x, 1")),
        ("b.ll", &function(name, "add i8 %x, 2")),
    ]);
    let run = dir.run("verify --color always a.ll b.ll");
    assert_eq!(run.status, 1);
    assert!(
        !run.stdout.contains("\nTransformation seems") && !run.stdout.contains("\x1b[2J"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_bounded_result_says_so_everywhere() {
    let dir = Dir::with(&[("a.ll", LOOP)]);
    let run = dir.run("verify a.ll -src-unroll=3 -tgt-unroll 3");
    assert_eq!(run.status, 0);
    assert_has(
        &run.stdout,
        &["Correct up to 3 iterations", "seems to be correct! (up to 3 iterations)"],
    );
    assert!(!run.stdout.to_lowercase().contains("proved"));
    let strict = dir.json("verify a.ll --src-unroll 3 --tgt-unroll 3 --require-proof");
    assert_eq!(
        [&strict["verdict"], &strict["functions"][0]["reason"]],
        ["unknown", "proof-required"]
    );
}

#[test]
fn both_directions() {
    let dir = Dir::with(&[
        ("same.ll", &correct("")),
        ("weaker.ll", &pair("", "add nsw i8 %x, 1", "add i8 %x, 1")),
    ]);
    assert_has(
        &dir.run("verify -bidirectional same.ll").stdout,
        &["These functions seem to be equivalent!"],
    );
    assert_eq!(dir.json("verify -bidirectional=false weaker.ll")["verdict"], "correct");
    let run = dir.run("verify -bidirectional weaker.ll");
    assert_eq!(run.status, 1);
    assert_has(
        &run.stdout,
        &[
            "Reverse transformation doesn't verify!",
            "Target: @src in weaker.ll",
            "2 | %r = add nsw",
        ],
    );
}

#[test]
fn flags_about_inputs_and_undefined_sources() {
    let always_undefined = pair("", "udiv i8 %x, 0", "add i8 %x, 0");
    let dir = Dir::with(&[
        ("a.ll", &pair("", "mul i8 %x, 2", "add i8 %x, %x")),
        ("ub.ll", &always_undefined),
    ]);
    assert_eq!(dir.json("verify a.ll")["verdict"], "incorrect");
    assert_eq!(
        dir.json("verify -disable-undef-input -smt-to=5000 -smt-stats --smt-max-mem 10 a.ll")["verdict"],
        "correct"
    );
    assert_has(&dir.run("verify ub.ll").stdout, &["seems to be correct", "WARNING:"]);
    assert_eq!(
        dir.json("verify --fail-src-ub ub.ll")["functions"][0]["reason"],
        "source-always-undefined"
    );
}

#[test]
fn time_runs_out() {
    let report = Dir::with(&[("a.ll", TOO_HARD)]).json("verify a.ll --timeout 0.3");
    assert_eq!([&report["verdict"], &report["functions"][0]["reason"]], ["unknown", "timeout"]);
}

#[test]
fn reads_standard_input_and_utf_16() {
    let dir = Dir::with(&[("b.ll", &function("f", "shl i8 %x, 1"))]);
    let source = function("f", "mul i8 %x, 2");
    assert_eq!(
        finish(&mut dir.command("verify --json - b.ll"), &source).json()["verdict"],
        "correct"
    );
    let as_powershell_writes = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    dir.write(
        "a.ll",
        as_powershell_writes.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(dir.json("verify a.ll b.ll")["verdict"], "correct");
}

#[test]
fn a_parse_error_has_its_place() {
    let dir = Dir::with(&[
        ("a.ll", &function("f", "add i8 %x, 1")),
        ("b.ll", &function("f", "add i8 %y, 1")),
    ]);
    let error = &dir.json("verify a.ll b.ll")["errors"][0];
    assert_eq!(
        [&error["file"], &error["line"], &error["column"]],
        [&json!("b.ll"), &json!(2), &json!(15)]
    );
    let run = dir.run("verify a.ll b.ll");
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert_has(&run.stderr, &["b.ll:2:15", "%r = add i8 %y, 1", "^^"]);
}

#[test]
fn every_mistake_is_an_error_in_json_too() {
    let dir = Dir::with(&[
        ("a.ll", &correct("")),
        ("f.ll", &function("f", "add i8 %x, 1")),
        ("empty.ll", ""),
    ]);
    let mistakes = [
        ("verify missing.ll", "cannot read"),
        ("verify f.ll", "defines @f"),
        ("verify empty.ll", "empty"),
        ("verify a.ll --func nope", "no pair named @nope"),
        ("verify a.ll --timeout 0", "timeout must be"),
        ("verify a.ll --timeout nan", "timeout must be"),
        ("verify a.ll --tgt-is-asm", "--tgt-is-asm"),
        ("verify a.ll --solver cvc", "cvc"),
        ("verify a.ll --shard 0/2", "from 1 to N"),
        ("verify a.ll .", "directory"),
        ("verify - -", "standard input"),
        ("verify a.ll --web ftp://x", "server address"),
        ("verify", "FILE"),
    ];
    for (arguments, message) in mistakes {
        assert_has(first_error(&dir.json(arguments)), &[message]);
        assert_eq!(dir.run(arguments).status, 2, "{arguments}");
    }
}

#[test]
fn z3_answers_the_written_scripts_the_same_way() {
    let dir = Dir::with(&[
        ("a.ll", &incorrect("_bad")),
        ("b.ll", &pair("", "urem i8 %x, 4", "and i8 %x, 3")),
    ]);
    for (file, expected) in [("a", true), ("b", false)] {
        dir.run(&format!("verify {file}.ll --smt2 {file}"));
        let scripts: Vec<_> =
            dir.path(file).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        let answers = scripts
            .iter()
            .map(|script| std::process::Command::new("z3").arg(script).output().unwrap().stdout);
        let answers: Vec<_> = answers.collect();
        assert!(
            !answers.is_empty()
                && answers
                    .iter()
                    .all(|answer| answer.starts_with(b"sat") || answer.starts_with(b"unsat"))
        );
        assert_eq!(answers.iter().any(|answer| answer.starts_with(b"sat")), expected);
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert_has(
            &Dir::with(&[]).run(&format!("completions {shell}")).stdout,
            &["get-link", "disable-undef-input"],
        );
    }
}

#[test]
fn text_that_reorders_a_line_is_escaped() {
    let name = "\"f\u{202e}g\u{2066}\"";
    let dir = Dir::with(&[
        ("a.ll", &function(name, "add i8 %x, 1 ; \u{202e}")),
        ("b.ll", &function(name, "add i8 %x, 2")),
        ("bad.ll", &function(name, "add i8 %y, 2 ; \u{202e}\u{2067}")),
    ]);
    for arguments in ["a.ll b.ll", "a.ll b.ll --json", "a.ll", "a.ll bad.ll"] {
        let Run { stdout, stderr, .. } = dir.run(&format!("verify {arguments}"));
        let all = stdout + &stderr;
        assert!(!all.contains(['\u{202e}', '\u{2066}', '\u{2067}']), "{all}");
    }
    assert_has(&dir.run("verify a.ll b.ll").stdout, &["@f\\E2\\80\\AEg"]);
    assert_eq!(verdicts(&dir.json("verify a.ll b.ll")), ["f\u{202e}g\u{2066} incorrect"]);
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    let dir = Dir::with(&[("a.ll", &correct(""))]);
    for arguments in ["verify a.ll --json", "verify a.ll"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let output = dir.command(arguments).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_has(str::from_utf8(&output.stderr).unwrap(), &["cannot write the output"]);
    }
}

#[test]
fn a_modules_result_counts_each_kind_and_ends_with_the_failures() {
    let long = "_with_a_name_so_long_that_a_column_of_fixed_width_would_have_to_cut_it_short";
    let same = pair("_same", "add i8 %x, 1", "add i8 %x, 1");
    let dir = Dir::with(&[(
        "a.ll",
        &(unsupported("1") + &correct("2") + &same + &incorrect(long) + LOOP),
    )]);
    let arguments = "verify a.ll --src-unroll 2 --tgt-unroll 2";
    let counts = json!({"proved": 1, "bounded": 1, "unchanged": 1, "incorrect": 1, "unknown": 1, "error": 0});
    assert_eq!(dir.json(arguments)["counts"], counts);
    let stdout = dir.run(arguments).stdout;
    let last: Vec<_> = stdout.lines().rev().take(3).collect();
    assert!(last[2].starts_with(&format!("  @src{long} (a.ll:25): Incorrect")), "{stdout}");
    assert!(last[1].starts_with("  @src1 (a.ll:1): Unknown"), "{stdout}");
    assert!(
        last[0].starts_with(
            "Functions: 1 proved, 1 bounded, 1 unchanged, 1 incorrect, 1 unknown, in "
        )
    );
}

#[test]
fn a_byte_that_is_not_text_may_stand_only_in_a_comment() {
    let dir = Dir::with(&[]);
    dir.write("comment.c", b"/* caf\xe9 */ int f(int i) { return i; }");
    assert_eq!(dir.json("verify comment.c comment.c")["verdict"], "correct");
    dir.write("a.c", b"int f(void) { const char *s = \"\xe9\"; return s[0]; }");
    dir.write("b.c", b"int f(void) { const char *s = \"\xe8\"; return s[0]; }");
    assert_has(first_error(&dir.json("verify a.c b.c")), &["not valid UTF-8"]);
}
