//! Whether two functions are the same but for their local names.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Attachment, CallAttributes, Constant, Function, FunctionId, Global, Instruction, Metadata,
    MetadataId, Module, Opcode, Operand, Symbol, Value, is_harmless_metadata,
};

/// Whether two definitions are identical but for local names and harmless metadata. It errs towards no.
///
/// The data layouts must agree, and so must all that the functions refer to: globals with their initialisers, and the
/// signatures and attributes of other functions. As everywhere, a callee is known by its name and not by its body.
pub fn same_function(left: &Module, f: FunctionId, right: &Module, g: FunctionId) -> bool {
    let mut comparison = Comparison {
        left,
        right,
        roots: (f, g),
        pending: Vec::new(),
        seen_symbols: FxHashSet::default(),
        node_partners: Default::default(),
    };
    left.data_layout == right.data_layout
        && left.triple == right.triple
        && comparison.definitions(left.function(f), right.function(g))
        && comparison.referenced()
}

/// Things that must be the same, kept in a list because they can form long chains and cycles.
enum Pair {
    Symbols(Symbol, Symbol),
    Nodes(MetadataId, MetadataId),
}

struct Comparison<'a> {
    left: &'a Module,
    right: &'a Module,
    roots: (FunctionId, FunctionId),
    pending: Vec<Pair>,
    seen_symbols: FxHashSet<(Symbol, Symbol)>,
    /// From left to right and back: the identity of a node can matter, so nodes pair one to one.
    node_partners: [FxHashMap<MetadataId, MetadataId>; 2],
}

fn pairwise<T>(left: &[T], right: &[T], mut same: impl FnMut(&T, &T) -> bool) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(a, b)| same(a, b))
}

/// Equal text means equal attributes, unless it holds the name of a type.
fn is_self_contained(attributes: &CallAttributes) -> bool {
    attributes
        .parameters
        .iter()
        .flat_map(|parameter| &parameter.other)
        .all(|text| !text.contains('%'))
}

impl Comparison<'_> {
    fn definitions(&mut self, f: &Function, g: &Function) -> bool {
        // Of a loop's properties, only `mustprogress` and those that name access groups are promises.
        let has_groups = f
            .instructions
            .iter()
            .any(|each| each.metadata.other.iter().any(|name| name.starts_with("llvm.")));
        let ignored = if has_groups { "" } else { "llvm.loop" };
        // A `blockaddress` elsewhere knows a block by its name.
        let has_labels =
            f.instructions.iter().any(|it| matches!(it.opcode, Opcode::IndirectBr { .. }));
        !f.is_declaration()
            && self.signatures(f, g)
            && (!has_labels || pairwise(&f.blocks, &g.blocks, |a, b| a.name == b.name))
            && f.gc == g.gc
            && self.operands(f.prefix.as_slice(), g.prefix.as_slice())
            && self.operands(f.prologue.as_slice(), g.prologue.as_slice())
            && self.operands(f.personality.as_slice(), g.personality.as_slice())
            && pairwise(&f.instructions, &g.instructions, |a, b| {
                self.instructions(a, b) && self.attachments(&a.attachments, &b.attachments, ignored)
            })
    }

    fn signatures(&mut self, f: &Function, g: &Function) -> bool {
        (&f.ty, &f.attributes, &f.convention, f.address_space)
            == (&g.ty, &g.attributes, &g.convention, g.address_space)
            && is_self_contained(&f.attributes)
            && self.attachments(&f.attachments, &g.attachments, "")
    }

    fn instructions(&mut self, a: &Instruction, b: &Instruction) -> bool {
        let recurses = a.called_function().zip(b.called_function()) == Some(self.roots);
        let callee = a.opcode.call().map(|call| call.argument_count).filter(|_| recurses);
        let mut operands = a.operands.iter().zip(&b.operands).enumerate();
        (&a.opcode, &a.ty, a.flags, &a.metadata, a.block)
            == (&b.opcode, &b.ty, b.flags, &b.metadata, b.block)
            && a.opcode.call().is_none_or(|call| is_self_contained(&call.attributes))
            && a.operands.len() == b.operands.len()
            && operands.all(|(position, (a, b))| Some(position) == callee || self.operand(a, b))
    }

    fn attachments(&mut self, left: &[Attachment], right: &[Attachment], ignored: &str) -> bool {
        let [left, right] = [left, right].map(|all| {
            all.iter()
                .filter(|each| !is_harmless_metadata(&each.name) && *each.name != *ignored)
                .collect::<Vec<_>>()
        });
        pairwise(&left, &right, |a, b| a.name == b.name && self.later(Pair::Nodes(a.node, b.node)))
    }

    fn operands(&mut self, left: &[Operand], right: &[Operand]) -> bool {
        pairwise(left, right, |a, b| self.operand(a, b))
    }

    fn operand(&mut self, a: &Operand, b: &Operand) -> bool {
        a.ty == b.ty
            && match (&a.value, &b.value) {
                (Value::Constant(a), Value::Constant(b)) => self.constants(a, b),
                (Value::Metadata(a), Value::Metadata(b)) => self.metadata(a, b),
                (a, b) => a == b,
            }
    }

    fn constants(&mut self, a: &Constant, b: &Constant) -> bool {
        use Constant::*;
        match (a, b) {
            (Int(_) | Float(_) | Null | Undef | Poison | Zero | Bytes(_), _) => a == b,
            (Aggregate(a), Aggregate(b)) => self.operands(a, b),
            (Splat(a), Splat(b)) => self.operand(a, b),
            (Global(a), Global(b)) => {
                self.later(Pair::Symbols(Symbol::Global(*a), Symbol::Global(*b)))
            }
            (Function(a), Function(b)) => {
                self.later(Pair::Symbols(Symbol::Function(*a), Symbol::Function(*b)))
            }
            (Alias(a), Alias(b)) => self.later(Pair::Symbols(Symbol::Alias(*a), Symbol::Alias(*b))),
            (Expression(a), Expression(b)) => {
                (&a.opcode, a.flags, a.in_range) == (&b.opcode, b.flags, b.in_range)
                    && self.operands(&a.operands, &b.operands)
            }
            (Wrapped { keyword: first, operands: a }, Wrapped { keyword: second, operands: b }) => {
                first == second && self.operands(a, b)
            }
            (BlockAddress { function: f, block: a }, BlockAddress { function: g, block: b }) => {
                let position = |module: &Module, id, name| {
                    module.function(id).blocks.iter().position(|block| block.name == name)
                };
                (*f, *g) == self.roots
                    && position(self.left, *f, a.clone()) == position(self.right, *g, b.clone())
            }
            _ => false,
        }
    }

    fn metadata(&mut self, a: &Metadata, b: &Metadata) -> bool {
        match (a, b) {
            (Metadata::Node(a), Metadata::Node(b)) => self.later(Pair::Nodes(*a, *b)),
            (Metadata::Value(a), Metadata::Value(b)) => self.operand(a, b),
            (Metadata::Arguments(a), Metadata::Arguments(b)) => self.operands(a, b),
            _ => a == b,
        }
    }

    /// Notes a pair for `referenced` to compare. False if it is already known to differ.
    fn later(&mut self, pair: Pair) -> bool {
        let is_new = match pair {
            Pair::Symbols(a, b) => self.seen_symbols.insert((a, b)),
            Pair::Nodes(a, b) => {
                match (self.node_partners[0].insert(a, b), self.node_partners[1].insert(b, a)) {
                    (None, None) => true,
                    partners if partners == (Some(b), Some(a)) => false,
                    _ => return false,
                }
            }
        };
        self.pending.extend(is_new.then_some(pair));
        true
    }

    fn referenced(&mut self) -> bool {
        while let Some(pair) = self.pending.pop() {
            let same = match pair {
                Pair::Symbols(a, b) => self.symbols(a, b),
                Pair::Nodes(a, b) => {
                    let (a, b) = (self.left.node(a), self.right.node(b));
                    (a.distinct, &a.kind) == (b.distinct, &b.kind)
                        && pairwise(&a.members, &b.members, |a, b| {
                            a.0 == b.0 && self.metadata(&a.1, &b.1)
                        })
                }
            };
            if !same {
                return false;
            }
        }
        true
    }

    fn symbols(&mut self, a: Symbol, b: Symbol) -> bool {
        match (a, b) {
            (Symbol::Global(a), Symbol::Global(b)) => {
                self.globals(self.left.global(a), self.right.global(b))
            }
            (Symbol::Function(f), Symbol::Function(g)) => {
                let (f, g) = (self.left.function(f), self.right.function(g));
                let outline = |each: &Function| {
                    (each.linkage, each.unnamed_addr, each.align, each.is_declaration())
                };
                f.name == g.name && outline(f) == outline(g) && self.signatures(f, g)
            }
            (Symbol::Alias(a), Symbol::Alias(b)) => {
                let (a, b) = (self.left.alias(a), self.right.alias(b));
                (&a.name, &a.ty, a.ifunc, a.linkage, a.unnamed_addr, &a.thread_local)
                    == (&b.name, &b.ty, b.ifunc, b.linkage, b.unnamed_addr, &b.thread_local)
                    && self.operand(&a.target, &b.target)
            }
            _ => false,
        }
    }

    fn globals(&mut self, a: &Global, b: &Global) -> bool {
        let outline = |each: &Global| {
            (
                each.constant,
                each.linkage,
                each.unnamed_addr,
                each.address_space,
                each.align,
                each.externally_initialized,
            )
        };
        (&a.name, &a.ty, &a.thread_local, outline(a))
            == (&b.name, &b.ty, &b.thread_local, outline(b))
            && self.operands(a.initializer.as_slice(), b.initializer.as_slice())
            && self.attachments(&a.attachments, &b.attachments, "")
    }
}
