//! The C pairs in `web/examples`, and native runs as the judge of what C means. docs/c.md describes the files.

use crate::support::{Dir, text, verdicts};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// Generous, as the machine may be busy. A check ends as soon as it has its answer.
pub const VERIFY: &str = "verify a.c b.c --clang clang-22 --timeout 120";

struct Example {
    name: String,
    source: String,
    target: String,
}

impl Example {
    fn all() -> Vec<Example> {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../web/examples");
        let read = |name: String| std::fs::read_to_string(name).unwrap();
        let entries = |folder: PathBuf| folder.read_dir().unwrap().map(|it| it.unwrap().path());
        let files = entries(directory).flat_map(entries);
        let names = files.filter_map(|file| Some(file.to_str()?.strip_suffix(".1.c")?.to_owned()));
        let example = |name| Example {
            source: read(format!("{name}.1.c")),
            target: read(format!("{name}.2.c")),
            name,
        };
        let examples: Vec<Example> = names.map(example).collect();
        assert!(examples.len() >= 12);
        examples
    }

    fn header(&self, key: &str) -> &str {
        let prefix = format!("// {key}: ");
        let value = self.source.lines().find_map(|line| line.strip_prefix(&prefix));
        value.unwrap_or_else(|| panic!("{} has no `{prefix}` line", self.name))
    }
}

fn check(source: &str, target: &str) -> Value {
    Dir::with(&[("a.c", source), ("b.c", target)]).json(VERIFY)
}

/// What a program prints when it is compiled and `statements` are run.
fn native(program: &str, statements: &str) -> String {
    let whole = format!("#include <stdio.h>\n{program}\nint main(void) {{ {statements} }}\n");
    let dir = Dir::with(&[("main.c", &whole)]);
    dir.tool("clang-22", "-w -ffp-contract=off main.c -o main");
    dir.tool(dir.path("main").to_str().unwrap(), "")
}

#[test]
fn each_example_gets_the_verdict_that_it_expects() {
    for example in Example::all() {
        let report = check(&example.source, &example.target);
        let function = &report["functions"][0];
        let found = format!(
            "{} {}",
            text(&report["verdict"]),
            function["reason"].as_str().unwrap_or_default()
        );
        assert_eq!(found.trim(), example.header("expect"), "{}: {report:#}", example.name);
        assert_eq!(function["bound"], Value::Null);
        assert_eq!(
            function["counterexample"].is_object(),
            example.header("expect") != "correct",
            "{}",
            example.name
        );
    }
}

#[test]
fn no_proved_example_survives_a_change_that_a_native_run_shows() {
    for example in Example::all().iter().filter(|example| example.header("expect") == "correct") {
        let (old, new) = example.header("break").split_once(" => ").unwrap();
        let broken = example.target.replacen(old, new, 1);
        let [source, target, changed] = [&example.source, &example.target, &broken]
            .map(|program| native(program, example.header("run")));
        assert_eq!(source, target, "{}", example.name);
        assert_ne!(source, changed, "{}", example.name);
        let report = check(&example.source, &broken);
        assert_eq!(report["verdict"], "incorrect", "{}: {report:#}", example.name);
    }
}

/// Over `int x` and `long y`. Each is defined at every point below.
const EXPRESSIONS: [&str; 24] = [
    "x / 7 + x % 7",
    "x / -3 - x % -3",
    "y / (x | 2) + y % (x | 2)",
    "(unsigned)x / 10u + (unsigned)x % 10u",
    "(unsigned long)y / ((unsigned)x | 1)",
    "(signed char)x + (unsigned char)y + (short)y + (unsigned short)x",
    "(x >> 3) + ((unsigned)x >> 29)",
    "(x << 7) + (long)(y << 40 >> 50)",
    "((unsigned)x << (y & 15)) + (long)(x >> (y & 31))",
    "(unsigned)x * 2654435761u + 4000000000u",
    "(unsigned long)y * (unsigned long)y - 1",
    "(x & 255) + (x & ~15) + (long)~x",
    "(x ^ (int)y) & 0x0ff0 | 3",
    "((unsigned)x < (unsigned)y) + 2 * (x < y) + 4 * ((unsigned long)y >= 200)",
    "(x == (int)y) + 2 * ((unsigned char)x == 200) + 4 * ((signed char)x == -56)",
    "!x + 2 * (_Bool)y + 4 * (x && y > 0)",
    "-(unsigned)x",
    "(long)(x / 3.0 * 2) + (int)(float)(x / 4)",
    "(x * 0.5 < (double)y) + 2 * ((float)(unsigned)x > 3e9f)",
    "__builtin_popcount(x) + __builtin_clz(x | 1) + (long)__builtin_bswap32(x)",
    "({ union { long whole; unsigned char bytes[8]; short halves[4]; } u = {y}; u.bytes[1] = x; u.halves[0] + u.whole / 2; })",
    "({ static const short table[4] = {-5, 300, 7, -32768}; table[x & 3]; })",
    "({ struct { int low : 5; unsigned high : 9; } bits = {0}; bits.low = x; bits.high = y; bits.low * bits.high; })",
    "({ unsigned char small = x; small += 100; small--; small; })",
];
const POINTS: [(i32, i64); 4] =
    [(200, -3), (-57, 1 << 40), (i32::MIN, 4_294_967_295), (i32::MAX - 4, i64::MIN + 9)];

/// The proof that an expression has its native value at a point holds only if the formulas give it that value.
#[test]
fn arithmetic_means_what_it_does_natively() {
    let cases = || EXPRESSIONS.iter().enumerate();
    let value = |(index, expression)| {
        format!("long value{index}(int x, long y) {{ return {expression}; }}\n")
    };
    let print = |(index, _)| {
        POINTS.map(|(x, y)| format!("printf(\"%ld \", value{index}({x}, {y}));")).concat()
    };
    let printed =
        native(&cases().map(value).collect::<String>(), &cases().map(print).collect::<String>());
    let mut values = printed.split_whitespace();
    let (mut source, mut target) = (String::new(), String::new());
    for (index, expression) in cases() {
        for (point, (x, y)) in POINTS.iter().enumerate() {
            let function = |result: &str| {
                format!(
                    "long f{index}_{point}(int x, long y) {{ if (x == {x} && y == {y}) return {result}; return 0; }}\n"
                )
            };
            source += &function(expression);
            target += &function(values.next().unwrap());
        }
    }
    let mut verdicts = verdicts(&check(&source, &target));
    assert_eq!(verdicts.len(), EXPRESSIONS.len() * POINTS.len());
    verdicts.retain(|verdict| !verdict.ends_with(" correct"));
    assert_eq!(verdicts, [""; 0]);
}
