// CodeMirror, as the page's Rust code sees it.

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { type Language, highlighting } from "./languages";
import { type Note, diagnostics, notesField, offset, setNotes } from "./notes";

/** Removing this part of an editor and adding it again empties its history. */
const undoHistory = new Compartment();

export class Editor {
  private readonly view: EditorView;
  private readonly colours = new Compartment();

  private constructor(parent: HTMLElement, label: string, private language: Language, behaviour: Extension) {
    const attributes = EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" });
    const colours = this.colours.of(highlighting(language));
    this.view = new EditorView({ parent, extensions: [lineNumbers(), colours, attributes, behaviour] });
  }

  /** `onEdit` hears the user's own changes only. `onPaste` returns true to take a paste over. */
  static editable(
    parent: HTMLElement,
    label: string,
    hint: string,
    onEdit: (text: string, replacesAll: boolean) => void,
    onPaste: (text: string) => boolean,
  ): Editor {
    return new Editor(parent, label, "llvm", [
      undoHistory.of(history()),
      bracketMatching(),
      notesField,
      placeholder(hint),
      // Tab stays free to leave the editor, and the page uses Mod-Enter to check.
      keymap.of([...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap]),
      EditorView.domEventHandlers({
        paste: (event) => onPaste(event.clipboardData?.getData("text/plain") ?? ""),
        // The page opens dropped files, where CodeMirror would insert them.
        drop: (event) => Boolean(event.dataTransfer?.files.length),
      }),
      EditorView.updateListener.of(({ transactions, changes, state }) => {
        if (transactions.some((it) => it.docChanged && !it.annotation(Transaction.remote))) {
          let keepsText = false;
          changes.iterGaps(() => (keepsText = true));
          onEdit(state.doc.toString(), !keepsText);
        }
      }),
    ]);
  }

  static readOnly(parent: HTMLElement, label: string, language: Language): Editor {
    return new Editor(parent, label, language, EditorState.readOnly.of(true));
  }

  setLanguage(language: Language): void {
    if (language === this.language) return;
    this.language = language;
    this.view.dispatch({ effects: this.colours.reconfigure(highlighting(language)) });
  }

  setText(text: string): void {
    const { state } = this.view;
    const insert = state.toText(text);
    if (insert.eq(state.doc)) return;
    this.view.dispatch({
      changes: { from: 0, to: state.doc.length, insert },
      selection: { anchor: 0 },
      scrollIntoView: false,
      annotations: [Transaction.remote.of(true), isolateHistory.of("full")],
    });
    this.view.scrollDOM.scrollTo(0, 0);
  }

  forgetHistory(): void {
    this.view.dispatch({ effects: undoHistory.reconfigure([]) });
    this.view.dispatch({ effects: undoHistory.reconfigure(history()) });
  }

  setNotes(json: string): void {
    const notes = JSON.parse(json) as Note[];
    const { state } = this.view;
    this.view.dispatch({ effects: setNotes.of(notes) }, setDiagnostics(state, diagnostics(state.doc, notes)));
    if (!this.view.hasFocus) this.scrollTo(notes.find((note) => note.kind !== "value") ?? notes[0]);
  }

  /** Moves the editor's own scroll bar only, where CodeMirror's way would move the page's too. */
  private scrollTo(note: Note | undefined): void {
    if (!note) return;
    const { top, bottom } = this.view.lineBlockAt(offset(this.view.state.doc, note.line, 1));
    const { scrollTop, clientHeight } = this.view.scrollDOM;
    if (top < scrollTop || bottom > scrollTop + clientHeight) this.view.scrollDOM.scrollTop = top - clientHeight / 3;
  }

  reveal(line: number, column: number): void {
    const anchor = offset(this.view.state.doc, line, column);
    this.view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "nearest" }) });
    this.view.focus();
  }

  destroy(): void {
    this.view.destroy();
  }
}
