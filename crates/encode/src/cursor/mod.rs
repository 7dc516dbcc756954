//! Where a run is: its path, its frame and its instruction, with the ledger and the choices so far.

mod uses;

use std::rc::Rc;

use lockstep_ir::{
    CallAttributes, DataLayout, Function, FunctionId, Instruction, InstructionId, Module, Type,
};
use lockstep_model::{Amount, Caveat, Claim, Effect, Enforcement, Promise, Remark, Side};
use lockstep_term::{Budget, Meter, Term, Terms};

use crate::bytes::Byte;
use crate::choice::{Choices, Site};
use crate::ledger::{Ground, Ledger, Note, Risk};
use crate::plan::Plan;
use crate::run::Run;
use crate::settings::{Result, Stop};
use crate::state::State;
use crate::value::Value;
use crate::world::effects::KEY_BITS;
use crate::world::{World, accessed_type};

/// One activation of the function or of an inlined callee.
pub(crate) struct Frame<'a> {
    pub function: &'a Function,
    pub arguments: Vec<Value>,
    /// The latest value of each instruction.
    pub values: Vec<Value>,
    pub plan: Rc<Plan>,
    /// The calls that lead to it.
    pub calls: Vec<InstructionId>,
    /// The position of its first local among all.
    pub first_local: usize,
    /// The position in [`Run::visits`] of the block that it is in.
    pub visit: u32,
}

impl<'a> Frame<'a> {
    pub fn new(
        module: &'a Module,
        id: FunctionId,
        plan: Plan,
        arguments: Vec<Value>,
        calls: Vec<InstructionId>,
    ) -> Self {
        let function = module.function(id);
        let values = vec![Value::default(); function.instructions.len()];
        Frame { function, arguments, values, plan: Rc::new(plan), calls, first_local: 0, visit: 0 }
    }

    /// Whether it is that of the function that is checked.
    pub fn is_outermost(&self) -> bool {
        self.calls.is_empty()
    }
}

pub trait Lemmas {
    /// Whether `failure` is shown not to arise unless one of `undefined` does. It gives up early, above all where
    /// that is not likely.
    fn rule_out(&self, failure: Term, undefined: &[Term], is_likely: bool) -> bool;
}

/// What every part of a run needs.
pub struct Cursor<'e, 'a> {
    pub t: &'a Terms,
    pub world: &'e World<'a>,
    pub side: Side,
    pub module: &'a Module,
    /// The target's run, while the source is encoded.
    pub other: Option<&'e Run<'a>>,
    pub state: State,
    pub frame: Frame<'a>,
    pub site: Site,
    pub loop_depth: u32,
    /// How many of the loops around it have been entered elsewhere than at their head.
    pub side_entries: u32,

    pub line: u32,
    pub meter: Meter<'e>,
    pub ledger: Ledger,
    pub choices: Choices,
    /// The source in the target's shadow asks for lemmas while this holds.
    pub tries_lemmas: bool,
    lemmas: Option<&'e dyn Lemmas>,
    observed_undefs: Vec<Term>,
}

/// Lets a part of a run use the one below it as it does itself.
macro_rules! builds_on {
    ($part:ident, $field:ident: $lower:ident) => {
        impl<'e, 'a> std::ops::Deref for $part<'e, 'a> {
            type Target = $lower<'e, 'a>;

            fn deref(&self) -> &Self::Target {
                &self.$field
            }
        }

        impl std::ops::DerefMut for $part<'_, '_> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.$field
            }
        }
    };
}
pub(crate) use builds_on;

impl<'e, 'a> Cursor<'e, 'a> {
    /// `leader` has the target's run, and what proves lemmas about it.
    pub fn new(
        world: &'e World<'a>,
        side: Side,
        plan: Plan,
        leader: Option<(&'e Run<'a>, &'e dyn Lemmas)>,
        budget: &'e Budget,
    ) -> Self {
        let (t, program, shadows) = (world.terms, world.program(side), world.settings.shadows);
        let mut state = State::start(t, program.function().parameters.len());
        state.memory.freed_by = shadows.then(|| world.effects.initial_key());
        // The target runs as it is written, so each part of a run that has no hazard is a path of its encoding that has none.
        let undefined = leader.iter().flat_map(|it| &it.0.ledger.hazards).copied().collect();
        let lemmas = leader.filter(|_| shadows).map(|it| it.1);
        Cursor {
            t,
            world,
            side,
            module: program.module,
            other: leader.map(|it| it.0),
            state,
            frame: Frame::new(program.module, program.id, plan, Vec::new(), Vec::new()),
            site: Site::Entry,
            loop_depth: 0,
            side_entries: 0,

            line: program.function().line,
            meter: Meter::new(budget),
            ledger: Ledger { undefined, ..Ledger::default() },
            choices: Choices::default(),
            tries_lemmas: lemmas.is_some(),
            lemmas,
            observed_undefs: Vec::new(),
        }
    }

    pub fn finish(self) -> Run<'a> {
        let Cursor { t, ledger, choices, observed_undefs, .. } = self;
        let undefined = t.or_all(ledger.undefined.iter().copied());
        Run { undefined, ledger, choices, observed_undefs, ..Run::new(t.zero(KEY_BITS)) }
    }

    /// The target's run, if this is the source in its shadow.
    pub fn shadowed(&self) -> Option<&'e Run<'a>> {
        self.other.filter(|_| self.world.settings.shadows)
    }
}

impl<'a> Cursor<'_, 'a> {
    /// Stops at any attribute that has a meaning which is not modelled.
    pub fn require_known_attributes(&self, attributes: &CallAttributes) -> Result<()> {
        // A caller that is `strictfp` may use it on intrinsics only; `run_body` sees to that.
        let is_strict =
            attributes.function.strictfp && !self.frame.function.attributes.function.strictfp;
        match attributes.unsupported().or(is_strict.then(|| "strictfp".to_owned())) {
            Some(name) => Err(self.unsupported(format!("the attribute `{name}`"))),
            None => Ok(()),
        }
    }

    /// Makes an instruction the current one.
    pub fn begin(&mut self, id: InstructionId) -> Result<&'a Instruction> {
        let instruction = self.frame.function.instruction(id);
        self.site = Site::Instruction { id, visit: self.frame.visit };
        self.line = instruction.line;
        self.meter.spend_on_term(self.t)?;
        self.require_type(&instruction.ty)?;
        if let Some(name) = instruction.metadata.other.first() {
            self.module
                .claims(instruction)
                .map_err(|name| self.unsupported(format!("`{name}` metadata")))?;
            if instruction.opcode.call().is_none() && accessed_type(instruction).is_none() {
                return Err(self.unsupported(format!("`!{name}` metadata")));
            }
        }
        if let Some(name) = stray_metadata(instruction) {
            return Err(self.unsupported(format!("`!{name}` metadata on this instruction")));
        }
        if instruction.is_unordered_atomic() {
            self.note(Caveat::NoRace, Term::TRUE);
        }
        Ok(instruction)
    }

    /// The promises in the current instruction's metadata that only the source can vouch for, about `subject`.
    pub fn carry_metadata(&mut self, subject: &[Term], condition: Term) {
        let Some(instruction) = self.current().filter(|it| *it.metadata != Default::default())
        else {
            return;
        };
        for claim in self.module.claims(instruction).unwrap_or_default() {
            let promise = claim.promise;
            if promise.enforcement() == Enforcement::Matched && promise != Promise::Rewrite {
                // These tie an access to others, which the target may have changed.
                if ties_accesses(promise) {
                    self.note_about(Caveat::KeptPromise, promise, condition);
                }
                self.doubt_source(promise, condition);
                let group = (promise == Promise::InvariantGroup).then(|| {
                    let is_laundered = is_through_launder(self.frame.function, instruction);
                    crate::ledger::tag(self.t, 2 * self.ledger.launders + usize::from(is_laundered))
                });
                self.may_break(claim.clone(), &[subject, group.as_slice()].concat(), condition);
                // Only a source that calls some loop parallel vouches for a target that does.
                let mut all = self.frame.function.instructions.iter();
                if promise == Promise::AccessGroup && all.any(|it| it.metadata.loop_is_parallel) {
                    self.may_break(claim, &[subject, &[Term::TRUE]].concat(), condition);
                }
            }
        }
    }

    /// Makes the promises that tie accesses together, from the `first` risk on, promises about the bytes moved too.
    pub fn tie_risks_to(&mut self, first: usize, bytes: &[Byte]) {
        let t = self.t;
        for risk in &mut self.ledger.risks[first..] {
            if matches!(&risk.ground, Ground::Promise(claim) if ties_accesses(claim.promise)) {
                risk.subject.extend(bytes.iter().map(|byte| byte.bits(t)));
            }
        }
    }

    /// The instruction that is running.
    pub fn current(&self) -> Option<&'a Instruction> {
        let Site::Instruction { id, .. } = self.site else { return None };
        Some(self.frame.function.instruction(id))
    }

    pub fn layout(&self) -> &'a DataLayout {
        &self.module.data_layout
    }

    /// The condition under which execution is at this point.
    pub fn here(&self) -> Term {
        self.t.and(self.state.reached, self.state.running)
    }

    /// Undefined behaviour that poison would have been spared. The source may hold the target's value in place of
    /// its own poison, after a cut or in the shadow, and must not gain an excuse by that.
    pub fn undefined_for_a_value_if(&mut self, condition: Term) {
        if !self.may_have_borrowed() {
            self.undefined_if(condition);
        }
    }

    fn may_have_borrowed(&self) -> bool {
        // A loop that only the source has leaves the epoch as it is.
        let is_past_a_cut = self.state.epoch() > 0 || self.state.cuts != Default::default();
        self.side == Side::Source && (self.world.settings.shadows || is_past_a_cut)
    }

    /// Undefined behaviour that a trusted target is taken not to have.
    pub fn hazard_if(&mut self, condition: Term) {
        if self.is_trusted() {
            self.ledger.hazards.push(self.t.and(self.here(), condition));
        }
        self.undefined_if(condition);
    }

    pub fn is_trusted(&self) -> bool {
        self.side == Side::Target && self.world.settings.trusts_target
    }

    pub fn undefined_if(&mut self, condition: Term) {
        if condition != Term::FALSE {
            self.ledger.undefined.push(self.t.and(self.here(), condition));
        }
    }

    /// Records that a caveat applies here if `condition` holds.
    pub fn note(&mut self, caveat: Caveat, condition: Term) {
        self.note_about(caveat, "", condition);
    }

    pub fn note_about(&mut self, caveat: Caveat, subject: impl ToString, condition: Term) {
        let arises = self.t.and(self.here(), condition);
        if arises != Term::FALSE {
            let remark = self.remark(caveat).about(subject);
            self.ledger.notes.push(Note { remark, arises });
        }
    }

    pub fn remark(&self, caveat: Caveat) -> Remark {
        caveat.at(self.side, self.line)
    }

    /// Whether an unsettled point gets its lenient reading here. That only ever favours the source.
    pub fn is_relaxed(&mut self, point: Caveat) -> bool {
        let applies = self.side == Side::Source || point.effect() == Effect::Practice;
        self.note(point, self.t.bool(applies));
        applies && self.world.settings.relaxed.contains(&point)
    }

    /// Records that the claim may be broken here if `condition` holds.
    pub fn may_break(&mut self, claim: Claim, subject: &[Term], condition: Term) {
        if claim.amount != Amount::Excludes(0) {
            if self.may_have_borrowed() && depends_on_pointers(claim.promise) {
                self.note(Caveat::BorrowedPointer, condition);
            }
            // The source's like risk may be harmless for a reason that the target lacks, as when its result goes nowhere.
            if self.side == Side::Target && depends_on_pointers(claim.promise) {
                self.note_about(Caveat::KeptPromise, claim.promise, condition);
            }
            self.run_risk(Ground::Promise(claim), subject, condition);
        }
    }

    /// As `may_break`, through a pointer that is `surely` or only `perhaps` based on the parameter that has the promise.
    /// The second kind does not vouch for the first.
    pub fn may_break_by_route(
        &mut self,
        claim: Claim,
        subject: &[Term],
        [surely, perhaps]: [Term; 2],
    ) {
        self.may_break(claim.clone(), &[subject, &[Term::TRUE]].concat(), surely);
        self.may_break(claim, &[subject, &[Term::FALSE]].concat(), perhaps);
    }

    /// A counterexample does not count if `condition` holds here in the source, as it may break this promise.
    pub fn doubt_source(&mut self, promise: Promise, condition: Term) {
        if self.side == Side::Source {
            self.note_about(Caveat::SourcePromise, promise, condition);
        }
    }

    /// Records a caveat whose effect is a risk.
    pub fn risk(&mut self, caveat: Caveat, subject: &[Term], condition: Term) {
        self.risk_about(caveat, "", subject, condition);
    }

    pub fn risk_about(&mut self, caveat: Caveat, name: &str, subject: &[Term], condition: Term) {
        self.run_risk(Ground::Caveat(self.remark(caveat).about(name)), subject, condition);
    }

    fn run_risk(&mut self, ground: Ground, subject: &[Term], condition: Term) {
        let arises = self.t.and(self.here(), condition);
        if arises != Term::FALSE {
            let risk = Risk { ground, subject: subject.to_vec(), arises, line: self.line };
            self.ledger.risks.push(risk);
        }
    }

    pub fn require_type(&self, ty: &Type) -> Result<()> {
        self.world.require_type(ty, self.side, self.line)
    }

    pub fn unsupported(&self, construct: impl Into<String>) -> Stop {
        Stop::Unsupported { side: self.side, line: self.line, construct: construct.into() }
    }

    pub fn too_large(&self, what: impl Into<String>) -> Stop {
        Stop::TooLarge { side: self.side, line: self.line, what: what.into() }
    }

    pub fn leaves_marks(&self) -> bool {
        self.world.settings.shadows && self.side == Side::Target
    }

    /// Whether `failure` is shown not to arise while the source is defined.
    pub(crate) fn rule_out(&self, failure: Term) -> bool {
        self.try_lemma(failure, true)
    }

    pub fn try_lemma(&self, failure: Term, is_likely: bool) -> bool {
        let undefined = &self.ledger.undefined;
        failure == Term::FALSE
            || self
                .lemmas
                .is_some_and(|it| self.tries_lemmas && it.rule_out(failure, undefined, is_likely))
    }

    pub fn holds_here(&self, claim: Term) -> bool {
        self.rule_out(self.t.and(self.here(), self.t.not(claim)))
    }
}

/// Whether a callee that is given poison may keep the promise, and one that is given a pointer break it.
fn depends_on_pointers(promise: Promise) -> bool {
    use Promise::*;
    matches!(
        promise,
        Captures
            | Access
            | Memory
            | NoAlias
            | NoFreeParameter
            | Tail
            | Initializes
            | DeadOnReturn
            | DeadOnUnwind
            | Returned
    )
}

fn ties_accesses(promise: Promise) -> bool {
    use Promise::{AccessGroup, InvariantGroup, PointerMetadata, TbaaStruct};
    matches!(promise, InvariantGroup | AccessGroup | TbaaStruct | PointerMetadata)
}

/// A kind of metadata that has a meaning, on an instruction whose encoding does not look at it.
fn stray_metadata(instruction: &Instruction) -> Option<&'static str> {
    use lockstep_ir::{Intrinsic, Opcode};
    let (metadata, call) = (&instruction.metadata, instruction.opcode.call());
    let is_load = matches!(instruction.opcode, Opcode::Load(_));
    let intrinsic = call.and_then(|it| it.intrinsic);
    let rounds = matches!(instruction.opcode, Opcode::FloatBinary(_))
        || intrinsic.is_some_and(|it| it == Intrinsic::Sqrt || it.is_transcendental());
    let is_dereferenceable = metadata.dereferenceable | metadata.dereferenceable_or_null != 0;
    let kinds = [
        ("dereferenceable", is_dereferenceable && !is_load && call.is_none()),
        ("fpmath", metadata.fpmath.is_some() && !rounds),
        (
            "invariant.load",
            metadata.invariant_load && !is_load && intrinsic != Some(Intrinsic::MaskedLoad),
        ),
    ];
    kinds.into_iter().find(|it| it.1).map(|it| it.0)
}

/// Whether an access goes through the result of `llvm.launder.invariant.group` or its kin.
fn is_through_launder(function: &lockstep_ir::Function, access: &Instruction) -> bool {
    use lockstep_ir::Intrinsic::{LaunderInvariantGroup, StripInvariantGroup};
    let pointer = access.operands.last().and_then(|it| lockstep_ir::edit::definition(function, it));
    let intrinsic = pointer.and_then(|it| it.opcode.call()?.intrinsic);
    matches!(intrinsic, Some(LaunderInvariantGroup | StripInvariantGroup))
}
