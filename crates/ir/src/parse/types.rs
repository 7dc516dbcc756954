//! Types.

use std::sync::Arc;

use super::lexer::Kind;
use super::{Parsed, Parser};
use crate::error::{Fault, ensure};
use crate::names::canonical;
use crate::{FloatKind, FunctionType, GapKind, StructType, Type};

#[derive(Clone)]
pub(super) enum NamedType {
    /// The tokens of its body.
    Unread(std::ops::Range<usize>),
    Reading,
    Read(Type, u32),
}

fn primitive(word: &str) -> Option<Type> {
    Some(match word {
        "ptr" => Type::PTR,
        "void" => Type::Void,
        "label" => Type::Label,
        "metadata" => Type::Metadata,
        "token" => Type::Token,
        "x86_amx" => Type::Target(word.into()),
        "x86_mmx" => Type::vector(1, Type::Int(64)),
        _ if word.starts_with('b') && word != "bfloat" => {
            Some(Type::Target(word.into())).filter(|ty| ty.byte_type_bits().is_some())?
        }
        _ => match word.strip_prefix('i') {
            Some(bits) => Type::Int(bits.parse().ok().filter(|bits| (1..=1 << 23).contains(bits))?),
            None => Type::Float(FloatKind::from_keyword(word)?),
        },
    })
}

impl Parser<'_> {
    pub(super) fn at_type(&self) -> bool {
        matches!(self.kind(), Kind::Local | Kind::Punctuation(b'[' | b'{' | b'<'))
            || self.word() == "target"
            || primitive(self.word()).is_some()
    }

    /// Whether the token this far ahead is a word that names a type.
    pub(super) fn is_type_ahead(&self, distance: usize) -> bool {
        primitive(self.slice(self.ahead(distance).span)).is_some()
    }

    /// Any type, `void` and signatures included.
    pub(super) fn any_type(&mut self) -> Parsed<Type> {
        self.type_within(&mut 0)
    }

    /// A type that a value can have.
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let span = self.span();
        let ty = self.any_type()?;
        ensure!(
            !matches!(ty, Type::Void | Type::Function(_)),
            self.since(span),
            "no value can have the type {ty:#}"
        );
        Ok(ty)
    }

    /// `base ["(" parameters ")"]`. Raises `deepest` to how deep the type nests once its names are resolved.
    fn type_within(&mut self, deepest: &mut u32) -> Parsed<Type> {
        let mut depth = 0;
        let mut ty = match self.typed_pointer()? {
            Some(pointer) => pointer,
            None => self.base_type(&mut depth)?,
        };
        if self.at(b'(') {
            ty = self.signature(ty, &mut depth)?;
        }
        *deepest = depth.max(*deepest);
        Ok(ty)
    }

    /// Takes an old `type [addrspace] "*"` without reading the pointee, which may be the struct being defined.
    fn typed_pointer(&mut self) -> Parsed<Option<Type>> {
        if !self.has_typed_pointers || !self.at_type() || self.word() == "ptr" {
            return Ok(None);
        }
        let (mut end, mut pointer) = (self.position, None);
        let mut going = self.skip_group().is_ok();
        while going {
            if self.at(b'(') {
                going = self.skip_group().is_ok();
                continue;
            }
            let space = self.address_space()?;
            going = self.eat(b'*');
            if going {
                (end, pointer) = (self.position, Some(Type::Ptr(space.unwrap_or(0))));
            }
        }
        self.position = end;
        Ok(pointer)
    }

    fn base_type(&mut self, depth: &mut u32) -> Parsed<Type> {
        match self.kind() {
            Kind::Local => self.named_type(depth),
            Kind::Punctuation(b'[' | b'{' | b'<') => {
                let ty = self.nested(|parser| parser.compound_type(depth))?;
                *depth += 1;
                Ok(ty)
            }
            _ if self.word() == "target" => Ok(Type::Target(self.word_with_arguments()?.into())),
            _ => match self.keyword(primitive).ok_or_else(|| self.expected_or_newer("a type"))? {
                Type::Ptr(_) => Ok(Type::Ptr(self.address_space()?.unwrap_or(0))),
                ty => Ok(ty),
            },
        }
    }

    /// `"{" types "}" | "<{" types "}>" | "[" n "x" type "]" | "<" ["vscale" "x"] n "x" type ">"`
    fn compound_type(&mut self, depth: &mut u32) -> Parsed<Type> {
        let span = self.span();
        if self.eat(b'[') {
            let len = self.number()?;
            self.expect_word("x")?;
            let element = self.member_type(depth)?;
            self.expect(b']')?;
            return Ok(Type::array(len, element));
        }
        let angled = self.eat(b'<');
        if self.at(b'{') {
            let fields = self.list(b"{}", |parser| parser.member_type(depth))?;
            if angled {
                self.expect(b'>')?;
            }
            return Ok(Type::Struct(Arc::new(StructType::new(fields, angled))));
        }
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let len = self.number()?;
        self.expect_word("x")?;
        let element = Arc::new(self.member_type(depth)?);
        self.expect(b'>')?;
        if element.byte_type_bits().is_some() {
            return Err(Self::newer(self.since(span), "vectors of bytes are not supported"));
        }
        let valid = len > 0 && matches!(*element, Type::Int(_) | Type::Float(_) | Type::Ptr(_));
        ensure!(valid, self.since(span), "a vector holds one or more integers, floats or pointers");
        Ok(if scalable {
            Type::ScalableVector { len, element }
        } else {
            Type::Vector { len, element }
        })
    }

    fn member_type(&mut self, depth: &mut u32) -> Parsed<Type> {
        let span = self.span();
        let ty = self.type_within(depth)?;
        let valid = !matches!(
            ty,
            Type::Void | Type::Label | Type::Metadata | Type::Token | Type::Function(_)
        );
        ensure!(valid, self.since(span), "{ty:#} cannot be part of another type");
        Ok(ty)
    }

    /// `"(" (type ",")* [type | "..."] ")"`
    fn signature(&mut self, result: Type, depth: &mut u32) -> Parsed<Type> {
        let (parameters, variadic) = self.nested(|parser| {
            parser.parameter_list(|parser| {
                let span = parser.span();
                let ty = parser.type_within(depth)?;
                ensure!(
                    !matches!(ty, Type::Void | Type::Function(_)),
                    span,
                    "a parameter cannot have the type {ty:#}"
                );
                Ok(ty)
            })
        })?;
        *depth += 1;
        Ok(Type::Function(Arc::new(FunctionType { result, parameters, variadic })))
    }

    /// A parenthesised list that may end with `...`, and whether it does.
    pub(super) fn parameter_list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<(Vec<T>, bool)> {
        let mut variadic = false;
        let items = self.list(b"()", |parser| {
            ensure!(!variadic, parser.span(), "nothing may follow `...`");
            variadic = parser.take(Kind::Ellipsis).is_some();
            if variadic { Ok(None) } else { item(parser).map(Some) }
        })?;
        Ok((items.into_iter().flatten().collect(), variadic))
    }

    /// `%name`, whose definition is read at its first use.
    pub(super) fn named_type(&mut self, depth: &mut u32) -> Parsed<Type> {
        let span = self.span();
        let spelling = self.advance();
        let name = canonical(&spelling[1..]);
        let (ty, own) = match self.named_types.get(&name).cloned() {
            None => {
                let message = format!("expected a type, but no type is named {spelling}");
                return Err(Fault::new(span, message).or_gap(GapKind::Undefined));
            }
            Some(NamedType::Reading) => {
                return Err(Fault::new(span, format!("the type {spelling} contains itself")));
            }
            Some(NamedType::Read(ty, own)) => (ty, own),
            Some(NamedType::Unread(body)) => {
                self.named_types.insert(name.clone(), NamedType::Reading);
                let resume = self.position..self.limit;
                let read =
                    self.within(body.clone(), |parser| parser.type_body(format!("%{name}").into()));
                (self.position, self.limit) = (resume.start, resume.end);
                let state = read
                    .as_ref()
                    .map_or(NamedType::Unread(body), |(ty, own)| NamedType::Read(ty.clone(), *own));
                self.named_types.insert(name, state);
                read?
            }
        };
        self.check_depth(self.depth + own)?;
        *depth = own;
        Ok(ty)
    }

    fn type_body(&mut self, name: Arc<str>) -> Parsed<(Type, u32)> {
        let mut depth = 0;
        let mut ty = match self.kind() {
            _ if self.eat_word("opaque") => Type::Opaque(name.clone()),
            // A chain of plain renamings recurses too.
            Kind::Local => self.nested(|parser| parser.type_within(&mut depth))?,
            _ => self.type_within(&mut depth)?,
        };
        if let Type::Struct(body) = &mut ty
            && body.name.is_none()
        {
            Arc::make_mut(body).name = Some(name.clone());
        }
        self.module.named_types.push((name, ty.clone()));
        Ok((ty, depth))
    }
}
