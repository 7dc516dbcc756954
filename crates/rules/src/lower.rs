//! A rule at one typing as ordinary IR.

use crate::rule::{Id, Node, Op, Rule};
use crate::typing::Typing;
use lockstep_ir::{FloatKind, Intrinsic, Type, spell_name};
use num_bigint::BigInt;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};
use rustc_hash::{FxHashMap, FxHashSet};

/// Where the precondition goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The source assumes it. That also rules out poison in what it speaks of.
    Assumed,
    /// The target assumes it, for a check in reverse.
    AssumedInTarget,
    /// The target applies the rule where the precondition may hold, and keeps the source elsewhere. An analysis may say
    /// anything of poison, which this covers, but it says nothing of undef, so no input may be undef here.
    Guarded,
    /// The source assumes it, and the target is poison, to learn whether the source ever gives a value.
    AgainstPoison,
}

/// `@src` and `@tgt` for one of the values that a rule compares.
pub struct Lowered {
    /// The name of that value in the rule.
    pub subject: String,
    /// For each value that the user can recognise, its name here and in the rule.
    pub names: Vec<(String, String)>,
    pieces: Vec<Piece>,
}

/// A line of IR, and the line of the rule that it stands for.
struct Piece(u32, String);

impl Lowered {
    /// The module laid out so that each instruction is on its line in the rule's file, and so is every line in a report.
    pub fn on_own_lines(&self) -> String {
        let (mut text, mut line) = (String::new(), 1);
        for Piece(wanted, piece) in &self.pieces {
            text.extend(std::iter::repeat_n('\n', wanted.saturating_sub(line) as usize));
            line = line.max(*wanted);
            text += piece.trim_start();
            text.push(' ');
        }
        text
    }

    /// The module laid out for a person.
    pub fn readable(&self) -> String {
        let lines = self.pieces.iter().map(|Piece(_, piece)| match piece.as_str() {
            "}" => "}\n\n".into(),
            _ => format!("{piece}\n"),
        });
        lines.collect::<String>().trim_end().to_owned() + "\n"
    }
}

impl Rule {
    /// Whether [`Form::Guarded`] can show something that [`Form::Assumed`] does not.
    pub fn may_notice_poison(&self) -> bool {
        let target = self.needed(self.target.iter().copied());
        let has_effect =
            (0..self.nodes.len()).any(|id| target[id] && self.nodes[id].op.has_effect());
        let noticed = (0..self.nodes.len()).filter(|&id| self.nodes[id].op == Op::Noticed);
        let spoken_of = self.needed(noticed);
        // Poison that is sure to reach each compared value of the source leaves the target nothing to keep but its effects.
        let reaches_all = self.compared.iter().map(|&(source, _)| self.poisoned_by(source));
        let reaches_all: Vec<Vec<bool>> = reaches_all.collect();
        (0..self.nodes.len()).any(|id| {
            let node = &self.nodes[id];
            let can_be_poison =
                matches!(node.op, Op::Input | Op::Poison) || self.source.contains(&id);
            spoken_of[id] && can_be_poison && (has_effect || reaches_all.iter().any(|by| !by[id]))
        })
    }

    /// Whether the precondition says something of a value that is not a constant.
    pub fn speaks_of_values(&self) -> bool {
        self.nodes.iter().any(|node| node.op == Op::Noticed)
    }

    pub fn has_calls(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.op, Op::Call { .. }))
    }

    /// For each node, whether `value` is certain to be poison if that is.
    fn poisoned_by(&self, value: Id) -> Vec<bool> {
        let mut by = vec![false; self.nodes.len()];
        by[value] = true;
        for (id, node) in self.nodes.iter().enumerate().rev() {
            let strict = match node.op {
                _ if !by[id] || !self.types.is_scalar_int(node.ty) => 0,
                Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::Copy | Op::Resize => usize::MAX,
                Op::Select => 1,
                _ => 0,
            };
            node.operands.iter().take(strict).for_each(|&operand| by[operand] = true);
        }
        by
    }

    /// One module for each value that is compared, the root first.
    pub fn lower(&self, typing: &Typing, form: Form) -> Vec<Lowered> {
        self.compared.iter().map(|&pair| self.lower_value(typing, form, pair)).collect()
    }

    fn lower_value(&self, typing: &Typing, form: Form, (before, after): (Id, Id)) -> Lowered {
        let mut writer = Writer::new(self, typing);
        let (source, target) = (self.source.iter().copied(), self.target.iter().copied());
        writer.begin("src", before, self.places.first_line);
        writer.body(source.clone(), matches!(form, Form::Assumed | Form::AgainstPoison));
        writer.ret(before);
        writer.push(0, "}".into());
        writer.begin("tgt", before, self.places.arrow_line);
        match (form, self.precondition) {
            (Form::Guarded, Some(condition)) => {
                writer.freezes_what_is_noticed = true;
                writer.emit(source.chain([condition]));
                let [apply, keep] = ["apply", "keep"].map(|label| writer.fresh(label));
                writer.instruction(
                    0,
                    format!("br {}, label {apply}, label {keep}", writer.typed(condition)),
                );
                writer.push(0, format!("{}:", &keep[1..]));
                writer.ret(before);
                writer.push(0, format!("{}:", &apply[1..]));
                writer.emit(target);
            }
            (Form::AgainstPoison, _) => writer.values[after] = Some("poison".into()),
            _ => writer.body(target, form == Form::AssumedInTarget),
        }
        writer.ret(after);
        writer.push(0, "}".into());
        let Writer { mut pieces, declarations, names, .. } = writer;
        pieces.extend(declarations.into_iter().map(|text| Piece(0, text)));
        Lowered { subject: self.nodes[before].name.clone(), names, pieces }
    }

    /// Instructions that assume the precondition, with `arguments` for the rule's variables and none of the `taken` names.
    pub(crate) fn assumption(
        &self,
        typing: &Typing,
        arguments: &dyn Fn(&str) -> String,
        taken: FxHashSet<String>,
    ) -> (Vec<String>, Vec<String>) {
        let mut writer = Writer::new(self, typing);
        (writer.taken, writer.stem) = (taken, "pre");
        for id in self.variables() {
            writer.values[id] = Some(arguments(&self.nodes[id].name));
        }
        writer.assume();
        (writer.pieces.into_iter().map(|piece| piece.1).collect(), writer.declarations)
    }
}

struct Writer<'r> {
    rule: &'r Rule,
    typing: &'r Typing,
    pieces: Vec<Piece>,
    declarations: Vec<String>,
    names: Vec<(String, String)>,
    /// How each node that the current function has is written as an operand.
    values: Vec<Option<String>>,
    taken: FxHashSet<String>,
    /// How many names have been made of each stem.
    tries: FxHashMap<String, u32>,
    /// What the names of values that the rule does not name start with.
    stem: &'static str,
    is_target: bool,
    freezes_what_is_noticed: bool,
}

impl<'r> Writer<'r> {
    fn new(rule: &'r Rule, typing: &'r Typing) -> Self {
        Self {
            rule,
            typing,
            pieces: Vec::new(),
            declarations: Vec::new(),
            names: Vec::new(),
            values: vec![None; rule.nodes.len()],
            taken: FxHashSet::default(),
            tries: FxHashMap::default(),
            stem: "c",
            is_target: false,
            freezes_what_is_noticed: false,
        }
    }

    fn push(&mut self, line: u32, text: String) {
        self.pieces.push(Piece(line, text));
    }

    fn instruction(&mut self, line: u32, text: String) {
        self.push(line, format!("  {text}"));
    }

    fn ty(&self, id: Id) -> Type {
        self.typing.of(&self.rule.types, self.rule.nodes[id].ty)
    }

    fn value(&self, id: Id) -> &str {
        self.values[id].as_deref().unwrap_or_default()
    }

    fn typed(&self, id: Id) -> String {
        format!("{} {}", self.ty(id), self.value(id))
    }

    fn list(&self, ids: &[Id]) -> String {
        ids.iter().map(|&id| self.typed(id)).collect::<Vec<_>>().join(", ")
    }

    fn fresh(&mut self, stem: &str) -> String {
        let tries = self.tries.entry(stem.into()).or_default();
        loop {
            let name = if *tries == 0 { local(stem) } else { local(&format!("{stem}.{tries}")) };
            *tries += 1;
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }

    /// The user's own name where it is free, which it is not for the target's copy of a value that it defines again.
    fn name(&mut self, id: Id) -> String {
        let node = &self.rule.nodes[id];
        let is_shadowed = self.is_target
            && self.rule.source.contains(&id)
            && self.rule.target.iter().any(|&other| self.rule.nodes[other].name == node.name);
        let name = match node.name.strip_prefix('%') {
            Some(name) if is_shadowed => self.fresh(&format!("{name}.src")),
            Some(name) => local(name),
            None if node.op == Op::Symbol => self.fresh(&node.name),
            None => self.fresh(self.stem),
        };
        if !node.name.is_empty() {
            let shown = if is_shadowed { name.clone() } else { node.name.clone() };
            self.names.push((name.clone(), shown));
        }
        name
    }

    fn begin(&mut self, function: &str, result: Id, line: u32) {
        let rule = self.rule;
        self.is_target = !self.pieces.is_empty();
        self.stem = if self.is_target { "k" } else { "c" };
        self.values.fill(None);
        self.tries.clear();
        let written = rule.nodes.iter().filter_map(|node| node.name.strip_prefix('%'));
        self.taken = written.map(local).collect();
        let mut parameters = Vec::new();
        for id in rule.variables() {
            let name = self.name(id);
            let attribute = if rule.nodes[id].op == Op::Symbol { " noundef" } else { "" };
            parameters.push(format!("{}{attribute} {name}", self.ty(id)));
            self.values[id] = Some(name);
        }
        let header =
            format!("define {} @{function}({}) {{", self.ty(result), parameters.join(", "));
        self.push(line, header);
    }

    /// Each part of the assumption comes as early as it can, since a call before it might never return.
    fn body(&mut self, statements: impl Iterator<Item = Id>, assumes: bool) {
        let needed = self.rule.needed(self.rule.precondition);
        let is_early = !self.rule.source.iter().any(|&id| needed[id]);
        if assumes && is_early {
            self.assume();
        }
        let mut pending = if assumes && !is_early && self.rule.has_calls() {
            self.conjuncts()
        } else {
            Vec::new()
        };
        for statement in statements {
            let (rule, values) = (self.rule, &self.values);
            let is_ready = |part: &mut Id| {
                let needed = rule.needed([*part]);
                rule.source.iter().all(|&id| !needed[id] || values[id].is_some())
            };
            let ready: Vec<Id> = pending.extract_if(.., is_ready).collect();
            ready.into_iter().for_each(|part| self.assume_part(part));
            self.emit([statement]);
        }
        if assumes && !is_early {
            self.assume();
        }
    }

    fn conjuncts(&self) -> Vec<Id> {
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(self.rule.precondition));
        while let Some(id) = pending.pop() {
            match &self.rule.nodes[id] {
                Node { op: Op::Binary(lockstep_ir::BinaryOp::And), operands, .. }
                    if !self.rule.source.contains(&id) =>
                {
                    pending.extend(operands)
                }
                _ => found.push(id),
            }
        }
        found
    }

    fn assume(&mut self) {
        self.rule.precondition.into_iter().for_each(|it| self.assume_part(it));
    }

    fn assume_part(&mut self, condition: Id) {
        let stem = std::mem::replace(&mut self.stem, "pre");
        self.emit([condition]);
        self.stem = stem;
        if self.value(condition) != "true" {
            let call = self.call(&Type::Void, "llvm.assume", &[condition], None);
            self.instruction(0, call);
        }
    }

    fn ret(&mut self, id: Id) {
        if self.values[id].is_none() {
            self.emit([id]);
        }
        let value = if self.ty(id) == Type::Void { "void".into() } else { self.typed(id) };

        self.instruction(self.rule.nodes[id].line, format!("ret {value}"));
    }

    fn emit(&mut self, roots: impl IntoIterator<Item = Id>) {
        for (id, is_needed) in self.rule.needed(roots).into_iter().enumerate() {
            if !is_needed || self.values[id].is_some() {
                continue;
            }
            let node = &self.rule.nodes[id];
            self.values[id] = Some(match self.spell(id, node) {
                Spelling::Operand(text) => text,
                Spelling::Instruction(text) if self.ty(id) == Type::Void => {
                    self.instruction(node.line, text);
                    String::new()
                }
                Spelling::Instruction(text) => {
                    let name = self.name(id);
                    self.instruction(node.line, format!("{name} = {text}"));
                    name
                }
            });
        }
    }

    fn spell(&mut self, id: Id, node: &Node) -> Spelling {
        let (ty, operands) = (self.ty(id), &node.operands[..]);
        let flags: String = node.flags.iter().map(|flag| format!(" {}", flag.word)).collect();
        let pair =
            |this: &Self| format!("{}, {}", this.typed(operands[0]), this.value(operands[1]));
        let all = self.list(operands);
        let operand = |text: &str| Spelling::Operand(text.into());
        Spelling::Instruction(match &node.op {
            Op::Input | Op::Symbol | Op::Poison => return operand("poison"),
            Op::Undef => return operand("undef"),
            Op::Int(value) => return operand(&literal(&ty, &value.to_string(), value)),
            Op::Float(digits) => return operand(&literal(&ty, digits, &BigInt::ZERO)),
            Op::Width(of) => {
                let bits = self.typing.bits(&self.rule.types, *of);
                return operand(&literal(&ty, "", &bits.into()));
            }
            Op::Aggregate => {
                return operand(&match ty {
                    Type::Vector { .. } => format!("<{all}>"),
                    Type::Array { .. } => format!("[{all}]"),
                    _ => format!("{{ {all} }}"),
                });
            }
            Op::Noticed if self.freezes_what_is_noticed => format!("freeze {all}"),
            Op::Copy | Op::Noticed => return operand(self.value(operands[0])),
            Op::Resize => match self.ty(operands[0]).int_width().cmp(&ty.int_width()) {
                std::cmp::Ordering::Less => format!("zext {all} to {ty}"),
                std::cmp::Ordering::Equal => return operand(self.value(operands[0])),
                std::cmp::Ordering::Greater => format!("trunc {all} to {ty}"),
            },
            Op::Binary(op) => format!("{op}{flags} {}", pair(self)),
            Op::FloatBinary(op) => format!("{op}{flags} {}", pair(self)),
            Op::FNeg => format!("fneg{flags} {all}"),
            Op::Cast(op) => format!("{op}{flags} {all} to {ty}"),
            Op::ICmp(predicate) => format!("icmp{flags} {predicate} {}", pair(self)),
            Op::FCmp(predicate) => format!("fcmp{flags} {predicate} {}", pair(self)),
            Op::Select => format!("select{flags} {all}"),
            Op::Freeze => format!("freeze {all}"),
            Op::ExtractElement => format!("extractelement {all}"),
            Op::InsertElement => format!("insertelement {all}"),
            Op::ExtractValue(index) => format!("extractvalue {all}, {index}"),
            Op::InsertValue(index) => format!("insertvalue {all}, {index}"),
            Op::Shuffle(mask) => {
                let lane =
                    |lane: &Option<u32>| lane.map_or("i32 poison".into(), |n| format!("i32 {n}"));
                let lanes: Vec<String> = mask.iter().map(lane).collect();
                format!("shufflevector {all}, <{} x i32> <{}>", mask.len(), lanes.join(", "))
            }
            Op::Assume => self.call(&ty, "llvm.assume", operands, None),
            Op::Call { callee, attributes } => {
                let call = self.call(&ty, callee, operands, None);
                format!("call{flags}{} {attributes}", &call["call".len()..])
            }
            Op::Intrinsic { which, name, immediate } => {
                use Intrinsic::{Abs, Ctlz, Cttz, SCmp, UCmp};
                let result = if matches!(which, SCmp | UCmp) { suffix(&ty) } else { String::new() };
                let callee = format!("llvm.{name}{result}{}", suffix(&self.ty(operands[0])));
                let immediate = immediate.map(|value| match which {
                    Abs | Ctlz | Cttz => ("i1", (value != 0).to_string()),
                    _ => ("i32", value.to_string()),
                });
                let call = self.call(&ty, &callee, operands, immediate);
                format!("call{flags}{}", &call["call".len()..])
            }
        })
    }

    /// Declares the callee too.
    fn call(
        &mut self,
        ty: &Type,
        callee: &str,
        operands: &[Id],
        last: Option<(&str, String)>,
    ) -> String {
        let mut types: Vec<String> = operands.iter().map(|&id| self.ty(id).to_string()).collect();
        let mut arguments = self.list(operands);
        if let Some((ty, value)) = last {
            types.push(ty.into());
            arguments += &format!(", {ty} {value}");
        }
        let declaration = format!("declare {ty} @{callee}({})", types.join(", "));
        if !self.declarations.contains(&declaration) {
            self.declarations.push(declaration);
        }
        format!("call {ty} @{callee}({arguments})")
    }
}

enum Spelling {
    Operand(String),
    Instruction(String),
}

fn local(name: &str) -> String {
    match name.starts_with(|c: char| c.is_ascii_digit()) {
        true => format!("%\"{name}\""),
        false => format!("%{}", spell_name(name)),
    }
}

/// How an intrinsic's name mentions a type.
fn suffix(ty: &Type) -> String {
    let lanes = if let Type::Vector { len, .. } = ty { format!("v{len}") } else { String::new() };
    match ty.float_kind() {
        Some(FloatKind::BFloat) => format!(".{lanes}bf16"),
        Some(kind) => format!(".{lanes}f{}", kind.bits()),
        None => format!(".{lanes}{}", ty.scalar()),
    }
}

/// `value` reduced to a signed number of this many bits.
pub(crate) fn wrapped(value: &BigInt, bits: u32) -> BigInt {
    let half = BigInt::from(1) << (bits - 1);
    ((value + &half) & ((&half << 1) - 1)) - half
}

/// `digits` for a float, and `value` for an integer.
fn literal(ty: &Type, digits: &str, value: &BigInt) -> String {
    fn nearest<F: Float>(digits: &str) -> F {
        digits.parse().unwrap_or(F::NAN)
    }
    match ty {
        Type::Vector { element, .. } => {
            format!("splat ({element} {})", literal(element, digits, value))
        }
        Type::Int(1) => value.bit(0).to_string(),
        Type::Int(bits) => wrapped(value, *bits).to_string(),
        Type::Float(FloatKind::Half) => format!("0xH{:04X}", nearest::<Half>(digits).to_bits()),
        Type::Float(FloatKind::BFloat) => format!("0xR{:04X}", nearest::<BFloat>(digits).to_bits()),
        Type::Float(FloatKind::Float) => {
            let widened: Double = nearest::<Single>(digits).convert(&mut false).value;
            format!("0x{:016X}", widened.to_bits())
        }
        Type::Float(FloatKind::Fp128) => {
            format!("0xL{:032X}", nearest::<Quad>(digits).to_bits().rotate_left(64))
        }
        _ => format!("0x{:016X}", nearest::<Double>(digits).to_bits()),
    }
}
