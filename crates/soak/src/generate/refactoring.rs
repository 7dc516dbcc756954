//! Pairs of C programs with pointers, structs, globals and library calls, of which the second is a rewrite of the first.

use super::pick;
use fastrand::Rng;

/// Follows a program. It calls `f` on many inputs, each in a process of its own, and prints one line for each.
pub const DRIVER: &str = include_str!("refactoring.c");

const DECLARATIONS: &str = "\
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct item { char tag; int count; short parts[2]; int total; };
int g;
static int calls;
static const int table[4] = {3, -1, 0, 1000000};
int ask(int);
static int twice(int v) { return «v * 2|v + v|v << 1»; }
static void bump(int *at, int by) { *at += «by|by|1»; }
";

/// `«a|b|c»` is `a` in the first program, and may be any in the second. Many of those are faults. `$` is an integer, and
/// `#` is a place for one.
const STATEMENTS: &[&str] = &[
    "# = $;",
    "# = $;",
    "# += $;",
    "if ($ «<|<=» $) # = $;",
    "«if ($ > 0) y = x; else y = g;|y = g; if (x > 0) y = x;»",
    "bump(&y, $);",
    "y ^= ask($);",
    "«calls++; *a = 0;|*a = 0; calls++;|*a = 0;» y += calls & 1;",
    "for (int i = 0; i «<|!=|<=» n; i++) y «^=|^=|+=» a[i];",
    "«for (int i = 0; i < n; i++) a[i] = x;|for (int *e = a; e < a + n; e++) *e = x;|for (int i = 1; i < n; i++) a[i] = x;»",
    "{ int t[«4|4|3»] = «{0}|{0, 0}|{1}»; t[x & 3] = $; y += t[n & 3] & 15; }",
    "{ struct item c = *p; c.count = $; «y = c.count ^ c.tag;|y = p->tag ^ c.count;|y = p->count ^ c.tag;» }",
    "{ int *m = «calloc(2, sizeof *m)|calloc(1, 8)|malloc(8)|calloc(1, 4)»; if (m) { m[0] = $; y = m[0] ^ m[1]; «free(m);|free(m);|» } }",
    "«memset(p->parts, 0, 4);|p->parts[0] = p->parts[1] = 0;|p->parts[0] = 0;»",
    "«memcpy(&y, a, 4);|y = *a;|y = a[1];»",
    "«printf(\"%d\\n\", x);|printf(\"%i\", x); putchar(10);|printf(\"%d\\n\", y);»",
    "if («s[0] && s[1] == 'a'|*s && 'a' == s[1]|s[1] == 'a' && s[0]») y++;",
    "if ($ == 7) «exit(1)|exit(1)|exit(2)|return 0»;",
];
const VALUES: &[&str] = &[
    "($ «+|+|-» $)",
    "($ «&|^» $)",
    "(«x + y - y|x»)",
    "(«x|x + 1 - 1|x * 1»)",
    "(«x / 2|x >> 1|(int)(x / 2L)»)",
    "(«(int)((x + (long)y) / 2)|(x + y) / 2»)",
    "(«x < y ? x : y|y > x ? x : y|x <= y ? y : x»)",
    "(«n ? x % n : 0|n > 0 ? x % n : 0|x % n»)",
    "twice($)",
    "table[«x & 3|(unsigned)x % 4|x % 4»]",
    "p->parts[«x & 1|x & 1|x & 2»]",
    "«(int)strlen(s)|(int)(strchr(s, 0) - s)|(int)strnlen(s, 2)»",
    "«!strcmp(s, \"a\")|(s[0] == 'a' && !s[1])|(s[0] == 'a')»",
    "«!!isdigit(*s)|(*s >= '0' && *s <= '9')|(*s > '0' && *s <= '9')»",
    "«(unsigned char)*s|(*s & 255)|*s»",
    "«abs(x)|(x < 0 ? -x : x)|(x < 1 ? -x : x - 1)»",
];
const PLACES: &[&str] = &["y", "y", "g", "*a", "p->count", "p->total"];
const ATOMS: &[&str] = &["x", "x", "y", "n", "g", "*a", "p->count", "p->tag", "1", "100"];

pub fn pair(rng: &mut Rng) -> [String; 2] {
    let statement = |_| {
        let template = pick(rng, STATEMENTS);
        format!("  {}\n", fill(rng, template, 2))
    };
    let body: String = (0..3).map(statement).collect();
    let text = format!(
        "{DECLARATIONS}int f(struct item *p, int *a, const char *s, int n, int x) {{\n  int y = 1;\n{body}  return y;\n}}\n"
    );
    let mut sides = [String::new(), String::new()];
    for (index, part) in text.split(['«', '»']).enumerate() {
        let ways: Vec<&str> = if index % 2 == 0 { vec![part] } else { part.split('|').collect() };
        sides[0] += ways[0];
        sides[1] += ways[if rng.bool() { rng.usize(..ways.len()) } else { 0 }];
    }
    sides
}

/// Within a choice there are only atoms, so that choices do not nest.
fn fill(rng: &mut Rng, template: &str, depth: u32) -> String {
    let mut is_in_choice = false;
    let part = |symbol| {
        is_in_choice = symbol == '«' || (is_in_choice && symbol != '»');
        match symbol {
            '#' => pick(rng, PLACES).to_owned(),
            '$' if depth == 0 || is_in_choice || rng.u8(..3) == 0 => pick(rng, ATOMS).to_owned(),
            '$' => {
                let value = pick(rng, VALUES);
                fill(rng, value, depth - 1)
            }
            _ => symbol.to_string(),
        }
    };
    template.chars().map(part).collect()
}
