use lockstep_term::{Budget, Bv, Meter, Model, Sort, Term, Terms};

use super::{NARROWEST, Relaxation};
use crate::Outcome;

fn decide(t: &Terms, formula: Term, narrowest: u32) -> Option<bool> {
    let meter = Meter::new(&Budget::unlimited());
    match Relaxation::new(t, formula, narrowest, &meter).unwrap().run(1 << 30).unwrap() {
        Outcome::Found(_) => Some(true),
        Outcome::Impossible => Some(false),
        Outcome::Open => None,
    }
}

fn word(t: &Terms, rng: &mut fastrand::Rng, variables: &[Term], depth: u32) -> Term {
    let width = t.width(variables[0]);
    let literal = t.bv(width, rng.u128(..));
    if depth == 0 {
        return variables.get(rng.usize(..=variables.len())).copied().unwrap_or(literal);
    }
    let [a, b] = [(); 2].map(|()| word(t, rng, variables, depth - 1));
    let cut = rng.u32(1..width);
    match rng.u32(..12) {
        0 | 1 => t.add(a, b),
        2 => t.sub(a, b),
        3 => t.mul(a, literal),
        4 => t.bv_not(a),
        5 => t.concat(t.extract(a, width - 1, cut), t.trunc(b, cut)),
        6 => t.sext(t.extract(a, cut, rng.u32(..=cut)), width),
        7 => t.zext(t.extract(a, width - 1, cut), width),
        8 => t.udiv(a, literal),
        9 => t.urem(a, literal),
        10 => t.ite(condition(t, rng, variables, depth - 1), a, b),
        _ => a,
    }
}

fn condition(t: &Terms, rng: &mut fastrand::Rng, variables: &[Term], depth: u32) -> Term {
    let [a, b] = [(); 2].map(|()| word(t, rng, variables, depth));
    let tests = [
        Terms::eq,
        Terms::ult,
        Terms::slt,
        Terms::uadd_overflow,
        Terms::sadd_overflow,
        Terms::ssub_overflow,
        |t: &Terms, a, _| t.sign_bit(a),
    ];
    t.eq(tests[rng.usize(..tests.len())](t, a, b), t.bool(rng.bool()))
}

#[test]
fn verdicts_agree_with_brute_force() {
    let mut counts = [0; 2];
    for seed in 0..1500 {
        let t = if seed % 2 == 0 { Terms::new() } else { Terms::without_rewriting() };
        let (rng, width) = (&mut fastrand::Rng::with_seed(seed), 3 + seed as u32 % 3);
        let variables = ["x", "y"].map(|name| t.var(name, Sort::BitVec(width)));
        let formula = t.and_all([0, 1, 2, 2].map(|depth| condition(&t, rng, &variables, depth)));
        let Some(verdict) = decide(&t, formula, 3) else { continue };
        let holds = |bits: u128| {
            let mut model = Model::default();
            model.set(variables[0], Bv::new(width, bits));
            model.set(variables[1], Bv::new(width, bits >> width));
            model.eval_bool(&t, formula)
        };
        assert_eq!(verdict, (0..1 << (2 * width)).any(holds), "seed {seed}");
        counts[usize::from(verdict)] += 1;
    }
    assert!(counts.iter().all(|&count| count > 200), "{counts:?}");
}

#[test]
fn a_planted_model_of_wide_words_is_never_ruled_out() {
    let mut found = 0;
    for seed in 0..500 {
        let (t, rng) = (Terms::new(), &mut fastrand::Rng::with_seed(seed));
        let width = [32, 64, 100][seed as usize % 3];
        let variables = ["x", "y", "z"].map(|name| t.var(name, Sort::BitVec(width)));
        let mut hidden = Model::default();
        for variable in variables {
            hidden.set(variable, Bv::from_i128(width, rng.i128(..) >> rng.u32(..128)));
        }
        let parts = [0, 1, 1, 1, 2].map(|depth| condition(&t, rng, &variables, depth));
        let formula = t.and_all(parts.map(|part| t.eq(part, t.value(&hidden.eval(&t, part)))));
        let verdict = decide(&t, formula, NARROWEST);
        assert_ne!(verdict, Some(false), "seed {seed}");
        found += usize::from(verdict.is_some());
    }
    assert!(found > 150, "{found}");
}

#[test]
fn offsets_within_a_block_are_ordered_as_their_addresses() {
    let t = Terms::new();
    let [a, b, i, j] = ["a", "b", "i", "j"].map(|name| t.var(name, Sort::BitVec(64)));
    let size = t.function("size", &[Sort::BitVec(64)], Sort::BitVec(64));
    let given = [
        t.not(t.uadd_overflow(a, t.apply(size, &[a]))),
        t.ule(i, t.apply(size, &[a])),
        t.ule(j, t.apply(size, &[b])),
        t.ne(t.ult(i, j), t.ult(t.add(a, i), t.add(b, j))),
    ];
    assert_eq!(decide(&t, t.and_all(given), NARROWEST), Some(true));
    let same = t.and(t.ule(a, b), t.ule(b, a));
    assert_eq!(decide(&t, t.and(same, t.and_all(given)), NARROWEST), Some(false));
}

#[test]
fn words_that_hold_one_read_in_different_places_may_differ() {
    let t = Terms::new();
    let [key, other] = ["key", "other"].map(|name| t.var(name, Sort::BitVec(32)));
    let read = t.apply(t.function("read", &[Sort::BitVec(32)], Sort::BitVec(8)), &[key]);
    let byte = t.var("byte", Sort::BitVec(8));
    let [first, second] =
        [[read, byte, other], [other, byte, read]].map(|parts| t.concat_all(parts));
    let are_equal = t.and(t.ule(key, other), t.ule(other, key));
    let differ = t.ult(
        t.sub(t.sub(first, second), t.bv(48, 0x3577_0102_0304 - 0x0102_0304_7735)),
        t.bv(48, 3),
    );
    assert_ne!(decide(&t, t.and(are_equal, differ), NARROWEST), Some(false));
}
