//! What a run may do wrong, and what the model cannot tell about it.

use lockstep_ir::{FunctionId, Instruction};
use lockstep_model::{Claim, Effect, Enforcement, Remark};
use lockstep_term::{Term, Terms};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Ledger {
    /// The conditions under which behaviour is undefined, each with that of reaching it, in the order of execution.
    pub undefined: Vec<Term>,
    /// The caveats that apply, other than risks.
    pub notes: Vec<Note>,
    /// What a trusted target is taken not to do.
    pub hazards: Vec<Term>,
    pub risks: Vec<Risk>,
    pub inspections: Vec<Inspection>,
    pub float_operations: Vec<FloatOperation>,
    pub(crate) function_values: Vec<FunctionValue>,
    /// How many pointers have been taken out of their `!invariant.group`.
    pub(crate) launders: usize,
    /// How many calls are no events, but may synchronise with another thread. That counts as progress.
    pub synchronising_calls: usize,
    pub(crate) has_called_unknown: bool,
    /// A call in an earlier iteration may have returned a pointer.
    pub(crate) has_earlier_results: bool,
    pub(crate) calls_by_callee: FxHashMap<Option<FunctionId>, usize>,
}

#[derive(Clone, Debug)]
pub struct Note {
    pub remark: Remark,
    pub arises: Term,
}

/// Something that may do harm, where the model cannot tell. The target may run only the source's risks.
pub struct Risk {
    pub ground: Ground,
    /// Which call, address or parameter it is about. Risks correspond only if these are equal.
    pub subject: Vec<Term>,
    pub arises: Term,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub enum Ground {
    /// The part of a promise that may be broken.
    Promise(Claim),
    Caveat(Remark),
}

/// A look at the address in a pointer parameter.
pub struct Inspection {
    pub position: usize,
    /// The parts that it may capture, as the bits of [`lockstep_ir::CaptureSet::excluded`].
    pub parts: u64,
    pub arises: Term,
    pub line: u32,
}

pub struct FloatOperation {
    /// The result with no rewriting.
    pub exact: Term,
    /// [`lockstep_ir::FastMath::rewrites`].
    pub rewrites: u64,
    /// The error that `!fpmath` allows, as bits that are ordered as the numbers are.
    pub error: u32,

    /// Its result is a constant, which leaves no trace in the terms that use it, and is not dead.
    pub is_live_constant: bool,
    /// It only sets a sign, so its flags vouch for no arithmetic.
    pub is_sign_only: bool,
    pub taken: Term,
    pub line: u32,
}

/// A call of `pow`, `sin` or one of their kin.
pub(crate) struct FunctionValue {
    pub function: lockstep_ir::Intrinsic,
    pub operand: crate::value::Lane,
    pub exact: Term,
    pub flags: lockstep_ir::FastMath,
}

impl Ledger {
    /// Counts a call. The result tells it from earlier ones of its callee, so that a promise on one vouches for no other.
    pub(crate) fn number_call(&mut self, t: &Terms, call: &Instruction) -> Term {
        let count = self.calls_by_callee.entry(call.called_function()).or_default();
        *count += 1;
        tag(t, *count)
    }
}

impl Ground {
    /// Whether the target must run this risk wherever the source does, too.
    pub fn is_mirrored(&self) -> bool {
        match self {
            Ground::Caveat(it) => it.caveat.effect() == Effect::Mirrored,
            Ground::Promise(claim) => claim.promise.enforcement() == Enforcement::Identical,
        }
    }

    /// Whether a side that runs this risk has taken on `other` too.
    pub fn covers(&self, other: &Ground) -> bool {
        match (self, other) {
            (Ground::Promise(own), Ground::Promise(theirs)) => own.covers(theirs),
            (Ground::Caveat(own), Ground::Caveat(theirs)) => {
                (own.caveat, &own.subject) == (theirs.caveat, &theirs.subject)
            }
            _ => false,
        }
    }
}

/// A position or another small number, as part of a risk's subject.
pub(crate) fn tag(t: &Terms, number: usize) -> Term {
    t.bv(32, number as u128)
}
