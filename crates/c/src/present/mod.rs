//! A counterexample in C's terms: its names, types and lines, and a program that shows it natively.

mod doubts;
mod notation;
mod program;
mod scene;

use lockstep_explain::{
    Argument, Call, Cause, CauseKind, Counterexample, Difference, Forms, Observation, Rerun,
    RerunError, Run, Side, Step, read_witness, write_witness,
};
use lockstep_interp::witness::{self, CallEnding, Lane};
use lockstep_interp::{DifferenceKind, Ending, Options, Outcome, Pair, Witness, replay};
use lockstep_ir::{FunctionId, Instruction, InstructionId, Module, Opcode, Type};

use crate::edit::{ASSIGNS, definition, tag};
use crate::rewrite::{Check, LEAK_FLAG, Lowered, Role};
use crate::types::{CType, Node, result_type};
use notation::{is_plausible, parse_value, retyped, show_value};
use scene::Scene;

const MOST_VALUES_LISTED: usize = 8;
/// How many blocks a run that the user asks for may leave allocated.
const MOST_BLOCKS: i32 = 16;

/// A difference between two C functions.
pub struct Shown {
    pub kind: DifferenceKind,
    /// The added check that the target fails, if that is its undefined behaviour.
    pub check: Option<Check>,
    pub sentence: String,
    pub counterexample: Counterexample,
    /// A program that shows it natively.
    pub test: Option<String>,
    /// The source stays for ever in a function that is not known to end the program.
    pub stays_in_call: bool,
    /// Why the programs may not differ after all, as a clause.
    pub doubt: Option<&'static str>,
    /// The target ends with more blocks allocated.
    pub is_leak: bool,
}

/// The two functions as the interpreter runs them for a trace. Each instruction has a line of its own there.
pub struct Presenter<'a> {
    lowered: &'a Lowered,
    originals: [&'a Module; 2],
    modules: [Module; 2],
    /// By side and by that line: the instruction, and its line in C.
    places: [Vec<(FunctionId, InstructionId, u32)>; 2],
}

impl<'a> Presenter<'a> {
    pub fn new(lowered: &'a Lowered, originals: [&'a Module; 2]) -> Self {
        let (mut modules, mut places) = (lowered.modules.clone(), [Vec::new(), Vec::new()]);
        for (side, module) in modules.iter_mut().enumerate() {
            module.functions[lowered.functions[side].index()] = lowered.traced[side].clone();
            for (index, function) in module.functions.iter_mut().enumerate() {
                for (position, instruction) in function.instructions.iter_mut().enumerate() {
                    let line = std::mem::replace(&mut instruction.line, places[side].len() as u32);
                    places[side].push((FunctionId::new(index), InstructionId::new(position), line));
                }
                for block in &mut function.blocks {
                    block.line = block
                        .instructions
                        .last()
                        .map_or(0, |id| function.instructions[id.index()].line);
                }
                function.line = function.instructions.first().map_or(0, |first| first.line);
            }
        }
        Self { lowered, originals, modules, places }
    }

    fn pair(&self) -> Pair<'_> {
        let [source, target] = self.lowered.functions;
        Pair::new(&self.modules[0], source, &self.modules[1], target)
    }

    fn instruction(&self, side: usize, place: u32) -> Option<&Instruction> {
        let &(function, id, _) = self.places[side].get(place as usize)?;
        Some(self.modules[side].function(function).instruction(id))
    }

    fn line(&self, side: usize, place: u32) -> u32 {
        self.places[side].get(place as usize).map_or(0, |found| found.2)
    }

    fn c_type(&self, (side, id): (usize, Option<lockstep_ir::MetadataId>)) -> CType<'a> {
        CType::new(id.map(|id| Node { module: self.originals[side], id }))
    }

    fn result_type(&self, side: usize) -> CType<'a> {
        let compared = &self.lowered.visits[self.lowered.visits.len() - 1];
        result_type(self.originals[side], self.originals[side].function(compared.functions[side]))
    }

    /// `witness` is that of a counterexample about the lowered functions, and `texts` are the two C files, if they are C.
    pub fn present(&self, witness: &str, texts: Option<[&str; 2]>) -> Option<Shown> {
        let witness = self.with_calls_returning(read_witness(witness)?);
        let found = lockstep_explain::explain(&self.pair(), &witness)?;
        let scene = Scene::new(self, &witness, &found.counterexample);
        let counterexample = self.translate(&scene, &scene, &found.counterexample);
        let undefined_at = found
            .counterexample
            .cause
            .as_ref()
            .filter(|_| found.kind == DifferenceKind::TargetUndefined);
        let options = Options { run_callees: true, ..Options::default() };
        let replayed = replay(&self.pair(), &witness, &options);
        let doubt = match &replayed.outcome {
            Outcome::Differs(difference) => doubts::find(self, &scene, difference),
            _ => None,
        };
        let stays_in_call = match replayed.source.ending {
            Ending::StaysInCall { line } => self
                .instruction(0, line)
                .and_then(|it| it.opcode.call())
                .is_some_and(|call| !call.attributes.function.noreturn),
            _ => false,
        };
        Some(Shown {
            kind: found.kind,
            check: undefined_at.and_then(|cause| Check::of(self.instruction(1, cause.line)?)),
            sentence: sentence(&counterexample, &scene.input()),
            doubt,
            is_leak: leaks(&found.counterexample),
            test: texts.map(|texts| program::write(self, &scene, texts)),
            counterexample,
            stays_in_call,
        })
    }

    /// The engine may blame a call that only the target makes for unwinding or never returning, which is beside the point.
    fn with_calls_returning(&self, witness: Witness) -> Witness {
        let mut plain = witness.clone();
        plain.events.values_mut().for_each(|effect| effect.ending = CallEnding::Returns);
        let options = Options { run_callees: true, ..Options::default() };
        let kind = |witness| match replay(&self.pair(), witness, &options).outcome {
            Outcome::Differs(it) if it.doubt.is_none() => Some(it.kind),
            _ => None,
        };
        let is_better = plain != witness
            && kind(&witness) == Some(DifferenceKind::TargetUndefined)
            && kind(&plain) == Some(DifferenceKind::EventsDiffer);
        if is_better { plain } else { witness }
    }

    /// Runs both sides on the witness of a counterexample, with other values for its arguments.
    pub fn rerun(&self, witness: &str, values: &[String]) -> Result<Rerun, RerunError> {
        let damaged =
            || RerunError::new("The counterexample is damaged. Check the functions again.");
        let (pair, mut witness) = (self.pair(), read_witness(witness).ok_or_else(damaged)?);
        let first = witness.clone();
        let before = lockstep_explain::explain(&pair, &first).ok_or_else(damaged)?.counterexample;
        let scene = Scene::new(self, &first, &before);
        let shown = self.arguments(&scene, &scene, &before);
        if values.len() != shown.len() {
            return Err(RerunError::new(format!(
                "There are {} inputs, not {}.",
                shown.len(),
                values.len()
            )));
        }
        let mut texts: Vec<String> = before.arguments.iter().map(|it| it.value.clone()).collect();
        let parameters: Vec<usize> = self.shown_inputs().collect();
        for (row, (value, old)) in
            values.iter().zip(&shown).enumerate().filter(|(_, (new, old))| new.trim() != old.value)
        {
            let at_fault =
                |why| RerunError { argument: Some(row), message: format!("{}: {why}.", old.name) };
            match parameters.get(row).map(|&at| (at, &self.lowered.inputs[at].ty)) {
                Some((at, &Type::PTR)) => texts[at] = value.trim().replace("NULL", "null"),
                Some((at, ty)) => {
                    texts[at] = format!("{:#x}", parse_value(value, ty).map_err(at_fault)?)
                }
                None => scene
                    .change_cell(row - parameters.len(), value, &mut witness)
                    .map_err(at_fault)?,
            }
        }
        let run = |texts: &[String]| {
            lockstep_explain::rerun(&pair, &write_witness(&witness), texts).map_err(|error| {
                RerunError {
                    argument: error
                        .argument
                        .and_then(|at| parameters.iter().position(|&it| it == at)),
                    message: notation::plain(&error.message),
                }
            })
        };
        let mut again = run(&texts)?;
        if self.lowered.inputs.last().is_some_and(|it| it.role == Role::Hidden) {
            // A leak shows only with a limit that lies between the two sides' counts of blocks.
            let (mut trial, last) =
                (read_witness(&again.counterexample.witness).ok_or_else(damaged)?, texts.len() - 1);
            let fits = |&count: &i32| {
                trial.arguments[last] =
                    witness::Argument::Lanes(vec![Lane::Bits((count as u32).into())]);
                matches!(replay(&pair, &trial, &Options::default()).outcome, Outcome::Differs(_))
            };
            texts[last] = (-MOST_BLOCKS..MOST_BLOCKS).find(fits).unwrap_or(MOST_BLOCKS).to_string();
            again = run(&texts)?;
        }
        let witness = read_witness(&again.counterexample.witness).ok_or_else(damaged)?;
        let now = Scene::new(self, &witness, &again.counterexample);
        let counterexample = self.translate(&now, &scene, &again.counterexample);
        let detail = match (&counterexample.source.outcome, &counterexample.target.outcome) {
            _ if again.differs => sentence(&counterexample, "on these inputs"),
            (source, target) if source == target => format!("The two sides agree: each {source}."),
            (source, target) => {
                format!("The source {source}, so it does not count that the target {target}.")
            }
        };
        Ok(Rerun { differs: again.differs, detail, counterexample })
    }

    /// The positions of the inputs that the C function has too.
    fn shown_inputs(&self) -> impl Iterator<Item = usize> {
        let inputs = self.lowered.inputs.iter().enumerate();
        inputs.filter(|it| it.1.role == Role::Value).map(|it| it.0)
    }

    /// The parameters, and then the cells of memory that `first` has, with the values that they have in `scene`.
    fn arguments(&self, scene: &Scene, first: &Scene, example: &Counterexample) -> Vec<Argument> {
        let parameter = |position: usize| {
            let (input, raw) = (&self.lowered.inputs[position], &example.arguments[position]);
            let ty = self.c_type(input.c_type);
            let value = match raw.value.as_str() {
                "null" => "NULL".into(),
                text => retyped(text, ty, &input.ty),
            };
            let name = if ty.node.is_some() { ty.name() } else { raw.ty.clone() };
            Argument {
                name: input.name.clone(),
                ty: name,
                value,
                forms: hex_only(&raw.forms),
                irrelevant: raw.irrelevant,
            }
        };
        self.shown_inputs().map(parameter).chain(first.cells_in(scene)).collect()
    }

    fn translate(&self, scene: &Scene, first: &Scene, raw: &Counterexample) -> Counterexample {
        let [source, target] =
            [(0, &raw.source), (1, &raw.target)].map(|(side, run)| self.run(scene, side, run));
        let difference = raw.difference.as_ref().map(|found| {
            let stored = scene.first_difference().filter(|_| {
                raw.source.outcome.starts_with("returns")
                    && found.subject.starts_with("memory")
                    && !found.subject.contains(" at call")
            });
            let observe = |side: usize, seen: &Observation, own: &Run, run: &Run| Observation {
                text: match &stored {
                    _ if leaks(raw) && side == 1 => format!("{} and leaks memory", run.outcome),
                    _ if leaks(raw) => run.outcome.clone(),
                    Some((place, values)) => format!("leaves {} in {place}", values[side]),
                    None if seen.text == own.outcome => run.outcome.clone(),
                    None => scene.rename(&seen.text),
                },
                line: seen.line.map(|place| self.line(side, place)),
            };
            Difference {
                subject: if leaks(raw) {
                    "allocated memory".into()
                } else {
                    scene.rename(&found.subject)
                },
                source: observe(0, &found.source, &raw.source, &source),
                target: observe(1, &found.target, &raw.target, &target),
            }
        });
        let cause = raw.cause.as_ref().filter(|cause| cause.kind == CauseKind::UndefinedBehaviour);
        let cause = cause.map(|cause| Cause {
            line: self.line(1, cause.line),
            why: self.fault(scene, 1, &raw.target).unwrap_or_default(),
            side: Side::Target,
            kind: cause.kind,
        });
        let mut memory = raw.memory.clone();
        memory.retain(|block| !block.name.ends_with(LEAK_FLAG));
        memory.iter_mut().for_each(|block| block.name = scene.block_name(&block.name));
        Counterexample {
            arguments: self.arguments(scene, first, raw),
            difference,
            cause,
            source,
            target,
            memory,
            // With other inputs, the source would have another result than the one that stands for it.
            witness: if self.lowered.has_own_postcondition {
                String::new()
            } else {
                raw.witness.clone()
            },
            ..Counterexample::default()
        }
    }

    fn run(&self, scene: &Scene, side: usize, raw: &Run) -> Run {
        let (fault, mut skipped) = (self.fault(scene, side, raw), 0);
        let step = |(index, step): (usize, &Step)| {
            skipped += step.skipped_before;
            let instruction = self.instruction(side, step.line)?;
            let (name, value, note) = match (tag(instruction, ASSIGNS), &instruction.opcode) {
                _ if fault.is_some() && index + 1 == raw.steps.len() => {
                    (String::new(), String::new(), fault.clone())
                }
                (Some(id), _) if is_plausible(&step.value) => {
                    let variable = Node { module: self.originals[side], id };
                    let name = variable.name()?.into_owned();
                    let value = format!(
                        "{name} = {}",
                        retyped(&step.value, variable.ty(), &instruction.ty)
                    );
                    (name, value, None)
                }
                (_, Opcode::Store(_)) if !instruction.attachments.is_empty() => {
                    (String::new(), format!("stores {}", scene.rename(&step.value)), None)
                }
                _ => return None,
            };
            let (line, skipped_before) = (self.line(side, step.line), std::mem::take(&mut skipped));
            Some(Step { line, name, value, note, skipped_before, ..Step::default() })
        };
        let call = |call: &Call| Call {
            line: self.line(side, call.line),
            text: scene.rename(&call.text),
            effect: scene.rename(&call.effect),
        };
        let last =
            raw.steps.last().and_then(|step| Some((step, self.instruction(side, step.line)?)));
        let outcome = match (&fault, last) {
            (Some(why), Some((_, check))) if Check::of(check) == Some(Check::Postcondition) => {
                why.clone()
            }
            (Some(why), _) => format!("has undefined behaviour ({why})"),
            (_, Some((step, end))) if end.opcode == Opcode::Ret && !end.operands.is_empty() => {
                format!("returns {}", self.result(scene, &step.value, &end.operands[0].ty))
            }
            (_, Some((_, end)))
                if end.opcode.call().is_some_and(|call| call.attributes.function.noreturn) =>
            {
                "ends the program".into()
            }
            _ => scene.rename(&raw.outcome),
        };
        Run {
            steps: raw.steps.iter().enumerate().filter_map(step).collect(),
            calls: raw.calls.iter().map(call).collect(),
            outcome,
            ..Run::default()
        }
    }

    fn result(&self, scene: &Scene, value: &str, ty: &Type) -> String {
        let whole = self.result_type(0);
        let scalar = |text: &str, c_type, ty: &Type| match ty {
            _ if text == "poison" => "no value".into(),
            &Type::PTR => scene.rename(text),
            _ => retyped(text, c_type, ty),
        };
        let Some(leaves) = whole.leaves().filter(|_| whole.is_record()) else {
            return scalar(value, whole, ty);
        };
        let members = leaves.iter().zip(value.trim_matches(['{', '}']).split(", "));
        let members = members.map(|(leaf, text)| {
            format!("{} = {}", leaf.path, scalar(text, leaf.ty, &leaf.ir_type()))
        });
        format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
    }

    /// Why the run has undefined behaviour, if it has.
    fn fault(&self, scene: &Scene, side: usize, run: &Run) -> Option<String> {
        let last = run.steps.last().filter(|_| run.outcome.starts_with("has undefined"))?;
        let &(function, id, _) = self.places[side].get(last.line as usize)?;
        let function = self.modules[side].function(function);
        let instruction = function.instruction(id);
        let value = |operand: &lockstep_ir::Operand| match (operand.as_int(), &operand.value) {
            (Some(bits), _) => Some(show_value(bits, CType::default(), &operand.ty)),
            (_, &lockstep_ir::Value::Argument(at)) if function.name.ends_with(".checked") => {
                Some(scene.raw.arguments[at as usize].value.clone())
            }
            _ => {
                let place = definition(function, operand)?.line;
                run.steps.iter().rfind(|step| step.line == place).map(|step| step.value.clone())
            }
        };
        let operation = || {
            let step = definition(function, instruction.operands.get(2)?)?;
            let sign =
                ["add", "sub", "mul"].iter().position(|&word| word == step.opcode.keyword())?;
            Some(format!(
                "{} {} {}",
                value(&step.operands[0])?,
                ["+", "-", "*"][sign],
                value(&step.operands[1])?
            ))
        };
        Some(match Check::of(instruction) {
            Some(Check::Overflow) => {
                format!("{} overflows", operation().unwrap_or("a signed integer".into()))
            }
            Some(Check::Index) => "an index is outside its array".into(),
            Some(Check::Scope) => "a variable is used after its block has ended".into(),
            Some(Check::Initialised) => "an uninitialised or missing value is used".into(),
            Some(Check::Shift) => "the shift amount is negative or too large".into(),
            Some(Check::Conversion) => {
                "a floating-point value does not fit the integer type".into()
            }
            Some(Check::Operand) => "an operation is not defined for its operands".into(),
            Some(Check::Assumption) => "an assumption is false".into(),
            Some(Check::Postcondition) => "breaks the postcondition".into(),

            None if instruction
                .opcode
                .call()
                .is_some_and(|it| it.intrinsic == Some(lockstep_ir::Intrinsic::Assume))
                && side == 0 =>
            {
                "the input breaks the precondition, or does not fit its type".into()
            }
            None if instruction.metadata.noundef
                && last
                    .note
                    .as_ref()
                    .is_some_and(|it| it.contains("undef") || it.contains("poison")) =>
            {
                "memory is read that is uninitialised or has ended its life".into()
            }
            None => scene.rename(last.note.as_deref().unwrap_or_default()),
        })
    }
}

fn leaks(raw: &Counterexample) -> bool {
    raw.difference.as_ref().is_some_and(|it| it.subject.ends_with(LEAK_FLAG))
}

fn hex_only(forms: &Forms) -> Forms {
    Forms { hex: forms.hex.clone(), ..Forms::default() }
}

fn sentence(example: &Counterexample, input: &str) -> String {
    let Some(Difference { source, target, .. }) = &example.difference else { return String::new() };
    let [source, target] =
        [source, target].map(|it| if it.text == "returns" { "returns normally" } else { &it.text });
    format!("The source {source} but the target {target} {input}.")
}

/// "when a, b and c"
fn listed(mut parts: Vec<String>) -> String {
    if parts.len() > MOST_VALUES_LISTED {
        parts.splice(MOST_VALUES_LISTED.., ["so on".to_owned()]);
    }
    match parts.split_last() {
        None => "when it is called".into(),
        Some((only, [])) => format!("when {only}"),
        Some((last, others)) => format!("when {} and {last}", others.join(", ")),
    }
}
