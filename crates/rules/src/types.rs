//! Type inference: what a rule's text says of its types, by unification.

use lockstep_ir::FloatKind;

/// How deep aggregates may nest, and how many types one may hold in all.
const LARGEST_TYPE: usize = 64;

/// A type as two unknowns, since a cast or a comparison keeps the lanes and changes the scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ty {
    lanes: usize,
    scalar: usize,
}

/// All the scalar types that must be equal.
pub(crate) type Class = usize;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scalar {
    /// Checked as an integer.
    Any,
    AnyInt,
    AnyFloat,
    Int(u32),
    Float(FloatKind),
    Void,
    Array(u32, Ty),
    Struct(Vec<Ty>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lanes {
    /// Checked as a scalar.
    Any,
    Scalar,
    Vector(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Constraint {
    Narrower(Ty, Ty),
    /// As a whole, lanes included.
    SameSize(Ty, Ty),
    AtLeast(Ty, u32),
    WholePairsOfBytes(Ty),
}

/// The two types cannot be equal.
pub(crate) struct Mismatch;

#[derive(Clone, Debug, Default)]
pub(crate) struct Types {
    lanes: Unknowns<Lanes>,
    scalars: Unknowns<Scalar>,
    pub constraints: Vec<Constraint>,
}

/// Union-find, with what is known of each set at its root.
#[derive(Clone, Debug)]
struct Unknowns<T>(Vec<(usize, T)>);

impl<T> Default for Unknowns<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Unknowns<T> {
    fn add(&mut self, known: T) -> usize {
        self.0.push((self.0.len(), known));
        self.0.len() - 1
    }

    fn root(&self, mut index: usize) -> usize {
        while self.0[index].0 != index {
            index = self.0[index].0;
        }
        index
    }

    fn get(&self, index: usize) -> &T {
        &self.0[self.root(index)].1
    }

    fn join(&mut self, a: usize, b: usize, known: T) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)].0 = a.min(b);
        self.0[a.min(b)].1 = known;
    }
}

impl Types {
    pub fn make(&mut self, lanes: Lanes, scalar: Scalar) -> Ty {
        Ty { lanes: self.lanes.add(lanes), scalar: self.scalars.add(scalar) }
    }

    pub fn any(&mut self) -> Ty {
        self.make(Lanes::Any, Scalar::Any)
    }

    pub fn single(&mut self, scalar: Scalar) -> Ty {
        self.make(Lanes::Scalar, scalar)
    }

    /// As many lanes as `like`, of another scalar.
    pub fn with_scalar(&mut self, like: Ty, scalar: Scalar) -> Ty {
        Ty { scalar: self.scalars.add(scalar), ..like }
    }

    pub fn with_lanes(&mut self, like: Ty, lanes: Lanes) -> Ty {
        Ty { lanes: self.lanes.add(lanes), ..like }
    }

    pub fn class(&self, ty: Ty) -> Class {
        self.scalars.root(ty.scalar)
    }

    pub fn class_count(&self) -> usize {
        self.scalars.0.len()
    }

    pub fn of_class(&self, class: Class) -> &Scalar {
        self.scalars.get(class)
    }

    pub fn scalar(&self, ty: Ty) -> &Scalar {
        self.scalars.get(ty.scalar)
    }

    pub fn lanes(&self, ty: Ty) -> Option<u32> {
        if let Lanes::Vector(count) = self.lanes.get(ty.lanes) { Some(*count) } else { None }
    }

    pub fn is_scalar_int(&self, ty: Ty) -> bool {
        self.lanes(ty).is_none()
            && matches!(self.scalar(ty), Scalar::Any | Scalar::AnyInt | Scalar::Int(_))
    }

    /// Or a vector of floats.
    pub fn is_float(&self, ty: Ty) -> bool {
        matches!(self.scalar(ty), Scalar::AnyFloat | Scalar::Float(_))
    }

    pub fn members(&self, ty: Ty) -> &[Ty] {
        match self.scalar(ty) {
            Scalar::Array(_, element) => std::slice::from_ref(element),
            Scalar::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// Whether it is too large to walk, or holds itself.
    pub fn is_too_large(&self, ty: Ty) -> bool {
        let mut pending = vec![ty];
        for _ in 0..LARGEST_TYPE {
            let Some(next) = pending.pop() else { return false };
            pending.extend(self.members(next));
        }
        true
    }

    pub fn unify(&mut self, a: Ty, b: Ty) -> Result<(), Mismatch> {
        use Scalar::*;
        let mut pending = vec![(a, b)];
        while let Some((a, b)) = pending.pop() {
            let lanes = match (*self.lanes.get(a.lanes), *self.lanes.get(b.lanes)) {
                (Lanes::Any, known) | (known, Lanes::Any) => known,
                (first, second) if first == second => first,
                _ => return Err(Mismatch),
            };
            let scalar = match (self.scalar(a), self.scalar(b)) {
                (first, second) if first == second => first,
                (Any, known) | (known, Any) => known,
                (AnyInt, known @ Int(_)) | (known @ Int(_), AnyInt) => known,
                (AnyFloat, known @ Float(_)) | (known @ Float(_), AnyFloat) => known,
                (known @ Array(count, first), Array(other, second)) if count == other => {
                    pending.push((*first, *second));
                    known
                }
                (known @ Struct(first), Struct(second)) if first.len() == second.len() => {
                    pending.extend(first.iter().copied().zip(second.iter().copied()));
                    known
                }
                _ => return Err(Mismatch),
            };
            let scalar = scalar.clone();
            self.lanes.join(a.lanes, b.lanes, lanes);
            self.scalars.join(a.scalar, b.scalar, scalar);
        }
        Ok(())
    }

    /// For a message.
    pub fn describe(&self, ty: Ty) -> String {
        let scalar = match self.scalar(ty) {
            Scalar::Any => "any type".into(),
            Scalar::AnyInt => "an integer".into(),
            Scalar::AnyFloat => "a float".into(),
            Scalar::Int(bits) => format!("i{bits}"),
            Scalar::Float(kind) => kind.to_string(),
            Scalar::Void => "void".into(),
            Scalar::Array(count, _) => format!("an array of {count}"),
            Scalar::Struct(fields) => format!("a struct of {}", fields.len()),
        };
        self.lanes(ty).map_or(scalar.clone(), |count| format!("<{count} x {scalar}>"))
    }
}
