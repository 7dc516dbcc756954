//! The page's C headers against this machine's.
#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

use std::collections::BTreeSet;

use crate::support::Dir;

const OURS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../web/include");
const HEADERS: &str = "assert ctype errno inttypes limits math stdint stdio stdlib string strings sys/types time unistd";

fn includes() -> String {
    HEADERS.split(' ').map(|name| format!("#include <{name}.h>\n")).collect()
}

/// What clang makes of a text, with the page's headers or the machine's.
fn clang(text: &str, flags: &str, is_ours: bool) -> String {
    let headers = if is_ours { format!("-nostdlibinc -I {OURS}") } else { "-D__NO_CTYPE".into() };
    Dir::with(&[("a.c", text)])
        .tool("clang-22", &format!("{headers} {flags} -fno-builtin -w a.c -o -"))
}

#[test]
fn every_header_is_tested() {
    let count = |folder: &str| std::fs::read_dir(format!("{OURS}/{folder}")).unwrap().count();
    assert_eq!(count("") - 1 + count("sys"), HEADERS.split(' ').count());
}

/// Clang refuses a second declaration that has another type.
#[test]
fn types_and_prototypes_are_the_native_ones() {
    let ours = clang(&includes(), "-E -P", true);
    let (mut declarations, mut sizes, mut is_in_struct) = (String::new(), String::new(), false);
    for line in ours.lines() {
        let words: Vec<&str> = line.split([' ', ';']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            ["struct", name, "{", ..] => {
                sizes += &format!("struct {name} *a_{name}; long size_{name} = sizeof *a_{name};\n")
            }
            ["typedef", "struct", "{", .., "}", name] => {
                sizes += &format!("long size_{name} = sizeof({name});\n")
            }
            _ if is_in_struct || line.contains('{') => is_in_struct = !line.contains('}'),
            _ => declarations += &format!("{line}\n"),
        }
    }
    assert!(
        declarations.contains("uint_fast16_t")
            && declarations.contains("llround")
            && sizes.contains("tm")
    );
    clang(&(includes() + &declarations), "-fsyntax-only", false);
    assert_same_globals(&sizes, "@size_");
}

#[test]
fn macros_have_the_native_values_and_types() {
    let names = |text: &str| -> BTreeSet<String> {
        let all = clang(text, "-E -dM", true);
        all.lines().filter_map(|line| Some(line.split(' ').nth(1)?.to_owned())).collect()
    };
    let constants = &names(&includes()) - &names("");
    let constants =
        constants.iter().filter(|name| name.starts_with(char::is_uppercase) && !name.contains('('));
    let probe = |name: &String| {
        let sign = format!(
            "_Generic({name}, unsigned: 1, unsigned long: 2, unsigned long long: 3, long long: 4, default: 0)"
        );
        format!("__typeof__({name}) value_{name} = {name}; int value_sign_{name} = {sign};\n")
    };
    assert_same_globals(&constants.map(probe).collect::<String>(), "@value_");
}

fn assert_same_globals(text: &str, prefix: &str) {
    let [ours, native] =
        [true, false].map(|is_ours| clang(&(includes() + text), "-S -emit-llvm", is_ours));
    let [ours, native] = [&ours, &native]
        .map(|ir| ir.lines().filter(|line| line.starts_with(prefix)).collect::<Vec<_>>());
    assert!(ours.len() > 3 && ours.len() == native.len());
    ours.iter().zip(native).for_each(|(ours, native)| assert_eq!(*ours, native));
}
