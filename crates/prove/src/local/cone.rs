//! The part of the term graph that is near a question. What lies beyond it is left open.

use std::collections::VecDeque;
use std::rc::Rc;

use lockstep_encode::{Common, World};
use lockstep_term::{Args, Op, Sort, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

const NEAR_TERMS: usize = 40;

pub(super) struct Cone<'w, 'a> {
    world: &'w World<'a>,
    /// The terms whose operator counts.
    opened: FxHashSet<Term>,
    /// Those and their operands.
    pub met: FxHashSet<Term>,
    /// The branch conditions that both sides have, and that have been met but not opened.
    pub decisions: Vec<Term>,
}

/// The first terms under a fact, but for its path condition.
pub(super) fn near(world: &World, fact: Term) -> Rc<[Term]> {
    let (t, mut found, mut next) = (world.terms, vec![fact], 0);
    while let Some(&term) = found.get(next).filter(|_| found.len() < NEAR_TERMS) {
        for arg in t.args(term) {
            if !t.is_const(arg) && !world.common.is_control(arg) && !found.contains(&arg) {
                found.push(arg);
            }
        }
        next += 1;
    }
    found.into()
}

impl<'w, 'a> Cone<'w, 'a> {
    pub fn new(world: &'w World<'a>) -> Self {
        Cone {
            world,
            opened: FxHashSet::default(),
            met: FxHashSet::default(),
            decisions: Vec::new(),
        }
    }

    /// Opens at most `most` terms under the roots, down to `depth` operators into what the sides have in common. Path
    /// conditions are opened down to their atoms in any case.
    pub fn grow(&mut self, roots: &[Term], depth: u32, mut most: usize) {
        let (t, common, blocks) = (self.world.terms, &self.world.common, &self.world.blocks);
        let mut pending: VecDeque<(Term, u32, bool)> =
            roots.iter().map(|&it| (it, 0, true)).collect();
        while let Some((term, reached, is_root)) = pending.pop_front() {
            let (op, args) = (t.op(term), t.args(term));
            let is_new = !t.is_const(term) && self.met.insert(term);
            if args.is_empty() || self.opened.contains(&term) {
                continue;
            }
            let is_wiring = match op {
                Op::Apply(function) => [blocks.base, blocks.size].contains(&function),
                op => matches!(op, Op::Not | Op::BvNot | Op::Extract { .. } | Op::SignExtend(_)),
            };
            let is_path = common.is_control(term) && Common::is_connective(t, term);
            let cost = u32::from(common.is_agreed(term) && !is_wiring && !is_path);
            if !is_path && !is_root && common.is_control(term) && cost > 0 {
                self.decisions.extend(is_new.then_some(term));
            } else if is_path || op == Op::Not || (most > 0 && reached + cost <= depth) {
                most = most.saturating_sub(usize::from(!is_path));
                self.opened.insert(term);
                pending.extend(args.into_iter().map(|arg| (arg, reached + cost, false)));
            }
        }
    }

    /// Opens these terms, and the path conditions that they use.
    pub fn open(&mut self, terms: &[Term]) {
        let t = self.world.terms;
        let operands: Vec<Term> = terms.iter().flat_map(|&it| t.args(it)).collect();
        self.met.extend(terms);
        self.opened.extend(terms.iter().filter(|&&it| !t.args(it).is_empty()));
        let (paths, others): (Vec<Term>, Vec<Term>) =
            operands.into_iter().partition(|&it| self.world.common.is_control(it));
        self.grow(&paths, 0, 0);
        self.met.extend(others.into_iter().filter(|&it| !t.is_const(it)));
    }

    /// Opens all of a term that is not in the cone yet.
    pub fn open_down_to_met(&mut self, root: Term) {
        let (t, mut pending) = (self.world.terms, vec![root]);
        while let Some(term) = pending.pop() {
            let is_wiring = matches!(t.op(term), Op::Not) || term == root;
            if !t.args(term).is_empty()
                && (self.met.insert(term) || is_wiring)
                && self.opened.insert(term)
            {
                pending.extend(t.args(term));
            }
        }
    }

    /// The roots in an arena of their own, with a variable for each term that is not opened, and what is known of those.
    pub fn copy(&self, roots: &[Term], to: &Terms) -> (Vec<Term>, Term) {
        let t = self.world.terms;
        let (mut images, mut functions, mut known) =
            (FxHashMap::default(), FxHashMap::default(), Vec::new());
        let mut order: Vec<Term> = self
            .opened
            .iter()
            .flat_map(|&it| t.args(it).into_iter().chain([it]))
            .chain(roots.iter().copied())
            .collect();
        order.sort_unstable();
        order.dedup();
        for term in order {
            let args = || t.args(term).iter().map(|arg| images[arg]).collect::<Args>();
            let image = match t.op(term) {
                _ if let Some(value) = t.as_value(term) => to.value(&value),
                _ if !self.opened.contains(&term) => {
                    let (variable, range) = stand_in(t, term, to);
                    known.push(range);
                    variable
                }
                Op::Apply(function) => {
                    let declare =
                        || to.function("", &t.signature(function).parameters, t.sort(term));
                    to.apply(*functions.entry(function).or_insert_with(declare), &args())
                }
                op => to.make(op, &args()),
            };
            images.insert(term, image);
        }
        (roots.iter().map(|root| images[root]).collect(), to.and_all(known))
    }
}

/// Any value with the bits that the term is known to have, and the condition that it is in the term's range.
fn stand_in(t: &Terms, term: Term, to: &Terms) -> (Term, Term) {
    let variable = to.var("", t.sort(term));
    let (Some(bounds), Sort::BitVec(width)) = (t.bounds(term), t.sort(term)) else {
        return (variable, Term::TRUE);
    };
    let number = |bits| to.bv(width, bits);
    let value = to.bv_or(to.bv_and(variable, to.bv_not(number(bounds.zeros))), number(bounds.ones));
    (value, to.and(to.ule(number(bounds.umin), value), to.ule(value, number(bounds.umax))))
}
