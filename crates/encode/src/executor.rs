//! Runs one side symbolically.

use crate::shadow::{Lemmas, Shadow};
use std::rc::Rc;

use lockstep_ir::{
    DataLayout, Function, FunctionId, Instruction, InstructionId, Module, Opcode, Type,
};
use lockstep_model::{Amount, Caveat, Claim, Effect, Enforcement, Promise, Remark, Side};
use lockstep_term::{Budget, Meter, Term, Terms};

use crate::call::effects::KEY_BITS;
use crate::call::exceptions::Caught;
use crate::choice::{ChoiceKind, Site, SiteChoice};
use crate::flow::plan::Plan;
use crate::flow::state::State;
use crate::flow::turn::Loops;
use crate::ledger::{Ground, Note, Risk};
use crate::memory::View;
use crate::run::Run;
use crate::settings::{Result, Stop};
use crate::value::{Lane, Value};
use crate::world::World;

/// The target's run, as the source gets it.
#[derive(Clone, Copy)]
pub struct Leader<'e, 'a> {
    pub run: &'e Run<'a>,
    /// They are asked only if the settings say that the source shadows the target.
    pub lemmas: &'e dyn Lemmas,
}

/// Runs one side. The source is given the target's run, from which it takes the effects of calls that have no place
/// in the order of events, and the addresses of the locals that callees see.
pub fn run<'a>(
    world: &World<'a>,
    side: Side,
    leader: Option<Leader<'_, 'a>>,
    loops: &dyn Loops,
    budget: &Budget,
) -> Result<Run<'a>> {
    let (t, program) = (world.terms, world.program(side));
    let function = program.function();
    let plan = Plan::new(program, side, loops, &[])?;
    let mut executor = Executor {
        t,
        world,
        side,
        module: program.module,
        other: leader.map(|it| it.run),
        shadow: leader
            .filter(|_| world.settings.shadows)
            .map(|it| Shadow::new(world, it.run, it.lemmas)),
        loops,
        run: Run::new(t.zero(KEY_BITS)),
        state: State::start(t, function.parameters.len()),
        frame: Frame::new(program.module, program.id, plan, Vec::new(), Vec::new()),
        site: Site::Entry,
        line: function.line,
        meter: Meter::new(budget),
        caught: None,
        loop_depth: 0,
        outermost_arguments: Vec::new(),
    };
    executor.state.memory.freed_by = world.settings.shadows.then(|| world.effects.initial_key());
    // The target runs as it is written, so each part of a run that has no hazard is a path of its encoding that has none.
    executor.run.ledger.undefined.extend(leader.iter().flat_map(|it| &it.run.ledger.hazards));
    executor.enter()?;
    let returns = executor.run_body()?;
    executor.leave(returns);
    executor.run.undefined = t.or_all(executor.run.ledger.undefined.iter().copied());
    Ok(executor.run)
}

pub(crate) struct Executor<'e, 'a> {
    pub t: &'a Terms,
    pub world: &'e World<'a>,
    pub side: Side,
    pub module: &'a Module,
    /// The target's run, while the source is encoded.
    pub other: Option<&'e Run<'a>>,
    pub shadow: Option<Shadow<'e, 'a>>,
    pub loops: &'e dyn Loops,
    pub run: Run<'a>,
    pub state: State,
    pub frame: Frame<'a>,
    pub site: Site,
    pub loop_depth: u32,
    pub line: u32,
    pub meter: Meter<'e>,

    /// The first lane of each argument of the function that is checked.
    pub outermost_arguments: Vec<Lane>,
    /// Left by the call of an `invoke` that may unwind.
    pub caught: Option<Caught>,
}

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

impl<'e, 'a> Executor<'e, 'a> {
    /// Runs an instruction that is neither a phi nor a terminator.
    pub fn execute(&mut self, id: InstructionId) -> Result<()> {
        let instruction = self.begin(id)?;
        let value = match &instruction.opcode {
            _ if let Some((slot, kind)) = self.frame.plan.slots.use_by(self.frame.function, id) => {
                return self.use_slot(id, slot, kind);
            }
            Opcode::Alloca { allocated, align, marker: None } => {
                self.alloca(instruction, allocated, *align)?
            }
            Opcode::Load(access) => self.load(instruction, access)?,
            Opcode::Store(access) => self.store(instruction, access)?,
            Opcode::Call(call) => self.call(instruction, call)?,
            Opcode::Freeze => self.freeze(instruction)?,
            Opcode::LandingPad { cleanup } => self.land(instruction, *cleanup)?,
            Opcode::VaArg => self.next_variable_argument(instruction)?,
            Opcode::ShuffleVector { mask }
                if self.repeats_undef(instruction, mask)?
                    && self.is_relaxed(Caveat::ShuffledUndef) =>
            {
                self.shuffle_lane_by_lane(instruction)?
            }
            opcode => {
                let operands = self.operands(instruction.operands())?;
                self.compute(
                    opcode,
                    &instruction.ty,
                    instruction.flags,
                    instruction.operands(),
                    &operands,
                )?
            }
        };
        self.define(id, value);
        Ok(())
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
            if instruction.opcode.call().is_none()
                && crate::world::accessed_type(instruction).is_none()
            {
                return Err(self.unsupported(format!("`!{name}` metadata")));
            }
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
                if matches!(
                    promise,
                    Promise::InvariantGroup | Promise::AccessGroup | Promise::TbaaStruct
                ) {
                    self.note_about(Caveat::KeptPromise, promise, condition);
                }
                self.doubt_source(promise, condition);
                self.may_break(claim, subject, condition);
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

    pub fn view(&self) -> View<'_, 'a> {
        let leader = self.other.filter(|_| self.shadow.is_some()).map(|it| &it.memory);
        View { world: self.world, side: self.side, memory: &self.run.memory, leader }
    }

    /// The condition under which execution is at this point.
    pub fn here(&self) -> Term {
        self.t.and(self.state.reached, self.state.running)
    }

    /// Undefined behaviour that a trusted target is taken not to have.
    pub fn hazard_if(&mut self, condition: Term) {
        if self.is_trusted() {
            self.run.ledger.hazards.push(self.t.and(self.here(), condition));
        }
        self.undefined_if(condition);
    }

    pub fn is_trusted(&self) -> bool {
        self.side == Side::Target && self.world.settings.trusts_target
    }

    pub fn undefined_if(&mut self, condition: Term) {
        if condition != Term::FALSE {
            self.run.ledger.undefined.push(self.t.and(self.here(), condition));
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
            self.run.ledger.notes.push(Note { remark, arises });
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
            self.run_risk(Ground::Promise(claim), subject, condition);
        }
    }

    /// A counterexample does not count if `condition` holds here in the source, as it may break this promise.
    pub fn doubt_source(&mut self, promise: Promise, condition: Term) {
        if self.side == Side::Source {
            self.note_about(Caveat::SourcePromise, promise, condition);
        }
    }

    /// Records a caveat whose effect is a risk.
    pub fn risk(&mut self, remark: Remark, subject: &[Term], condition: Term) {
        self.run_risk(Ground::Caveat(remark), subject, condition);
    }

    fn run_risk(&mut self, ground: Ground, subject: &[Term], condition: Term) {
        let arises = self.t.and(self.here(), condition);
        if arises != Term::FALSE {
            let risk = Risk { ground, subject: subject.to_vec(), arises, line: self.line };
            self.run.ledger.risks.push(risk);
        }
    }

    /// A position or another small number, as part of a risk's subject.
    pub fn tag(&self, number: usize) -> Term {
        self.t.bv(32, number as u128)
    }

    /// Makes a choice at the current site. `outcome` turns its variable into the bits that come of it.
    pub fn choose(
        &mut self,
        kind: ChoiceKind,
        index: usize,
        width: u32,
        subject: Term,
        outcome: impl FnOnce(Term) -> Term,
    ) -> Term {
        let shared = if kind == ChoiceKind::Nan { self.run.choices.first_nan } else { None };
        // LLVM duplicates operations, although each copy may give another NaN.
        let shared = shared.filter(|_| self.side == Side::Target);
        let is_relaxed = self.world.settings.relaxed.contains(&Caveat::EqualNans);
        let variable = shared
            .filter(|_| is_relaxed)
            .unwrap_or_else(|| self.choice_variable(kind.name(), index as u32, subject, width));
        self.note(Caveat::EqualNans, self.t.bool(shared.is_some()));
        if kind == ChoiceKind::Nan {
            self.run.choices.first_nan.get_or_insert(variable);
        }
        let outcome = outcome(variable);
        let choice = SiteChoice {
            kind,
            site: self.site,
            index: index as u32,
            variable,
            subject,
            outcome,
            payloads: None,
        };
        self.run.choices.at_sites.push(choice);
        outcome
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
}
