//! Rewriting never changes a term's value. Each term is built with rewriting off and on, and both are evaluated.

mod support;

use lockstep_term::smtlib::{Sexp, term_text};
use lockstep_term::{Bv, FloatFormat, Model, Op, Sort, Term, Terms};
use support::{Generator, all_models, copy, value};

/// An arena that rewrites, and has the same first variables as `plain`.
fn twin(plain: &Terms, variables: &[Term]) -> (Terms, Vec<(Term, Term)>) {
    let terms = Terms::new();
    let pairs: Vec<_> =
        variables.iter().map(|&old| (old, terms.var("x", plain.sort(old)))).collect();
    assert!(pairs.iter().all(|(old, new)| old == new));
    (terms, pairs)
}

/// Compares every subterm with its rewritten form, and with the bounds claimed for it.
fn check(plain: &Terms, root: Term, variables: &[Term], models: impl Iterator<Item = Model>) {
    let (terms, same) = twin(plain, variables);
    let pairs: Vec<_> = plain
        .reachable(&[root])
        .into_iter()
        .map(|it| (it, copy(plain, it, &terms, &same)))
        .collect();
    for model in models {
        let other = model.clone();
        for &(before, after) in &pairs {
            let expected = model.eval(plain, before);
            let texts = || {
                format!(
                    "{}\nbecame\n{}\nin {other:?}",
                    term_text(plain, before),
                    term_text(&terms, after)
                )
            };
            assert!(other.eval(&terms, after) == expected, "{}", texts());
            for bounds in [plain.bounds(before), terms.bounds(after)].into_iter().flatten() {
                assert!(
                    bounds.contains(expected.bv().to_u128().unwrap()),
                    "{bounds:?} of {}",
                    texts()
                );
            }
        }
    }
}

fn rounds(usual: u64) -> u64 {
    std::env::var("LOCKSTEP_FUZZ").map_or(usual, |factor| usual * factor.parse::<u64>().unwrap())
}

#[test]
fn random_narrow_terms_keep_their_value_on_all_inputs() {
    for seed in 0..rounds(4000) {
        let plain = Terms::without_rewriting();
        let (width, count) = [(1, 3), (2, 3), (3, 2), (4, 1), (5, 1), (6, 1)][seed as usize % 6];
        let mut generator = Generator::new(&plain, seed, width, count);
        let root = generator.condition(2 + (seed % 5) as u32 / 2);
        check(&plain, root, &generator.variables, all_models(&plain, &generator.variables));
    }
}

#[test]
fn random_wide_terms_keep_their_value_on_sampled_inputs() {
    for seed in 0..rounds(2000) {
        let plain = Terms::without_rewriting();
        let width = [8, 32, 64, 126, 127, 128, 129, 200][seed as usize % 8];
        let mut generator = Generator::new(&plain, seed, width, 3);
        let root = generator.condition(3);
        let Generator { variables, mut rng, .. } = generator;
        let models = (0..12).map(|_| {
            let mut model = Model::default();
            variables.iter().for_each(|&variable| model.set(variable, value(&mut rng, width)));
            model
        });
        check(&plain, root, &variables, models);
    }
}

/// Reads a term over the four-bit words `x` and `y`, and the conditions `p`, `q` and `r`.
fn read(t: &Terms, variables: &[Term], sexp: &Sexp) -> Term {
    if let Some(atom) = sexp.atom() {
        return match ["x", "y", "p", "q", "r"].iter().position(|name| *name == atom) {
            Some(word @ ..2) => variables[word],
            Some(condition) => t.bit(variables[2], condition as u32 - 2),
            None if let Ok(truth) = atom.parse() => t.bool(truth),
            None => {
                let (number, width) = atom.split_once(':').unwrap_or((atom, "4"));
                t.bv_signed(width.parse().unwrap(), number.parse().unwrap())
            }
        };
    }
    let (head, rest) = sexp.list().unwrap().split_first().unwrap();
    let number = |position: usize| rest[position].atom().unwrap().parse().unwrap();
    let arg = |position: usize| read(t, variables, &rest[position]);
    let op = match head.atom().unwrap() {
        "slice" => return t.extract(arg(0), number(1), number(2)),
        "zext" => return t.zext(arg(0), number(1)),
        "sext" => return t.sext(arg(0), number(1)),
        "or" => return t.or(arg(0), arg(1)),
        name => {
            use Op::*;
            let logic = [
                Not, And, Ite, Eq, Ult, Slt, BvNot, BvAnd, BvOr, BvXor, Concat, Popcount, Clz, Ctz,
            ];
            let arithmetic = [Add, Sub, Mul, UDiv, URem, SDiv, SRem, Shl, LShr, AShr];
            let overflow = [UAddOverflow, SAddOverflow, SSubOverflow, UMulOverflow, SMulOverflow];
            let mut all = logic.into_iter().chain(arithmetic).chain(overflow);
            all.find(|op| format!("{op:?}").to_lowercase() == name).unwrap()
        }
    };
    t.make(op, &(0..rest.len()).map(arg).collect::<Vec<_>>())
}

#[test]
fn each_rule_fires_and_is_right_on_all_inputs() {
    for rule in Sexp::parse_all(include_str!("rules.txt")).unwrap().chunks(3) {
        assert_eq!(rule[1].atom(), Some("=>"), "{rule:?}");
        let plain = Terms::without_rewriting();
        let variables = [4, 4, 3].map(|width| plain.var("x", Sort::BitVec(width)));
        let (terms, _) = twin(&plain, &variables);
        let [before, after] = [0, 2].map(|side| read(&terms, &variables, &rule[side]));
        assert!(
            before == after,
            "{rule:?}\n{}\nis not\n{}",
            term_text(&terms, before),
            term_text(&terms, after)
        );
        let root = read(&plain, &variables, &rule[0]);
        check(&plain, root, &variables, all_models(&plain, &plain.free_variables(&[root])));
    }
}

#[test]
fn each_float_rule_fires_and_is_right_on_all_classes_of_number() {
    const F: FloatFormat = FloatFormat::Half;
    let rules = |t: &Terms, x: Term, y: Term| {
        let tidy = |term| t.fconvert(F, F, term);
        let (one, nan, wide) =
            (t.constant(F.power_of_two(0)), t.float_is_nan(F, x), FloatFormat::Double);
        [
            (t.fadd(F, tidy(x), y), t.fadd(F, x, y)),
            (t.fsub(F, y, tidy(x)), t.fsub(F, y, x)),
            (t.fscale(F, tidy(x), y), t.fscale(F, x, y)),
            (t.fmul(F, t.fneg(x), t.fneg(y)), t.fmul(F, x, y)),
            (t.fdiv(F, x, t.fneg(y)), tidy(t.fneg(t.fdiv(F, x, y)))),
            (t.fmul(F, x, t.fneg(one)), tidy(t.fneg(x))),
            (t.fsub(F, x, t.zero(16)), tidy(x)),
            (t.fdiv(F, x, one), tidy(x)),
            (t.fma(F, y, x, x), t.fma(F, x, y, x)),
            (t.float_is_nan(wide, t.fconvert(F, wide, x)), nan),
            (t.ite(nan, y, tidy(x)), t.ite(nan, y, x)),
        ]
    };
    let plain = Terms::without_rewriting();
    let variables @ [x, y] = ["x", "y"].map(|name| plain.var(name, Sort::BitVec(16)));
    let (terms, _) = twin(&plain, &variables);
    let magnitudes =
        [0, 1, 0x3ff, 0x400, 0x3555, 0x3c00, 0x4248, 0x7bff, 0x7c00, 0x7c01, 0x7e00, 0x7fff];
    let numbers: Vec<Bv> = magnitudes
        .iter()
        .flat_map(|size| [0, 0x8000].map(|sign| Bv::new(16, sign | size)))
        .collect();
    for (index, ((root, _), (before, after))) in
        rules(&plain, x, y).into_iter().zip(rules(&terms, x, y)).enumerate()
    {
        assert_eq!(before, after, "rule {index}");
        let models =
            numbers.iter().flat_map(|a| numbers.iter().map(move |b| (a, b))).map(|(a, b)| {
                let mut model = Model::default();
                model.set(x, a.clone());
                model.set(y, b.clone());
                model
            });
        check(&plain, root, &variables, models);
    }
}

#[test]
fn deep_terms_need_little_stack() {
    let work = || {
        let t = Terms::new();
        let [x, y] = ["x", "y"].map(|name| t.var(name, Sort::BitVec(32)));
        let chain = (0..50_000)
            .fold(x, |it, step| t.ite(t.ult(it, y), t.bv_xor(it, y), t.add(it, t.bv(32, step))));
        let low = t.trunc(t.substitute(chain, &[(x, t.bv(32, 7))]), 8);
        assert_eq!(t.free_variables(&[low]), [y]);
        assert_eq!(Model::default().eval_bv(&t, low).to_u64(), Some((7 + 49_999 * 25_000) % 256));
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn sums_of_small_integers_are_converted_whole() {
    const F: FloatFormat = FloatFormat::Double;
    let sums = |t: &Terms, x: Term, y: Term| {
        let (a, b) = (t.int_to_float(F, false, x), t.int_to_float(F, true, y));
        let wide = t.sub(t.zext(x, 64), t.sext(y, 64));
        [t.fsub(F, a, b), t.int_to_float(F, true, wide), t.fadd(F, a, b), t.fsub(F, t.fneg(a), b)]
    };
    let plain = Terms::without_rewriting();
    let variables @ [x, y] = ["x", "y"].map(|name| plain.var(name, Sort::BitVec(32)));
    let (terms, _) = twin(&plain, &variables);
    let (before, after) = (sums(&plain, x, y), sums(&terms, x, y));
    assert_eq!(after[0], after[1]);
    let edges = [0, 1, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff].map(|it| Bv::new(32, it));
    for (a, b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
        let mut model = Model::default();
        model.set(x, a.clone());
        model.set(y, b.clone());
        // A model remembers values by term, and so serves one arena.
        let other = model.clone();
        assert_eq!(before.map(|it| model.eval(&plain, it)), after.map(|it| other.eval(&terms, it)));
    }
}
