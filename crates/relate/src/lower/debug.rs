//! C names, lines and signedness, from debug information.

use lockstep_ir::{DebugRecord, Function, Metadata, MetadataNode, Module};

/// How many typedefs and qualifiers are looked through.
const LONGEST_TYPE_CHAIN: usize = 32;

fn node<'m>(module: &'m Module, metadata: Option<&Metadata>) -> Option<&'m MetadataNode> {
    if let Metadata::Node(id) = metadata? { Some(module.node(*id)) } else { None }
}

fn literal<'m>(node: &'m MetadataNode, label: &str) -> Option<&'m str> {
    if let Metadata::Literal(text) = node.field(label)? { Some(text) } else { None }
}

fn subprogram<'m>(module: &'m Module, function: &Function) -> Option<&'m MetadataNode> {
    let attachment = function.attachments.iter().find(|attachment| &*attachment.name == "dbg")?;
    Some(module.node(attachment.node))
}

fn is_signed(module: &Module, ty: Option<&Metadata>) -> bool {
    let chain = std::iter::successors(node(module, ty), |ty| node(module, ty.field("baseType")));
    let encoding = chain.take(LONGEST_TYPE_CHAIN).find_map(|ty| literal(ty, "encoding"));
    !encoding.is_some_and(|name| name.contains("unsigned") || name.contains("boolean"))
}

/// Whether the result is signed, and whether each parameter is.
pub(super) fn signature_signs(module: &Module, function: &Function) -> (bool, Vec<bool>) {
    let types = subprogram(module, function).and_then(|subprogram| {
        node(module, node(module, subprogram.field("type"))?.field("types"))
    });
    let members = types.into_iter().flat_map(|types| &types.members);
    let mut signs = members.map(|(_, ty)| is_signed(module, Some(ty)));
    let (result, parameters) = (signs.next().unwrap_or(true), signs.collect::<Vec<_>>());
    // A struct that is passed by value may become several parameters, or none.
    (result, if parameters.len() == function.parameters.len() { parameters } else { Vec::new() })
}

/// The host keeps clang's value names, so a parameter is called as it is in C.
pub(crate) fn parameter_names(function: &Function) -> Vec<String> {
    let bare = |name: &str| name.trim_start_matches('%').trim_matches('"').to_owned();
    function.parameters.iter().map(|parameter| bare(&parameter.name)).collect()
}

pub(super) struct Declaration {
    pub name: String,
    pub signed: bool,
    pub is_parameter: bool,
}

pub(super) fn declaration(module: &Module, record: &DebugRecord) -> Option<Declaration> {
    let variable = node(module, record.arguments.get(1))?;
    Some(Declaration {
        name: module.variable_name(record)?.into_owned(),
        signed: is_signed(module, variable.field("type")),
        is_parameter: variable.field("arg").is_some(),
    })
}
