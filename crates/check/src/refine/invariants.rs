//! A proof's facts in words.

use lockstep_encode::{LoopKey, Program};
use lockstep_ir::{Function, InstructionId};
use lockstep_model::Side;
use lockstep_model::{Invariant, Phrase};
use lockstep_prove::{Attempt, Comparison, Expr, Fact, Operator, Phase, Proof, Role, Step};

/// One sentence for each phase that has facts worth telling.
pub(super) fn describe(proof: &Proof, attempt: &Attempt) -> Vec<Invariant> {
    let sentence = |(index, source_line, target_line): (usize, u32, Option<u32>)| {
        let phase = &proof.phases[index];
        let own = proof.scripts.iter().find(|(_, script)| runs(proof, &script.steps, index))?.0;
        let programs = Side::BOTH.map(|side| attempt.encoding.world.program(side));
        let keys = [Some(own), phase.partner.as_ref()];
        let namer =
            Namer { programs, functions: [0, 1].map(|at| function_of(programs[at], keys[at])) };
        let stands = |&at: &usize| match attempt.role(index, at) {
            Role::Value => true,
            Role::Spare => false,
            _ => attempt.standing[index][at],
        };
        let facts: Vec<&Fact> =
            (0..phase.facts.len()).filter(stands).map(|at| &phase.facts[at]).collect();
        let telling = facts.iter().filter(|fact| !facts.iter().any(|other| implies(other, fact)));
        let words: Vec<String> = telling.map(|fact| namer.fact(fact)).chain(pace(phase)).collect();
        let lines =
            [("At ", Side::Source, Some(source_line)), (" and ", Side::Target, target_line)];
        let phrases = |(lead, side, line): (&str, Side, Option<u32>)| {
            Some([
                Phrase::words(lead),
                Phrase::line(side, line?),
                Phrase::words(format!(" of the {side}")),
            ])
        };
        let title = lines.into_iter().filter_map(phrases).flatten().collect();
        (!words.is_empty()).then(|| Invariant { title, formula: words.join(" ∧ ") })
    };
    attempt.phases().filter_map(sentence).collect()
}

fn runs(proof: &Proof, steps: &[Step], phase: usize) -> bool {
    steps.iter().any(|step| matches!(*step, Step::Phase(at) if at == phase || runs(proof, &proof.phases[at].body, phase)))
}

fn pace(phase: &Phase) -> Option<String> {
    match phase.body[..] {
        [Step::Iterate(count @ 2..)] => {
            Some(format!("the source goes round {count} times for each time that the target does"))
        }
        _ => None,
    }
}

/// Whether one comparison makes another not worth telling: it is strict, or the other is only its signed twin.
fn implies(fact: &Fact, other: &Fact) -> bool {
    use Comparison::{AtLeast, AtMost, Greater, Less};
    let rank = |order| match order {
        Less { signed } | Greater { signed } => 3 - u8::from(signed),
        AtMost { signed } | AtLeast { signed } => 1 - u8::from(signed),
        Comparison::Equal => 4,
    };
    match (fact, other) {
        (Fact::Holds(a, first, b), Fact::Holds(c, second, d)) => {
            (a, b) == (c, d) && rank(*first) > rank(*second)
        }
        (Fact::Advances(a, first), Fact::Advances(b, second)) => {
            a == b && rank(*first) > rank(*second)
        }
        _ => false,
    }
}

fn function_of<'a>(program: Program<'a>, key: Option<&LoopKey>) -> &'a Function {
    key.into_iter().flat_map(|key| &key.calls).fold(program.function(), |caller, &call| {
        caller.instruction(call).called_function().map_or(caller, |id| program.module.function(id))
    })
}

struct Namer<'a> {
    programs: [Program<'a>; 2],
    functions: [&'a Function; 2],
}

impl Namer<'_> {
    fn fact(&self, fact: &Fact) -> String {
        match fact {
            Fact::Defines { variable, value } => format!(
                "{} = {}",
                self.words(&Expr::Variable(Side::Source, *variable)),
                self.words(value)
            ),
            Fact::Stores { access, value, .. } => {
                format!("{} = {}", self.place(*access), self.words(value))
            }
            Fact::Fills { count } => {
                format!("the source has written {} + 1 elements in a row", self.words(count))
            }
            Fact::Holds(left, order, right) => {
                format!("{} {} {}", self.words(left), sign(*order), self.words(right))
            }
            Fact::IsNotPoison(of) => format!("{} is not poison", self.words(of)),
            Fact::Advances(of, order) => {
                format!("{} {} its next value", self.words(of), sign(*order))
            }
        }
    }

    fn marked(name: &str, side: Side) -> String {
        let mark = if side == Side::Source { "₁" } else { "₂" };
        format!("{name}{}", if name.starts_with('%') { mark } else { "" })
    }

    fn place(&self, access: InstructionId) -> String {
        let pointer = self.functions[0].instruction(access).operands.last().cloned();
        pointer.map_or_else(String::new, |pointer| {
            format!("*{}", self.words(&Expr::Outer(Side::Source, pointer)))
        })
    }

    fn words(&self, expression: &Expr) -> String {
        let inner = |part: &Expr| match part {
            Expr::Binary(..) => format!("({})", self.words(part)),
            _ => self.words(part),
        };
        match expression {
            Expr::Variable(side, id) => {
                let instruction = self.functions[*side as usize].instruction(*id);
                let is_slot = matches!(instruction.opcode, lockstep_ir::Opcode::Alloca { .. });
                format!(
                    "{}{}",
                    if is_slot { "*" } else { "" },
                    Self::marked(&instruction.name, *side)
                )
            }
            Expr::Outer(side, operand) => Self::marked(
                &self.programs[*side as usize]
                    .module
                    .display_value(self.functions[*side as usize], operand),
                *side,
            ),
            Expr::Loaded(access) => self.place(*access),
            Expr::Entry(of) => format!("first({})", self.words(of)),
            Expr::Constant { value, .. } => value.to_string(),
            Expr::Lane(of, lane) => format!("{}[{lane}]", inner(of)),
            Expr::Binary(operator, left, right) => {
                format!("{} {} {}", inner(left), operator_words(*operator).0, inner(right))
            }
            Expr::Reduce(operator, parts) => {
                format!(
                    "{}({})",
                    operator_words(*operator).1,
                    parts.iter().map(|it| self.words(it)).collect::<Vec<_>>().join(", ")
                )
            }
            Expr::Resize { of, width, signed } => {
                format!("{}{width}({})", if *signed { "i" } else { "u" }, self.words(of))
            }
            Expr::Narrow { of, .. } => self.words(of),
            Expr::Popcount(of) => format!("popcount({})", self.words(of)),
        }
    }
}

fn sign(order: Comparison) -> String {
    let (sign, signed) = match order {
        Comparison::Equal => return "=".to_owned(),
        Comparison::Less { signed } => ('<', signed),
        Comparison::AtMost { signed } => ('≤', signed),
        Comparison::Greater { signed } => ('>', signed),
        Comparison::AtLeast { signed } => ('≥', signed),
    };
    format!("{sign}{}", if signed { 'ₛ' } else { 'ᵤ' })
}

/// Between two values, and before a list.
fn operator_words(operator: Operator) -> (&'static str, &'static str) {
    match operator {
        Operator::Add => ("+", "sum"),
        Operator::Sub => ("−", "difference"),
        Operator::Mul => ("×", "product"),
        Operator::And => ("&", "and"),
        Operator::Or => ("|", "or"),
        Operator::Xor => ("^", "xor"),
        Operator::Min { signed } => [("umin", "umin"), ("smin", "smin")][usize::from(signed)],
        Operator::Max { signed } => [("umax", "umax"), ("smax", "smax")][usize::from(signed)],
    }
}
