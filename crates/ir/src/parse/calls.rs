//! `call`, `invoke` and `callbr`.

use std::sync::Arc;

use super::instructions::Operation;
use super::lexer::Kind;
use super::upgrade::{Argument, upgrade_arguments};
use super::{Parsed, Parser, Tolerance};
use crate::error::ensure;
use crate::names::unquote;
use crate::{
    Bundle, Call, CallAttributes, Constant, Function, FunctionId, FunctionType, GapKind, InlineAsm,
    Intrinsic, Opcode, Operand, Span, Symbol, TailKind, Type, Value,
};

/// A callee. One that may have no declaration is resolved only once its arguments are known.
enum Callee {
    Intrinsic(Intrinsic, Arc<str>, Span),
    Undeclared(Arc<str>, Span),
    Other(Operand),
}

fn is_convention(word: &str) -> bool {
    let families = ["amdgpu_", "aarch64_", "ptx_", "spir_", "cheriot_"];
    word.ends_with("cc") || families.iter().any(|family| word.starts_with(family))
}

impl Parser<'_> {
    /// A calling convention other than C's.
    pub(super) fn convention(&mut self) -> Parsed<Option<Arc<str>>> {
        let word = self.word();
        let number = match word.strip_prefix("cc").map(str::parse::<u32>) {
            _ if self.eat_word("cc") => self.number()?,
            _ if self.eat_word("ccc") => 0,
            Some(Ok(number)) if self.eat_word(word) => number,
            _ if is_convention(word) => return Ok(Some(self.word_with_arguments()?.into())),
            _ => 0,
        };
        Ok(match number {
            0 => None,
            8 => Some("fastcc".into()),
            9 => Some("coldcc".into()),
            _ => Some(format!("cc {number}").into()),
        })
    }

    /// `[tail] keyword flags [convention] attributes [addrspace] type callee "(" arguments ")" attributes [bundles] [targets]`
    pub(super) fn call(&mut self) -> Parsed<Operation> {
        let span = self.span();
        let tail = self.keyword(TailKind::from_keyword);
        let keyword = if tail.is_some() {
            self.expect_word("call").map(|()| "call")?
        } else {
            self.advance()
        };
        let (flags, convention, result_attributes) =
            (self.flags(), self.convention()?, self.value_attributes()?);
        let space = self.address_space()?.unwrap_or(self.module.data_layout.program_address_space);
        let (stated, callee) = (self.any_type()?, self.callee(space)?);
        let (mut arguments, forwards) = self.parameter_list(Self::argument)?;
        ensure!(
            !forwards || tail == Some(TailKind::MustTail),
            self.since(span),
            "only a `musttail` call can pass on `...`"
        );
        let mut ty = call_signature(stated, &arguments, self.since(span))?;
        let (intrinsic, callee) = match callee {
            Callee::Other(operand) => (None, operand),
            Callee::Undeclared(name, name_span) => {
                let declaration = Function {
                    convention: convention.clone(),
                    address_space: space,
                    ..Function::declaration(name, ty.clone())
                };
                let id = self.declare_callee(declaration, name_span);
                (None, Operand::constant(Type::Ptr(space), Constant::Function(id)))
            }
            Callee::Intrinsic(intrinsic, name, name_span) => {
                upgrade_arguments(intrinsic, &mut ty, &mut arguments, &self.module.data_layout);
                let id = self.intrinsic_declaration(name, &ty, name_span);
                (Some(intrinsic), Operand::constant(Type::Ptr(space), Constant::Function(id)))
            }
        };
        let (mut operands, parameters): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
        let argument_count = operands.len();
        operands.push(callee);
        let result = result_attributes.of_type(&ty.result)?;
        let attributes =
            CallAttributes { function: self.function_attributes()?, result, parameters };
        let bundles = if self.at(b'[') {
            self.list(b"[]", |parser| parser.bundle(&mut operands))?
        } else {
            Vec::new()
        };
        let call =
            Box::new(Call { ty, argument_count, intrinsic, attributes, bundles, tail, convention });
        let opcode = match keyword {
            "invoke" => Opcode::Invoke {
                call,
                normal: self.label_after("to")?,
                unwind: self.label_after("unwind")?,
            },
            "callbr" => Opcode::CallBr {
                call,
                fallthrough: self.label_after("to")?,
                targets: self.list(b"[]", Self::label)?,
            },
            _ => Opcode::Call(call),
        };
        Ok(Operation { opcode, flags, operands, stated_type: None })
    }

    fn callee(&mut self, address_space: u32) -> Parsed<Callee> {
        let (span, ty) = (self.span(), Type::Ptr(address_space));
        if self.kind() == Kind::Global {
            let name = unquote(&self.slice(span)[1..]);
            if let Some(intrinsic) = Intrinsic::from_name(&name)
                && matches!(self.module.symbol(&name), None | Some(Symbol::Function(_)))
            {
                self.advance();
                return Ok(Callee::Intrinsic(intrinsic, name.into(), span));
            }
            if self.tolerance > Tolerance::None && self.module.symbol(&name).is_none() {
                self.advance();
                return Ok(Callee::Undeclared(name.into(), span));
            }
        }
        if !self.eat_word("asm") {
            return self.value(ty).map(Callee::Other);
        }
        let is_option =
            |word: &str| matches!(word, "sideeffect" | "alignstack" | "inteldialect" | "unwind");
        let options =
            std::iter::from_fn(|| self.keyword(|word| is_option(word).then(|| word.to_owned())))
                .collect();
        let text = self.bytes()?;
        self.expect(b',')?;
        let asm = InlineAsm { options, text, constraints: self.bytes()? };
        Ok(Callee::Other(Operand { ty, value: Value::InlineAsm(Arc::new(asm)) }))
    }

    /// The declaration in the text, or else an implicit one for this name and signature.
    pub(super) fn intrinsic_declaration(
        &mut self,
        name: Arc<str>,
        ty: &Arc<FunctionType>,
        span: Span,
    ) -> FunctionId {
        if let Some(id) = self.module.find_function(&name) {
            return id;
        }
        let next = FunctionId::new(self.function_names.len() + self.implicit.len());
        let id = *self.implicit_ids.entry((name.clone(), ty.clone())).or_insert(next);
        if id == next {
            let declaration = Function::declaration(name, ty.clone());
            self.implicit.push(Function {
                implicit: true,
                span,
                line: self.line(span),
                ..declaration
            });
        }
        id
    }

    /// Adds the declaration that the first call of a function implies.
    fn declare_callee(&mut self, declaration: Function, span: Span) -> FunctionId {
        let id = FunctionId::new(self.function_names.len() + self.implicit.len());
        self.module.symbols.insert(declaration.name.clone(), Symbol::Function(id));
        self.implicit.push(Function { span, line: self.line(span), ..declaration });
        self.note_gap(GapKind::UndeclaredCallee, Symbol::Function(id), span);
        id
    }

    /// `type attributes value`
    fn argument(&mut self) -> Parsed<Argument> {
        let ty = self.ty()?;
        let attributes = self.value_attributes()?.of_type(&ty)?;
        Ok((self.argument_value(ty)?, attributes))
    }

    fn argument_value(&mut self, ty: Type) -> Parsed<Operand> {
        match ty {
            Type::Metadata => {
                Ok(Operand { ty, value: Value::Metadata(Arc::new(self.metadata_argument()?)) })
            }
            _ => self.value(ty),
        }
    }

    /// `string "(" operands ")"`
    fn bundle(&mut self, operands: &mut Vec<Operand>) -> Parsed<Bundle> {
        let (tag, start) = (self.string()?, operands.len());
        operands.extend(
            self.list(b"()", |parser| parser.ty().and_then(|ty| parser.argument_value(ty)))?,
        );
        Ok(Bundle { tag, operands: start..operands.len() })
    }
}

/// The signature that a call states, or else the one that its result and arguments imply.
fn call_signature(stated: Type, arguments: &[Argument], span: Span) -> Parsed<Arc<FunctionType>> {
    let types = arguments.iter().map(|argument| &argument.0.ty);
    let Type::Function(ty) = stated else {
        return Ok(Arc::new(FunctionType {
            result: stated,
            parameters: types.cloned().collect(),
            variadic: false,
        }));
    };
    let count_fits = arguments.len() == ty.parameters.len()
        || ty.variadic && arguments.len() > ty.parameters.len();
    let types_fit = types.zip(&ty.parameters).all(|(argument, parameter)| argument == parameter);
    ensure!(count_fits && types_fit, span, "the arguments do not fit the signature {ty:#}");
    Ok(ty)
}
