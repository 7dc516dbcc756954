//! What the two sides have in common while the source is in the target's shadow.

use std::cell::{OnceCell, RefCell};
use std::hash::BuildHasher;

use crate::blocks::Blocks;
use lockstep_model::Side;
use lockstep_term::{Op, Sort, Term, Terms};
use rustc_hash::{FxBuildHasher, FxHashMap};

const AGREED: u8 = 1;

const CONTROL: u8 = 2;

/// What a choice is for. The nth choices of the two sides with one purpose have one variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Purpose {
    pub name: &'static str,
    pub index: u32,
    pub subject: Term,
    pub width: u32,
    /// This keeps a choice before a loop from copying one inside it.
    pub epoch: u32,
}

/// Some variables, and how many of them each side has taken.
type Shared = (Vec<Term>, [usize; 2]);

#[derive(Default)]
pub struct Common {
    shares_choices: bool,
    /// By term.
    flags: RefCell<Vec<u8>>,
    variables: RefCell<FxHashMap<Purpose, Shared>>,
    /// A block and an offset that stand for any, in every comparison of memory.
    pub any_place: OnceCell<(Term, Term)>,
}

impl Common {
    pub fn new(shares_choices: bool) -> Common {
        Common { shares_choices, ..Common::default() }
    }

    pub fn any_place(&self, t: &Terms, blocks: &Blocks) -> (Term, Term) {
        let offset = || t.var("offset", Sort::BitVec(blocks.pointer_bits));
        *self.any_place.get_or_init(|| (blocks.unknown("block"), offset()))
    }

    pub fn variable(&self, t: &Terms, side: Side, purpose: Purpose) -> Term {
        let fresh = || t.var(purpose.name, Sort::BitVec(purpose.width));
        if !self.shares_choices {
            return fresh();
        }
        let mut variables = self.variables.borrow_mut();
        let (known, taken) = variables.entry(purpose).or_default();
        taken[side as usize] += 1;
        known.resize_with(known.len().max(taken[side as usize]), fresh);
        known[taken[side as usize] - 1]
    }

    /// Both sides compute it, so a proof seldom needs to look inside.
    pub fn is_agreed(&self, term: Term) -> bool {
        self.has(term, AGREED)
    }

    /// It is a path condition, or one of the connectives and atoms that make one up.
    pub fn is_control(&self, term: Term) -> bool {
        self.has(term, CONTROL)
    }

    pub fn is_connective(t: &Terms, term: Term) -> bool {
        matches!(t.op(term), Op::And | Op::Not | Op::Ite | Op::Eq)
            && t.args(term).iter().all(|&it| t.sort(it) == Sort::Bool)
    }

    pub fn agree(&self, t: &Terms, roots: impl IntoIterator<Item = Term>) {
        self.spread(t, roots, AGREED, |_| true);
    }

    pub fn note_control(&self, t: &Terms, roots: impl IntoIterator<Item = Term>) {
        self.spread(t, roots, CONTROL, |term| Common::is_connective(t, term));
    }

    fn has(&self, term: Term, flag: u8) -> bool {
        self.flags.borrow().get(term.index()).is_some_and(|it| it & flag != 0)
    }

    fn spread(
        &self,
        t: &Terms,
        roots: impl IntoIterator<Item = Term>,
        flag: u8,
        enters: impl Fn(Term) -> bool,
    ) {
        let (mut pending, mut flags) = (Vec::from_iter(roots), self.flags.borrow_mut());
        flags.resize(t.len(), 0);
        while let Some(term) = pending.pop() {
            if flags[term.index()] & flag == 0 {
                flags[term.index()] |= flag;
                if enters(term) {
                    pending.extend(t.args(term));
                }
            }
        }
    }
}

/// A number by which like places on the two sides are known.
pub(crate) fn kind(description: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(description)
}
