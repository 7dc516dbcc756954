//! An IR pair of one block each as the text of a rule.

use crate::lower::wrapped;
use crate::read::intrinsic_word;
use crate::scale::{Literal, Side};
use lockstep_ir::{
    Constant, Instruction, Intrinsic, Opcode, Operand, Type, Value, ValueAttributes,
};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The rule implies the pair at each width of its [`Scaling`](crate::Scaling) at which the rule makes its claim.
    Proof,
    /// The rule is for a person, and keeps each type and literal as it is.
    Reading,
}

/// What the source promises beyond its flags is dropped, which only asks more of the target. `None` if the target
/// promises more than its flags, or either side has something that a rule lacks.
pub fn lift(sides: [Side; 2], purpose: Purpose) -> Option<String> {
    let [source, target] = sides.map(|side| side.function());
    let is_plain = |attributes: &ValueAttributes, may_be_noundef: bool| {
        let noundef = attributes.noundef && !may_be_noundef;
        ValueAttributes { noundef, harmless: Vec::new(), ..attributes.clone() }
            == ValueAttributes::default()
    };
    let is_noundef =
        |index: usize| source.attributes.parameters.get(index).is_some_and(|found| found.noundef);
    let promises_nothing = |instruction: &Instruction| {
        let merged = sides[1].module.call_attributes(instruction);
        let own = instruction.opcode.call();
        merged
            .parameters
            .iter()
            .chain([&merged.result])
            .all(|attributes| is_plain(attributes, false))
            && !merged.function.noreturn
            && own.is_none_or(|call| *call.attributes.function == Default::default())
            && instruction.attachments.iter().all(|attachment| &*attachment.name == "dbg")
    };
    let (attributes, whole) = (&target.attributes, &target.attributes.function);
    let is_liftable = source.blocks.len() == 1
        && target.blocks.len() == 1
        && (**whole == Default::default()
            || (*whole == source.attributes.function && !whole.speculatable))
        && is_plain(&attributes.result, false)
        && attributes
            .parameters
            .iter()
            .enumerate()
            .all(|(index, found)| is_plain(found, is_noundef(index)))
        && target.instructions.iter().all(promises_nothing);
    if !is_liftable {
        return None;
    }
    let mut lifter = Lifter {
        purpose,
        taken: FxHashSet::default(),
        parameters: Vec::new(),
        results: Vec::new(),
        in_scope: Vec::new(),
        root: None,
        text: String::new(),
    };
    for (index, parameter) in source.parameters.iter().enumerate() {
        let is_constant = purpose == Purpose::Proof && is_noundef(index);
        let name = if is_constant { format!("C{index}") } else { lifter.fresh(&parameter.name) };
        lifter.parameters.push(name);
    }
    lifter.side(&source.instructions)?;
    lifter.text += "  =>\n";
    lifter.side(&target.instructions)?;
    Some(lifter.text)
}

struct Lifter {
    purpose: Purpose,
    taken: FxHashSet<String>,
    parameters: Vec<String>,
    /// The names of the current side's instructions.
    results: Vec<String>,
    /// Values that the rule has mentioned, whose width it can therefore ask for.
    in_scope: Vec<(String, u32)>,
    root: Option<String>,
    text: String,
}

impl Lifter {
    fn fresh(&mut self, name: &str) -> String {
        let plain: String =
            name.chars().filter(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.')).collect();
        let stem = if plain.starts_with(|c: char| !c.is_ascii_digit()) {
            format!("%{plain}")
        } else {
            format!("%v{plain}")
        };
        let mut names =
            [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}{number}")));
        names.find(|name| self.taken.insert(name.clone())).unwrap_or_default()
    }

    fn side(&mut self, instructions: &[Instruction]) -> Option<()> {
        let (last, body) = instructions.split_last()?;
        let (Opcode::Ret, [returned]) = (&last.opcode, last.operands()) else { return None };
        let is_root = |index: usize| {
            index + 1 == body.len()
                && matches!(returned.value, Value::Instruction(id) if id.index() == index)
        };
        self.results.clear();
        for (index, instruction) in body.iter().enumerate() {
            let right = self.instruction(instruction)?;
            let name = match &self.root {
                _ if instruction.ty == Type::Void => String::new(),
                Some(root) if is_root(index) => root.clone(),
                _ => self.fresh(&instruction.name),
            };
            self.text +=
                &if name.is_empty() { format!("{right}\n") } else { format!("{name} = {right}\n") };
            self.in_scope.extend(instruction.ty.int_width().map(|bits| (name.clone(), bits)));
            self.results.push(name);
        }
        if body.len().checked_sub(1).is_some_and(is_root) {
            self.root = self.results.pop();
        } else {
            let (root, value) = (
                self.root.clone().unwrap_or_else(|| self.fresh("r")),
                self.operands(last.operands())?,
            );
            self.text += &format!("{root} = {value}\n");
            self.root = Some(root);
        }
        Some(())
    }

    /// With a space after it, or nothing.
    fn ty(&self, ty: &Type) -> Option<String> {
        match ty {
            Type::Int(1) => Some("i1 ".into()),
            Type::Int(bits) if self.purpose == Purpose::Proof => Some(format!("T{bits} ")),
            Type::Int(_) => Some(format!("{ty} ")),
            Type::Struct(_) => Some(String::new()),
            _ => None,
        }
    }

    fn operands(&mut self, operands: &[Operand]) -> Option<String> {
        for operand in operands {
            if let (Value::Argument(index), Type::Int(bits)) = (&operand.value, &operand.ty) {
                self.in_scope.push((self.parameters[*index as usize].clone(), *bits));
            }
        }
        let mut texts = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            let is_implied = index > 0 && operand.ty == operands[index - 1].ty;
            let ty = if is_implied { String::new() } else { self.ty(&operand.ty)? };
            texts.push(ty + &self.value(operand)?);
        }
        Some(texts.join(", "))
    }

    fn value(&self, operand: &Operand) -> Option<String> {
        let (value, bits) = match (&operand.value, &operand.ty) {
            (Value::Argument(index), _) => return self.parameters.get(*index as usize).cloned(),
            (Value::Instruction(id), _) => return self.results.get(id.index()).cloned(),
            (Value::Constant(Constant::Undef), Type::Int(_)) => return Some("undef".into()),
            (Value::Constant(Constant::Poison), Type::Int(_)) => return Some("poison".into()),
            (Value::Constant(Constant::Int(value)), Type::Int(1)) => {
                return Some(value.bit(0).to_string());
            }
            (Value::Constant(Constant::Int(value)), Type::Int(bits)) => {
                (value.clone().into(), *bits)
            }
            _ => return None,
        };
        let last_index = || {
            let (name, _) = self.in_scope.iter().find(|(_, other)| *other == bits)?;
            Some(format!("(width({name}) - 1)"))
        };
        Some(match Literal::new(&value, bits) {
            _ if self.purpose == Purpose::Reading => wrapped(&value, bits).to_string(),
            Literal::Unit(value) | Literal::Other(value) => value.to_string(),
            Literal::LastIndex => last_index()?,
            Literal::Least => format!("(-1 << {})", last_index()?),
            Literal::Greatest => format!("~(-1 << {})", last_index()?),
        })
    }

    fn instruction(&mut self, instruction: &Instruction) -> Option<String> {
        let flags: String = instruction.flags.keywords().map(|flag| format!(" {flag}")).collect();
        let (word, operands) = (instruction.opcode.keyword(), instruction.operands());
        Some(match &instruction.opcode {
            Opcode::Binary(_) | Opcode::Select | Opcode::Freeze => {
                format!("{word}{flags} {}", self.operands(operands)?)
            }
            Opcode::ICmp(predicate) => {
                format!("icmp{flags} {predicate} {}", self.operands(operands)?)
            }
            Opcode::Cast(_) => {
                let (from, to) = (self.operands(operands)?, self.ty(&instruction.ty)?);
                format!("{word}{flags} {from} to {}", to.trim_end())
            }
            Opcode::ExtractValue { path } if path.len() == 1 => {
                format!("{word} {}, {}", self.operands(operands)?, path[0])
            }
            Opcode::Call(call) if call.bundles.is_empty() && call.convention.is_none() => {
                let arguments = self.operands(instruction.arguments())?;
                match call.intrinsic? {
                    Intrinsic::Assume => format!("assume({arguments})"),
                    Intrinsic::SCmp | Intrinsic::UCmp => {
                        format!(
                            "{} {}{arguments}",
                            intrinsic_word(call.intrinsic?)?,
                            self.ty(&instruction.ty)?
                        )
                    }
                    which => format!("{} {arguments}", intrinsic_word(which)?),
                }
            }
            _ => return None,
        })
    }
}
