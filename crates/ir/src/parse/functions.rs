//! The header and the body of a function.

use std::sync::Arc;

use super::lexer::Kind;
use super::locals::{Definition, Locals};
use super::upgrade::{debug_call, upgrade_declaration};
use super::{Parsed, Parser};
use crate::error::{Fault, ensure};
use crate::names::unquote;
use crate::verify::typing::result_type;
use crate::{
    Block, BlockId, CallAttributes, DebugRecord, DebugRecordKind, Function, FunctionType,
    Instruction, InstructionId, Linkage, Metadata, Parameter, Placement, Type, UnnamedAddr,
    ValueAttributes,
};

impl Function {
    /// A declaration with nothing but a name and a signature.
    pub fn declaration(name: Arc<str>, ty: Arc<FunctionType>) -> Function {
        let parameter = |(index, ty): (usize, &Type)| Parameter {
            name: format!("%{index}").into(),
            ty: ty.clone(),
        };
        Function {
            name,
            parameters: ty.parameters.iter().enumerate().map(parameter).collect(),
            attributes: CallAttributes {
                parameters: vec![Arc::default(); ty.parameters.len()],
                ..CallAttributes::default()
            },
            ty,
            linkage: Linkage::External,
            unnamed_addr: None,
            address_space: 0,
            align: None,
            convention: None,
            placement: Placement::default(),
            gc: None,
            prefix: None,
            prologue: None,
            personality: None,
            attachments: Vec::new(),
            blocks: Vec::new(),
            instructions: Vec::new(),
            debug_records: Vec::new(),
            implicit: false,
            span: crate::Span::default(),
            line: 1,
        }
    }
}

impl Parser<'_> {
    /// `"declare" attachments header | "define" header attachments "{" block+ "}"`
    pub(super) fn function(&mut self) -> Parsed<()> {
        let (span, is_definition) = (self.span(), self.advance() == "define");
        self.locals = Locals::default();
        self.metadata_reader.start_function();
        let leading = self.attachments()?;
        let mut function = self.header()?;
        function.attachments =
            if is_definition { [leading, self.attachments()?].concat() } else { leading };
        if is_definition {
            self.body(&mut function)?;
            self.locals.resolve(&mut function)?;
        } else {
            upgrade_declaration(&mut function, &self.module.data_layout);
        }
        (function.span, function.line) = (self.since(span), self.line(span));
        self.module.functions.push(function);
        Ok(())
    }

    /// `[linkage] visibility [convention] attributes type @name "(" parameters ")" trailer`
    fn header(&mut self) -> Parsed<Function> {
        let linkage = self.keyword(Linkage::from_keyword).unwrap_or(Linkage::External);
        let (visibility, convention, result_attributes) =
            (self.visibility(), self.convention()?, self.value_attributes()?);
        let (result_span, result) = (self.span(), self.any_type()?);
        let returnable = !matches!(result, Type::Function(_) | Type::Label | Type::Metadata);
        ensure!(returnable, result_span, "a function cannot return {result:#}");
        let result_attributes = result_attributes.of_type(&result)?;
        let name =
            unquote(&self.expect_kind(Kind::Global, "the function's name, such as `@f`")?[1..])
                .into();
        let mut position = 0..;
        let (parameters, variadic) =
            self.parameter_list(|parser| parser.parameter(position.next().unwrap_or_default()))?;
        let (parameters, parameter_attributes): (Vec<Parameter>, _) =
            parameters.into_iter().unzip();
        let types = parameters.iter().map(|parameter| parameter.ty.clone()).collect();
        let mut function = Function {
            parameters,
            linkage,
            convention,
            placement: Placement { visibility, ..Placement::default() },
            unnamed_addr: self.keyword(UnnamedAddr::from_keyword),
            address_space: self
                .address_space()?
                .unwrap_or(self.module.data_layout.program_address_space),
            attributes: CallAttributes {
                function: self.function_attributes()?,
                result: result_attributes,
                parameters: parameter_attributes,
            },
            ..Function::declaration(
                name,
                Arc::new(FunctionType { result, parameters: types, variadic }),
            )
        };
        while self.trailer(&mut function)? {}
        Ok(function)
    }

    /// `type attributes [%name]`
    fn parameter(&mut self, position: u32) -> Parsed<(Parameter, Arc<ValueAttributes>)> {
        let (type_span, ty) = (self.span(), self.ty()?);
        ensure!(ty != Type::Label, type_span, "a parameter cannot be a label");
        let attributes = self.value_attributes()?.of_type(&ty)?;
        let (span, name) = (self.span(), self.take(Kind::Local).map(|name| &name[1..]));
        let name = self.locals.define(name, &ty, Definition::Argument(position), span)?;
        Ok((Parameter { name, ty }, attributes))
    }

    fn trailer(&mut self, function: &mut Function) -> Parsed<bool> {
        match () {
            () if self.eat_word("align") => {
                function.align = Some(self.alignment()?);
                let more = self.function_attributes()?;
                Arc::make_mut(&mut function.attributes.function).merge(&more);
            }
            () if self.eat_word("gc") => function.gc = Some(self.string()?),
            () if self.eat_word("prefix") => function.prefix = Some(self.typed_constant()?),
            () if self.eat_word("prologue") => function.prologue = Some(self.typed_constant()?),
            () if self.eat_word("personality") => {
                function.personality = Some(self.typed_constant()?)
            }
            () => return self.section(&mut function.placement),
        }
        Ok(true)
    }

    fn body(&mut self, function: &mut Function) -> Parsed<()> {
        self.expect(b'{')?;
        while function.blocks.is_empty() || !self.eat(b'}') {
            if self.kind() == Kind::End {
                return Err(self.expected("the `}` that ends the function"));
            }
            self.block(function)?;
            self.skip_use_lists()?;
        }
        Ok(())
    }

    /// `[label] (record | instruction)* terminator`
    fn block(&mut self, function: &mut Function) -> Parsed<()> {
        let (span, id) = (self.span(), BlockId::new(function.blocks.len()));
        let label = self.take(Kind::Label).map(|label| &label[..label.len() - 1]);
        let name = self.locals.define(label, &Type::Label, Definition::Block(id), span)?;
        let first = function.instructions.len();
        while !function.instructions[first..].last().is_some_and(|last| last.opcode.is_terminator())
        {
            let before = InstructionId::new(function.instructions.len());
            let (kind, arguments) = match self.kind() {
                Kind::Label | Kind::Punctuation(b'}') => {
                    return Err(self.expected(&format!(
                        "a terminator such as `ret` or `br` to end the block {name}"
                    )));
                }
                Kind::Record => self.debug_record()?,
                _ => {
                    let instruction = self.instruction(before, id)?;
                    let Some(record) = self.as_debug_record(&instruction) else {
                        function.instructions.push(instruction);
                        continue;
                    };
                    record
                }
            };
            function.debug_records.push(DebugRecord { kind, before, arguments });
        }
        let instructions = (first..function.instructions.len()).map(InstructionId::new).collect();
        function.blocks.push(Block { name, instructions, line: self.line(span) });
        Ok(())
    }

    /// `#dbg_kind "(" metadata,* ")"`
    fn debug_record(&mut self) -> Parsed<(DebugRecordKind, Vec<Metadata>)> {
        let (span, word) = (self.span(), self.advance());
        let kind = DebugRecordKind::from_keyword(&word["#dbg_".len()..]);
        let kind = kind
            .ok_or_else(|| Fault::new(span, format!("`{word}` is not a kind of debug record")))?;
        Ok((kind, self.list(b"()", Self::metadata_argument)?))
    }

    fn as_debug_record(
        &self,
        instruction: &Instruction,
    ) -> Option<(DebugRecordKind, Vec<Metadata>)> {
        let is_plain_call = instruction.ty == Type::Void && !instruction.opcode.is_terminator();
        let callee = instruction.called_function().filter(|_| is_plain_call)?.index();
        let name = self
            .function_names
            .get(callee)
            .unwrap_or_else(|| &self.implicit[callee - self.function_names.len()].name);
        let (kind, mut arguments) = debug_call(name, instruction.arguments())?;
        let location = instruction.attachments.iter().find(|attachment| &*attachment.name == "dbg");
        arguments.extend(location.map(|location| Metadata::Node(location.node)));
        Some((kind, arguments))
    }

    /// `[%name "="] operation ("," attachment)*`
    fn instruction(&mut self, id: InstructionId, block: BlockId) -> Parsed<Instruction> {
        let first = self.span();
        let spelling = self.take(Kind::Local).map(|name| &name[1..]);
        if spelling.is_some() {
            self.expect(b'=')?;
        }
        let operation = self.operation()?;
        let mut attachments = Vec::new();
        while self.eat(b',') {
            self.refuse_unknown_word("an attachment such as `!range`")?;
            attachments.push(self.attachment()?);
        }
        let span = self.since(first);
        let ty = result_type(
            &operation.opcode,
            operation.flags,
            &operation.operands,
            operation.stated_type,
            span,
        )?;
        let name = if ty == Type::Void {
            ensure!(spelling.is_none(), first, "this instruction has no result to name");
            Arc::default()
        } else {
            self.locals.define(spelling, &ty, Definition::Instruction(id), first)?
        };
        let mut instruction = Instruction {
            opcode: operation.opcode,
            ty,
            flags: operation.flags,
            operands: operation.operands,
            metadata: self.metadata_reader.nothing(),
            attachments,
            name,
            block,
            span,
            line: self.line(span),
        };
        self.metadata_reader.read(&self.module.metadata, &mut instruction)?;
        Ok(instruction)
    }
}
