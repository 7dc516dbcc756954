//! Every lemma holds for all operands at small widths.

use lockstep_term::{Op, Term, Terms};

use super::lemmas::facts;
use super::order::cancellation;
use super::relations::{Use, relation};

const OPS: [Op; 5] = [Op::Mul, Op::UDiv, Op::URem, Op::UMulOverflow, Op::SMulOverflow];

fn all_uses(t: &Terms, width: u32) -> Vec<Use> {
    let operands =
        (0..1 << (2 * width)).map(|code: u128| (t.bv(width, code), t.bv(width, code >> width)));
    operands
        .flat_map(|(a, b)| OPS.map(|op| Use { op, a, b, result: t.make(op, &[a, b]) }))
        .collect()
}

#[test]
fn cancellation_holds() {
    let t = Terms::without_rewriting();
    for code in 0..1 << 12 {
        let [a, b, common] = [0, 4, 8].map(|shift| t.bv(4, code >> shift));
        assert_eq!(cancellation(&t, a, b, common), Term::TRUE, "{code:#x}");
    }
}

#[test]
fn facts_hold() {
    let t = Terms::without_rewriting();
    for it in (2..=6).flat_map(|width| all_uses(&t, width)) {
        assert_eq!(
            facts(&t, it, &mut |term| term),
            Term::TRUE,
            "{:?} {:?}",
            it.op,
            [it.a, it.b].map(|x| t.as_const(x))
        );
    }
}

#[test]
fn relations_hold() {
    let t = Terms::without_rewriting();
    for (wide, narrow) in [(3, 3), (3, 2), (4, 2), (2, 3)] {
        let others = all_uses(&t, narrow);
        for (x, y) in
            all_uses(&t, wide).into_iter().flat_map(|x| others.iter().map(move |&y| (x, y)))
        {
            let operands = || [x.a, x.b, y.a, y.b].map(|term| t.as_const(term));
            assert_eq!(relation(&t, x, y), Term::TRUE, "{:?} {:?} {:?}", x.op, y.op, operands());
        }
    }
}
