// Starts the page, or a widget.

import startPage from "lockstep:page";
import { messageOf } from "./engine/messages";
import { assets, connect } from "./host";

async function start(): Promise<void> {
  const [frame, module] = await Promise.all([connect(), assets.module("page")]);
  await startPage({ module_or_path: module });
  document.getElementById("loading")?.remove();
  frame?.reportHeight();
}

const say = (content: string | Node): void => document.getElementById("loading")?.replaceChildren(content);

if (parent === window || new URLSearchParams(location.search).has("widget")) {
  start().catch((error: unknown) => say(`Lockstep could not start: ${messageOf(error)}.`));
} else {
  // The full page has buttons that give consent, and a page around it could trick the user into pressing them.
  say(Object.assign(document.createElement("a"), { href: location.href, target: "_blank", text: "Open Lockstep" }));
}
