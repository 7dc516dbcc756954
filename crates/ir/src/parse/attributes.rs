//! Attributes of values and of functions.

use std::sync::Arc;

use lockstep_model::Place;

use super::harmless::{self, Meaning};
use super::lexer::{Kind, Token};
use super::vocabulary::is_instruction;
use super::{Parsed, Parser};
use crate::error::{Fault, ensure};
use crate::model::flag_names::FLOAT_CLASSES;
use crate::verify::attributes::check_value_attributes;
use crate::{
    CaptureSet, Captures, Denormal, DenormalMode, FunctionAttributes, IntRange, MemoryEffects,
    ModRef, Span, TailKind, Type, ValueAttributes,
};

/// The attributes of a value, before its type is known.
pub(super) struct Unchecked {
    attributes: Arc<ValueAttributes>,
    range_type: Option<Type>,
    span: Span,
}

impl Unchecked {
    pub(super) fn of_type(self, ty: &Type) -> Parsed<Arc<ValueAttributes>> {
        if let Some(range) = &self.range_type {
            ensure!(
                range == ty.scalar(),
                self.span,
                "a range of {range:#} does not fit a value of type {ty:#}"
            );
        }
        check_value_attributes(&self.attributes, ty, self.span)?;
        Ok(self.attributes)
    }
}

fn access_of(word: &str) -> Option<ModRef> {
    match word {
        "readnone" => Some(ModRef::NONE),
        "readonly" => Some(ModRef::READ),
        "writeonly" => Some(ModRef::WRITE),
        _ => None,
    }
}

fn denormal_mode(text: &str) -> Option<DenormalMode> {
    let (output, input) = text.split_once(',').unwrap_or((text, text));
    Some(DenormalMode {
        output: Denormal::from_keyword(output)?,
        input: Denormal::from_keyword(input)?,
    })
}

impl Parser<'_> {
    /// The attributes of a parameter, an argument or a result.
    pub(super) fn value_attributes(&mut self) -> Parsed<Unchecked> {
        let (span, first) = (self.span(), self.position);
        let (mut attributes, mut range_type) = (ValueAttributes::default(), None);
        while self.value_attribute(&mut attributes, &mut range_type)? {}
        let attributes = if self.position == first {
            self.no_value_attributes.clone()
        } else {
            Arc::new(attributes)
        };
        Ok(Unchecked { attributes, range_type, span: self.since(span) })
    }

    fn value_attribute(
        &mut self,
        to: &mut ValueAttributes,
        range_type: &mut Option<Type>,
    ) -> Parsed<bool> {
        let (word, first) = (self.word(), self.position);
        if self.kind() == Kind::String {
            self.key_and_value()?;
            to.other.push(self.respell(first));
            return Ok(true);
        }
        self.position += 1;
        match word {
            "dead_on_return" if self.at(b'(') => to.dead_bytes = self.byte_count()?,
            _ if to.set(word) => {}
            _ if let Some(access) = access_of(word) => to.access = to.access.intersect(access),
            "align" if self.at(b'(') => to.align = Some(self.parenthesised(Self::alignment)?),
            "align" => to.align = Some(self.alignment()?),
            "dereferenceable" => to.dereferenceable = self.byte_count()?,
            "dereferenceable_or_null" => to.dereferenceable_or_null = self.byte_count()?,
            "nocapture" => to.captures = Captures::NONE,
            "captures" => to.captures = self.captures()?,
            "byval" => to.byval = Some(self.parenthesised(Self::ty)?),
            "sret" => to.sret = Some(self.parenthesised(Self::ty)?),
            "nofpclass" => to.nofpclass = self.parenthesised(Self::float_classes)?,
            "initializes" => to.initializes = self.list(b"()", Self::offset_range)?,
            "range" => {
                let (ty, range) = self.parenthesised(Self::int_range)?;
                (*range_type, to.ranges) = (Some(ty), vec![range]);
            }
            // Spelled by structure, since a type's name means something else in another module.
            "byref" | "inalloca" | "preallocated" | "elementtype" => {
                to.other.push(format!("{word}({})", self.parenthesised(Self::any_type)?));
            }
            _ => {
                self.position = first;
                match harmless::attribute(Place::Value, word) {
                    Some(Meaning::Harmless) => to.harmless.push(self.word_with_arguments()?),
                    Some(Meaning::Unmodelled) => to.other.push(self.word_with_arguments()?),
                    None if self.at_new_value_attribute()? => {
                        to.other.push(self.word_with_arguments()?)
                    }
                    None => return Ok(false),
                }
            }
        }
        Ok(true)
    }

    /// The token after the next word and its arguments, unless that word is among `others`.
    fn after_new_word(&mut self, others: &str) -> Parsed<Option<Token>> {
        let (word, first) = (self.word(), self.position);
        if word.is_empty() || self.at_type() || others.split(' ').any(|other| other == word) {
            return Ok(None);
        }
        self.word_with_arguments()?;
        let after = self.ahead(0);
        self.position = first;
        Ok(Some(after))
    }

    /// Whether the next word stands where only an attribute can, and so is one from a newer LLVM.
    fn at_new_value_attribute(&mut self) -> Parsed<bool> {
        const VALUES: &str = "addrspace asm true false null none undef poison zeroinitializer splat c \
            blockaddress dso_local_equivalent no_cfi ptrauth";
        if self.at_expression() {
            return Ok(false);
        }
        Ok(self.after_new_word(VALUES)?.is_some_and(|after| {
            matches!(after.kind, Kind::Word | Kind::Local | Kind::Integer | Kind::Float)
        }))
    }

    fn at_new_function_attribute(&mut self) -> Parsed<bool> {
        const TRAILERS: &str =
            "align section partition comdat gc prefix prologue personality to uselistorder";
        let (word, line) = (self.word(), self.line(self.span()));
        // After a call, a word on a later line starts an instruction, and so may one on the same.
        let follows =
            self.tokens[..self.position].last().is_some_and(|last| self.line(last.span) == line);
        if !follows || is_instruction(word) || TailKind::from_keyword(word).is_some() {
            return Ok(false);
        }
        Ok(self.after_new_word(TRAILERS)?.is_some_and(|after| {
            matches!(after.kind, Kind::Punctuation(b'{') | Kind::Group | Kind::End)
                || self.line(after.span) > line
                || harmless::attribute(Place::Function, self.slice(after.span)).is_some()
        }))
    }

    fn byte_count(&mut self) -> Parsed<u64> {
        self.parenthesised(Self::number::<std::num::NonZeroU64>).map(u64::from)
    }

    /// `type start "," end`
    fn int_range(&mut self) -> Parsed<(Type, IntRange)> {
        let span = self.span();
        let Type::Int(bits) = self.ty()? else {
            return Err(Fault::new(span, "a range needs an integer type"));
        };
        let start = self.integer(bits)?;
        self.expect(b',')?;
        let end = self.integer(bits)?;
        ensure!(
            start != end || start.bits() == 0,
            self.since(span),
            "only the empty range `0, 0` may have equal ends"
        );
        Ok((Type::Int(bits), IntRange { start, end }))
    }

    /// `number | class+`
    fn float_classes(&mut self) -> Parsed<u16> {
        let span = self.span();
        let mut mask = if self.kind() == Kind::Integer { self.number()? } else { 0 };
        while let Some(class) =
            self.keyword(|word| FLOAT_CLASSES.iter().find(|class| class.0 == word))
        {
            mask |= class.1;
        }
        ensure!((1..1024).contains(&mask), span, "expected classes of floats, such as `nan inf`");
        Ok(mask)
    }

    /// `"(" components ["," "ret:" components] ")"`
    fn captures(&mut self) -> Parsed<Captures> {
        let (mut other, mut result) = (CaptureSet::NONE, None);
        self.list(b"()", |parser| {
            if parser.slice(parser.span()) == "ret:" {
                parser.advance();
                result = Some(CaptureSet::NONE);
            }
            let set = result.as_mut().unwrap_or(&mut other);
            match parser.word() {
                "none" => {}
                "address" => (set.address, set.address_is_null) = (true, true),
                "address_is_null" => set.address_is_null = true,
                "provenance" => (set.provenance, set.read_provenance) = (true, true),
                "read_provenance" => set.read_provenance = true,
                _ => {
                    return Err(parser.expected("`none`, `address`, `provenance` or a weaker form"));
                }
            }
            Ok(parser.advance())
        })?;
        Ok(Captures { other, result: result.unwrap_or(other) })
    }

    /// `(attribute | #group)*`. A group that is not defined is empty, as in LLVM.
    pub(super) fn function_attributes(&mut self) -> Parsed<Arc<FunctionAttributes>> {
        let mut attributes = self.no_function_attributes.clone();
        loop {
            if let Some(number) = self.take(Kind::Group) {
                match self.attribute_groups.get(number) {
                    Some(group) if Arc::ptr_eq(&attributes, &self.no_function_attributes) => {
                        attributes = group.clone()
                    }
                    Some(group) => Arc::make_mut(&mut attributes).merge(group),
                    None => {}
                }
                continue;
            }
            let mut one = FunctionAttributes::default();
            if !self.function_attribute(&mut one)? {
                return Ok(attributes);
            }
            Arc::make_mut(&mut attributes).merge(&one);
        }
    }

    /// `"attributes" #n "=" "{" attribute* "}"`
    pub(super) fn attribute_group(&mut self) -> Parsed<()> {
        self.advance();
        let number = self.expect_kind(Kind::Group, "a group such as `#0`")?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let mut group = self
            .attribute_groups
            .get(number)
            .map_or_else(FunctionAttributes::default, |group| (**group).clone());
        while !self.eat(b'}') {
            if self.ahead(1).kind == Kind::Punctuation(b'=') && self.eat_word("alignstack") {
                self.advance();
                group.harmless.push(format!("alignstack({})", self.alignment()?));
            } else if !self.function_attribute(&mut group)? {
                // Here a word can only be an attribute, so one from a newer LLVM is kept as unmodelled.
                if self.kind() != Kind::Word {
                    return Err(self.expected("an attribute or `}`"));
                }
                group.other.push(self.word_with_arguments()?);
            }
        }
        self.attribute_groups.insert(number, Arc::new(group));
        Ok(())
    }

    fn function_attribute(&mut self, to: &mut FunctionAttributes) -> Parsed<bool> {
        if self.kind() == Kind::String {
            return self.string_attribute(to).map(|()| true);
        }
        let (word, span) = (self.word(), self.span());
        let only = |argument, inaccessible| MemoryEffects {
            argument,
            inaccessible,
            ..MemoryEffects::all(ModRef::NONE)
        };
        let mut restrict = |effects| to.memory = to.memory.intersect(effects);
        self.position += 1;
        match word {
            _ if let Some(access) = access_of(word) => restrict(MemoryEffects::all(access)),
            "memory" => restrict(self.memory_effects(&mut to.other)?),
            "argmemonly" => restrict(only(ModRef::READ_WRITE, ModRef::NONE)),
            "inaccessiblememonly" => restrict(only(ModRef::NONE, ModRef::READ_WRITE)),
            "inaccessiblemem_or_argmemonly" => {
                restrict(only(ModRef::READ_WRITE, ModRef::READ_WRITE))
            }
            "denormal_fpenv" => self.denormal_environment(to)?,
            "allockind" => {
                for kind in self.parenthesised(Self::string)?.split(',') {
                    ensure!(
                        to.allockind.set(kind),
                        self.since(span),
                        "`{kind}` is not a kind of allocation"
                    );
                }
            }
            "allocsize" => match self.list(b"()", Self::number::<u32>)?[..] {
                [size] => to.allocsize = Some((size, None)),
                [size, count] if size != count => to.allocsize = Some((size, Some(count))),
                _ => {
                    return Err(Fault::new(
                        self.since(span),
                        "`allocsize` takes one or two different positions",
                    ));
                }
            },
            _ if to.set(word) => {}
            _ => {
                self.position -= 1;
                match harmless::attribute(Place::Function, word) {
                    Some(Meaning::Harmless) => to.harmless.push(self.word_with_arguments()?),
                    Some(Meaning::Unmodelled) => to.other.push(self.word_with_arguments()?),
                    None if self.at_new_function_attribute()? => {
                        to.other.push(self.word_with_arguments()?)
                    }
                    None => return Ok(false),
                }
            }
        }
        Ok(true)
    }

    /// `"(" [modes] ["," "float:" modes] ")"`, where `modes` is `output ["|" input]`
    fn denormal_environment(&mut self, to: &mut FunctionAttributes) -> Parsed<()> {
        let known = |word| match word {
            "preservesign" => Some(Denormal::PreserveSign),
            "positivezero" => Some(Denormal::PositiveZero),
            word => Denormal::from_keyword(word),
        };
        self.list(b"()", |parser| {
            let is_float = parser.slice(parser.span()) == "float:";
            parser.position += usize::from(is_float);
            let expected = "`ieee`, `preservesign`, `positivezero` or `dynamic`";
            let output = parser.expect_keyword(known, expected)?;
            let input =
                if parser.eat(b'|') { parser.expect_keyword(known, expected)? } else { output };
            let mode = if is_float { &mut to.denormal_f32 } else { &mut to.denormal };
            *mode = Some(DenormalMode { output, input });
            Ok(())
        })?;
        Ok(())
    }

    /// `string ["=" string]`
    pub(super) fn key_and_value(&mut self) -> Parsed<(String, String)> {
        Ok((self.string()?, if self.eat(b'=') { self.string()? } else { String::new() }))
    }

    fn string_attribute(&mut self, to: &mut FunctionAttributes) -> Parsed<()> {
        let (first, span) = (self.position, self.span());
        let (key, value) = self.key_and_value()?;
        match (key.as_str(), denormal_mode(&value)) {
            ("alloc-family", _) => to.alloc_family = Some(value),
            ("no-builtins", _) => to.no_builtins = true,
            ("null-pointer-is-valid", _) => to.null_pointer_is_valid |= value == "true",
            ("denormal-fp-math" | "denormal-fp-math-f32", None) => {
                ensure!(
                    value.is_empty(),
                    self.since(span),
                    "expected a denormal mode such as `ieee` or `preserve-sign,preserve-sign`"
                );
            }
            ("denormal-fp-math", mode @ Some(_)) => to.denormal = mode,
            ("denormal-fp-math-f32", mode @ Some(_)) => to.denormal_f32 = mode,
            _ if let Some(name) = key.strip_prefix("no-builtin-") => {
                to.no_builtin_names.push(name.into())
            }
            _ if harmless::string_attribute(&key, &value) == Meaning::Harmless => {
                to.harmless.push(self.respell(first))
            }
            _ => to.other.push(self.respell(first)),
        }
        Ok(())
    }

    /// `"(" [access] ("," location ":" access)* ")"`
    fn memory_effects(&mut self, unknown: &mut Vec<String>) -> Parsed<MemoryEffects> {
        let span = self.span();
        let entries = self.list(b"()", |parser| {
            let location = parser.take(Kind::Label);
            let accesses = [ModRef::NONE, ModRef::READ, ModRef::WRITE, ModRef::READ_WRITE];
            let known = |word| accesses.into_iter().find(|access| access.keyword() == word);
            Ok((location, parser.expect_keyword(known, "`none`, `read`, `write` or `readwrite`")?))
        })?;
        ensure!(!entries.is_empty(), self.since(span), "`memory` needs an access such as `none`");
        let mut effects = MemoryEffects::all(ModRef::NONE);
        let mut targets = [ModRef::NONE; 2];
        for (index, (location, access)) in entries.into_iter().enumerate() {
            match location {
                None if index == 0 => {
                    (effects, targets) = (MemoryEffects::all(access), [access; 2])
                }
                None => {
                    return Err(Fault::new(
                        self.since(span),
                        "the access without a location must come first",
                    ));
                }
                Some("argmem:") => effects.argument = access,
                Some("inaccessiblemem:") => effects.inaccessible = access,
                Some("errnomem:") => effects.errno = access,
                Some("target_mem0:") => targets[0] = access,
                Some("target_mem1:") => targets[1] = access,
                Some(other) => {
                    return Err(Fault::new(
                        self.since(span),
                        format!("`{other}` is not a memory location"),
                    ));
                }
            }
        }
        // The model has one location for the two, so it cannot tell them apart.
        if targets[0] != targets[1] {
            unknown.push(format!(
                r#""target-memory"="{} {}""#,
                targets[0].keyword(),
                targets[1].keyword()
            ));
        }
        // What the default grants to the target's locations must not undo an explicit `inaccessiblemem`.
        for access in targets.into_iter().filter(|access| *access != effects.other) {
            effects.inaccessible.read |= access.read;
            effects.inaccessible.write |= access.write;
        }
        Ok(effects)
    }
}
