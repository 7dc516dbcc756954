//! Rules that are right or nearly so, and the ordinary checks that a proof for every width must survive.

use lockstep_check::{BuiltinSolver, Input, Options, Request, Verdict, verify};
use lockstep_rules::{Form, Goal, Rule, Typings, read};
use lockstep_term::Budget;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// A source, a target and a precondition. `a`, `b` and `c` stand for any expressions, and `_` for a space.
const IDENTITIES: &[&str] = &[
    "(add a b) | (add b a) |",
    "(add a a) | (shl a 1) |",
    "(add_nsw a a) | (shl_nsw a 1) |",
    "(mul_nuw a 4) | (shl_nuw a 2) |",
    "(mul_nsw a -1) | (sub_nsw 0 a) |",
    "(add (and a b) (or a b)) | (add a b) |",
    "(sub (or a b) (xor a b)) | (and a b) |",
    "(or_disjoint a b) | (add_nuw_nsw a b) |",
    "(sub_nsw a (sub_nsw 0 b)) | (add_nsw a b) |",
    "(add (xor a -1) C1) | (sub C1-1 a) |",
    "(mul (add a b) c) | (add (mul a c) (mul b c)) |",
    "(mul (shl 1 a) b) | (shl b a) |",
    "(shl (lshr a b) b) | (and a (shl -1 b)) |",
    "(shl (ashr_exact a b) b) | a |",
    "(lshr (shl a C1) C1) | (and a -1_u>>_C1) |",
    "(lshr (shl_nuw a b) b) | a |",
    "(ashr (shl_nsw a 2) 2) | a |",
    "(lshr (lshr a 1) 2) | (lshr a 3) |",
    "(ashr (xor a -1) 1) | (xor (ashr a 1) -1) |",
    "(lshr (xor a C2) C1) | (xor (lshr a C1) C2_u>>_C1) |",
    "(shl (and a b) c) | (and (shl a c) (shl b c)) |",
    "(sub 0 (lshr a width(%x)-1)) | (ashr a width(%x)-1) |",
    "(and (shl 1 a) 1) | (zext (icmp_eq a 0)) |",
    "(mul (udiv_exact a b) b) | a |",
    "(mul (sdiv a b) b) | (sub a (srem a b)) |",
    "(sdiv a -1) | (sub_nsw 0 a) |",
    "(urem a 4) | (and a 3) |",
    "(icmp_ult (urem a b) b) | true |",
    "(icmp_ule (lshr a b) a) | true |",
    "(select (icmp_slt a b) a b) | (smin a b) |",
    "(select (icmp_ugt a b) (sub a b) 0) | (usub_sat a b) |",
    "(uadd_sat a b) | (add (umin a (xor b -1)) b) |",
    "(sadd_sat a b) | (sadd_sat b a) |",
    "(ssub_sat a 0) | a |",
    "(abs a false) | (smax a (sub 0 a)) |",
    "(abs (sub_nsw a b) true) | (abs (sub b a) false) |",
    "(extractvalue (uadd_overflow a b) 1) | (icmp_ult (add a b) a) |",
    "(extractvalue (ssub_overflow a b) 0) | (sub a b) |",
    "(extractvalue (smul_overflow a 2) 1) | (extractvalue (sadd_overflow a a) 1) |",
    "(icmp_slt (scmp a b) 0) | (icmp_slt a b) |",
    "(icmp_samesign_ult a b) | (icmp_slt a b) |",
    "(icmp_sgt (add_nsw a 1) a) | true |",
    "(icmp_eq (xor a b) 0) | (icmp_eq a b) |",
    "(and (icmp_eq a C1) (icmp_ult a C2)) | (icmp_eq a C1) | C1 u< C2",
    "(or (icmp_eq a C1) (icmp_eq a C2)) | (icmp_ult (sub a C1) 2) | C2 == C1 + 1",
    "(icmp_ult a C1) | (icmp_eq (and a -C1) 0) | isPowerOf2(C1)",
    "(add a C1) | (xor a C1) | isSignBit(C1)",
    "(add %x %y) | (add_nsw %x %y) | WillNotOverflowSignedAdd(%x, %y)",
    "(xor %x C1) | (or_disjoint %x C1) | MaskedValueIsZero(%x, C1)",
    "(and %x C1) | %x | (C1 | computeKnownZeroBits(%x)) == -1",
    "(select (icmp_eq a b) c 0) | (udiv (select (icmp_eq a b) c 0) %x) | %x == 1",
    "(select (icmp_ne a 0) (icmp_ne b 0) false) | (and (icmp_ne a 0) (freeze (icmp_ne b 0))) |",
    "(add_nsw (icmp_slt a 0) (icmp_slt b 0)) | (or_disjoint (icmp_slt a 0) (icmp_slt b 0)) |",
    "(icmp_slt (icmp_eq a 0) (icmp_eq b 0)) | (icmp_ugt (icmp_eq a 0) (icmp_eq b 0)) |",
    "(mul a 2) | (add (freeze a) (freeze a)) |",
    "(freeze (freeze a)) | (freeze a) |",
    "(and (sext a) (sext b)) | (sext (and a b)) |",
    "(add (zext a) (zext b)) | (add_nuw (zext b) (zext a)) |",
    "(sext (add_nsw a b)) | (add_nsw (sext a) (sext b)) |",
    "(trunc (add a b)) | (add (trunc a) (trunc b)) |",
    "(zext_nneg a) | (sext a) |",
    "(add (sext (trunc_nsw a)) b) | (add a b) |",
    "(select (icmp_slt a 0) -1 0) | (sext (icmp_slt a 0)) |",
];
/// A word may turn into another of its family.
const FAMILIES: &[&[&str]] = &[
    &[
        "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem",
        "srem",
    ],
    &[
        "add_nsw",
        "add_nuw",
        "sub_nsw",
        "sub_nuw",
        "mul_nsw",
        "mul_nuw",
        "shl_nsw",
        "shl_nuw",
        "or_disjoint",
        "add",
        "sub",
        "shl",
    ],
    &["lshr", "ashr", "lshr_exact", "ashr_exact", "udiv_exact", "sdiv_exact"],
    &["smin", "smax", "umin", "umax", "uadd_sat", "sadd_sat", "usub_sat", "ssub_sat"],
    &[
        "icmp_eq",
        "icmp_ne",
        "icmp_ult",
        "icmp_ule",
        "icmp_ugt",
        "icmp_uge",
        "icmp_slt",
        "icmp_sle",
        "icmp_sgt",
        "icmp_samesign_sge",
    ],
    &[
        "uadd_overflow",
        "sadd_overflow",
        "usub_overflow",
        "ssub_overflow",
        "umul_overflow",
        "smul_overflow",
    ],
    &["zext", "sext", "zext_nneg"],
    &["trunc", "trunc_nsw", "trunc_nuw"],
    &["scmp", "ucmp"],
    &["true", "false"],
    &[
        "0",
        "1",
        "-1",
        "2",
        "3",
        "4",
        "-2",
        "7",
        "width(%x)-1",
        "width(%x)",
        "C1",
        "C2",
        "~C1",
        "C1<<C2",
        "C1_/_C2",
        "undef",
        "poison",
    ],
    &["a", "b", "c", "%x", "%y"],
];
const LEAVES: &[&str] = &["%x", "%x", "%y", "%y", "%z", "C1", "C2"];

struct Generator {
    random: SplitMix64,
    /// Each statement's name and instruction.
    statements: Vec<(String, String)>,
}

fn words(text: &str) -> Vec<String> {
    let spaced = text.replace("width(%x)", "WIDTH").replace('(', " ( ").replace(')', " ) ");
    spaced.split_whitespace().map(|word| word.replace("WIDTH", "width(%x)")).collect()
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        (self.random.next_u64() % limit as u64) as usize
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    fn operand(&mut self, leaf: &str) -> String {
        let (family, other) = (self.below(4), [LEAVES, FAMILIES[10]][self.below(2)]);
        match self.below(8) {
            0 | 1 => format!("({} {leaf} {})", self.pick(FAMILIES[family]), self.pick(other)),
            2 => format!(
                "(select ({} {leaf} {}) %y {leaf})",
                self.pick(FAMILIES[4]),
                self.pick(other)
            ),
            3 => self.pick(LEAVES).into(),
            _ => leaf.into(),
        }
    }

    fn mutate(&mut self, words: &mut [String]) {
        let index = self.below(words.len());
        let families: Vec<_> =
            FAMILIES.iter().filter(|family| family.contains(&words[index].as_str())).collect();
        if !families.is_empty() {
            let family = families[self.below(families.len())];
            words[index] = self.pick(family).into();
        }
    }

    /// The operand for the next expression of `words`. Equal expressions share a statement.
    fn emit(&mut self, words: &mut impl Iterator<Item = String>) -> Option<String> {
        let word = words.next().filter(|word| word != ")")?;
        if word != "(" {
            return Some(word.replace('_', " "));
        }
        let opcode = words.next()?;
        let is_one_word = opcode.ends_with("_sat") || opcode.ends_with("_overflow");
        let operands: Vec<String> = std::iter::from_fn(|| self.emit(words)).collect();
        let instruction = format!(
            "{} {}",
            if is_one_word { opcode } else { opcode.replace('_', " ") },
            operands.join(", ")
        );
        if self.statements.iter().all(|(_, known)| *known != instruction) {
            self.statements.push((format!("%v{}", self.statements.len()), instruction.clone()));
        }
        self.statements
            .iter()
            .find(|(_, known)| *known == instruction)
            .map(|(name, _)| name.clone())
    }

    fn rule(&mut self) -> String {
        let parts: Vec<&str> = self.pick(IDENTITIES).splitn(3, " |").collect();
        let mut sides = [words(parts[0]), words(parts[1])];
        for _ in 0..self.below(7) {
            let side = self.below(2);
            self.mutate(&mut sides[side]);
        }
        let holes =
            [("a", self.operand("%x")), ("b", self.operand("%y")), ("c", self.operand("%z"))];
        let mut text =
            if parts[2].is_empty() { String::new() } else { format!("Pre:{}\n", parts[2]) };
        for (side, end) in sides.into_iter().zip(["=>\n", ""]) {
            let fill = |word: String| {
                holes.iter().find(|hole| hole.0 == word).map_or(vec![word], |hole| words(&hole.1))
            };
            let first = self.statements.len();
            let root = self.emit(&mut side.into_iter().flat_map(fill)).unwrap_or_default();
            text.extend(
                self.statements[first..]
                    .iter()
                    .map(|(name, instruction)| format!("{name} = {instruction}\n")),
            );
            text += &format!("%r = {root}\n{end}");
        }
        text
    }
}

/// The same seed always gives the same rule and goal.
pub fn generate(seed: u64) -> (String, Rule, Goal) {
    let mut generator =
        Generator { random: SplitMix64::seed_from_u64(seed), statements: Vec::new() };
    loop {
        generator.statements.clear();
        let text = generator.rule();
        let Some(rule) = read(&text).ok().and_then(|mut entries| entries.pop()?.rule.ok()) else {
            continue;
        };
        let mut chance = |eighths| generator.below(8) < eighths;
        return (
            text,
            rule,
            Goal { undef_inputs: chance(3), poison_inputs: chance(7), is_reversed: chance(1) },
        );
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub rules: u64,
    pub proved: u64,
    /// Ordinary checks of proved rules, by verdict.
    pub agreed: u64,
    pub undecided: u64,
    pub faults: Vec<String>,
}

impl Tally {
    /// Each ordinary check gets `seconds` on this clock, which is in milliseconds.
    pub fn hold_against_checks(&mut self, seed: u64, seconds: f64, clock: &dyn Fn() -> f64) {
        let (text, rule, goal) = generate(seed);
        self.rules += 1;
        if !rule.holds_at_every_width(goal, &Budget::unlimited().with_effort(50_000)) {
            return;
        }
        self.proved += 1;
        let mut forms = vec![if goal.is_reversed { Form::AssumedInTarget } else { Form::Assumed }];
        forms.extend((rule.speaks_of_values() && !goal.is_reversed).then_some(Form::Guarded));
        for width in (1..=16).chain([64]) {
            let mut typings = Typings::new(&rule).at(width).typings;
            typings.retain(|typing| !typing.is_marginal);
            let Some(typing) = typings.get(seed as usize % typings.len().max(1)) else { continue };
            for (form, lowered) in forms.iter().flat_map(|&form| {
                rule.lower(typing, form).into_iter().map(move |lowered| (form, lowered))
            }) {
                let [src_fn, tgt_fn] =
                    if goal.is_reversed { ["tgt", "src"] } else { ["src", "tgt"] }
                        .map(|name| Some(name.into()));
                let options = Options {
                    timeout: Some(seconds),
                    disable_undef_input: !goal.undef_inputs || form == Form::Guarded,
                    disable_poison_input: !goal.poison_inputs,
                    src_fn,
                    tgt_fn,
                    ..Options::default()
                };
                let request = Request {
                    source: Input::new("rule.ll", lowered.readable()),
                    options,
                    ..Request::default()
                };
                let report = verify(&request, &mut BuiltinSolver::default(), clock);
                match report.verdict {
                    Verdict::Correct => self.agreed += 1,
                    Verdict::Unknown => self.undecided += 1,
                    _ => {
                        return self.faults.push(format!(
                            "seed {seed}, {goal:?}, width {width}: {}\n{text}",
                            report.headline()
                        ));
                    }
                }
            }
        }
    }
}
