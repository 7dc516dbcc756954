//! docs/semantics.md holds both tables as they are. `LOCKSTEP_BLESS=1 cargo test -p lockstep-model` rewrites them.

use std::path::Path;

use lockstep_model::{Breach, Caveat, Place, Promise, Strength};

fn promises() -> String {
    let row = |promise: &Promise| {
        let row = promise.row();
        let (place, mark) = match row.place {
            Place::Value => ("Value", ""),
            Place::Function => ("Function", ""),
            Place::Call => ("Call", ""),
            Place::Flag => ("Flag", ""),
            Place::Metadata => ("Metadata", "!"),
            Place::Bundle => ("Bundle", ""),
            Place::Global => ("Global", ""),
        };
        let words: Vec<_> = row.words().map(|word| format!("`{mark}{word}`")).collect();
        let breach = match row.breach {
            Breach::Undefined => "Undefined",
            Breach::Poison => "Poison",
            Breach::OtherResult => "Another result",
            Breach::Abi => "Another ABI",
            Breach::Nothing => "Nothing",
        };
        let strength = match row.strength {
            Strength::Present => "Having it",
            Strength::Greater => "The greater",
            Strength::Superset => "Ruling out more",
            Strength::Equal => "Neither",
        };
        let enforcement = row.enforcement;
        format!("| {place} | {} | {breach} | {strength} | {enforcement:?} |\n", words.join(" "))
    };
    let rows: String = Promise::ALL.iter().map(row).collect();
    format!("| Place | Words | If broken | Stronger | Enforcement |\n|---|---|---|---|---|\n{rows}")
}

fn caveats() -> String {
    let row = |caveat: &Caveat| {
        let wording = caveat.wording().replace("{}", "…");
        format!("| {:?} | `{caveat:?}` | {wording} |\n", caveat.effect())
    };
    let rows: String = Caveat::ALL.iter().map(row).collect();
    format!("| Effect | Id | As a report words it |\n|---|---|---|\n{rows}")
}

/// The page with `table` between the comments that have its name.
fn with_table(page: &str, name: &str, table: &str) -> String {
    let [start, end] = [format!("<!-- {name} -->\n"), format!("<!-- end of {name} -->")];
    let (before, rest) = page.split_once(&start).expect(&start);
    let (_, after) = rest.split_once(&end).expect(&end);
    format!("{before}{start}\n{table}\n{end}{after}")
}

#[test]
fn the_manual_has_both_tables() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/semantics.md");
    let page = std::fs::read_to_string(&path).expect("docs/semantics.md");
    let current = with_table(&with_table(&page, "promises", &promises()), "caveats", &caveats());
    if std::env::var_os("LOCKSTEP_BLESS").is_some() {
        std::fs::write(&path, current).expect("a writable page");
    } else {
        assert!(
            page == current,
            "docs/semantics.md is stale: run `LOCKSTEP_BLESS=1 cargo test -p lockstep-model`"
        );
    }
}
