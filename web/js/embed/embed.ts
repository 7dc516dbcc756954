// embed.js: the script that a docs page includes, as a module or not. It needs nothing of the page's CSP but its own origin in
// script-src and frame-src, so it fetches nothing and sets styles only through the DOM.

import type { Report } from "../lockstep-types";
import type { Greeting, ToFrame, ToHost } from "./messages";
import { TAG, snippetOf, wrapMarkedBlocks } from "./snippets";
import { onPossibleThemeChange, themeOf } from "./theme";

/** A module has no `currentScript`, and a classic script may not mention `import.meta`. A stack trace names either. */
const SCRIPT = (document.currentScript as HTMLScriptElement | null)?.src || /https?:\/\/\S+(?=:\d+:\d+)/.exec(new Error().stack ?? "")?.[0];
const FRAME = new URL("./?widget", SCRIPT);

const parsed = new Promise<void>((resolve) => {
  if (document.readyState !== "loading") resolve();
  else document.addEventListener("DOMContentLoaded", () => resolve());
});

/** The widgets that want Z3, which reserves 2 GiB. The first has it. */
const z3Queue: LockstepCheck[] = [];

class LockstepCheck extends HTMLElement {
  static readonly observedAttributes = ["theme"];

  /** The report on the text now in the widget, or null while there is none. */
  report: Report | null = null;

  readonly #code = document.createElement("slot");
  readonly #root = this.attachShadow({ mode: "open" });
  #frame: HTMLIFrameElement | undefined;
  #port: MessagePort | undefined;
  readonly #visibility = new IntersectionObserver((entries) => {
    if (entries.some((entry) => entry.isIntersecting)) void parsed.then(() => this.#load());
  });

  connectedCallback(): void {
    this.style.display ||= "block";
    this.#root.append(this.#code);
    this.#visibility.observe(this);
  }

  disconnectedCallback(): void {
    this.#visibility.disconnect();
    this.#port?.close();
    this.#frame?.remove();
    this.#frame = this.#port = undefined;
    this.report = null;
    this.#leaveZ3Queue();
  }

  attributeChangedCallback(): void {
    this.#send({ kind: "theme", theme: themeOf(this) });
  }

  #load(): void {
    if (this.#frame || !this.isConnected) return;
    const frame = (this.#frame = document.createElement("iframe"));
    frame.title = "Lockstep: an editable check of this transformation";
    frame.src = FRAME.href;
    frame.referrerPolicy = "no-referrer";
    Object.assign(frame.style, { display: "block", width: "100%", height: "0", border: "0" });
    frame.addEventListener("load", () => {
      const { port1, port2 } = new MessageChannel();
      this.#leaveZ3Queue();
      this.#port = port1;
      port1.onmessage = (event: MessageEvent<ToHost>): void => this.#receive(frame, event.data);
      const greeting: Greeting = { lockstep: snippetOf(this), theme: themeOf(this) };
      frame.contentWindow?.postMessage(greeting, FRAME.origin, [port2]);
    });
    this.#root.prepend(frame);
  }

  #receive(frame: HTMLIFrameElement, message: ToHost): void {
    switch (message.kind) {
      case "height":
        // Only a working frame replaces the code.
        this.#code.remove();
        Object.assign(frame.style, { height: `${message.pixels}px`, margin: "1em 0" });
        break;
      case "verdict":
        this.report = message.report;
        if (this.report) this.dispatchEvent(new CustomEvent("verdict", { detail: this.report, bubbles: true }));
        break;
      case "z3-wanted":
        if (z3Queue.push(this) === 1) this.#send({ kind: "z3-granted" });
        break;
      case "z3-released":
        this.#leaveZ3Queue();
    }
  }

  #leaveZ3Queue(): void {
    const place = z3Queue.indexOf(this);
    if (place >= 0) z3Queue.splice(place, 1);
    if (place === 0 && z3Queue[0]) z3Queue[0].#send({ kind: "z3-granted" });
  }

  #send(message: ToFrame): void {
    this.#port?.postMessage(message);
  }
}

if (!customElements.get(TAG)) {
  customElements.define(TAG, LockstepCheck);
  void parsed.then(() => {
    wrapMarkedBlocks();
    onPossibleThemeChange(() => {
      for (const widget of document.querySelectorAll<LockstepCheck>(TAG)) widget.attributeChangedCallback();
    });
  });
}
