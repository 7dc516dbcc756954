//! The built-in solver against brute force and against Z3, on seeded random formulas.

#[path = "../../term/tests/support/mod.rs"]
mod support;

use std::io::Write;
use std::process::{Command, Stdio};

use lockstep_blast::BuiltinSolver;
use lockstep_term::smtlib::script;
use lockstep_term::{
    Answer, Budget, Bv, FloatFormat, Model, Query, Rounding, Solver, Sort, Term, Terms,
};
use lockstep_term::{Transport, Unknown, Z3Solver};
use support::{Generator, all_models, copy, value};

fn rounds(usual: u64) -> u64 {
    std::env::var("LOCKSTEP_FUZZ").map_or(usual, |factor| usual * factor.parse::<u64>().unwrap())
}

/// `None` if the solver ran out of effort, or Z3 answered a quantified formula with a function we cannot hold.
fn ask(
    solver: &mut dyn Solver,
    terms: &Terms,
    query: &Query,
    effort: u64,
) -> Option<Option<Model>> {
    match solver.solve(terms, query, &Budget::unlimited().with_effort(effort)) {
        Answer::Sat(model) => Some(Some(model)),
        Answer::Unsat => Some(None),
        Answer::Unknown(Unknown::Effort) => None,
        Answer::Unknown(why)
            if why.to_string().ends_with("not a finite table") && !query.forall.is_empty() =>
        {
            None
        }
        Answer::Unknown(why) => panic!("{why}\n{}", script(terms, query)),
    }
}

fn builtin(terms: &Terms, query: &Query) -> Option<Option<Model>> {
    ask(&mut BuiltinSolver::default(), terms, query, 100_000)
}

struct Z3Process;

impl Transport for Z3Process {
    fn run(&mut self, script: &str, _: &Budget) -> Result<String, Unknown> {
        let mut command = Command::new("z3");
        let mut child = command
            .arg("-in")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("z3 is on PATH");
        child.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
        Ok(String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap())
    }
}

fn z3(terms: &Terms, query: &Query) -> Option<Option<Model>> {
    ask(&mut Z3Solver::new(Z3Process), terms, query, 100_000)
}

/// Fails unless each answer came up often, so that a solver that always gave one could not pass.
fn assert_varied(answers: &[bool], rounds: u64) {
    let satisfiable = answers.iter().filter(|&&answer| answer).count();
    assert!(
        answers.len() as u64 > rounds * 3 / 4,
        "only {} of {rounds} were decided",
        answers.len()
    );
    assert!(
        satisfiable.min(answers.len() - satisfiable) > answers.len() / 10,
        "{satisfiable} of {}",
        answers.len()
    );
}

#[test]
fn narrow_formulas_agree_with_brute_force() {
    let mut answers = Vec::new();
    for seed in 0..rounds(600) {
        let terms = if seed % 2 == 0 { Terms::new() } else { Terms::without_rewriting() };
        let mut generator = Generator::new(&terms, seed, 1 + (seed % 3) as u32, 3);
        let formula = terms.and_all([2, 2, 3].map(|depth| generator.condition(depth)));
        let expected =
            all_models(&terms, &generator.variables).any(|model| model.eval_bool(&terms, formula));
        assert_eq!(
            builtin(&terms, &Query::exists(formula)).unwrap().is_some(),
            expected,
            "seed {seed}"
        );
        answers.push(expected);
    }
    assert_varied(&answers, rounds(600));
}

/// A formula made to hold in a hidden model must never be called unsatisfiable, whatever lemmas are added.
#[test]
fn planted_models_are_never_ruled_out() {
    let mut found = 0;
    for seed in 0..rounds(300) {
        let terms = if seed % 4 == 0 { Terms::without_rewriting() } else { Terms::new() };
        let width = [9, 12, 16, 33, 10][seed as usize % 5];
        let mut generator = Generator::new(&terms, seed, width, 3);
        let mut hidden = Model::default();
        generator
            .variables
            .iter()
            .for_each(|&variable| hidden.set(variable, value(&mut generator.rng, width)));
        let parts = [2, 2, 2, 3].map(|depth| {
            if seed % 3 == 0 { generator.condition(depth) } else { generator.word(width, depth) }
        });
        let formula = terms
            .and_all(parts.map(|part| terms.eq(part, terms.value(&hidden.eval(&terms, part)))));
        if let Some(answer) = builtin(&terms, &Query::exists(formula)) {
            assert!(answer.is_some(), "seed {seed}");
            found += 1;
        }
    }
    assert!(found > rounds(300) * 9 / 10, "{found}");
}

/// With rewriting off, the solver must prove each term equal to its rewritten form.
#[test]
fn rewritten_terms_are_proved_equal_to_their_originals() {
    let mut proved = 0;
    for seed in 0..rounds(300) {
        let (plain, rewriting) = (Terms::without_rewriting(), Terms::new());
        let mut generator = Generator::new(&plain, seed, [7, 10, 16][seed as usize % 3], 3);
        let same: Vec<_> = generator
            .variables
            .iter()
            .map(|&old| (old, rewriting.var("x", plain.sort(old))))
            .collect();
        let before = generator.condition(3);
        let after = copy(&rewriting, copy(&plain, before, &rewriting, &same), &plain, &same);
        if let Some(answer) = builtin(&plain, &Query::exists(plain.ne(before, after))) {
            assert!(answer.is_none(), "seed {seed}");
            proved += 1;
        }
    }
    assert!(proved > rounds(300) * 8 / 10, "{proved}");
}

#[test]
fn quantified_formulas_agree_with_brute_force() {
    let mut answers = Vec::new();
    for seed in 0..rounds(500) {
        let terms = Terms::new();
        let mut generator = Generator::new(&terms, seed, 2, 4);
        let [a, b, c] = [2, 2, 1].map(|depth| generator.condition(depth));
        let formula = terms.and(terms.or(a, b), c);
        let (free, forall) = generator.variables.split_at(2);
        let holds_for_all = |outer: &Model| {
            let fixed: Vec<_> =
                free.iter().map(|&it| (it, terms.value(&outer.eval(&terms, it)))).collect();
            let body = terms.substitute(formula, &fixed);
            all_models(&terms, forall).all(|inner| inner.eval_bool(&terms, body))
        };
        let hints = if seed % 2 == 0 { vec![vec![(forall[0], free[1])]] } else { Vec::new() };
        let answer = builtin(&terms, &Query { formula, forall: forall.to_vec(), hints }).unwrap();
        assert_eq!(
            answer.is_some(),
            all_models(&terms, free).any(|model| holds_for_all(&model)),
            "seed {seed}"
        );
        assert!(answer.as_ref().is_none_or(holds_for_all), "seed {seed}");
        answers.push(answer.is_some());
    }
    assert_varied(&answers, rounds(500));
}

#[test]
fn formulas_with_functions_agree_with_z3() {
    let mut answers = Vec::new();
    for seed in 0..rounds(120) {
        let terms = if seed % 2 == 0 { Terms::new() } else { Terms::without_rewriting() };
        let quantified = seed % 3 == 0;
        let width = if quantified { 3 } else { 10 };
        let mut generator = Generator::new(&terms, seed, width, 3);
        let function = terms.function("f |x|", &[Sort::BitVec(width)], Sort::BitVec(width));
        generator.function = Some(function);
        let [a, b] = [(); 2].map(|()| terms.apply(function, &[generator.word(width, 1)]));
        let formula =
            terms.and_all([terms.ult(a, b), generator.condition(2), generator.condition(2)]);
        let query = Query {
            formula,
            forall: generator.variables[..usize::from(quantified)].to_vec(),
            hints: Vec::new(),
        };
        if let (Some(ours), Some(theirs)) = (builtin(&terms, &query), z3(&terms, &query)) {
            assert_eq!(ours.is_some(), theirs.is_some(), "seed {seed}\n{}", script(&terms, &query));
            answers.push(ours.is_some());
        }
    }
    assert_varied(&answers, rounds(120));
}

/// Z3's own floating point, reached through our SMT-LIB, must give what evaluation gives.
#[test]
fn z3_evaluates_floats_as_we_do() {
    let mut rng = fastrand::Rng::with_seed(1);
    for format in FloatFormat::ALL {
        let t = Terms::new();
        let (mut model, mut facts, mut differences) = (Model::default(), Vec::new(), Vec::new());
        for _ in 0..25 {
            let [a, b, c, n] = [format.width(), format.width(), format.width(), 9].map(|width| {
                let (variable, mut bits) =
                    (t.var("v", Sort::BitVec(width)), value(&mut rng, width));
                if width > 9 && rng.bool() {
                    bits = bits
                        .and(&Bv::ones(width).lshr_by(format.exponent_bits()))
                        .or(&format.power_of_two(rng.i32(-2..9)));
                }
                facts.push(t.eq(variable, t.constant(bits.clone())));
                model.set(variable, bits);
                variable
            });
            use Rounding::*;
            let mut results: Vec<Term> =
                vec![t.fsub(format, a, b), t.fmul(format, a, b), t.fdiv(format, a, b)];
            results.extend([t.fma(format, a, b, c), t.fsqrt(format, a), t.fscale(format, a, n)]);
            results.extend((format == FloatFormat::Half).then(|| t.frem(format, a, b)));
            results.extend(
                [NearestEven, NearestAway, Up, Down, TowardZero]
                    .map(|mode| t.fround(format, mode, a)),
            );
            results.extend(FloatFormat::ALL.map(|to| t.fconvert(format, to, a)));
            for signed in [false, true] {
                results.extend([
                    t.int_to_float(format, signed, b),
                    t.float_to_int(format, signed, 7, a),
                ]);
            }
            differences
                .extend(results.into_iter().map(|it| t.ne(it, t.value(&model.eval(&t, it)))));
        }
        let query = Query::exists(t.and(t.and_all(facts), t.or_all(differences)));
        assert!(
            matches!(
                Z3Solver::new(Z3Process).solve(&t, &query, &Budget::unlimited()),
                Answer::Unsat
            ),
            "{format:?}"
        );
    }
}
