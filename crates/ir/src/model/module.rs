//! Modules, functions and globals.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{
    AliasId, Attachment, BlockId, CallAttributes, DataLayout, DebugRecord, FunctionId,
    FunctionType, Gap, GlobalId, Instruction, InstructionId, Linkage, Metadata, MetadataId,
    MetadataNode, Operand, Span, Type, UnnamedAddr,
};

/// A parsed and verified module. `Display` prints it as IR.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The text that spans point into, exactly as it was given.
    pub source: Arc<str>,
    pub data_layout: DataLayout,
    pub triple: Option<String>,
    /// In the order of the text, then the intrinsics that were used without a declaration.
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub aliases: Vec<Alias>,
    pub metadata: Vec<MetadataNode>,
    pub named_metadata: Vec<(Arc<str>, Vec<MetadataId>)>,
    /// Each `%name = type ...`, with the name as it is printed.
    pub named_types: Vec<(Arc<str>, Type)>,
    /// `source_filename`, `module asm` and comdat lines, as written.
    pub directives: Vec<String>,
    /// What a tolerant reading passed over. `parse` leaves none.
    pub gaps: Vec<Gap>,
    /// It is part of a larger module, whose other functions may use its private symbols.
    pub is_excerpt: bool,
    pub(crate) symbols: FxHashMap<Arc<str>, Symbol>,
}

/// What an `@name` stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Function(FunctionId),
    Global(GlobalId),
    Alias(AliasId),
}

/// A definition or declaration.
#[derive(Clone, Debug)]
pub struct Function {
    /// Without `@`, quotes or escapes.
    pub name: Arc<str>,
    pub ty: Arc<FunctionType>,
    pub parameters: Vec<Parameter>,
    pub attributes: CallAttributes,
    pub linkage: Linkage,
    pub unnamed_addr: Option<UnnamedAddr>,
    pub address_space: u32,
    pub align: Option<u64>,
    /// `None` for the C convention.
    pub convention: Option<Arc<str>>,
    pub placement: Placement,
    pub gc: Option<String>,
    pub prefix: Option<Operand>,
    pub prologue: Option<Operand>,
    pub personality: Option<Operand>,
    pub attachments: Vec<Attachment>,
    /// In the order of the text, the entry first. Empty for a declaration.
    pub blocks: Vec<Block>,
    pub instructions: Vec<Instruction>,
    pub debug_records: Vec<DebugRecord>,
    /// An intrinsic that was called without a declaration.
    pub implicit: bool,
    pub span: Span,
    pub line: u32,
}

/// A parameter. Its attributes are in `Function::attributes`.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// As it is printed, such as `%x` or `%0`.
    pub name: Arc<str>,
    pub ty: Type,
}

/// A basic block.
#[derive(Clone, Debug)]
pub struct Block {
    /// As it is printed in a branch, such as `%entry` or `%1`.
    pub name: Arc<str>,
    /// Phis first, and one terminator last.
    pub instructions: Vec<InstructionId>,
    pub line: u32,
}

/// Words that concern the linker alone, as written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// Such as `dso_local` and `hidden`.
    pub visibility: Vec<String>,
    /// Such as `section "a"` and `comdat`.
    pub sections: Vec<String>,
    /// Under `SemanticInterposition`, the loader may bind the name to another definition.
    pub may_be_preempted: bool,
}

impl Placement {
    /// Other modules can reach what is in a named section, whatever its linkage.
    pub fn has_section(&self) -> bool {
        self.sections.iter().any(|it| it.starts_with("section"))
    }

    /// The name of its comdat, given that of the symbol.
    pub fn comdat<'a>(&'a self, own: &'a str) -> Option<&'a str> {
        let rest = self.sections.iter().find_map(|it| it.strip_prefix("comdat"))?;
        Some(if rest.is_empty() { own } else { rest.trim_matches(['(', ')', '$', '"', ' ']) })
    }
}

/// A global variable.
#[derive(Clone, Debug)]
pub struct Global {
    /// Without `@`, quotes or escapes.
    pub name: Arc<str>,
    /// The type of its contents.
    pub ty: Type,
    pub constant: bool,
    pub initializer: Option<Operand>,
    pub linkage: Linkage,
    pub unnamed_addr: Option<UnnamedAddr>,
    pub address_space: u32,
    /// As written.
    pub align: Option<u64>,
    /// `thread_local` with its model, as written.
    pub thread_local: Option<String>,
    pub externally_initialized: bool,
    pub placement: Placement,
    pub attachments: Vec<Attachment>,
    pub span: Span,
    pub line: u32,
}

/// An `alias` or an `ifunc`.
#[derive(Clone, Debug)]
pub struct Alias {
    /// Without `@`, quotes or escapes.
    pub name: Arc<str>,
    pub ty: Type,
    /// The aliasee, or the resolver of an `ifunc`.
    pub target: Operand,
    pub ifunc: bool,
    pub linkage: Linkage,
    pub unnamed_addr: Option<UnnamedAddr>,
    pub thread_local: Option<String>,
    pub placement: Placement,
    pub span: Span,
    pub line: u32,
}

impl Module {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }

    pub fn alias(&self, id: AliasId) -> &Alias {
        &self.aliases[id.index()]
    }

    pub fn node(&self, id: MetadataId) -> &MetadataNode {
        &self.metadata[id.index()]
    }

    /// What has this name, given without `@`.
    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.symbols.get(name).copied()
    }

    /// The function with this name, given without `@`.
    pub fn find_function(&self, name: &str) -> Option<FunctionId> {
        if let Symbol::Function(id) = self.symbol(name)? { Some(id) } else { None }
    }

    /// The global variable with this name, given without `@`.
    pub fn find_global(&self, name: &str) -> Option<GlobalId> {
        if let Symbol::Global(id) = self.symbol(name)? { Some(id) } else { None }
    }

    /// Its name must be new.
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        let id = FunctionId::new(self.functions.len());
        self.symbols.insert(function.name.clone(), Symbol::Function(id));
        self.functions.push(function);
        id
    }

    /// Its name must be new.
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        let id = GlobalId::new(self.globals.len());
        self.symbols.insert(global.name.clone(), Symbol::Global(id));
        self.globals.push(global);
        id
    }

    /// The name must be new.
    pub fn rename(&mut self, symbol: Symbol, name: Arc<str>) {
        let own = match symbol {
            Symbol::Function(id) => &mut self.functions[id.index()].name,
            Symbol::Global(id) => &mut self.globals[id.index()].name,
            Symbol::Alias(id) => &mut self.aliases[id.index()].name,
        };
        self.symbols.remove(&std::mem::replace(own, name.clone()));
        self.symbols.insert(name, symbol);
    }

    /// The functions that have a body, in the order of the text.
    pub fn definitions(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        let all = self
            .functions
            .iter()
            .enumerate()
            .map(|(index, function)| (FunctionId::new(index), function));
        all.filter(|(_, function)| !function.is_declaration())
    }

    /// The source text of an instruction, function or global.
    pub fn text(&self, span: Span) -> &str {
        self.source.get(span.range()).unwrap_or_default()
    }

    /// The line of the original program that an instruction's `!dbg` names.
    pub fn debug_line(&self, instruction: &Instruction) -> Option<u32> {
        let location =
            instruction.attachments.iter().find(|attachment| &*attachment.name == "dbg")?;
        let Metadata::Literal(line) = self.node(location.node).field("line")? else { return None };
        line.parse().ok().filter(|line| *line != 0)
    }

    /// The name in the original program of the variable that a record describes.
    pub fn variable_name(&self, record: &DebugRecord) -> Option<Cow<'_, str>> {
        let Metadata::Node(variable) = record.arguments.get(1)? else { return None };
        let Metadata::String(name) = self.node(*variable).field("name")? else { return None };
        Some(String::from_utf8_lossy(name))
    }
}

impl Function {
    /// The block that runs first.
    pub const ENTRY: BlockId = BlockId(0);

    pub fn is_declaration(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }

    pub fn instruction(&self, id: InstructionId) -> &Instruction {
        &self.instructions[id.index()]
    }

    /// Every block, in the order of the text.
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId::new)
    }

    /// The last instruction of a block.
    pub fn terminator(&self, block: BlockId) -> &Instruction {
        let instructions = &self.block(block).instructions;
        self.instruction(instructions[instructions.len() - 1])
    }
}
