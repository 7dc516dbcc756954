//! Types, names and strings as the IR spells them.

use std::fmt::{self, Display, Formatter, Write};

use crate::{FunctionType, StructType, Type};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut sequence = |open: fmt::Arguments<'_>, element: &Type, close: char| {
            f.write_fmt(open)?;
            element.fmt(f)?;
            f.write_char(close)
        };
        match self {
            Type::Vector { len, element } => sequence(format_args!("<{len} x "), element, '>'),
            Type::ScalableVector { len, element } => {
                sequence(format_args!("<vscale x {len} x "), element, '>')
            }
            Type::Array { len, element } => sequence(format_args!("[{len} x "), element, ']'),
            Type::Void => f.write_str("void"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Float(kind) => kind.fmt(f),
            Type::Ptr(0) => f.write_str("ptr"),
            Type::Ptr(space) => write!(f, "ptr addrspace({space})"),
            Type::Struct(body) => match &body.name {
                Some(name) if f.alternate() || body.is_huge() => f.write_str(name),
                _ => body.fmt(f),
            },
            Type::Function(signature) => signature.fmt(f),
            Type::Label => f.write_str("label"),
            Type::Metadata => f.write_str("metadata"),
            Type::Token => f.write_str("token"),
            Type::Opaque(text) | Type::Target(text) => f.write_str(text),
        }
    }
}

impl Display for StructType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let padding = if self.fields.is_empty() { "" } else { " " };
        let (open, close) = if self.packed { ("<{", "}>") } else { ("{", "}") };
        write!(f, "{open}{padding}")?;
        comma_separated(f, &self.fields, |f, field| field.fmt(f))?;
        write!(f, "{padding}{close}")
    }
}

impl Display for FunctionType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.result.fmt(f)?;
        f.write_str(" (")?;
        comma_separated(f, &self.parameters, |f, parameter| parameter.fmt(f))?;
        write!(f, "{})", self.ellipsis())
    }
}

impl FunctionType {
    /// What follows the last parameter.
    pub(crate) fn ellipsis(&self) -> &'static str {
        match (self.variadic, self.parameters.is_empty()) {
            (false, _) => "",
            (true, true) => "...",
            (true, false) => ", ...",
        }
    }
}

fn comma_separated<T>(
    f: &mut Formatter<'_>,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            f.write_str(", ")?;
        }
        write(f, item)?;
    }
    Ok(())
}
