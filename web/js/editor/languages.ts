// Highlighting. It has only to colour words, so it accepts anything.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

type Rule = [pattern: RegExp, token: string | null];

const words = (list: string): RegExp => new RegExp(`^(?:${list.trim().split(/\s+/).join("|")})(?![\\w.-])`);

const LLVM: Rule[] = [
  [/^;.*/, "comment"],
  [/^%(?:"[^"]*"|[-\w$.]+)/, "variableName"],
  [/^@(?:"[^"]*"|[-\w$.]+)/, "className"],
  [/^[!#][-\w$.]*/, "meta"],
  [/^(?:"[^"]*"|[-\w$.]+):(?=\s|$)/, "labelName"],
  [/^c?"[^"]*"?/, "string"],
  [/^(?:[us]?0x[\dA-Za-z]+|[-+]?\d+(?:\.\d*(?:[eE][-+]?\d+)?)?)/, "number"],
  [words("i\\d+ ptr void half bfloat float double fp128 x86_fp80 ppc_fp128 label metadata token"), "typeName"],
  [words("true false null none undef poison zeroinitializer splat"), "number"],
  [
    words(`define declare global constant attributes target type ret br switch indirectbr invoke callbr resume
      unreachable fneg f?add f?sub f?mul [usf]div [usf]rem shl [la]shr and or xor (?:extract|insert)(?:element|value)
      shufflevector alloca load store fence cmpxchg atomicrmw getelementptr (?:fp)?trunc (?:z|s|fp)ext fpto[us]i
      [us]itofp ptrto(?:int|addr) inttoptr bitcast addrspacecast [if]cmp phi select freeze call va_arg landingpad`),
    "keyword",
  ],
  [/^[\w.]+/, "modifier"],
];

/** Rewrite rules have LLVM's instructions, among constants, predicates and operators of their own. */
const REWRITES: Rule[] = [
  [/^Name:.*/, "labelName"],
  [/^(?:Pre:|=>)/, "keyword"],
  [/^C\d*\b/, "number"],
  [/^[A-Za-z]\w*(?=\()/, "className"],
  [/^(?:!|u?[<>/%]=?(?=\s)|&&|\|\|)/, null],
  ...LLVM,
];

const C: Rule[] = [
  [/^\/\/.*/, "comment"],
  [/^#\s*\w+(?:\s*<[^>]*>)?/, "modifier"],
  [/^(?:"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?)/, "string"],
  [/^\.?\d[\w.]*/, "number"],
  [/^(?:true|false|NULL)\b/, "number"],
  [/^(?:void|char|short|int|long|float|double|(?:un)?signed|_Bool|bool|\w+_t)\b/, "typeName"],
  [/^(?:if|else|for|while|do|switch|case|default|break|continue|goto|return|sizeof)\b/, "keyword"],
  [/^(?:struct|union|enum|typedef|const|static|extern|inline|volatile|restrict|register)\b/, "keyword"],
  [/^\w+(?=\s*\()/, "className"],
  [/^\w+/, null],
];

const SMT2: Rule[] = [
  [/^;.*/, "comment"],
  [/^(?:\|[^|]*\||"[^"]*")/, "variableName"],
  [/^(?:#x[\da-fA-F]+|#b[01]+|\d+)/, "number"],
  [words("(?:set|declare|define|get|check)-[a-z-]+ assert push pop reset echo let forall exists"), "keyword"],
  [words("Bool BitVec Array Int FloatingPoint"), "typeName"],
  [/^[^\s()]+/, null],
];

const COLOURS = HighlightStyle.define([
  { tag: tags.comment, class: "token-comment" },
  { tag: tags.meta, class: "token-comment" },
  { tag: tags.keyword, class: "token-keyword" },
  { tag: tags.modifier, class: "token-modifier" },
  { tag: tags.typeName, class: "token-type" },
  { tag: [tags.className, tags.labelName], class: "token-global" },
  { tag: [tags.number, tags.string], class: "token-literal" },
]);

export type Language = "llvm" | "rules" | "c" | "smt2";

export function highlighting(language: Language): Extension {
  const rules = { llvm: LLVM, rules: REWRITES, c: C, smt2: SMT2 }[language];
  const tokens = StreamLanguage.define({
    languageData: { commentTokens: { line: language === "c" ? "//" : ";" } },
    startState: () => ({ inComment: false }),
    token(stream, state): string | null {
      if (state.inComment || (language === "c" && stream.match("/*"))) {
        state.inComment = !stream.match(/^.*?\*\//);
        if (state.inComment) stream.skipToEnd();
        return "comment";
      }
      const rule = rules.find(([pattern]) => stream.match(pattern));
      if (!rule) stream.next();
      return rule?.[1] ?? null;
    },
  });
  return [tokens, syntaxHighlighting(COLOURS)];
}
