//! Every way in which a function can end on one input.
//!
//! A value is the set of all that a use of it may see. Uses choose independently, so operations on sets are exact.

use super::ops::{Lane, evaluate};
use lockstep_ir::{
    BlockId, Constant, Function, Instruction, Intrinsic, Opcode, Operand, Type, Value,
    ValueAttributes,
};

/// Bit n stands for the number n.
pub type Set = u32;
pub const POISON: Set = 1 << 16;
const MOST_BLOCKS: u32 = 60;
const MOST_RUNS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Returns(Set),
    Undefined,
    /// It ran for too long, or met something that is not known here.
    Unknown,
}

/// The set of all numbers of a type of up to four bits.
pub fn undef(ty: &Type) -> Option<Set> {
    if let Type::Int(width @ ..=4) = ty { Some((1 << (1 << width)) - 1) } else { None }
}

pub fn members(set: Set) -> impl Iterator<Item = Set> + Clone {
    std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| 1 << rest.trailing_zeros())
}

/// The endings under every choice of each `freeze`, and how often some run visits one block at most.
pub fn endings(function: &Function, arguments: &[Set]) -> (Vec<Ending>, u32) {
    let (mut endings, mut most_visits, mut choices) = (Vec::new(), 0, Vec::new());
    for _ in 0..MOST_RUNS {
        let mut run = Run {
            function,
            arguments: arguments.to_vec(),
            values: vec![[0; 2]; function.instructions.len()],
            visits: vec![0; function.blocks.len()],
            choices: &mut choices,
            chosen: 0,
        };
        let Err(ending) = run.until_the_end();
        most_visits = run.visits.into_iter().fold(most_visits, u32::max);
        if !endings.contains(&ending) {
            endings.push(ending);
        }
        while choices.pop_if(|left| left.is_power_of_two()).is_some() {}
        match choices.last_mut() {
            Some(left) => *left &= *left - 1,
            None => return (endings, most_visits),
        }
    }
    endings.push(Ending::Unknown);
    (endings, most_visits)
}

struct Run<'a> {
    function: &'a Function,
    arguments: Vec<Set>,
    /// For each instruction its result, or the two members of it.
    values: Vec<[Set; 2]>,
    visits: Vec<u32>,
    /// For each `freeze` so far, the numbers that are still to be tried. This run takes the least.
    choices: &'a mut Vec<Set>,
    chosen: usize,
}

/// The one number of a set. Anything else is undefined behaviour where this is asked.
fn only(set: Set) -> Result<u32, Ending> {
    if set.is_power_of_two() && set != POISON { Ok(set.ilog2()) } else { Err(Ending::Undefined) }
}

fn constrained(set: Set, attributes: &ValueAttributes) -> Result<Set, Ending> {
    let fits = |one: Set| attributes.ranges.iter().all(|range| range.contains(&one.ilog2().into()));
    let set = members(set).fold(0, |all, one| all | if fits(one) { one } else { POISON });
    match attributes {
        ValueAttributes { returned: true, .. } => Err(Ending::Unknown),
        ValueAttributes { noundef: true, .. } => only(set).map(|_| set),
        _ => Ok(set),
    }
}

impl Run<'_> {
    fn until_the_end(&mut self) -> Result<std::convert::Infallible, Ending> {
        let (function, attributes) = (self.function, &self.function.attributes);
        if attributes.function.noreturn || attributes.function.speculatable {
            return Err(Ending::Unknown);
        }
        for (argument, attributes) in self.arguments.iter_mut().zip(&attributes.parameters) {
            *argument = constrained(*argument, attributes)?;
        }
        let (mut previous, mut block) = (Function::ENTRY, Function::ENTRY);
        for _ in 0..MOST_BLOCKS {
            self.visits[block.index()] += 1;
            let (_, body) = function.block(block).instructions.split_last().expect("a terminator");
            let before = self.values.clone();
            for id in body {
                let instruction = function.instruction(*id);
                self.values[id.index()] = match &instruction.opcode {
                    Opcode::Phi { incoming } => {
                        let edge = incoming.iter().position(|from| *from == previous);
                        self.both(&instruction.operands[edge.expect("an edge")], &before)?
                    }
                    _ => self.execute(instruction)?,
                };
            }
            (previous, block) = (block, self.successor(function.terminator(block))?);
        }
        Err(Ending::Unknown)
    }

    fn both(&self, operand: &Operand, values: &[[Set; 2]]) -> Result<[Set; 2], Ending> {
        let set = match (&operand.value, undef(&operand.ty)) {
            (Value::Instruction(id), _) => return Ok(values[id.index()]),
            (Value::Argument(position), _) => Some(self.arguments[*position as usize]),
            (_, None) => None,
            (Value::Constant(Constant::Undef), all) => all,
            (Value::Constant(Constant::Poison), _) => Some(POISON),
            _ => operand.as_u64().map(|number| 1 << number),
        };
        set.map(|set| [set, 0]).ok_or(Ending::Unknown)
    }

    fn set(&self, operand: &Operand) -> Result<Set, Ending> {
        undef(&operand.ty).ok_or(Ending::Unknown)?;
        Ok(self.both(operand, &self.values)?[0])
    }

    fn successor(&self, terminator: &Instruction) -> Result<BlockId, Ending> {
        let operand = || self.set(terminator.operands.first().ok_or(Ending::Unknown)?);
        match &terminator.opcode {
            Opcode::Jump(target) => Ok(*target),
            Opcode::Branch { if_true, if_false } => {
                Ok(if only(operand()?)? == 1 { *if_true } else { *if_false })
            }
            Opcode::Switch { default, cases } => {
                let number = only(operand()?)?.into();
                Ok(cases.iter().find(|case| case.0 == number).map_or(*default, |case| case.1))
            }
            Opcode::Ret => {
                Err(Ending::Returns(constrained(operand()?, &self.function.attributes.result)?))
            }
            Opcode::Unreachable => Err(Ending::Undefined),
            _ => Err(Ending::Unknown),
        }
    }

    fn execute(&mut self, instruction: &Instruction) -> Result<[Set; 2], Ending> {
        if let Opcode::ExtractValue { path } = &instruction.opcode {
            return Ok([self.both(&instruction.operands[0], &self.values)?[path[0] as usize], 0]);
        }
        let call = instruction.opcode.call();
        let operands = if call.is_some() { instruction.arguments() } else { &instruction.operands };
        let mut sets = operands.iter().map(|it| self.set(it)).collect::<Result<Vec<_>, _>>()?;
        if sets.is_empty() || sets.len() > 3 {
            return Err(Ending::Unknown);
        }
        let Some(call) = call else {
            let set = match instruction.opcode {
                Opcode::Freeze => self.freeze(sets[0], &instruction.ty),
                _ => image(instruction, &sets, &instruction.ty, 0)?,
            };
            return Ok([set, 0]);
        };
        if call.attributes.function.noreturn || !call.bundles.is_empty() {
            return Err(Ending::Unknown);
        }
        for (set, attributes) in sets.iter_mut().zip(&call.attributes.parameters) {
            *set = constrained(*set, attributes)?;
        }
        if call.intrinsic == Some(Intrinsic::Assume) {
            return if only(sets[0])? == 1 { Ok([0; 2]) } else { Err(Ending::Undefined) };
        }
        let member = |index: u32| {
            let ty = instruction.ty.member(index.into()).unwrap_or(&instruction.ty);
            constrained(image(instruction, &sets, ty, index)?, &call.attributes.result)
        };
        Ok([member(0)?, if instruction.ty.is_aggregate() { member(1)? } else { 0 }])
    }

    fn freeze(&mut self, set: Set, ty: &Type) -> Set {
        if self.chosen == self.choices.len() {
            self.choices.push(undef(ty).filter(|_| set & POISON != 0).unwrap_or(set));
        }
        self.chosen += 1;
        1 << self.choices[self.chosen - 1].trailing_zeros()
    }
}

/// All that the instruction gives on members of these sets.
fn image(instruction: &Instruction, sets: &[Set], ty: &Type, member: u32) -> Result<Set, Ending> {
    let largest = undef(ty).ok_or(Ending::Unknown)?.ilog2() as i32;
    let number = |one: Set| (one != POISON).then(|| one.ilog2() as i32);
    let [first, second, third] = [0, 1, 2].map(|at| members(sets.get(at).copied().unwrap_or(1)));
    let mut result = 0;
    for a in first {
        for b in second.clone() {
            for c in third.clone() {
                result |= match evaluate(instruction, &[a, b, c].map(number), member) {
                    Some(Lane::Number(number)) => 1 << (number & largest),
                    Some(Lane::Poison) => POISON,
                    Some(Lane::Undefined) => return Err(Ending::Undefined),
                    None => return Err(Ending::Unknown),
                };
            }
        }
    }
    Ok(result)
}
