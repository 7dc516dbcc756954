// What a check has to say about lines: errors, and the values of a counterexample's run.

import type { Diagnostic } from "@codemirror/lint";
import { type Range, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";

/** Lines and columns count from 1, and columns count code points. */
export interface Note {
  line: number;
  column: number | null;
  /** A `value` marks its line as part of the path taken, even when it has no text. */
  kind: "value" | "invariant" | "fault" | "unsupported" | "error";
  text: string;
}

class Remark extends WidgetType {
  constructor(private readonly note: Note) {
    super();
  }

  override eq(other: Remark): boolean {
    return other.note.text === this.note.text && other.note.kind === this.note.kind;
  }

  toDOM(): HTMLElement {
    const remark = document.createElement("span");
    remark.className = `remark remark-${this.note.kind}`;
    remark.textContent = remark.title = this.note.text;
    // The result panel says the same, and a screen reader would take this for part of the code.
    remark.ariaHidden = "true";
    return remark;
  }
}

export const setNotes = StateEffect.define<Note[]>();

export const notesField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(decorations, transaction) {
    const effect = transaction.effects.find((it) => it.is(setNotes));
    if (effect) return decorate(transaction.newDoc, effect.value);
    return transaction.docChanged ? Decoration.none : decorations;
  },
  provide: (field) => EditorView.decorations.from(field),
});

function decorate(text: Text, notes: Note[]): DecorationSet {
  const ranges = within(text, notes).flatMap((note): Range<Decoration>[] => {
    const line = text.line(note.line);
    const tint = Decoration.line({ class: `line-${note.kind}` }).range(line.from);
    const remark = Decoration.widget({ widget: new Remark(note), side: 1 }).range(line.to);
    return note.text ? [tint, remark] : [tint];
  });
  return Decoration.set(ranges, true);
}

/** The errors, each underlining the word at its column. */
export function diagnostics(text: Text, notes: Note[]): Diagnostic[] {
  const errors = within(text, notes).filter((note) => note.kind === "error");
  return errors.map((note) => {
    const from = offset(text, note.line, note.column ?? 1);
    const word = /^[^\s,()]*/.exec(text.sliceString(from, text.line(note.line).to))?.[0] ?? "";
    return { from, to: from + word.length, severity: "error", message: note.text };
  });
}

export function offset(text: Text, lineNumber: number, column: number): number {
  const line = text.line(Math.min(Math.max(lineNumber, 1), text.lines));
  const before = Array.from(line.text).slice(0, Math.max(column - 1, 0));
  return line.from + before.join("").length;
}

function within(text: Text, notes: Note[]): Note[] {
  return notes.filter((note) => note.line >= 1 && note.line <= text.lines);
}
