//! The TypeScript types of `lockstep.js` are those of the Rust report.

use lockstep_check::{Options, Report};
use std::collections::BTreeMap;
use ts_rs::{Config, TS, TypeVisitor};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../web/js/lockstep-types.d.ts");
const MARK: &str = "// From here on this file is made from the Rust types by `LOCKSTEP_UPDATE=1 cargo test -p lockstep typescript`.\n";

struct Declarations(Config, BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only a type of ours has a path, and needs a declaration.
        if T::output_path().is_some() && !self.1.contains_key(&T::ident(&self.0)) {
            let text = format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&self.0));
            self.1.insert(T::ident(&self.0), text);
            T::visit_dependencies(self);
        }
    }
}

/// One field a line, and no link that only rustdoc can follow.
fn tidied(declaration: &str) -> String {
    let mut text = String::new();
    for (index, part) in declaration.split("/**").enumerate() {
        let (comment, code) = part.split_once("*/").filter(|_| index > 0).unwrap_or(("", part));
        let indent = if text.contains('{') { "  " } else { "" };
        let words: Vec<_> = comment.split_whitespace().filter(|&word| word != "*").collect();
        if !words.is_empty() {
            text += &format!("{indent}/** {} */\n", words.join(" ").replace(['[', ']'], ""));
        }
        let code = code.replace("{ ", "{\n").replace(", ", ";\n");
        for line in code.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let indent = if line.starts_with("export") || line == "};" { "" } else { "  " };
            text += &format!("{indent}{line}\n");
        }
    }
    text
}

#[test]
fn the_typescript_types_are_up_to_date() {
    let mut all = Declarations(Config::new().with_large_int("number"), BTreeMap::new());
    all.visit::<Report>();
    all.visit::<Options>();
    // Its comment is for Rust.
    all.1.insert(Options::ident(&all.0), format!("export {}", Options::decl(&all.0)));
    let derived: Vec<_> = all.1.values().map(|declaration| tidied(declaration)).collect();
    let current = std::fs::read_to_string(FILE).unwrap();
    let wanted = format!("{}{MARK}\n{}", current.split(MARK).next().unwrap(), derived.join("\n"));
    if std::env::var_os("LOCKSTEP_UPDATE").is_some() {
        return std::fs::write(FILE, wanted).unwrap();
    }
    assert!(current == wanted, "{FILE} is stale.\n{MARK}");
}
