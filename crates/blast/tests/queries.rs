//! Queries of the kinds that compilers give rise to. Each must be settled within a small, counted effort.

use std::cell::Cell;

use lockstep_blast::BuiltinSolver;
use lockstep_term::FloatFormat::{Double, Half, Single};
use lockstep_term::{Answer, Budget, Query, Solver, Sort, Term, Terms, Unknown};

fn words<const N: usize>(t: &Terms, width: u32) -> [Term; N] {
    [(); N].map(|()| t.var("x", Sort::BitVec(width)))
}

fn solve(t: &Terms, query: &Query) -> Answer {
    BuiltinSolver::default().solve(t, query, &Budget::unlimited().with_effort(500_000))
}

#[track_caller]
fn assert_valid(t: &Terms, claim: Term) {
    let answer = solve(t, &Query::exists(t.not(claim)));
    assert!(matches!(answer, Answer::Unsat), "{answer:?}");
}

#[track_caller]
fn assert_refuted(t: &Terms, claim: Term) {
    let answer = solve(t, &Query::exists(t.not(claim)));
    assert!(matches!(&answer, Answer::Sat(model) if !model.eval_bool(t, claim)), "{answer:?}");
}

/// Whatever value the target gives, do some choices of the source give it too?
#[track_caller]
fn can_match(t: &Terms, source: Term, choices: &[Term], target: Term) -> bool {
    match solve(
        t,
        &Query { formula: t.ne(source, target), forall: choices.to_vec(), hints: Vec::new() },
    ) {
        Answer::Unknown(why) => panic!("{why}"),
        answer => matches!(answer, Answer::Unsat),
    }
}

#[test]
fn costly_operators_on_equal_operands_need_no_circuit() {
    let t = Terms::new();
    let [x, y, z] = words(&t, 64);
    let (sum, same_sum) = (t.add(x, y), t.add(t.bv_or(x, y), t.bv_and(x, y)));
    assert_valid(&t, t.eq(t.sdiv(t.mul(sum, z), y), t.sdiv(t.mul(z, same_sum), y)));
    assert_valid(&t, t.implies(t.not(t.sign_bit(t.bv_or(x, y))), t.eq(t.srem(x, y), t.urem(x, y))));
    assert_valid(&t, t.or(t.is_zero(y), t.ult(t.urem(x, y), y)));
    assert_valid(&t, t.eq(t.fmul(Double, t.fneg(x), y), t.fmul(Double, x, t.fneg(y))));
    assert_valid(&t, t.eq(t.fabs(t.fsub(Double, x, y)), t.fabs(t.fsub(Double, y, x))));
}

#[test]
fn products_and_quotients_are_related_without_circuits() {
    let t = Terms::new();
    let [x, y, z] = words(&t, 64);
    let unless =
        |conditions: &[Term], claim: Term| t.or(t.or_all(conditions.iter().copied()), claim);
    assert_valid(
        &t,
        unless(&[t.is_zero(y)], t.eq(t.umul_overflow(x, y), t.ne(t.udiv(t.mul(x, y), y), x))),
    );
    assert_valid(
        &t,
        unless(&[t.is_zero(y), t.smul_overflow(x, y)], t.eq(t.sdiv(t.mul(x, y), y), x)),
    );
    let no_order = [t.is_zero(z), t.umul_overflow(x, z), t.umul_overflow(y, z)];
    assert_valid(&t, unless(&no_order, t.eq(t.ult(t.mul(x, z), t.mul(y, z)), t.ult(x, y))));
    let wide = t.mul(t.zext(x, 128), t.zext(y, 128));
    assert_valid(&t, t.eq(t.umul_overflow(x, y), t.ult(t.zext(t.ones(64), 128), wide)));
    let narrow = t.zext(t.urem(t.trunc(x, 32), t.trunc(y, 32)), 64);
    assert_valid(
        &t,
        unless(&[t.ult(t.bv(64, 1 << 30), t.bv_or(x, y))], t.eq(t.urem(x, y), narrow)),
    );
}

#[test]
fn circuits_are_added_where_a_proof_needs_them() {
    let t = Terms::new();
    let [x, y] = words(&t, 32);
    assert_valid(
        &t,
        t.eq(t.fadd(Single, x, x), t.fmul(Single, x, t.constant(Single.power_of_two(1)))),
    );
    assert_valid(&t, t.eq(t.bit(t.mul(x, x), 1), Term::FALSE));
    assert_refuted(&t, t.ne(t.mul(t.mul(x, x), y), t.bv(32, 0x1234_5679)));
    assert_refuted(&t, t.ne(t.fmul(Single, x, x), t.bv(32, 0x4110_0000)));
    let [h] = words(&t, 16);
    let wide = t.fconvert(Half, Single, h);
    assert_valid(&t, t.eq(t.fsqrt(Half, h), t.fconvert(Single, Half, t.fsqrt(Single, wide))));
}

#[test]
fn reads_at_equal_addresses_agree() {
    let t = Terms::new();
    let [p, q] = words(&t, 64);
    let memory = t.function("memory", &[Sort::BitVec(64)], Sort::BitVec(8));
    let load =
        |base: Term| t.concat_all((0..64).map(|at| t.apply(memory, &[t.add(base, t.bv(64, at))])));
    let same = t.eq(load(p), load(q));
    assert_valid(&t, t.implies(t.and(t.ule(p, q), t.ule(q, p)), same));
    assert_refuted(&t, t.implies(t.eq(t.add(p, t.bv(64, 1)), q), same));
}

#[test]
fn universal_variables_are_instantiated_with_terms() {
    let t = Terms::new();
    let [u, v, x, a, b] = words(&t, 64);
    let three = t.bv(64, 3);
    assert!(can_match(&t, t.add(u, x), &[u], a));
    assert!(can_match(&t, t.bv_xor(t.mul(u, three), x), &[u], t.udiv(a, b)));
    assert!(can_match(&t, t.bv_and(u, v), &[u, v], t.sub(a, b)));
    assert!(can_match(&t, t.udiv(u, v), &[u, v], t.udiv(a, b)));
    assert!(can_match(&t, t.ult(u, v), &[u, v], t.slt(a, x)));
    assert!(can_match(
        &t,
        t.sub(t.shl(u, three), t.shl(v, three)),
        &[u, v],
        t.shl(t.bv_or(a, b), three)
    ));
    assert!(!can_match(&t, t.shl(u, three), &[u], t.add(a, a)));
    assert!(!can_match(&t, t.bv_and(u, x), &[u], a));
}

#[test]
fn lanes_get_their_own_instances() {
    let t = Terms::new();
    let (choices, inputs, targets) =
        (words::<16>(&t, 32), words::<16>(&t, 32), words::<16>(&t, 32));
    let differs = |lane: usize| {
        t.ne(
            t.ult(choices[lane], inputs[lane]),
            t.slt(t.zero(32), t.bv_and(inputs[lane], targets[lane])),
        )
    };
    let query = Query {
        formula: t.or_all((0..16).map(differs)),
        forall: choices.to_vec(),
        hints: Vec::new(),
    };
    assert!(matches!(solve(&t, &query), Answer::Unsat));
}

/// Factoring a 61-bit prime.
fn hard(t: &Terms) -> Query {
    let [x, y] = words(t, 32).map(|factor| t.zext(factor, 64));
    Query::exists(t.eq(t.mul(x, y), t.bv(64, (1 << 61) - 1)))
}

#[test]
fn each_limit_stops_the_search_with_its_reason() {
    let t = Terms::new();
    let reason =
        |query: &Query, budget: Budget| match BuiltinSolver::default().solve(&t, query, &budget) {
            Answer::Unknown(reason) => reason,
            answer => panic!("{answer:?}"),
        };
    let readings = Cell::new(0.0);
    let clock = || readings.replace(readings.get() + 1.0);
    assert_eq!(reason(&hard(&t), Budget::new(&clock, 100.0, &|| false)), Unknown::Time);
    assert_eq!(
        reason(&hard(&t), Budget::new(&clock, f64::INFINITY, &|| readings.get() > 200.0)),
        Unknown::Cancelled
    );
    assert_eq!(reason(&hard(&t), Budget::unlimited().with_effort(20_000)), Unknown::Effort);
    let [x] = words(&t, 8192);
    let square_root = Query::exists(t.eq(t.mul(x, x), t.bv(8192, 0x1234_5679)));
    assert_eq!(reason(&square_root, Budget::unlimited()), Unknown::Memory);
    let integer = Query::exists(t.int_le(t.var("n", Sort::Int), t.int(3)));
    assert!(matches!(reason(&integer, Budget::unlimited()), Unknown::Unsupported(_)));
}
