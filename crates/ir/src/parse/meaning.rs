//! From an instruction's attachments to what they mean.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Parsed;
use super::harmless::is_harmless_metadata;
use crate::error::Fault;
use crate::{
    AliasScope, Attachment, Constant, FloatKind, FunctionId, Instruction, InstructionMetadata,
    IntRange, Metadata, MetadataId, MetadataNode, Opcode, Operand, TbaaTag, TbaaType, Type,
};

/// TBAA types are compared by structure, so their expanded size and depth are bounded. Larger ones stay unmodelled.
const MAX_TBAA_PARTS: u64 = 1 << 16;
const MAX_TBAA_DEPTH: u32 = 64;

#[derive(Clone)]
struct MeasuredType {
    ty: Arc<TbaaType>,
    parts: u64,
    depth: u32,
}

#[derive(Default)]
pub(super) struct MetadataReader {
    nothing: Arc<InstructionMetadata>,
    tbaa_types: FxHashMap<MetadataId, Option<MeasuredType>>,
    /// The scopes and domains of the current function.
    ordinals: FxHashMap<MetadataId, u32>,
}

fn operand(member: Option<&Metadata>) -> Option<&Operand> {
    if let Metadata::Value(operand) = member? { Some(operand) } else { None }
}

fn reference(member: Option<&Metadata>) -> Option<MetadataId> {
    if let Metadata::Node(id) = member? { Some(*id) } else { None }
}

/// The one member of a node, if it is an integer of this width.
fn sole_integer(node: &MetadataNode, bits: u32) -> Option<u64> {
    operand(node.get(0))
        .filter(|value| node.members.len() == 1 && value.ty == Type::Int(bits))?
        .as_u64()
}

fn ranges(node: &MetadataNode, ty: &Type) -> Option<Vec<IntRange>> {
    let bound = |index| {
        operand(node.get(index)).filter(|bound| bound.ty == *ty.scalar())?.as_int().cloned()
    };
    let range = |index| {
        Some(IntRange { start: bound(index)?, end: bound(index + 1)? })
            .filter(|range| range.start != range.end)
    };
    (0..node.members.len().max(1)).step_by(2).map(range).collect()
}

fn accuracy(node: &MetadataNode) -> Option<u32> {
    let value = operand(node.get(0)).filter(|value| value.ty == Type::Float(FloatKind::Float))?;
    let Constant::Float(bits) = value.as_constant()? else { return None };
    Some(*bits as u32).filter(|bits| (1..f32::INFINITY.to_bits()).contains(bits))
}

fn callees(node: &MetadataNode) -> Option<Vec<FunctionId>> {
    let function = |index| match operand(node.get(index))?.as_constant()? {
        Constant::Function(id) => Some(*id),
        _ => None,
    };
    (0..node.members.len().max(1)).map(function).collect()
}

fn has_property(nodes: &[MetadataNode], node: &MetadataNode, wanted: &[u8]) -> bool {
    let mut properties =
        node.members.iter().filter_map(|member| nodes[reference(Some(&member.1))?.index()].get(0));
    properties.any(|name| matches!(name, Metadata::String(name) if **name == *wanted))
}

impl MetadataReader {
    pub(super) fn start_function(&mut self) {
        self.ordinals.clear();
    }

    pub(super) fn nothing(&self) -> Arc<InstructionMetadata> {
        self.nothing.clone()
    }

    pub(super) fn read(
        &mut self,
        nodes: &[MetadataNode],
        instruction: &mut Instruction,
    ) -> Parsed<()> {
        let mut meaning = None;
        for attachment in instruction
            .attachments
            .iter()
            .filter(|attachment| !is_harmless_metadata(&attachment.name))
        {
            self.apply(nodes, attachment, instruction, meaning.get_or_insert_default()).ok_or_else(|| {
                let (name, opcode, ty) = (&attachment.name, instruction.opcode.keyword(), &instruction.ty);
                Fault::new(instruction.span, format!("this `!{name}` is malformed, or does not fit a `{opcode}` of type {ty:#}"))
            })?;
        }
        if let Some(meaning) = meaning {
            instruction.metadata = Arc::new(meaning);
        }
        Ok(())
    }

    /// `None` if the attachment is invalid.
    fn apply(
        &mut self,
        nodes: &[MetadataNode],
        attachment: &Attachment,
        instruction: &Instruction,
        to: &mut InstructionMetadata,
    ) -> Option<()> {
        let (node, ty) = (&nodes[attachment.node.index()], &instruction.ty);
        let is_load = matches!(instruction.opcode, Opcode::Load(_));
        let pointer = matches!(ty, Type::Ptr(_))
            && (is_load || instruction.opcode == Opcode::Cast(crate::CastOp::IntToPtr));
        let require = |condition: bool| condition.then_some(());
        match &*attachment.name {
            "range" => {
                to.range = Some(
                    ranges(node, ty).filter(|_| is_load || instruction.opcode.call().is_some())?,
                )
            }
            "nonnull" => {
                to.nonnull =
                    require(pointer && is_load && node.members.is_empty()).map(|()| true)?
            }
            "align" => {
                to.align = Some(
                    sole_integer(node, 64)
                        .filter(|align| pointer && is_load && align.is_power_of_two())?,
                )
            }
            "dereferenceable" => to.dereferenceable = sole_integer(node, 64).filter(|_| pointer)?,
            "dereferenceable_or_null" => {
                to.dereferenceable_or_null = sole_integer(node, 64).filter(|_| pointer)?
            }
            "nofpclass" if is_load && ty.float_kind().is_some() => {
                to.nofpclass =
                    sole_integer(node, 32).filter(|mask| (1..1024).contains(mask))? as u16;
            }
            "fpmath" if ty.float_kind().is_some() => to.fpmath = Some(accuracy(node)?),
            "noundef" if is_load => to.noundef = true,
            "invariant.load" if is_load => to.invariant_load = true,
            "callees" if let Some(functions) = callees(node) => to.callees = functions,
            "llvm.loop" => {
                to.loop_mustprogress = has_property(nodes, node, b"llvm.loop.mustprogress");
                to.loop_is_parallel = has_property(nodes, node, b"llvm.loop.parallel_accesses");
            }
            "alias.scope" => to.alias_scopes = self.scopes(nodes, node)?,
            "noalias" => to.noalias_scopes = self.scopes(nodes, node)?,
            "tbaa" if let Some(tag) = self.tbaa_tag(nodes, attachment.node) => to.tbaa = Some(tag),
            name => {
                to.other.push(name.into());
                for at in (0..node.members.len()).step_by(3).filter(|_| name == "tbaa.struct") {
                    let number = |at| operand(node.get(at))?.as_u64();
                    let mut field = || {
                        Some((
                            number(at)?,
                            number(at + 1)?,
                            self.tbaa_tag(nodes, reference(node.get(at + 2))?)?,
                        ))
                    };
                    to.tbaa_fields.extend(field());
                }
            }
        }
        Some(())
    }

    fn scopes(&mut self, nodes: &[MetadataNode], list: &MetadataNode) -> Option<Vec<AliasScope>> {
        let mut ordinal = |id| {
            let next = self.ordinals.len() as u32;
            *self.ordinals.entry(id).or_insert(next)
        };
        let read = |member: &(_, Metadata)| {
            let scope = reference(Some(&member.1))?;
            let domain = reference(nodes[scope.index()].get(1))?;
            Some(AliasScope { scope, domain, ordinals: (ordinal(scope), ordinal(domain)) })
        };
        list.members.iter().map(read).collect()
    }

    /// `!{base, access, offset, [immutable]}`, or a scalar type that stands for itself.
    fn tbaa_tag(&mut self, nodes: &[MetadataNode], id: MetadataId) -> Option<TbaaTag> {
        let node = &nodes[id.index()];
        let integer = |index| operand(node.get(index)).and_then(Operand::as_u64);
        let (base, access, offset, flag) = match reference(node.get(0)) {
            Some(base) => (base, reference(node.get(1))?, integer(2)?, integer(3)),
            None if integer(2).unwrap_or(0) == 0 => (id, id, 0, None),
            None => return None,
        };
        let (base, access) =
            (self.tbaa_type(nodes, base, 0)?.ty, self.tbaa_type(nodes, access, 0)?.ty);
        Some(TbaaTag { base, access, offset, immutable: flag.is_some_and(|flag| flag != 0) })
    }

    /// `!{name, (member, offset)*}`
    fn tbaa_type(
        &mut self,
        nodes: &[MetadataNode],
        id: MetadataId,
        level: u32,
    ) -> Option<MeasuredType> {
        if let Some(known) = self.tbaa_types.get(&id) {
            return known.clone();
        }
        // A cycle finds this entry, and it stays if the node is malformed.
        self.tbaa_types.insert(id, None);
        let node = &nodes[id.index()];
        let Some(Metadata::String(name)) = node.get(0).filter(|_| level < MAX_TBAA_DEPTH) else {
            return None;
        };
        let (mut members, mut parts, mut depth) = (Vec::new(), 1, 1);
        for index in (1..node.members.len()).step_by(2) {
            let member = self.tbaa_type(nodes, reference(node.get(index))?, level + 1)?;
            let offset =
                if node.members.len() == 2 { 0 } else { operand(node.get(index + 1))?.as_u64()? };
            (parts, depth) = (parts + member.parts, depth.max(member.depth + 1));
            members.push((offset, member.ty));
        }
        let measured =
            MeasuredType { ty: Arc::new(TbaaType { name: name.clone(), members }), parts, depth };
        let measured = (parts <= MAX_TBAA_PARTS && depth <= MAX_TBAA_DEPTH).then_some(measured);
        self.tbaa_types.insert(id, measured.clone());
        measured
    }
}
