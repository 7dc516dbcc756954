//! A module as text that parses to the same module.

mod attributes;
mod instructions;
mod types;
mod values;

use std::cell::RefCell;
use std::fmt::{self, Display, Formatter, Write};
use std::hash::Hash;

use rustc_hash::FxHashMap;

use self::attributes::value_attributes;
use self::values::global_name;
use crate::names::quote;
use crate::{
    Alias, Attachment, Function, FunctionAttributes, FunctionId, Global, Linkage, MetadataId,
    Module, Operand, Placement, Type, UnnamedAddr, is_harmless_metadata,
};

/// Numbers things in the order in which they are first mentioned.
struct Numbering<T> {
    numbers: FxHashMap<T, usize>,
    order: Vec<T>,
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    fn new() -> RefCell<Self> {
        RefCell::new(Numbering { numbers: FxHashMap::default(), order: Vec::new() })
    }

    fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.order.push(item.clone());
            self.order.len() - 1
        })
    }
}

struct Printer<'a> {
    module: &'a Module,
    function: Option<&'a Function>,
    /// One function for a person to read: attributes stand in place, and harmless metadata is left out.
    is_excerpt: bool,
    groups: RefCell<Numbering<String>>,
    nodes: RefCell<Numbering<MetadataId>>,
}

fn join(items: impl IntoIterator<Item = impl AsRef<str>>, separator: &str) -> String {
    let mut text = String::new();
    for item in items.into_iter().filter(|item| !item.as_ref().is_empty()) {
        text.push_str(word_if(!text.is_empty(), separator));
        text.push_str(item.as_ref());
    }
    text
}

/// The items that are not empty, with spaces between.
fn spaced(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    join(items, " ")
}

/// The items that are not empty, with commas between.
fn comma(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    join(items, ", ")
}

fn word_if(condition: bool, word: &str) -> &str {
    if condition { word } else { "" }
}

/// The words between the `=` and the kind of a global or an alias.
fn qualifiers(
    linkage: Linkage,
    placement: &Placement,
    thread_local: &Option<String>,
    unnamed: Option<UnnamedAddr>,
) -> String {
    spaced([
        word_if(linkage != Linkage::External, linkage.keyword()),
        &spaced(&placement.visibility),
        thread_local.as_deref().unwrap_or_default(),
        unnamed.map_or("", UnnamedAddr::keyword),
    ])
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(self);
        // LLVM takes the file name and the target only before everything else.
        let (names, others): (Vec<_>, Vec<_>) =
            self.directives.iter().partition(|line| line.starts_with("source_filename"));
        names.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        if !self.data_layout.text.is_empty() {
            writeln!(f, "target datalayout = {}", quote(self.data_layout.text.as_bytes()))?;
        }
        self.triple
            .iter()
            .try_for_each(|triple| writeln!(f, "target triple = {}", quote(triple.as_bytes())))?;
        others.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        for (name, ty) in &self.named_types {
            match ty {
                Type::Struct(body) if body.name.as_ref() == Some(name) => {
                    writeln!(f, "{name} = type {body:#}")?
                }
                Type::Opaque(own) if own == name => writeln!(f, "{name} = type opaque")?,
                _ => writeln!(f, "{name} = type {ty:#}")?,
            }
        }
        self.globals.iter().try_for_each(|global| writeln!(f, "{}", printer.global(global)))?;
        self.aliases.iter().try_for_each(|alias| writeln!(f, "{}", printer.alias(alias)))?;
        for function in self.functions.iter().filter(|function| !function.implicit) {
            writeln!(f)?;
            printer.write_function(f, function)?;
        }
        for (number, group) in printer.groups.borrow().order.iter().enumerate() {
            writeln!(f, "attributes #{number} = {{ {group} }}")?;
        }
        for (name, nodes) in &self.named_metadata {
            writeln!(
                f,
                "!{name} = !{{{}}}",
                comma(nodes.iter().map(|id| printer.node_reference(*id)))
            )?;
        }
        printer.write_nodes(f)
    }
}

impl Module {
    /// One function for a person to read, with its attributes in place and only the metadata that has a meaning.
    pub fn display_function(&self, id: FunctionId) -> impl Display {
        fmt::from_fn(move |f| {
            let mut printer = Printer { is_excerpt: true, ..Printer::new(self) };
            printer.write_function(f, self.function(id))?;
            printer.write_nodes(f)
        })
    }

    /// An operand of a function without its type, such as `%x` or `-1`.
    pub fn display_value(&self, function: &Function, operand: &Operand) -> String {
        Printer { function: Some(function), ..Printer::new(self) }.value(operand)
    }
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Self {
        Printer {
            module,
            function: None,
            is_excerpt: false,
            groups: Numbering::new(),
            nodes: Numbering::new(),
        }
    }

    /// Every node mentioned so far, and those that they mention in turn.
    fn write_nodes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mentioned =
            (0..).map_while(|number| Some((number, *self.nodes.borrow().order.get(number)?)));
        mentioned
            .into_iter()
            .try_for_each(|(number, id)| writeln!(f, "!{number} = {}", self.node(id)))
    }

    fn attachments(&self, attachments: &[Attachment]) -> Vec<String> {
        let shown = attachments
            .iter()
            .filter(|attachment| !(self.is_excerpt && is_harmless_metadata(&attachment.name)));
        shown
            .map(|attachment| {
                format!("!{} {}", attachment.name, self.node_reference(attachment.node))
            })
            .collect()
    }

    fn function_attributes(&self, attributes: &FunctionAttributes) -> String {
        let text = attributes::function_attributes(attributes);
        if self.is_excerpt || text.is_empty() {
            return text;
        }
        // The one attribute that a group spells differently.
        let text = match text.split_once("alignstack(") {
            Some((before, after)) => format!("{before}alignstack={}", after.replacen(')', "", 1)),
            None => text,
        };
        format!("#{}", self.groups.borrow_mut().number(text))
    }

    fn code_address_space(&self, space: u32) -> String {
        if space == self.module.data_layout.program_address_space {
            String::new()
        } else {
            format!("addrspace({space})")
        }
    }

    fn global(&self, global: &Global) -> String {
        let definition = spaced([
            global_name(&global.name).as_str(),
            "=",
            word_if(
                global.initializer.is_none() && global.linkage == Linkage::External,
                "external",
            ),
            &qualifiers(
                global.linkage,
                &global.placement,
                &global.thread_local,
                global.unnamed_addr,
            ),
            word_if(global.address_space != 0, &format!("addrspace({})", global.address_space)),
            word_if(global.externally_initialized, "externally_initialized"),
            if global.constant { "constant" } else { "global" },
            &global
                .initializer
                .as_ref()
                .map_or_else(|| format!("{:#}", global.ty), |value| self.operand(value)),
        ]);
        let align = global.align.map(|align| format!("align {align}")).unwrap_or_default();
        comma([
            definition,
            comma(&global.placement.sections),
            align,
            comma(self.attachments(&global.attachments)),
        ])
    }

    fn alias(&self, alias: &Alias) -> String {
        let qualifiers =
            qualifiers(alias.linkage, &alias.placement, &alias.thread_local, alias.unnamed_addr);
        let kind = if alias.ifunc { "ifunc" } else { "alias" };
        let definition =
            spaced([&global_name(&alias.name), "=", &qualifiers, kind, &format!("{:#}", alias.ty)]);
        comma([definition, self.operand(&alias.target), comma(&alias.placement.sections)])
    }

    fn header(&self, function: &Function) -> String {
        let Function { ty, attributes, .. } = function;
        let is_declaration = function.is_declaration();
        let parameters = function.parameters.iter().zip(&attributes.parameters).map(
            |(parameter, attributes)| {
                let name = word_if(!is_declaration, &parameter.name);
                spaced([
                    &format!("{:#}", parameter.ty),
                    &value_attributes(attributes, &parameter.ty),
                    name,
                ])
            },
        );
        let constant = |word: &str, value: &Option<Operand>| {
            spaced(value.iter().map(|value| format!("{word} {}", self.operand(value))))
        };
        let attachments = spaced(self.attachments(&function.attachments));
        spaced([
            if is_declaration { "declare" } else { "define" },
            word_if(is_declaration, &attachments),
            &qualifiers(function.linkage, &function.placement, &None, None),
            function.convention.as_deref().unwrap_or_default(),
            &value_attributes(&attributes.result, &ty.result),
            &format!(
                "{:#} {}({}{})",
                ty.result,
                global_name(&function.name),
                comma(parameters),
                ty.ellipsis()
            ),
            function.unnamed_addr.map_or("", UnnamedAddr::keyword),
            &self.code_address_space(function.address_space),
            &self.function_attributes(&attributes.function),
            &spaced(&function.placement.sections),
            &spaced(function.align.map(|align| format!("align {align}"))),
            &spaced(function.gc.iter().map(|name| format!("gc {}", quote(name.as_bytes())))),
            &constant("prefix", &function.prefix),
            &constant("prologue", &function.prologue),
            &constant("personality", &function.personality),
            word_if(!is_declaration, &attachments),
        ])
    }

    fn write_function(&mut self, f: &mut Formatter<'_>, function: &'a Function) -> fmt::Result {
        self.function = Some(function);
        f.write_str(&self.header(function))?;
        if function.is_declaration() {
            return f.write_char('\n');
        }
        f.write_str(" {")?;
        let mut records = function.debug_records.iter().filter(|_| !self.is_excerpt).peekable();
        for block in &function.blocks {
            writeln!(f, "\n{}:", &block.name[1..])?;
            for id in &block.instructions {
                while let Some(record) = records.next_if(|record| record.before == *id) {
                    writeln!(
                        f,
                        "    #dbg_{}({})",
                        record.kind,
                        comma(record.arguments.iter().map(|argument| self.metadata(argument)))
                    )?;
                }
                writeln!(f, "  {}", self.instruction(function, function.instruction(*id)))?;
            }
        }
        f.write_str("}\n")
    }
}
