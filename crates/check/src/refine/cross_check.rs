//! Holds the encoder against the interpreter, on functions with one random change.
//!
//! `LOCKSTEP_MUTANTS` sets how many to try, `LOCKSTEP_SEED` which, and `LOCKSTEP_IR_FOLDER` where the `.ll` files are.

use std::path::{Path, PathBuf};

use lockstep_blast::BuiltinSolver;
use lockstep_ir::{FunctionId, Module, parse};
use lockstep_term::Budget;

use crate::explain::{Search, search};
use crate::host::Settled;
use crate::pair::{Pair, Side};
use crate::report::{Reason, Verdict};
use crate::request::Options;

/// Any word of a group may stand for any other, wherever the result still parses.
const ALTERNATIVES: &[&str] = &[
    "add sub mul and or xor shl lshr ashr udiv sdiv urem srem",
    "eq ne ult ule ugt uge slt sle sgt sge",
    "oeq one olt ole ogt oge ord uno ueq une",
    "fadd fsub fmul fdiv",
    "zext sext",
    "sitofp uitofp",
    "fptosi fptoui",
    "0 1 2 4 8 -1 undef poison",
    "0.0 -0.0 1.0 0.000000e+00 -0.000000e+00 undef",
    "true false undef",
    "null undef poison",
];
const ADDITIONS: &str = "nsw nuw exact disjoint nneg samesign inbounds nusw nnan ninf nsz volatile noundef nonnull noalias readonly \
    writeonly captures(none) dereferenceable(4) nounwind willreturn nofree noreturn memory(read) memory(none)";

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}

/// Changes, adds or removes a word of a function's text, or removes or moves a line.
fn mutate(function: &str, random: &mut Random) -> String {
    let mut lines: Vec<String> = function.lines().map(str::to_owned).collect();
    let (at, other) = (random.below(lines.len()), random.below(lines.len()));
    let mut words: Vec<String> =
        lines[at].replace(',', " ,").replace(')', " )").split(' ').map(str::to_owned).collect();
    let word = random.below(words.len());
    match random.below(12) {
        0 => drop(lines.remove(at)),
        1 => lines.swap(at, other),
        kind => {
            let group = ALTERNATIVES
                .iter()
                .find(|group| group.split(' ').any(|entry| entry == words[word]));
            let names: Vec<&str> = function
                .split([' ', ',', ')', '\n'])
                .filter(|word| word.starts_with('%'))
                .collect();
            match (kind, group) {
                (2, _) => drop(words.remove(word)),
                (3..=5, _) => words.insert(
                    word,
                    (*random.pick(&ADDITIONS.split_whitespace().collect::<Vec<_>>())).to_owned(),
                ),
                (_, Some(group)) => {
                    words[word] = (*random.pick(&group.split(' ').collect::<Vec<_>>())).to_owned()
                }
                _ if words[word].starts_with('%') => {
                    words[word] = (*random.pick(&names)).to_owned()
                }
                _ => return function.to_owned(),
            }
            lines[at] = words.join(" ");
        }
    }
    lines.join("\n")
}

fn modules_in(folder: &Path) -> Vec<Module> {
    let (mut folders, mut files) = (vec![folder.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder)
            .expect("a folder")
            .map(|entry| entry.expect("an entry").path())
        {
            if path.is_dir() { &mut folders } else { &mut files }.push(path);
        }
    }
    files.sort();
    files
        .iter()
        .filter_map(|file| parse(&std::fs::read_to_string(file).ok()?).ok())
        .filter(|module| module.definitions().next().is_some())
        .collect()
}

/// A module with one function changed, if the change leaves it valid and with the same signature.
fn mutant(module: &Module, id: FunctionId, random: &mut Random) -> Option<Module> {
    let function = module.function(id);
    let changed = mutate(module.text(function.span), random);
    let mut text = module.source.to_string();
    text.replace_range(function.span.range(), &changed);
    let mutant = (changed != module.text(function.span)).then(|| parse(&text).ok())??;
    (mutant.find_function(&function.name) == Some(id) && mutant.function(id).ty == function.ty)
        .then_some(mutant)
}

/// The verdict, or how the two semantics disagree about the pair.
fn compare(pair: &Pair) -> Result<Verdict, String> {
    let budget = Budget::unlimited().with_effort(100_000);
    let options = Options { src_unroll: Some(2), tgt_unroll: Some(2), ..Options::default() };
    let finding = super::check(
        pair,
        &options,
        &Settled::default(),
        &mut BuiltinSolver::default(),
        &budget,
        &mut |_| {},
    );
    let runs = Search { runs: 40, seed: 1, undef_inputs: true, poison_inputs: true };
    match finding.verdict {
        Verdict::Correct if finding.bound.is_none() => {
            match search(&pair.runnable(), &runs, &|| false) {
                Some(witness) => Err(format!(
                    "proved, but {:?}",
                    crate::explain::explain(&pair.runnable(), &witness).map(|found| found.detail)
                )),
                None => Ok(finding.verdict),
            }
        }
        _ if finding.reason == Some(Reason::InternalError) => Err(finding.detail),
        verdict => Ok(verdict),
    }
}

#[test]
fn every_counterexample_replays_and_no_run_refutes_a_proof() {
    let setting = |name, default| {
        std::env::var(name).map_or(default, |value| value.parse().expect("a number"))
    };
    let own = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests/ir");
    let modules = modules_in(&std::env::var_os("LOCKSTEP_IR_FOLDER").map_or(own, PathBuf::from));
    let (mut random, wanted) =
        (Random(setting("LOCKSTEP_SEED", 1)), setting("LOCKSTEP_MUTANTS", 150));
    let (mut verdicts, mut disagreements) = (Vec::new(), Vec::new());
    let mut tried = 0;
    while tried < wanted {
        let module = random.pick(&modules);
        let (id, function) = *random.pick(&module.definitions().collect::<Vec<_>>());
        let Some(mutant) = mutant(module, id, &mut random) else { continue };
        tried += 1;
        let [original, changed] = [module, &mutant].map(|module| Side { module, function: id });
        for (source, target) in [(original, changed), (changed, original)] {
            match compare(&Pair { source, target }) {
                Ok(verdict) => verdicts.push(verdict),
                Err(why) => {
                    let [before, after] = [source, target]
                        .map(|side| side.module.text(side.module.function(id).span));
                    disagreements.push(format!("@{}: {why}\n{before}\n{after}", function.name));
                }
            }
        }
    }
    assert!(
        disagreements.is_empty(),
        "{} disagreements:\n\n{}",
        disagreements.len(),
        disagreements.join("\n\n")
    );
    assert!(verdicts.contains(&Verdict::Correct) && verdicts.contains(&Verdict::Incorrect));
}
