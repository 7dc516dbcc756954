// Reads snippets out of a docs page. `lockstep verify-docs` reads the same markup from files.

import type { Snippet } from "./messages";

export const TAG = "lockstep-check";

export function snippetOf(element: Element): Snippet {
  const blocks = [...element.querySelectorAll("pre")];
  const [source = "", target = ""] = (blocks.length ? blocks : [element]).map(codeOf);
  return { source, target, flags: element.getAttribute("flags") ?? "", expect: element.getAttribute("expect") };
}

function codeOf(block: Element): string {
  const copy = (block.querySelector("code") ?? block).cloneNode(true) as Element;
  for (const lineNumber of copy.querySelectorAll(".linenos")) lineNumber.remove();
  const lines = copy.textContent.replace(/^\s*\n/, "").trimEnd().split("\n");
  const indents = lines.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const margin = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  return lines.map((line) => line.slice(margin)).join("\n");
}

/** Puts a `<lockstep-check>` around each code block that has the class `lockstep`. */
export function wrapMarkedBlocks(): void {
  for (const marked of document.querySelectorAll<HTMLElement>(".lockstep")) {
    const block = marked.closest("pre") ?? marked;
    if (block.closest(TAG) || !(block.matches("pre, code") || block.querySelector("pre"))) continue;
    const wrapper = document.createElement(TAG);
    const expectation = [...marked.classList].find((name) => name.startsWith("expect-"));
    if (expectation) wrapper.setAttribute("expect", expectation.slice("expect-".length));
    if (marked.dataset.flags) wrapper.setAttribute("flags", marked.dataset.flags);
    block.replaceWith(wrapper);
    wrapper.append(block);
  }
}
