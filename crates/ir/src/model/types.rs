//! Structural types, which compare equal across modules.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::FloatKind;

/// A type. Named structs are resolved and typed pointers are plain pointers. Cloning is cheap.
///
/// `Display` spells the structure out unless it is huge; `{:#}` uses the names of named structs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// An integer of this many bits, from 1 to 2^23.
    Int(u32),
    Float(FloatKind),
    /// A pointer into this address space.
    Ptr(u32),
    /// At least one integer, float or pointer.
    Vector {
        len: u32,
        element: Arc<Type>,
    },
    /// `<vscale x len x element>`.
    ScalableVector {
        len: u32,
        element: Arc<Type>,
    },
    Array {
        len: u64,
        element: Arc<Type>,
    },
    Struct(Arc<StructType>),
    Function(Arc<FunctionType>),
    Label,
    Metadata,
    Token,
    /// A named struct without a body.
    Opaque(Arc<str>),
    /// `x86_amx`, `target("name", ...)` or a byte type such as `b8`, as it is spelled.
    Target(Arc<str>),
}

/// The body of a struct. Its name plays no part in comparisons.
///
/// Named structs can double in size with each line of text, so nothing here walks a shared struct twice.
#[derive(Clone, Debug, Eq)]
pub struct StructType {
    pub fields: Vec<Type>,
    pub packed: bool,
    pub name: Option<Arc<str>>,
    lanes: u64,
    sized: bool,
    /// How many fields there are when nested structs are spelled out, saturating.
    parts: u64,
}

impl StructType {
    pub fn new(fields: Vec<Type>, packed: bool) -> StructType {
        let sum =
            |measure: fn(&Type) -> u64| fields.iter().map(measure).fold(0, u64::saturating_add);
        let lanes = sum(Type::lane_count);
        let parts =
            sum(|field| field.inner_struct().map_or(1, |body| body.parts.saturating_add(1)));
        StructType {
            lanes,
            parts,
            sized: fields.iter().all(Type::is_sized),
            fields,
            packed,
            name: None,
        }
    }

    /// Whether spelling it out would take too long.
    pub(crate) fn is_huge(&self) -> bool {
        self.parts > 512
    }
}

impl PartialEq for StructType {
    fn eq(&self, other: &Self) -> bool {
        let outline = |body: &Self| (body.packed, body.fields.len(), body.parts);
        if !self.is_huge() {
            return outline(self) == outline(other) && self.fields == other.fields;
        }
        let (mut pending, mut seen) = (vec![(self, other)], FxHashSet::default());
        while let Some((ours, theirs)) = pending.pop() {
            if outline(ours) != outline(theirs) {
                return false;
            }
            for mut pair in ours.fields.iter().zip(&theirs.fields) {
                while let (
                    Type::Array { len: a, element: left },
                    Type::Array { len: b, element: right },
                ) = pair
                    && a == b
                {
                    pair = (left, right);
                }
                match pair {
                    (Type::Struct(a), Type::Struct(b))
                        if seen.insert((Arc::as_ptr(a), Arc::as_ptr(b))) =>
                    {
                        pending.push((a, b))
                    }
                    (Type::Struct(_), Type::Struct(_)) => {}
                    (a, b) if a != b => return false,
                    _ => {}
                }
            }
        }
        true
    }
}

impl Hash for StructType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.packed, self.fields.len(), self.lanes, self.parts).hash(state);
    }
}

/// The signature of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub variadic: bool,
}

impl Type {
    /// `i1`.
    pub const BOOL: Type = Type::Int(1);
    /// `ptr`.
    pub const PTR: Type = Type::Ptr(0);

    /// `<len x element>`.
    pub fn vector(len: u32, element: Type) -> Type {
        Type::Vector { len, element: Arc::new(element) }
    }

    /// `[len x element]`.
    pub fn array(len: u64, element: Type) -> Type {
        Type::Array { len, element: Arc::new(element) }
    }

    /// `{ fields }`.
    pub fn structure(fields: Vec<Type>) -> Type {
        Type::Struct(Arc::new(StructType::new(fields, false)))
    }

    /// The struct that it is, or that it is an array of.
    fn inner_struct(&self) -> Option<&StructType> {
        match self {
            Type::Struct(body) => Some(body),
            Type::Array { element, .. } => element.inner_struct(),
            _ => None,
        }
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar(&self) -> &Type {
        match self {
            Type::Vector { element, .. } | Type::ScalableVector { element, .. } => element,
            _ => self,
        }
    }

    /// A vector of the same length with another element, or else that element.
    pub fn with_scalar(&self, scalar: Type) -> Type {
        match *self {
            Type::Vector { len, .. } => Type::vector(len, scalar),
            Type::ScalableVector { len, .. } => {
                Type::ScalableVector { len, element: Arc::new(scalar) }
            }
            _ => scalar,
        }
    }

    /// The width of an integer, or of the elements of an integer vector.
    pub fn int_width(&self) -> Option<u32> {
        if let Type::Int(bits) = self.scalar() { Some(*bits) } else { None }
    }

    /// The width of a byte type.
    pub fn byte_type_bits(&self) -> Option<u32> {
        let Type::Target(spelling) = self else { return None };
        spelling.strip_prefix('b')?.parse().ok().filter(|bits| (1..=1 << 23).contains(bits))
    }

    /// The format of a float, or of the elements of a float vector.
    pub fn float_kind(&self) -> Option<FloatKind> {
        if let Type::Float(kind) = self.scalar() { Some(*kind) } else { None }
    }

    /// The address space of a pointer, or of the elements of a pointer vector.
    pub fn address_space(&self) -> Option<u32> {
        if let Type::Ptr(space) = self.scalar() { Some(*space) } else { None }
    }

    /// Whether it is a fixed or scalable vector.
    pub fn is_vector(&self) -> bool {
        matches!(self, Type::Vector { .. } | Type::ScalableVector { .. })
    }

    /// Whether it is a struct or an array.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Type::Array { .. } | Type::Struct(_))
    }

    /// Whether values of this type can be in memory.
    pub fn is_sized(&self) -> bool {
        match self {
            Type::Void
            | Type::Function(_)
            | Type::Label
            | Type::Metadata
            | Type::Token
            | Type::Opaque(_) => false,
            Type::Array { element, .. } => element.is_sized(),
            Type::Struct(body) => body.sized,
            _ => true,
        }
    }

    /// The type of a field of a struct, or of an element of an array or a fixed vector.
    pub fn member(&self, index: u64) -> Option<&Type> {
        match self {
            Type::Struct(body) => body.fields.get(usize::try_from(index).ok()?),
            Type::Array { len, element } if index < *len => Some(element),
            Type::Vector { len, element } if index < u64::from(*len) => Some(element),
            _ => None,
        }
    }

    /// How many lanes a flattened value has, saturating. `void` has none; scalable vectors and exotic types count as one.
    pub fn lane_count(&self) -> u64 {
        match self {
            Type::Void => 0,
            Type::Vector { len, .. } => u64::from(*len),
            Type::Array { len, element } => len.saturating_mul(element.lane_count()),
            Type::Struct(body) => body.lanes,
            _ => 1,
        }
    }

    /// The type of each lane of a flattened value. Check `lane_count` first: the list is as long as that says.
    pub fn lane_types(&self) -> Vec<Type> {
        let mut lanes = Vec::new();
        let mut pending = vec![self];
        while let Some(ty) = pending.pop() {
            match ty {
                _ if ty.lane_count() == 0 => {}
                Type::Vector { len, element } => pending.extend((0..*len).map(|_| &**element)),
                Type::Array { len, element } => pending.extend((0..*len).map(|_| &**element)),
                Type::Struct(body) => pending.extend(body.fields.iter().rev()),
                _ => lanes.push(ty.clone()),
            }
        }
        lanes
    }

    /// The lanes that an `extractvalue` or `insertvalue` path selects. `None` if the path leaves the type.
    pub fn lane_range(&self, path: &[u32]) -> Option<Range<usize>> {
        let (mut ty, mut start) = (self, 0u64);
        for &index in path {
            let member = ty.member(index.into())?;
            let skipped = match ty {
                Type::Struct(body) => body.fields[..index as usize]
                    .iter()
                    .try_fold(0u64, |sum, field| sum.checked_add(field.lane_count()))?,
                _ => member.lane_count().checked_mul(index.into())?,
            };
            (ty, start) = (member, start.checked_add(skipped)?);
        }
        Some(
            usize::try_from(start).ok()?
                ..usize::try_from(start.checked_add(ty.lane_count())?).ok()?,
        )
    }
}
