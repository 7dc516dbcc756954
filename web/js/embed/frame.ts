// A widget's side of the channel to embed.js.

import type { Z3Lease } from "../engine/pools";
import type { Report } from "../lockstep-types";
import type { Greeting, Snippet, Theme, ToFrame, ToHost } from "./messages";

export class Frame implements Z3Lease {
  private onGranted: (() => void) | undefined;

  private constructor(
    readonly snippet: Snippet,
    private readonly port: MessagePort,
  ) {
    port.onmessage = ({ data }: MessageEvent<ToFrame>): void => {
      if (data.kind === "theme") applyTheme(data.theme);
      else this.onGranted?.();
    };
  }

  /** Call this before the document has loaded, which is when the greeting is sent. */
  static greeted(): Promise<Frame> {
    return new Promise((resolve) => {
      const listener = ({ data, source, ports: [port] }: MessageEvent<Partial<Greeting> | null>): void => {
        if (source !== parent || !data?.lockstep || !port) return;
        removeEventListener("message", listener);
        applyTheme(data.theme ?? "light");
        resolve(new Frame(data.lockstep, port));
      };
      addEventListener("message", listener);
    });
  }

  /** Call this once there is something to show. */
  reportHeight(): void {
    const report = (): void =>
      this.send({ kind: "height", pixels: Math.ceil(document.body.getBoundingClientRect().height) });
    // Browsers hold back observers in a frame of no height.
    report();
    new ResizeObserver(report).observe(document.body);
  }

  reportVerdict(report: Report | null): void {
    this.send({ kind: "verdict", report });
  }

  acquire(): Promise<void> {
    this.send({ kind: "z3-wanted" });
    return new Promise((resolve) => (this.onGranted = resolve));
  }

  release(): void {
    this.send({ kind: "z3-released" });
  }

  private send(message: ToHost): void {
    this.port.postMessage(message);
  }
}

function applyTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
}
