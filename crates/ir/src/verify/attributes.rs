//! Whether attributes fit the values and signatures that carry them.

use super::typing::holds_only_floats;
use crate::error::{Fault, ensure};
use crate::{CallAttributes, Captures, FunctionType, ModRef, Span, Type, ValueAttributes};

/// The name of the first attribute that is present.
fn first_present<const N: usize>(attributes: [(&'static str, bool); N]) -> Option<&'static str> {
    attributes.into_iter().find(|attribute| attribute.1).map(|attribute| attribute.0)
}

/// An attribute of a pointer that only a parameter can have.
fn pointer_parameter_attribute(attributes: &ValueAttributes) -> Option<&'static str> {
    first_present([
        ("captures", attributes.captures != Captures::ALL),
        ("readnone", attributes.access == ModRef::NONE),
        ("readonly", attributes.access == ModRef::READ),
        ("writeonly", attributes.access == ModRef::WRITE),
        ("byval", attributes.byval.is_some()),
        ("sret", attributes.sret.is_some()),
        ("initializes", !attributes.initializes.is_empty()),
        ("writable", attributes.writable),
        ("dead_on_unwind", attributes.dead_on_unwind),
        ("dead_on_return", attributes.dead_on_return),
        ("allocptr", attributes.allocptr),
    ])
}

pub(crate) fn check_value_attributes(
    attributes: &ValueAttributes,
    ty: &Type,
    span: Span,
) -> Result<(), Fault> {
    let (is_pointer, is_integer) = (matches!(ty, Type::Ptr(_)), matches!(ty, Type::Int(_)));
    let misfit = first_present([
        ("noundef", attributes.noundef && *ty == Type::Void),
        ("nonnull", attributes.nonnull && !is_pointer),
        ("noalias", attributes.noalias && !is_pointer),
        ("dereferenceable", attributes.dereferenceable > 0 && !is_pointer),
        ("dereferenceable_or_null", attributes.dereferenceable_or_null > 0 && !is_pointer),
        ("align", attributes.align.is_some() && ty.address_space().is_none()),
        ("zeroext", attributes.zeroext && ty.int_width().is_none()),
        ("signext", attributes.signext && ty.int_width().is_none()),
        ("allocalign", attributes.allocalign && !is_integer),
        ("nofpclass", attributes.nofpclass != 0 && !holds_only_floats(ty)),
    ]);
    if let Some(name) =
        misfit.or_else(|| pointer_parameter_attribute(attributes).filter(|_| !is_pointer))
    {
        return Err(Fault::new(span, format!("`{name}` does not apply to a value of type {ty:#}")));
    }
    ensure!(
        attributes.byval.iter().chain(&attributes.sret).all(Type::is_sized),
        span,
        "`byval` and `sret` need a type with a size"
    );
    ensure!(
        !(attributes.zeroext && attributes.signext),
        span,
        "`zeroext` and `signext` exclude each other"
    );
    ensure!(
        attributes.byval.is_none() || attributes.sret.is_none(),
        span,
        "`byval` and `sret` exclude each other"
    );
    ensure!(
        attributes.access.write || !attributes.writable,
        span,
        "a `writable` pointer cannot be `readonly` or `readnone`"
    );
    let ordered = attributes.initializes.is_sorted_by(|a, b| a.1 < b.0);
    ensure!(ordered, span, "the ranges of `initializes` must rise, with gaps between them");
    Ok(())
}

pub(super) fn check_signature_attributes(
    attributes: &CallAttributes,
    ty: &FunctionType,
    span: Span,
) -> Result<(), Fault> {
    let result = &attributes.result;
    let misplaced = first_present([
        ("returned", result.returned),
        ("nofree", result.nofree),
        ("allocalign", result.allocalign),
    ]);
    if let Some(name) = misplaced.or_else(|| pointer_parameter_attribute(result)) {
        return Err(Fault::new(span, format!("`{name}` does not apply to a result")));
    }
    let returned: Vec<usize> = (0..attributes.parameters.len())
        .filter(|index| attributes.parameters[*index].returned)
        .collect();
    let fits = returned.len() <= 1
        && returned.iter().all(|index| ty.parameters.get(*index) == Some(&ty.result));
    ensure!(
        fits,
        span,
        "only one parameter can be `returned`, and it must have the type of the result"
    );
    if attributes.parameters.iter().any(|parameter| parameter.sret.is_some()) {
        let early = attributes.parameters.iter().skip(2).all(|parameter| parameter.sret.is_none());
        ensure!(early, span, "`sret` must be on the first or second parameter");
    }
    if let Some((size, count)) = attributes.function.allocsize {
        let is_integer =
            |position: u32| matches!(ty.parameters.get(position as usize), Some(Type::Int(_)));
        ensure!(
            is_integer(size) && count.is_none_or(is_integer),
            span,
            "`allocsize` must name integer parameters"
        );
    }
    Ok(())
}
