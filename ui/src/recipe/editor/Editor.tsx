import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { type Diagnostic, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, type Extension, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef } from "react";
import { inWindow } from "../Problems";
import type { Edit, Finding } from "../records";
import { theme } from "./theme";

export interface EditorHandle {
  reveal(problem: Finding): void;
}

interface Props {
  ref: Ref<EditorHandle>;
  text: string;
  /** Absent while the checks have yet to see this text. */
  problems?: Finding[];
  label: string;
  /** Its syntax and completion, as they are when it is first shown. */
  language: Extension;
  onChange(text: string): void;
  onFix(...edits: Edit[]): void;
}

const fromForm = Annotation.define<true>();

export function Editor({ ref, text, problems, label, language, onChange, onFix }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  /** Texts that were typed here and have yet to come back, by when the user may have typed on. */
  const echoes = useRef(new Set<string>());
  const typed = useEffectEvent(onChange);
  const fix = useEffectEvent(onFix);
  const own = useEffectEvent(() => [language, EditorView.contentAttributes.of({ "aria-label": label })]);

  useEffect(() => {
    // In a shadow root CodeMirror adopts its styles, where it would add a style element that the policy refuses.
    const root = host.current?.shadowRoot ?? host.current?.attachShadow({ mode: "open" });
    const extensions = [
      [own(), theme, lineNumbers(), highlightActiveLine(), EditorView.lineWrapping],
      [history(), indentOnInput(), bracketMatching(), closeBrackets()],
      keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (!docChanged || transactions.some((it) => it.annotation(fromForm))) return;
        echoes.current.add(state.doc.toString());
        typed(state.doc.toString());
      }),
    ];
    view.current = new EditorView({ doc: firstText(), extensions, parent: root, root });
    return () => view.current?.destroy();
  }, []);
  const firstText = useEffectEvent(() => text);

  useEffect(() => {
    const shown = view.current?.state.doc.toString() ?? text;
    if (shown === text) return echoes.current.clear();
    if (echoes.current.has(text)) return;
    view.current?.dispatch({ changes: difference(shown, text), annotations: fromForm.of(true) });
  }, [text]);

  useEffect(() => {
    const state = view.current?.state;
    if (!state || !problems) return;
    const diagnostic = (problem: Finding): Diagnostic => ({
      ...rangeOf(problem, state.doc),
      severity: problem.severity,
      message: `${problem.message} ${inWindow(problem.hint)}`.replaceAll("`", ""),
      actions: problem.fix ? [{ name: problem.fix.label, apply: () => fix(...(problem.fix?.edits ?? [])) }] : [],
    });
    view.current?.dispatch(setDiagnostics(state, problems.map(diagnostic)));
  }, [problems]);

  useImperativeHandle(ref, () => ({
    reveal(problem) {
      if (!view.current) return;
      const { from, to } = rangeOf(problem, view.current.state.doc);
      view.current.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
      view.current.focus();
    },
  }));

  return <div className="editor" ref={host} />;
}

/** The engine counts characters, and the editor UTF-16 units. */
function rangeOf({ line, column, end_line, end_column }: Finding, doc: Text) {
  const offset = (row: number, letters: number) => {
    const { from, text } = doc.line(Math.min(row, doc.lines));
    return from + [...text].slice(0, letters - 1).join("").length;
  };
  const from = offset(line, column);
  return { from, to: Math.max(from, offset(end_line, end_column)) };
}

/** The one stretch that differs, so that the cursor and the scroll stay where they are. */
function difference(before: string, after: string) {
  let from = 0;
  while (from < before.length && before[from] === after[from]) from++;
  let same = 0;
  const most = Math.min(before.length, after.length) - from;
  while (same < most && before.at(-1 - same) === after.at(-1 - same)) same++;
  return { from, to: before.length - same, insert: after.slice(from, after.length - same) };
}
