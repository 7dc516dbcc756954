// Pairs that several test files check.

export function pair(signature, source, target, suffix = "") {
  const define = (name, lines) =>
    `define ${signature.replace("(", ` @${name}${suffix}(`)} {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;
  return { source: define("src", source), target: define("tgt", target) };
}

export const asModule = (...pairs) => pairs.flatMap(({ source, target }) => [source, target]).join("\n");

/** Rewriting alone does not settle it, so it takes a solver. */
export const CORRECT = pair(
  "i8(i8 noundef %x, i8 noundef %y)",
  ["%a = and i8 %x, %y", "%o = or i8 %x, %y", "%r = add i8 %a, %o", "ret i8 %r"],
  ["%r = add i8 %x, %y", "ret i8 %r"],
);

/** Only %x = 2147483647 shows it, and %y does not matter. */
export const INCORRECT = pair(
  "i32(i32 noundef %x, i32 %y)",
  ["%r = add i32 %x, 1", "ret i32 %r"],
  ["%r = add nsw i32 %x, 1", "ret i32 %r"],
);

export const MALFORMED = { ...CORRECT, target: CORRECT.target.replace("add i8", "addd i8") };

const PRIMES = [66645132482721443179643268743n, 62777508957182639333499335779n];

/** A counterexample would factor a 192-bit number, so no solver ever finishes. */
export const ENDLESS = pair(
  "i1(i96 noundef %a, i96 noundef %b)",
  [
    "%x = zext i96 %a to i192",
    "%y = zext i96 %b to i192",
    "%p = mul i192 %x, %y",
    `%r = icmp eq i192 %p, ${PRIMES[0] * PRIMES[1]}`,
    "ret i1 %r",
  ],
  ["ret i1 false"],
  "_endless",
);

/** With these, ENDLESS is unknown at once. */
export const GIVE_UP = { solver: "builtin", timeout: 0.2 };

/** The second counts down, and adds where the first multiplies. */
export const C_LOOPS = {
  language: "c",
  source: `int fare(int stops, int base) {
  int i = 0, last = base;
  while (i < stops) {
    i++;
    last = base + 5 * i;
  }
  return last;
}
`,
  target: `int fare(int stops, int base) {
  int last = base;
  for (int left = stops; left > 0; left--)
    last += 5;
  return last;
}
`,
};
