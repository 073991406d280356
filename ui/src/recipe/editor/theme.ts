import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

/** The stock squiggle is a data: image, which the content security policy refuses. */
const underline = (colour: string) => ({
  backgroundImage: "none !important",
  textDecoration: `underline wavy var(${colour})`,
  textDecorationSkipInk: "none",
});

export const theme = [
  EditorView.theme({
    "&": { height: "100%", color: "var(--text)" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { font: "12px / 1.6 var(--mono)" },
    ".cm-content": { caretColor: "var(--text)" },
    ".cm-gutters": { border: "none", background: "var(--panel)", color: "var(--quiet)" },
    ".cm-activeLine": { background: "none" },
    "&.cm-focused .cm-activeLine": { background: "color-mix(in srgb, var(--accent) 8%, transparent)" },
    ".cm-lintRange-error": underline("--bad"),
    ".cm-lintRange-warning": underline("--warn"),
    ".cm-tooltip, .cm-panels": { border: "1px solid var(--line)", background: "var(--raised)", color: "var(--text)" },
    ".cm-tooltip": { maxWidth: "360px", borderRadius: "6px" },
    ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--on-accent)" },
    ".cm-button, .cm-textfield": { background: "var(--raised)", color: "var(--text)" },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.string, color: "var(--accent)" },
      { tag: [tags.number, tags.bool, tags.null], color: "var(--warn)" },
      { tag: tags.punctuation, color: "var(--quiet)" },
    ]),
  ),
];
