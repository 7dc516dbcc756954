// Tells whether the page around a widget is light or dark, however that page switches.

import type { Theme } from "./messages";

export function themeOf(element: Element): Theme {
  const chosen = element.getAttribute("theme");
  if (chosen === "light" || chosen === "dark") return chosen;
  // A canvas turns every CSS colour notation into RGB. Light text means a dark page.
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  if (!canvas) return "light";
  canvas.fillStyle = getComputedStyle(element).color;
  canvas.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0] = canvas.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.59 * green + 0.11 * blue > 127 ? "dark" : "light";
}

export function onPossibleThemeChange(listener: () => void): void {
  const observer = new MutationObserver(listener);
  for (const element of [document.documentElement, document.body]) observer.observe(element, { attributes: true });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", listener);
  document.addEventListener("transitionend", (event) => {
    if (event.propertyName === "color") listener();
  });
}
