//! Seeded random terms, and the means to judge them by evaluation.

use fastrand::Rng;
use lockstep_term::{Args, Bv, Function, Model, Op, Sort, Term, Terms};

const WORD_OPS: [Op; 13] = {
    use Op::*;
    [BvAnd, BvOr, BvXor, Add, Sub, Mul, UDiv, URem, SDiv, SRem, Shl, LShr, AShr]
};
const TEST_OPS: [Op; 12] = {
    use Op::*;
    [
        Eq,
        Eq,
        Eq,
        Ult,
        Ult,
        Slt,
        Slt,
        UAddOverflow,
        SAddOverflow,
        SSubOverflow,
        UMulOverflow,
        SMulOverflow,
    ]
};

/// Mostly boundary values.
pub fn value(rng: &mut Rng, width: u32) -> Bv {
    match rng.u32(..6) {
        0 => Bv::from_i128(width, rng.i128(-2..4)),
        1 => Bv::power_of_two(width, rng.u32(..width)),
        2 => Bv::ones(width).lshr_by(rng.u32(..width)),
        3 => Bv::signed_min(width).add(&Bv::from_i128(width, rng.i128(-1..2))),
        _ => Bv::from_fn(width, |_| rng.bool()),
    }
}

/// Builds terms that often reuse their own subterms and operators, which is what makes rules fire.
pub struct Generator<'a> {
    pub terms: &'a Terms,
    pub rng: Rng,
    pub variables: Vec<Term>,
    pub function: Option<Function>,
    width: u32,
    made: Vec<Term>,
    favourites: [Op; 2],
}

impl<'a> Generator<'a> {
    pub fn new(terms: &'a Terms, seed: u64, width: u32, count: usize) -> Generator<'a> {
        let variables =
            (0..count).map(|index| terms.var(format!("x{index}"), Sort::BitVec(width))).collect();
        let mut rng = Rng::with_seed(seed);
        let favourites = [(); 2].map(|()| WORD_OPS[rng.usize(..WORD_OPS.len())]);
        Generator { terms, rng, variables, function: None, width, made: Vec::new(), favourites }
    }

    fn reuse(&mut self, sort: Sort) -> Option<Term> {
        let fitting: Vec<Term> =
            self.made.iter().copied().filter(|&term| self.terms.sort(term) == sort).collect();
        self.rng.choice(fitting).filter(|_| self.rng.u32(..4) == 0)
    }

    pub fn condition(&mut self, depth: u32) -> Term {
        let (t, below) = (self.terms, depth.saturating_sub(1));
        let term = match self.rng.u32(..if depth == 0 { 1 } else { 10 }) {
            _ if let Some(old) = self.reuse(Sort::Bool) => old,
            0..5 => {
                let width =
                    if self.rng.u32(..4) == 0 { self.rng.u32(1..=self.width) } else { self.width };
                t.make(
                    TEST_OPS[self.rng.usize(..TEST_OPS.len())],
                    &[self.word(width, depth), self.word(width, below)],
                )
            }
            5 => t.not(self.condition(depth)),
            6 => t.and(self.condition(below), self.condition(below)),
            7 => t.or(self.condition(below), self.condition(below)),
            8 => t.eq(self.condition(below), self.condition(below)),
            _ => t.ite(self.condition(below), self.condition(below), self.condition(below)),
        };
        self.made.push(term);
        term
    }

    pub fn word(&mut self, width: u32, depth: u32) -> Term {
        let (t, below) = (self.terms, depth.saturating_sub(1));
        let term = match self.rng.u32(..if depth == 0 { 3 } else { 20 }) {
            _ if let Some(old) = self.reuse(Sort::BitVec(width)) => old,
            0 => t.constant(value(&mut self.rng, width)),
            1 | 2 => t.zext(self.variables[self.rng.usize(..self.variables.len())], width),
            3..8 => t.make(
                self.favourites[self.rng.usize(..2)],
                &[self.word(width, below), self.word(width, below)],
            ),
            8..11 => t.make(
                WORD_OPS[self.rng.usize(..13)],
                &[self.word(width, below), self.word(width, below)],
            ),
            11 | 12 => {
                t.ite(self.condition(below), self.word(width, below), self.word(width, below))
            }
            13 => t.make(
                [Op::Popcount, Op::Clz, Op::Ctz][self.rng.usize(..3)],
                &[self.word(width, below)],
            ),
            14 => {
                let (above, low) = (self.rng.u32(..3), self.rng.u32(..3));
                t.extract(self.word(above + width + low, below), width + low - 1, low)
            }
            15..18 if width > 1 => {
                let part = self.rng.u32(1..width);
                match self.rng.u32(..3) {
                    0 => t.concat(self.word(part, below), self.word(width - part, below)),
                    1 => t.zext(self.word(part, below), width),
                    _ => t.sext(self.word(part, below), width),
                }
            }
            18 if let Some(function) = self.function => {
                t.zext(t.apply(function, &[self.word(self.width, below)]), width)
            }
            _ => t.bv_not(self.word(width, below)),
        };
        self.made.push(term);
        term
    }
}

/// Builds a term again in another arena, given the images of its variables.
pub fn copy(from: &Terms, root: Term, to: &Terms, variables: &[(Term, Term)]) -> Term {
    let mut images = variables.iter().copied().collect();
    from.fill(root, &mut images, |term, node, images| match from.as_value(term) {
        Some(value) => to.value(&value),
        None => to.make(node.op, &node.args.iter().map(|arg| images[arg]).collect::<Args>()),
    });
    images[&root]
}

/// A model for each assignment to the bit-vector variables.
pub fn all_models(terms: &Terms, variables: &[Term]) -> impl Iterator<Item = Model> {
    let bits: u32 = variables.iter().map(|&variable| terms.width(variable)).sum();
    (0..1u128 << bits).map(move |mut code| {
        let mut model = Model::default();
        for &variable in variables {
            model.set(variable, Bv::new(terms.width(variable), code));
            code >>= terms.width(variable);
        }
        model
    })
}
