//! Runs one side symbolically.

use lockstep_ir::{DataLayout, Function, Instruction, InstructionId, Module, Opcode, Type};
use lockstep_term::{Budget, Meter, Sort, Term, Terms};

use crate::call::effects::KEY_BITS;
use crate::call::exceptions::Caught;
use crate::choice::{ChoiceKind, Site, SiteChoice};
use crate::flow::state::State;
use crate::memory::View;
use crate::run::{Doubt, Risk, Run};
use crate::settings::{Reading, Result, Side, Stop};
use crate::value::Value;
use crate::world::World;

pub(crate) struct Executor<'e, 'a> {
    pub t: &'a Terms,
    pub world: &'e World<'a>,
    pub side: Side,
    pub module: &'a Module,
    /// The target's run, while the source is encoded.
    pub other: Option<&'e Run<'a>>,
    pub run: Run<'a>,
    pub state: State,
    pub frame: Frame<'a>,
    pub site: Site,
    pub line: u32,
    pub meter: Meter<'e>,
    /// The conditions under which behaviour is undefined, each with that of reaching it.
    pub undefined: Vec<Term>,
    /// The number of inputs that may be undef: the arguments, then the phis of summarised loops.
    pub input_count: u32,
    /// How many loops are around the current instruction.
    pub loop_depth: u32,
    /// Left by the call of an `invoke` that may unwind.
    pub caught: Option<Caught>,
}

/// One activation of the function or of an inlined callee.
pub(crate) struct Frame<'a> {
    pub function: &'a Function,
    pub arguments: Vec<Value>,
    /// The latest value of each instruction.
    pub values: Vec<Value>,
    /// How many callers it has.
    pub depth: u32,
    /// The position in [`Run::visits`] of the block that it is in.
    pub visit: u32,
}

impl<'a> Frame<'a> {
    pub fn new(function: &'a Function, arguments: Vec<Value>, depth: u32) -> Self {
        Frame {
            function,
            arguments,
            values: vec![Value::default(); function.instructions.len()],
            depth,
            visit: 0,
        }
    }
}

impl<'e, 'a> Executor<'e, 'a> {
    pub fn run(
        world: &'e World<'a>,
        side: Side,
        other: Option<&'e Run<'a>>,
        budget: &Budget<'e>,
    ) -> Result<Run<'a>> {
        let (t, program) = (world.terms, world.program(side));
        let function = program.function();
        let mut executor = Executor {
            t,
            world,
            side,
            module: program.module,
            other,
            run: Run::new(t.zero(KEY_BITS)),
            state: State::start(t, function.parameters.len()),
            frame: Frame::new(function, Vec::new(), 0),
            site: Site::Entry,
            line: function.line,
            meter: Meter::new(budget),
            undefined: Vec::new(),
            input_count: function.parameters.len() as u32,
            loop_depth: 0,
            caught: None,
        };
        executor.enter()?;
        let returns = executor.run_body()?;
        executor.leave(returns);
        executor.forbid_aliasing()?;
        executor.run.undefined = t.or_all(executor.undefined);
        Ok(executor.run)
    }

    /// Runs an instruction that is neither a phi nor a terminator.
    pub fn execute(&mut self, id: InstructionId) -> Result<()> {
        let instruction = self.begin(id)?;
        let value = match &instruction.opcode {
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
                    && self.is_read_as_in_practice_or_leniently(
                        "Each lane of a shuffle is a separate use of undef.",
                    ) =>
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
        self.frame.values[id.index()] = value;
        Ok(())
    }

    /// Makes an instruction the current one.
    pub fn begin(&mut self, id: InstructionId) -> Result<&'a Instruction> {
        let instruction = self.frame.function.instruction(id);
        self.site = Site::Instruction { id, visit: self.frame.visit };
        self.line = instruction.line;
        self.meter.spend_on_term(self.t)?;
        self.require_type(&instruction.ty)?;
        for name in &instruction.metadata.other {
            // Each of these only makes some runs undefined.
            let promise = match name.as_str() {
                "invariant.group" => "`!invariant.group`",
                "tbaa.struct" => "`!tbaa.struct`",
                "llvm.access.group" => "`!llvm.access.group`",
                _ => return Err(self.unsupported(format!("`!{name}` metadata"))),
            };
            self.risk(promise, None, Term::TRUE);
            self.assume(format!(
                "The target's {promise} metadata holds wherever the source's does."
            ));
        }
        if instruction.is_unordered_atomic() {
            self.assume("No other thread writes the memory that is accessed atomically.");
        }
        if instruction.metadata.fpmath.is_some() {
            self.risk("`!fpmath`", None, Term::TRUE);
        }
        Ok(instruction)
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
        View { world: self.world, side: self.side, memory: &self.run.memory }
    }

    /// The condition under which execution is at this point.
    pub fn here(&self) -> Term {
        self.t.and(self.state.reached, self.state.running)
    }

    pub fn undefined_if(&mut self, condition: Term) {
        if condition != Term::FALSE {
            self.undefined.push(self.t.and(self.here(), condition));
        }
    }

    pub fn doubt(&mut self, subject: impl Into<String>, condition: Term) {
        let arises = self.t.and(self.here(), condition);
        if arises != Term::FALSE {
            self.run.doubts.push(Doubt { arises, line: self.line, subject: subject.into() });
        }
    }

    pub fn approximation(&mut self, subject: &str) {
        self.run.approximations.push(Doubt {
            arises: self.here(),
            line: self.line,
            subject: subject.into(),
        });
    }

    /// Whether this side gets the benefit of the doubt on a point that the two readings differ on.
    pub fn is_read_leniently(&mut self) -> bool {
        self.run.depends_on_reading |= self.side == Side::Source;
        self.side == Side::Source && self.world.settings.reading == Reading::Lenient
    }

    /// Whether to follow Alive2 on a point that the Language Reference leaves open.
    pub fn is_read_as_in_practice(&mut self, assumption: &str) -> bool {
        self.run.depends_on_practice = true;
        let follows = self.world.settings.reading == Reading::Practice;
        if follows {
            self.assume(assumption);
        }
        follows
    }

    pub fn is_read_as_in_practice_or_leniently(&mut self, assumption: &str) -> bool {
        self.is_read_as_in_practice(assumption) | self.is_read_leniently()
    }

    /// Records that `promise` may be broken here if `condition` holds.
    pub fn risk(&mut self, promise: &'static str, subject: Option<Term>, condition: Term) {
        self.silent_risk(promise, subject, condition);
        if self.side == Side::Source && condition != Term::FALSE {
            self.doubt(format!("{promise}, which is not fully modelled"), condition);
        }
    }

    /// A risk that casts no doubt on a counterexample, since a callee could keep the promise and still act as it does there.
    pub fn silent_risk(&mut self, promise: &'static str, subject: Option<Term>, condition: Term) {
        let arises = self.t.and(self.here(), condition);
        if arises != Term::FALSE {
            self.run.risks.push(Risk { promise, subject, arises, line: self.line });
        }
    }

    pub fn assume(&mut self, assumption: impl Into<String>) {
        let assumption = assumption.into();
        if !self.run.assumptions.contains(&assumption) {
            self.run.assumptions.push(assumption);
        }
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
        let fresh = || self.t.var(format!("{kind:?}").to_lowercase(), Sort::BitVec(width));
        let shared = if kind == ChoiceKind::Nan { self.run.choices.first_nan } else { None };
        // LLVM duplicates operations, although each copy may give another NaN.
        let shared = shared.filter(|_| self.side == Side::Target);
        self.run.depends_on_reading |= shared.is_some();
        let variable = shared
            .filter(|_| self.world.settings.reading == Reading::Lenient)
            .unwrap_or_else(fresh);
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
