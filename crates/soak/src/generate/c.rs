//! C programs with callees, globals and loops over arrays. They are defined on every input that `DRIVER` gives.

use super::pick;
use fastrand::Rng;

/// Defines what a program declares, calls its `f` on many inputs, and prints a hash of all that can be observed.
pub const DRIVER: &str = include_str!("driver.c");

const DECLARATIONS: &str = "\
extern unsigned g, h, table[8];
extern volatile unsigned port;
unsigned ask(unsigned);
void keep(unsigned *);
void poke(void);
void release(void);
struct pair { unsigned first, second; unsigned *where; };
unsigned weigh(struct pair);
";

pub fn program(rng: &mut Rng) -> String {
    let mut writer = Writer { rng, callees: 0, in_loop: false };
    let mut text = DECLARATIONS.to_owned();
    for number in 0..writer.rng.usize(..3) {
        let linkage = pick(writer.rng, &["static", "static", "static __attribute__((noinline))"]);
        text += &format!(
            "{linkage} unsigned helper{number}(unsigned *a, unsigned x) {{\n  unsigned y = 1, *b = a, n = 2;\n  unsigned char *c = (unsigned char *)a;\n{}}}\n",
            writer.body(1..3)
        );
        writer.callees += 1;
    }
    let body = writer.body(1..5);
    format!(
        "{text}unsigned f(unsigned *a, unsigned *b, unsigned char *restrict c, unsigned n, unsigned x) {{\n  unsigned y = 0;\n{body}}}\n"
    )
}

struct Writer<'a> {
    rng: &'a mut Rng,
    /// How many helpers have been defined.
    callees: usize,
    in_loop: bool,
}

impl Writer<'_> {
    fn body(&mut self, statements: std::ops::Range<usize>) -> String {
        let count = self.rng.usize(statements);
        let statements: String = (0..count).map(|_| format!("  {}\n", self.statement(2))).collect();
        format!("{statements}  return y + {};\n", self.expression(1))
    }

    fn place(&mut self) -> String {
        let places: &[&str] = match self.in_loop && self.rng.u8(..4) > 0 {
            true => &["a[i]", "a[i]", "b[i]", "b[i + 1]", "c[i]", "y", "table[i & 7]"],
            false => &["x", "y", "y", "g", "h", "*a", "*b", "a[1]", "*c", "table[x & 7]"],
        };
        pick(self.rng, places).to_owned()
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..4) == 0 {
            return match self.rng.u8(..4) {
                0 => pick(self.rng, &["0u", "1u", "3u", "8u", "255u", "n"]).to_owned(),
                _ => format!("(unsigned){}", self.place()),
            };
        }
        let (left, right) = (self.expression(depth - 1), self.expression(depth - 1));
        match self.rng.u8(..10) {
            0 => format!("({left} < {right} ? {left} : {right})"),
            1 => format!("({left} {} ({right} & 7))", pick(self.rng, &["<<", ">>"])),
            2 => format!("({left} {})", pick(self.rng, &["* 3u", "/ 4u", "% 8u"])),
            _ => format!("({left} {} {right})", pick(self.rng, &["+", "+", "-", "&", "|", "^"])),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let (place, value) = (self.place(), self.expression(2));
        match self.rng.u8(..16) {
            0..=2 if depth > 0 && !self.in_loop => {
                self.in_loop = true;
                let body: String =
                    (0..self.rng.usize(1..3)).map(|_| self.statement(depth - 1)).collect();
                self.in_loop = false;
                format!(
                    "for (unsigned i = 0; i < {}; i++) {{ {body} }}",
                    pick(self.rng, &["n", "n", "4"])
                )
            }
            3 | 4 if depth > 0 => {
                let (test, other) = (pick(self.rng, &["<", "==", "&"]), self.expression(0));
                format!(
                    "if ({value} {test} {other}) {{ {} }} else {{ {} }}",
                    self.statement(depth - 1),
                    self.statement(0)
                )
            }
            5 if self.in_loop => format!("if ({value} == 1) break;"),
            6 | 7 if self.callees > 0 => {
                format!("y += helper{}(b, {value});", self.rng.usize(..self.callees))
            }
            8 => format!("y += ask({value});"),
            9 if !self.in_loop => {
                format!("{{ unsigned t = {value}; keep(&t); t += 1; poke(); y ^= t; release(); }}")
            }
            10 if !self.in_loop => format!(
                "{{ unsigned t = x; struct pair p = {{ {value}, y, &t }}, q = p; y += weigh(q); y += t; }}"
            ),
            11 if !self.in_loop => {
                pick(self.rng, &["port = y;", "y += port;", "poke();"]).to_owned()
            }
            _ => format!("{place} {} {value};", pick(self.rng, &["=", "=", "+=", "^="])),
        }
    }
}
