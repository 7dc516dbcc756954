//! C's types, names and scopes, from debug information.

use std::borrow::Cow;

use lockstep_ir::{FloatKind, Function, Instruction, Metadata, MetadataId, Module, Type};

/// How many typedefs, qualifiers or scopes are looked through.
const LONGEST_CHAIN: usize = 256;
const MOST_LEAVES: usize = 512;

/// A node of debug information.
#[derive(Clone, Copy)]
pub(crate) struct Node<'m> {
    pub module: &'m Module,
    pub id: MetadataId,
}

impl<'m> Node<'m> {
    fn of(module: &'m Module, metadata: &Metadata) -> Option<Self> {
        if let Metadata::Node(id) = *metadata { Some(Self { module, id }) } else { None }
    }

    pub fn attached(module: &'m Module, attachments: &[lockstep_ir::Attachment]) -> Option<Self> {
        let found = attachments.iter().find(|attachment| &*attachment.name == "dbg")?;
        Some(Self { module, id: found.node })
    }

    pub fn child(self, label: &str) -> Option<Self> {
        Self::of(self.module, self.module.node(self.id).field(label)?)
    }

    /// The members of the tuple with this label. One that is `null` is `None`.
    fn list(self, label: &str) -> Vec<Option<Self>> {
        let members = self.child(label).into_iter().flat_map(|it| &self.module.node(it.id).members);
        members.map(|(_, member)| Self::of(self.module, member)).collect()
    }

    fn word(self, label: &str) -> &'m str {
        match self.module.node(self.id).field(label) {
            Some(Metadata::Literal(text)) => text,
            _ => "",
        }
    }

    pub fn number(self, label: &str) -> Option<u64> {
        self.word(label).parse().ok()
    }

    pub fn name(self) -> Option<Cow<'m, str>> {
        let Metadata::String(name) = self.module.node(self.id).field("name")? else { return None };
        Some(String::from_utf8_lossy(name))
    }

    pub fn is_global(self) -> bool {
        self.module.node(self.id).kind.as_deref() == Some("DIGlobalVariable")
    }

    /// The type of a variable.
    pub fn ty(self) -> CType<'m> {
        CType::new(self.child("type"))
    }

    /// The block that declares a variable. A `#line` starts none.
    pub fn block(self) -> Option<Self> {
        let scopes = std::iter::successors(self.child("scope"), |scope| scope.child("scope"));
        let kind = |it: &Self| self.module.node(it.id).kind.as_deref();
        scopes.take(LONGEST_CHAIN).find(|it| kind(it) != Some("DILexicalBlockFile"))
    }

    /// Whether this scope is `outer` or lies in it.
    pub fn is_within(self, outer: Self) -> bool {
        let scopes = std::iter::successors(Some(self), |scope| scope.child("scope"));
        scopes.take(LONGEST_CHAIN).any(|scope| scope.id == outer.id)
    }
}

/// The C line on which a function starts.
pub fn first_line(module: &Module, function: &Function) -> u32 {
    let line = Node::attached(module, &function.attachments).and_then(|it| it.number("line"));
    line.map_or(function.line, |line| line as u32)
}

/// Whether a function is defined in another file than the one that was compiled from standard input.
pub fn is_from_header(module: &Module, function: &Function) -> bool {
    let file = Node::attached(module, &function.attachments).and_then(|it| it.child("file"));
    let name = file.and_then(|it| module.node(it.id).field("filename"));
    matches!(name, Some(Metadata::String(name)) if !name.ends_with(b"<stdin>"))
}

pub(crate) fn scope_of<'m>(module: &'m Module, instruction: &Instruction) -> Option<Node<'m>> {
    Node::attached(module, &instruction.attachments)?.child("scope")
}

/// The type of the result, and then those of the parameters.
pub(crate) fn signature<'m>(module: &'m Module, function: &Function) -> Vec<CType<'m>> {
    let signature = Node::attached(module, &function.attachments).and_then(|it| it.child("type"));
    signature.into_iter().flat_map(|it| it.list("types")).map(CType::new).collect()
}

pub(crate) fn result_type<'m>(module: &'m Module, function: &Function) -> CType<'m> {
    signature(module, function).first().copied().unwrap_or_default()
}

/// The variable of the parameter with this name.
pub(crate) fn parameter<'m>(
    module: &'m Module,
    function: &Function,
    name: &str,
) -> Option<Node<'m>> {
    let records = function.debug_records.iter();
    records
        .filter_map(|record| Node::of(module, record.arguments.get(1)?))
        .find(|it| it.number("arg").is_some() && it.name().as_deref() == Some(name))
}

/// The variable of a global.
pub(crate) fn global<'m>(module: &'m Module, name: &str) -> Option<Node<'m>> {
    Node::attached(module, &module.global(module.find_global(name)?).attachments)?.child("var")
}

/// The line that defines a global.
pub fn line_of_global(module: &Module, name: &str) -> Option<u32> {
    global(module, name)?.number("line")?.try_into().ok()
}

/// Every struct and union that the file uses.
pub(crate) fn records(module: &Module) -> impl Iterator<Item = CType<'_>> {
    let nodes = (0..module.metadata.len()).map(|at| Node { module, id: MetadataId::new(at) });
    nodes.map(|node| CType::new(Some(node))).filter(|ty| ty.is_record())
}

/// A C type. Without a node it is `void`, or is not known.
#[derive(Clone, Copy, Default)]
pub(crate) struct CType<'m> {
    pub node: Option<Node<'m>>,
    /// How many dimensions of an array have been taken off.
    rank: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Shape<'m> {
    Signed,
    Unsigned,
    Float,
    Pointer(CType<'m>),
    Array(CType<'m>, u64),
    Struct,
    Union,
    Unknown,
}

/// A scalar in an object.
#[derive(Clone)]
pub(crate) struct Leaf<'m> {
    /// As it follows the object's name, such as `.corner[1].x`.
    pub path: String,
    pub ty: CType<'m>,
    /// In bits, as is the width.
    pub offset: u64,
    pub width: u64,
}

impl<'m> CType<'m> {
    pub fn new(node: Option<Node<'m>>) -> Self {
        Self { node, rank: 0 }
    }

    /// Without typedefs and qualifiers.
    fn bare(self) -> Option<Node<'m>> {
        let is_wrapper = |node: &Node| {
            ["typedef", "const_type", "volatile_type", "restrict_type", "atomic_type"]
                .contains(&node.word("tag").trim_start_matches("DW_TAG_"))
        };
        let chain = std::iter::successors(self.node, |node| node.child("baseType"));
        chain.take(LONGEST_CHAIN).find(|node| !is_wrapper(node))
    }

    pub fn shape(self) -> Shape<'m> {
        let Some(node) = self.bare() else { return Shape::Unknown };
        let base = Self::new(node.child("baseType"));
        match (node.word("tag"), node.word("encoding")) {
            ("DW_TAG_pointer_type", _) => Shape::Pointer(base),
            ("DW_TAG_structure_type", _) => Shape::Struct,
            ("DW_TAG_union_type", _) => Shape::Union,
            ("DW_TAG_enumeration_type", _) => match base.bare().map(|it| it.word("encoding")) {
                Some("DW_ATE_unsigned" | "DW_ATE_unsigned_char") => Shape::Unsigned,
                _ => Shape::Signed,
            },
            ("DW_TAG_array_type", _) => {
                let ranges = node.list("elements");
                let count = ranges.get(self.rank).and_then(|range| (*range)?.number("count"));
                let inner = Self { node: Some(node), rank: self.rank + 1 };
                Shape::Array(
                    if inner.rank < ranges.len() { inner } else { base },
                    count.unwrap_or(0),
                )
            }
            (_, "DW_ATE_signed" | "DW_ATE_signed_char") => Shape::Signed,
            (_, "DW_ATE_unsigned" | "DW_ATE_unsigned_char" | "DW_ATE_boolean") => Shape::Unsigned,
            (_, "DW_ATE_float") => Shape::Float,
            _ => Shape::Unknown,
        }
    }

    /// The same for all spellings of a type in one file.
    pub fn identity(self) -> Option<MetadataId> {
        self.bare().map(|node| node.id)
    }

    pub fn is_record(self) -> bool {
        matches!(self.shape(), Shape::Struct | Shape::Union)
    }

    pub fn is_bool(self) -> bool {
        self.bare().is_some_and(|node| node.word("encoding") == "DW_ATE_boolean")
    }

    pub fn is_function(self) -> bool {
        self.bare().is_some_and(|node| node.child("types").is_some())
    }

    pub fn is_plain_char(self) -> bool {
        self.bare().and_then(Node::name).as_deref() == Some("char")
    }

    pub fn bits(self) -> u64 {
        let Some(node) = self.bare() else { return 0 };
        let outer = node.list("elements").into_iter().take(self.rank);
        let counts = outer.map(|range| range.and_then(|it| it.number("count")).unwrap_or(0).max(1));
        counts.fold(node.number("size").unwrap_or(0), |bits, count| bits / count)
    }

    /// As C writes it, with `void *` for a pointer to a function or an array.
    pub fn name(self) -> String {
        let (mut node, mut stars) = (self.node, String::new());
        for _ in 0..LONGEST_CHAIN {
            let Some(here) = node else { break };
            let keyword = match here.word("tag") {
                "DW_TAG_structure_type" => "struct ",
                "DW_TAG_union_type" => "union ",
                "DW_TAG_enumeration_type" => "enum ",
                "DW_TAG_array_type" => break,
                _ => "",
            };
            match here.name() {
                Some(name) => return format!("{keyword}{name} {stars}").trim_end().to_owned(),
                None if here.word("tag") == "DW_TAG_pointer_type" => stars.push('*'),
                None => {}
            }
            node = here.child("baseType");
        }
        format!("void {stars}").trim_end().to_owned()
    }

    pub fn members(self) -> Vec<Leaf<'m>> {
        let member = |node: Node<'m>| {
            let ty = Self::new(node.child("baseType"));
            Leaf {
                path: node.name().map(|name| format!(".{name}")).unwrap_or_default(),
                ty,
                offset: node.number("offset").unwrap_or(0),
                width: node.number("size").unwrap_or(ty.bits()),
            }
        };
        self.bare().into_iter().flat_map(|it| it.list("elements")).flatten().map(member).collect()
    }

    /// The scalars that make up its value, in order, unless they are too many. A union counts as the member that fills
    /// it, or else as its bytes.
    pub fn leaves(self) -> Option<Vec<Leaf<'m>>> {
        let mut pending =
            vec![Leaf { path: String::new(), ty: self, offset: 0, width: self.bits() }];
        let mut found = Vec::new();
        for _ in 0..4 * MOST_LEAVES {
            let Some(whole) = pending.pop() else { return Some(found) };
            let parts: Vec<Leaf> = match whole.ty.shape() {
                Shape::Struct => whole.ty.members(),
                Shape::Array(_, count) if count > MOST_LEAVES as u64 => return None,
                Shape::Array(element, count) => (0..count).map(|at| element.at(at)).collect(),
                Shape::Union => whole.ty.filling_member().map_or_else(
                    || (0..(whole.width / 8).min(8 * MOST_LEAVES as u64)).map(Leaf::byte).collect(),
                    |member| vec![member],
                ),
                _ => {
                    found.extend((whole.width > 0).then_some(whole));
                    continue;
                }
            };
            pending.extend(parts.into_iter().rev().map(|part| whole.join(part)));
        }
        None
    }

    /// Integers come first, since they keep every bit.
    fn filling_member(self) -> Option<Leaf<'m>> {
        let rank = |member: &Leaf| {
            let is_like = |other: &Leaf| {
                matches!(other.ty.shape(), Shape::Float) && other.width == member.width
            };
            let element = if let Shape::Array(of, _) = member.ty.shape() { of } else { member.ty };
            match element.shape() {
                _ if member.width != self.bits() || element.is_bool() => None,
                Shape::Signed | Shape::Unsigned => Some(0),
                Shape::Pointer(_) => Some(1),
                // All NaNs count as one, so it must not hide another member.
                Shape::Float if element.bits() <= 64 && self.members().iter().all(is_like) => {
                    Some(2)
                }
                _ => None,
            }
        };
        self.members().into_iter().filter(|it| rank(it).is_some()).min_by_key(rank)
    }

    /// The element at this index of an array of this type.
    fn at(self, index: u64) -> Leaf<'m> {
        let width = self.bits();
        Leaf { path: format!("[{index}]"), ty: self, offset: index * width, width }
    }

    /// The scalar that holds the byte at this offset. A bit-field counts as none.
    pub fn leaf_at(self, byte: u64) -> Option<Leaf<'m>> {
        let bit = byte.checked_mul(8)?;
        let mut whole = Leaf { path: String::new(), ty: self, offset: 0, width: self.bits() };
        for _ in 0..LONGEST_CHAIN {
            let inner = bit.checked_sub(whole.offset)?;
            let part = match whole.ty.shape() {
                Shape::Array(element, _) => element.at(inner.checked_div(element.bits())?),
                Shape::Struct | Shape::Union => whole.ty.members().into_iter().find(|it| {
                    it.offset <= inner && (inner - it.offset < it.width || it.width == 0)
                })?,
                Shape::Unknown => return None,
                _ => {
                    return (inner < whole.width && whole.width == whole.ty.bits())
                        .then_some(whole);
                }
            };
            whole = whole.join(part);
        }
        None
    }
}

impl<'m> Leaf<'m> {
    pub fn byte(index: u64) -> Self {
        Self { path: format!("<byte {index}>"), ty: CType::default(), offset: 8 * index, width: 8 }
    }

    fn join(&self, part: Self) -> Self {
        Self {
            path: format!("{}{}", self.path, part.path),
            offset: self.offset + part.offset,
            ..part
        }
    }

    pub fn is_bit_field(&self) -> bool {
        !self.offset.is_multiple_of(8) || (self.ty.node.is_some() && self.width != self.ty.bits())
    }

    /// The type in which the IR holds its value.
    pub fn ir_type(&self) -> Type {
        match (self.ty.shape(), self.width) {
            (Shape::Pointer(_), _) => Type::PTR,
            (Shape::Float, 32) => Type::Float(FloatKind::Float),
            (Shape::Float, 64) => Type::Float(FloatKind::Double),
            _ if self.ty.is_bool() => Type::BOOL,
            (_, width) => Type::Int(width as u32),
        }
    }
}
