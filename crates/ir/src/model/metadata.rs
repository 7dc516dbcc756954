//! Metadata as written, and what it means for an instruction.

use std::sync::Arc;

use crate::{DebugRecordKind, FunctionId, InstructionId, IntRange, MetadataId, Operand};

/// What an instruction's attachments mean. One without a field is in `other`, unless it is known to have no meaning for behaviour.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InstructionMetadata {
    /// The result lies in one of these ranges.
    pub range: Option<Vec<IntRange>>,
    pub nonnull: bool,
    pub noundef: bool,
    pub align: Option<u64>,
    /// In bytes; 0 if absent.
    pub dereferenceable: u64,
    /// In bytes; 0 if absent.
    pub dereferenceable_or_null: u64,
    /// The excluded classes, as the mask of `llvm.is.fpclass`; 0 if absent.
    pub nofpclass: u16,
    pub invariant_load: bool,
    /// The allowed error in ULPs, as the bits of an `f32`.
    pub fpmath: Option<u32>,
    /// On a terminator: its `!llvm.loop` has `llvm.loop.mustprogress`.
    pub loop_mustprogress: bool,
    /// On a terminator: its `!llvm.loop` has `llvm.loop.parallel_accesses`, which gives access groups their meaning.
    pub loop_is_parallel: bool,
    /// On a call: the callee is one of these. Empty if absent.
    pub callees: Vec<FunctionId>,
    pub tbaa: Option<TbaaTag>,
    /// The offset, size and tag of each field in a `!tbaa.struct`, which is in `other` too.
    pub tbaa_fields: Vec<(u64, u64, TbaaTag)>,
    pub alias_scopes: Vec<AliasScope>,
    pub noalias_scopes: Vec<AliasScope>,
    /// Names without the `!`.
    pub other: Vec<String>,
}

/// A `!tbaa` access tag. Tags compare by structure, across modules too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TbaaTag {
    pub base: Arc<TbaaType>,
    pub access: Arc<TbaaType>,
    pub offset: u64,
    /// The memory never changes.
    pub immutable: bool,
}

/// A TBAA type. A root has no members, a scalar has its parent at offset 0, and a struct has its fields by rising offset.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TbaaType {
    pub name: Arc<[u8]>,
    pub members: Vec<(u64, Arc<TbaaType>)>,
}

/// An alias scope. Scopes compare by `ordinals`, so across modules too.
#[derive(Clone, Copy, Debug, Eq)]
pub struct AliasScope {
    pub scope: MetadataId,
    pub domain: MetadataId,
    /// The scope and its domain, each numbered in the order in which the function's attachments first mention them.
    pub ordinals: (u32, u32),
}

impl PartialEq for AliasScope {
    fn eq(&self, other: &Self) -> bool {
        self.ordinals == other.ordinals
    }
}

/// `!name !node` on an instruction, function or global.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// Without the `!`.
    pub name: Arc<str>,
    pub node: MetadataId,
}

/// A member of a node, or a `metadata` argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Metadata {
    Null,
    String(Arc<[u8]>),
    Node(MetadataId),
    Value(Box<Operand>),
    /// `!DIArgList(...)`.
    Arguments(Vec<Operand>),
    /// A number, word or set of flags in a specialised node, as written.
    Literal(Arc<str>),
}

/// A tuple `!{...}` or a specialised node such as `!DILocation(...)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MetadataNode {
    pub distinct: bool,
    /// Such as `DILocation`; `None` for a tuple.
    pub kind: Option<Arc<str>>,
    /// Each with its label, if it has one.
    pub members: Vec<(Option<Arc<str>>, Metadata)>,
}

impl MetadataNode {
    /// The member with this label.
    pub fn field(&self, label: &str) -> Option<&Metadata> {
        self.members
            .iter()
            .find(|member| member.0.as_deref() == Some(label))
            .map(|member| &member.1)
    }

    /// The member at this position.
    pub fn get(&self, index: usize) -> Option<&Metadata> {
        self.members.get(index).map(|member| &member.1)
    }
}

/// `#dbg_value(...)` and its kin. Calls of `llvm.dbg.*` become records too, so they are never instructions.
#[derive(Clone, Debug)]
pub struct DebugRecord {
    pub kind: DebugRecordKind,
    /// The instruction that it stands before.
    pub before: InstructionId,
    /// As written: the value, the variable, the expression and so on.
    pub arguments: Vec<Metadata>,
}

impl DebugRecord {
    /// The value or address that it gives to its variable, if that is one plain operand.
    pub fn operand(&self) -> Option<&Operand> {
        if let Metadata::Value(operand) = self.arguments.first()? { Some(operand) } else { None }
    }
}
