//! Refactorings as C programmers make them. Each counterexample is confirmed by the test that it comes with.

use std::process::Command;

use serde_json::Value;

use crate::c_examples::VERIFY;
use crate::support::{Dir, assert_has, text};

const HEADERS: &str = "#include <ctype.h>\n#include <errno.h>\n#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

/// The two programs of a text in which `«a|b»` is `a` in the first and `b` in the second.
pub fn files(text: &str) -> Dir {
    let [source, target] = [0, 1].map(|side| {
        let parts = text.split(['«', '»']).enumerate();
        parts.fold(HEADERS.to_owned(), |whole, (index, part)| {
            whole + if index % 2 == 0 { part } else { part.splitn(2, '|').nth(side).unwrap() }
        })
    });
    Dir::with(&[("a.c", &source), ("b.c", &target)])
}

fn function(dir: &Dir, flags: &str) -> Value {
    dir.json(&format!("{VERIFY} --func f {flags}"))["functions"][0].clone()
}

fn outcome(function: &Value) -> &str {
    function["reason"].as_str().unwrap_or(text(&function["verdict"]))
}

/// What the test prints for one side, and whether a sanitizer stays silent.
fn run_test(dir: &Dir, side: &str) -> (String, bool) {
    dir.tool("clang-22", &format!("-w -fno-builtin -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all {side} test.c -lm -o test"));
    let output =
        Command::new(dir.path("test")).env("ASAN_OPTIONS", "symbolize=0").output().unwrap();
    (
        format!("{}{:?}", String::from_utf8_lossy(&output.stdout), output.status),
        output.stderr.is_empty(),
    )
}

#[test]
fn faults_are_shown_in_cs_terms_and_natively() {
    for (program, reason, words) in [
        (
            "int f(int lo, int hi) { return lo < 0 || hi < lo ? 0 : «lo + (hi - lo) / 2|(lo + hi) / 2»; }",
            "source-more-defined",
            "--assume-target-safe",
        ),
        (
            "int f(int i) { char t[«9|8»] = {0}; return i >= 0 && i < 9 ? t[i] : 0; }",
            "source-more-defined",
            "i = 8",
        ),
        (
            "struct s { int t[2], u; }; int f(struct s *p, unsigned i) { return «i < 2 ? p->t[i] : i == 2 ? p->u|i <= 2 ? p->t[i]» : 0; }",
            "source-more-defined",
            "outside its array",
        ),
        (
            "int f(int x) { «return x;|int *p; { int y = x; p = &y; } return *p;» }",
            "source-more-defined",
            "after its block",
        ),
        (
            "unsigned f(unsigned x) { return «x == 4000000000u ? x : 0|0»; }",
            "value-mismatch",
            "returns 4000000000",
        ),
        (
            "struct v { char c; int x; }; struct v f(struct v a) { «|if (a.x == 5) a.c ^= 1;» return a; }",
            "value-mismatch",
            "a.x = 5",
        ),
        (
            "struct b { long w[4]; }; struct b f(struct b a) { «|if (a.w[3] == 5) a.w[0] ^= 1;» return a; }",
            "memory-mismatch",
            "a.w[3] = 5",
        ),
        (
            "void f(short *buf) { «|if (buf[2] == 9) buf[3] = 1; else» buf[3] = buf[2]; }",
            "memory-mismatch",
            "1 in buf[3]",
        ),
        (
            "int f(const char *s) { return !strcmp(s, \"on\")« + !strcmp(s, \"yes\")|»; }",
            "value-mismatch",
            "s = \"yes\"",
        ),
        (
            "int use(int); int f(void) { int *p = calloc(1, 4); if (!p) return 0; if (use(*p)) { «free(p);|» return 1; } free(p); return 2; }",
            "leak",
            "leaks memory",
        ),
        (
            "int **f(void) { int **a = malloc(16); if (!a) return 0; if (!(a[0] = malloc(4))) { «free(a);|» return 0; } a[1] = 0; return a; }",
            "leak",
            "returns NULL and leaks",
        ),
        ("void f(int *p) { free(p); «|free(p);» }", "source-more-defined", "free"),
        (
            "int f(int x) { int *p = malloc(4); «if (!p) return x;|» *p = x; x = *p; free(p); return x; }",
            "source-more-defined",
            "NULL",
        ),
        (
            "int f(void) { static unsigned char n; return «++n % 4|++n % 5»; }",
            "value-mismatch",
            "earlier calls of f = 3",
        ),
        ("int f(void) { static int n«| = 1»; return n++; }", "value-mismatch", "returns 1"),
        ("void f(int x) { printf(\"%d\\n\", «x|x & 7»); }", "call-mismatch", "printf(\"%d\\n\""),
        ("int f(int (*g)(int), int x) { return g(«x|x ^ 1»); }", "call-mismatch", "calls g("),
        (
            "void get(int *); int f(void) { int v = 0; get(&v); return «v|0»; }",
            "value-mismatch",
            "returns 0",
        ),
    ] {
        let dir = files(program);
        let found = function(&dir, "--emit-test test.c");
        assert_eq!(outcome(&found), reason, "{program}: {}", found["detail"]);
        assert_has(text(&found["detail"]), &[words]);
        let source = run_test(&dir, "");
        assert!(
            source.1 && source != run_test(&dir, "-DTARGET"),
            "{program}\n{}",
            dir.read("test.c")
        );
    }
}

#[test]
fn sound_changes_are_proved_with_nothing_left_unproved() {
    for program in [
        "struct s { char c; long l; }; struct s f(struct s a) { «|struct s b = {0}; b.c = a.c; b.l = a.l; a = b;» return a; }",
        "struct s { char c; long l[3]; }; struct s f(long x) { struct s r«| = {0}»; r.c = 1; r.l[0] = r.l[1] = r.l[2] = x; return r; }",
        "struct s { int a, b; }; int f(struct s *p) { «return p->a ? p->b : 0;|int b = p->b; return p->a ? b : 0;» }",
        "void f(int *p) { «if (*p < 0) *p = 0;|*p = *p < 0 ? 0 : *p;» }",
        "«static unsigned n;|» void f(int *p) { «n++; *p = 0;|static unsigned count; *p = 0; count++;» }",
        "void f(char *p) { «if (p)|» free(p); }",
        "struct p { int x, y; }; void f(struct p *p) { «memset(p, 0, sizeof *p);|p->x = p->y = 0;» }",
        "struct s { int n; short a[2]; }; void f(struct s *p) { «memset(p->a, 0, 4);|p->a[0] = p->a[1] = 0;» }",
        "struct n { struct n *next; }; struct n *f(struct n *p) { «return p->next ? f(p->next) : p;|while (p->next) p = p->next; return p;» }",
        "int f(int n, int x) { if (n < 1 || n > 8) return 0; int a[n]; a[n - 1] = x; return «a[n - 1]|x»; }",
        "struct p { int x, y; }; void f(struct p *d, const struct p *s) { «d->x = s->x; d->y = s->y;|*d = *s;» }",
        "int f(const char *s) { int i = 0; «while (s[i] == 32) i++; return s[i];|while (*s == 32) s++; return *s;» }",
        "int *f(void) { «int *p = malloc(8); if (p) memset(p, 0, 8); return p;|return calloc(2, 4);» }",
        "void f(void) { void *p = malloc(1); «|free(p);» }",
        "int f(char c) { return «c >= 'A' && c <= 'Z'|isupper(c) != 0»; }",
        "void f(int x) { «printf(\"x=%d\\n\", x);|fputs(\"x=\", stdout); printf(\"%i\", x); puts(\"\");» }",
        "void note(void); int f(int a, int b) { «note(); return a / b;|int q = a / b; note(); return q;» }",
        "int f(int *restrict a, int *restrict b) { *a = 1; *b = 2; return «*a|1»; }",
        "float f(float x, double y) { return «x * 2 + sin(y)|sin(y) + x * 2»; }",
        "static int up(int x) { return x | 1; } static int down(int x) { return x & 6; }\nint f(int x, _Bool c) { «return c ? down(x) : up(x);|static int (*const ways[])(int) = {up, down}; return ways[c](x);» }",
        "static int «order|by_byte»(const void *a, const void *b) { return *(char *)a - *(char *)b; }\nvoid f(char *v) { qsort(v, 9, 1, «order|by_byte»); }",
        "struct n { struct n *next; }; unsigned f(struct n *p) { «if (!p) return 0; return 1 + f(p->next);|return p ? f(p->next) + 1 : 0;» }",
        "unsigned f(const unsigned *a, size_t n) { unsigned s = 0; «for (size_t i = 0; i < n; i++) s += a[i];|while (n--) s += *a++;» return s; }",
    ] {
        let found = function(&files(program), "--require-proof");
        assert_eq!(outcome(&found), "correct", "{program}: {}", found["detail"]);
    }
}

#[test]
fn what_may_be_either_is_neither_proved_nor_refuted() {
    for program in [
        // The two agree in every state that the counter reaches.
        "int f(void) { static int top; if (top «==|>=» 4) return 0; return ++top; }",
        "static int order(const void *a, const void *b) { return «|2 *» (*(char *)a - *(char *)b); }\nvoid f(char *v) { qsort(v, 9, 1, order); }",
        "struct p { int x; char *n; }; void f(struct p *d) { «d->x = 1; d->n = 0;|*d = (struct p){1};» }",
        "void f(unsigned char x) { printf(\"«%d|%u»\", x); }",
    ] {
        let report = files(program).json("verify a.c b.c --clang clang-22 --func f --timeout 3");
        let found = &report["functions"][0];
        assert_eq!(found["verdict"], "unknown", "{program}: {}", found["detail"]);
    }
}

#[test]
fn differences_in_the_corners_of_c_are_never_proved() {
    for program in [
        "static inline __attribute__((always_inline)) void set(int *p, int v) { *p = v; }\nint f(int x) { if (x < 0) return 0; int a; set(&a, x); return a«| ^ 1»; }",
        "extern __inline__ int h(void) { return «1|2»; } int f(void) { return h(); }",
        "struct b { unsigned a : 4, b : 4; }; int f(int x) { if (x < 0) return 0; struct b s; s.a = «x|0»; s.b = 1; return s.a; }",
        "static void done(char **p) { free(*p); }\nint f(int x) { if (x < 0) return 0; char *s __attribute__((cleanup(done))) = malloc(1); return «1|2»; }",
        "int f(int x) { return «__builtin_ffs(x)|__builtin_ctz(x) + 1»; }",
        "struct i { int v; }; struct __attribute__((packed)) o { char c; struct i a[2]; };\nint f(struct o *o) { return «o->a[1].v|*(int *)((char *)o + 5)»; }",
        "#pragma pack(2)\nstruct s { int n; char d[1]; }; int f(struct s *s, int i) { return s->d[«i|0»]; }",
        "struct s { long n; char k, d[]; }; static void init(struct s *s) { s->k = 1; }\nint f(int c) { if (!c) return 0; struct s *s = malloc(11); if (!s) return 0; init(s); free(s); return «1|2»; }",
        "static int *h(int v) { int a = v, *p = &a; return p; } int f(int x) { return «x|*h(x)»; }",
        "«static int s; int get(void) { return s; }|» void f(int v) { «s = v;|» }",
        "static int s; static int get(void) { return s; } int (*hook)(void) = get; void f(int v) { s = v«| ^ 1»; }",
        "static int s; __attribute__((constructor(«101|103»))) static void a(void) { s = 1; }\n__attribute__((constructor(102))) static void b(void) { s = 2; } int f(void) { return s; }",
        "void f(void) { errno = «1|2»; perror(\"a\"); errno = 0; }",
        "void f(void) { «|fprintf(NULL, \"\");» }",
        "union u { double d; struct { int a, tag; } s; }; union u f(int x) { union u u; u.s.a = «x|0»; u.s.tag = -1; return u; }",
        "void f(char *p) { «free(p);|» }",
        "char *f(void) { return malloc(«64|4»); }",
        "int f(void **a, void **b) { if (!(*a = malloc(4))) return -1; if (!(*b = malloc(8))) return «-2|-1»; return 0; }",
        "struct __attribute__((packed)) t { unsigned short kind, n; };\nint f(char *p) { unsigned n = ((struct t *)p)->n; return ((struct t *)(p + «n|(n & ~1u)»))->kind; }",
        "struct s { long n; char k, d[]; }; void f(struct s **p) { if ((*p = malloc(11))) (*p)->k = «1|2»; }",
        "#if 1\n#else// old\n/*@ pre (= x$1 0) @*/\n#endif\nint f(int x) { return «x|0»; }",
    ] {
        let report = files(program).json("verify a.c b.c --clang clang-22 --func f --timeout 3");
        let found = &report["functions"][0];
        let verdict = text(&found["verdict"]);
        assert!(matches!(verdict, "incorrect" | "unknown"), "{program}: {}", found["detail"]);
    }
}

#[test]
fn a_hazard_that_no_run_can_show_is_listed() {
    let dir = files(
        "long f(long n) {\n  «long|int» s = 0;\n  for (long i = 0; i < n; i++)\n    s++;\n  return s;\n}",
    );
    let report = dir.json("verify a.c b.c --clang clang-22 --timeout 20");
    let found = &report["functions"][0];
    assert_eq!(
        (outcome(found), found["unproved"].to_string().as_str()),
        ("correct", r#"[{"kind":"overflow","line":9},{"kind":"overflow","line":10}]"#)
    );
    assert!(!text(&found["detail"]).contains("every input"));
}

#[test]
fn a_change_behind_an_exported_table_is_noticed() {
    for program in [
        "__attribute__((destructor)) static void end(void) { puts(«\"a\"|\"b\"»); } void f(void) {}",
        "int f(void) { return 1; } int h(void) { return 2; } int g(void) __attribute__((alias(«\"f\"|\"h\"»)));",
        "const int sizes[] = {«1|2»}; void f(void) {}",
        "static int get(void) { return «1|2»; } static int (*const all[])(void) = {get};\nconst void *driver = all; void f(void) {}",
    ] {
        let report = files(program).json(VERIFY);
        assert!(matches!(text(&report["verdict"]), "incorrect" | "unknown"), "{program}: {report}");
    }
}
