// What embed.js and a widget's frame say to each other, over a channel of their own.

import type { Report } from "../lockstep-types";

export type Theme = "light" | "dark";

/** All that an embedding page can set. */
export interface Snippet {
  source: string;
  target: string;
  flags: string;
  expect: string | null;
}

/** The first message, which carries the channel's port. */
export interface Greeting {
  lockstep: Snippet;
  theme: Theme;
}

export type ToFrame = { kind: "theme"; theme: Theme } | { kind: "z3-granted" };

export type ToHost =
  | { kind: "height"; pixels: number }
  | { kind: "verdict"; report: Report | null }
  | { kind: "z3-wanted" }
  | { kind: "z3-released" };
