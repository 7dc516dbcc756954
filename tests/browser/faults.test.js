import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertVerdict, button, linkTo, newPage, open, panelText, paste, pastePair, site, textOf, until,
} from "./support/browser.js";
import { C_LOOPS, CORRECT, INCORRECT, pair } from "./support/pairs.js";
import { DIST, serve } from "./support/server.js";

async function ownSite(t) {
  const own = await serve();
  t.after(own.close);
  return own;
}

const asset = (pattern) => `assets/${readdirSync(join(DIST, "assets")).find((name) => pattern.test(name))}`;

test("a worker that crashes is named, and the next check gets a new one", async (t) => {
  const page = await open(t, linkTo(CORRECT, { solver: "builtin" }));
  await assertVerdict(page, "correct");
  for (const worker of page.workers()) {
    await worker.evaluate(() => {
      self.onmessage = () => {
        throw new Error("the planted fault");
      };
    });
  }
  await pastePair(page, INCORRECT);
  await page.getByText("the planted fault").waitFor();
  assert.equal(await textOf(page, "Target"), INCORRECT.target);
  await button(page, "Check").click();
  await page.locator("[data-verdict=incorrect]").waitFor();
});

test("a trap that WebKit calls Unreachable means that memory ran out", async (t) => {
  const page = await open(t, linkTo(CORRECT, { solver: "builtin" }));
  await assertVerdict(page, "correct");
  // The suggestions come from a worker that starts later.
  await page.getByText("Looking…").waitFor({ state: "detached" });
  for (const worker of page.workers()) {
    await worker.evaluate(() => {
      performance.now = () => {
        throw new WebAssembly.RuntimeError("Unreachable code should not be executed");
      };
    });
  }
  await paste(page, "Target", `${CORRECT.target}; changed`);
  await assertVerdict(page, "unknown");
  assert.equal(await page.locator("[data-verdict]").innerText(), "Unknown: memory ran out");
});

test("a checker that comes damaged is named, and fetched again when the network is back", async (t) => {
  const own = await ownSite(t);
  const page = await newPage(t);
  own.replaced.set(asset(/^full-/), readFileSync(join(DIST, asset(/^full-/))).subarray(0, 9999));
  await page.goto(`${own.url}#example=rule-constants`);
  await assertVerdict(page, "error");
  assert.match(await panelText(page), /full-.* came damaged/);
  own.replaced.clear();
  await page.evaluate(() => dispatchEvent(new Event("online")));
  await page.locator("[data-verdict=correct]").waitFor();
});

test("a page that comes damaged says so", async (t) => {
  const own = await ownSite(t);
  const page = await newPage(t);
  own.replaced.set(asset(/^first-/), readFileSync(join(DIST, asset(/^first-/))).subarray(0, 9999));
  await page.goto(own.url);
  await page.getByText(/could not start: .*first-.* came damaged/).waitFor();
});

test("a clang that does not load, or comes damaged, is named and tried again", async (t) => {
  const own = await ownSite(t);
  const page = await newPage(t);
  own.missing = /clang/;
  await page.goto(own.url + linkTo(C_LOOPS, { timeout: 600 }));
  await assertVerdict(page, "error");
  assert.match(await panelText(page), /clang could not be loaded: .* could not be downloaded/);
  assert.equal(await page.locator("[data-verdict]").innerText(), "The checker could not run");

  own.missing = /^$/;
  own.replaced.set(asset(/^clang-.*tar/), Buffer.from([0x1f, 0x8b, 1, 2, 3]));
  await button(page, "Check").click();
  await until(async () => /clang could not be loaded: (?!.*downloaded)/.test(await panelText(page)));
  assert.equal(await textOf(page, "Source"), C_LOOPS.source);

  own.replaced.clear();
  await button(page, "Check").click();
  await page.locator("[data-verdict=correct]").waitFor();
});

test("a Z3 that prints garbage decides nothing", async (t) => {
  const own = await ownSite(t);
  const answer = `(name === "UTF8ToString" ? "%!garbage (unsat" : 0)`;
  const members = `{ get: (z3, name) => (name in z3 ? z3[name] : () => ${answer}) }`;
  const z3 = `new Proxy({ then: undefined, HEAPU8: new Uint8Array(1 << 20) }, ${members})`;
  own.replaced.set(asset(/^z3-.*js/), `var initZ3 = async () => ${z3}`);
  own.replaced.set(asset(/^z3-.*wasm/), Buffer.from("\0asm\x01\0\0\0"));
  const page = await newPage(t);
  await page.goto(own.url + linkTo(CORRECT, { solver: "z3" }));
  await assertVerdict(page, "unknown");
  assert.match(await panelText(page), /No answer: .*(Z3|solver)/);
  await page.getByLabel("Solver").selectOption("builtin");
  await assertVerdict(page, "correct");
});

const BROKEN_STORAGE = {
  full: () => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  },
  blocked: () => {
    const get = () => {
      throw new DOMException("blocked", "SecurityError");
    };
    Object.defineProperty(window, "localStorage", { get });
  },
};

for (const [fault, breakStorage] of Object.entries(BROKEN_STORAGE)) {
  test(`with ${fault} storage the page warns, keeps the text and checks it`, async (t) => {
    const page = await newPage(t);
    await page.addInitScript(breakStorage);
    await page.goto(site.url);
    await pastePair(page, INCORRECT);
    await assertVerdict(page, "incorrect");
    assert.match(await page.getByRole("alert").innerText(), /a reload will lose it/);
    assert.equal(await textOf(page, "Source"), INCORRECT.source);
  });
}

test("each limit is named, and the next check works", async (t) => {
  const page = await open(t, linkTo(CORRECT, { solver: "builtin", timeout: 600 }));
  const copied = (type) => pair(`${type}(${type} %x)`, [`ret ${type} %x`], [`%y = or ${type} %x, %x`, `ret ${type} %y`]);
  const wide = (type, lines) => pair(`${type}(${type} noundef %x, ${type} noundef %y)`, ...lines);
  const squares = [
    ["%a = udiv i4096 %x, %y", "%b = udiv i4096 %a, %y", "ret i4096 %b"],
    ["%a = udiv i4096 %x, %y", "%r = urem i4096 %a, %y", "%e = sub i4096 %a, %r", "%b = udiv i4096 %e, %y", "ret i4096 %b"],
  ];
  for (const [code, verdict, words] of [
    [copied(`${"[1 x ".repeat(5000)}i8${"]".repeat(5000)}`), "error", /256/],
    [copied("i4097"), "unknown", /4096 bits/],
    [copied("<1025 x i8>"), "unknown", /1024 lanes/],
    [wide("i4096", squares), "unknown", /memory/],
  ]) {
    await pastePair(page, code);
    await assertVerdict(page, verdict);
    assert.match(await panelText(page), words);
  }
  await pastePair(page, CORRECT);
  await assertVerdict(page, "correct");
});

test("500 checks leave no more behind than 100 do", async (t) => {
  const page = await newPage(t);
  await page.addInitScript(() => {
    const instantiate = WebAssembly.instantiate;
    window.memories = [];
    WebAssembly.instantiate = async (...parts) => {
      const made = await instantiate(...parts);
      window.memories.push((made.instance ?? made).exports.memory);
      return made;
    };
  });
  await page.goto(site.url);
  await assertVerdict(page, "correct");
  const session = await page.context().newCDPSession(page);
  const afterChecks = async (first, last) => {
    const links = [];
    for (let number = first; number < last; number++) {
      const [code, verdict] = number % 2 ? [INCORRECT, "incorrect"] : [CORRECT, "correct"];
      links.push([linkTo({ ...code, source: `; ${number}\n${code.source}` }, { solver: "builtin" }), verdict]);
    }
    await page.evaluate(async (links) => {
      for (const [link, verdict] of links) {
        location.replace(link);
        do await new Promise((resolve) => setTimeout(resolve));
        while (!document.querySelector(`[data-verdict=${verdict}]`));
      }
    }, links);
    await session.send("HeapProfiler.collectGarbage");
    return {
      heap: (await session.send("Runtime.getHeapUsage")).usedSize,
      nodes: (await session.send("Memory.getDOMCounters")).nodes,
      wasm: await page.evaluate(() => window.memories.reduce((sum, memory) => sum + memory.buffer.byteLength, 0)),
      workers: page.workers().length,
    };
  };
  const [early, late] = [await afterChecks(0, 100), await afterChecks(100, 500)];
  t.diagnostic(JSON.stringify({ early, late }));
  for (const [name, amount] of Object.entries(early)) {
    assert.ok(amount > 0 && late[name] <= 1.5 * amount + 1, `${name} grew from ${amount} to ${late[name]}`);
  }
});
