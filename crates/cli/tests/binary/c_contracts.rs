//! C pairs that differ only in what the IR of one function does not show.

use serde_json::Value;

use crate::c_everyday::files;
use crate::c_examples::VERIFY;

fn report(program: &str) -> Value {
    files(program).json(VERIFY)
}

#[test]
fn undefined_behaviour_of_the_target_is_found() {
    for program in [
        "int f(int x) { int s = 0; «int a[2];|» for (int i = 0; i < 2; i++) { «|int a[2];» if (!i) a[x & 1] = 1; s += a[x & 1]; } return s; }",
        "int f(int x) { int r = 0; for (int i = 0; i < 2; i++) { «|if (i) goto l;» int v = x; l: r = v; } return r; }",
        "static int *id(int *p) { return p; } int f(int x) { int *p; «|{» int a = x; p = id(&a); «|}» return *p; }",
        "int f(int x) { int *p; «|{» p = (int[]){x, 1}; «|}» return *p; }",
        "static int r(int n) { if (n <= 0) return 0; «|int z = 1 << (n == 2 ? 1L << 32 : 0);» return r(n - 1) + 1; } int f(int n) { return r(n); }",
        "int f(int x) { «|int unused = 1 / 0;» return x; }",
        "unsigned f(unsigned x, long n) { return x << «(int)|»n; }",
        "int m[3][3]; int f(unsigned i) { return i > 8 ? 0 : «m[i / 3][i % 3]|m[0][i]»; }",
        "int f(unsigned n) { if (n > 4) return 0; «if (!n) return 0;|» int a[n]; return !n ? 0 : (a[0] = 1); }",
        "«|__attribute__((nonnull))» static int g(int *p) { return p ? *p : 0; } int f(int *p) { return g(p); }",
        "struct o { int k; }; int f(int *«|restrict» a, int *«|restrict» b, struct o o) { *a = o.k; *b = 2; return *a; }",
    ] {
        assert_eq!(report(program)["verdict"], "incorrect", "{program}");
    }
}

#[test]
fn the_source_is_not_excused_where_it_runs_well() {
    for program in [
        "struct s { int a[4], z; }; static void check(unsigned i) { if (i == 4) exit(«1|2»); }
         int f(struct s *p, unsigned i) { if (i > 4) return 0; int *e = &p->a[i]; check(i); return *e; }",
        "struct s { int n; char d[8]; };
         int f(void) { struct s *p = malloc(6); if (!p) return 0; p->n = 1; int r = p->n; free(p); return r«| + 1»; }",
        "int f(int x) { if (x <= 0) return 0; int u; (void)u; return «1|2»; }",
        "typedef struct { int a, b; } *I; typedef struct { int k; __typeof__(*(I)0) in; } *O;
         void f(O o, I i) { «o->in.a = 1; i->a = 2;|i->a = 2; o->in.a = 1;» }",
        "struct s { unsigned a : 3, b : 2; }; struct s f(int x) { struct s v; v.a = x; v.b = «1|2»; return v; }",
        "void f(FILE *o, char *s) { «fputs(s, o);|» }",
        "int f(int x) { int loadedv = x; return loadedv «> 1|> 2»; }",
    ] {
        assert_eq!(report(program)["verdict"], "incorrect", "{program}");
    }
}

#[test]
fn what_changes_a_variable_from_afar_is_not_overlooked() {
    for program in [
        "static int on; void enable(void) { «on = 1;|» } int f(int x) { return on ? x : 0; }",
        "static int a; __attribute__((constructor)) static void start(void) { a = «1|2»; } int f(void) { return a; }",
        "«|static» int g; void f(int n) { for (int i = 0; i < n; i++) if (i == 90000) g = 1; }",
        "static int n; static void tick(void) { n++; } static void (*h)(void); void start(void) { h = tick; }
         int f(void) { «h(); return n;|int old = n; h(); return old;» }",
        "int f(void) { int n = 0; printf(\"abc%n\", &n); return «n|0»; }",
        "int g; void close(void); int f(void) { g = 1; close(); return «g|1»; }",
        "int f(double x) { signgam = 0; lgamma(x); return «signgam|0»; }",
        "void f(FILE *g) { FILE *o = stdout; stdout = g; «fputs(\"a\", o)|putchar('a')»; stdout = o; }",
    ] {
        let verdict = &report(program)["verdict"];
        assert!(verdict == "incorrect" || verdict == "unknown", "{program}: {verdict}");
    }
}

#[test]
fn what_a_proof_takes_for_granted_is_listed() {
    for (program, word) in [
        ("int g; void f(void) { g = «1|2»; exit(0); }", "atexit"),
        ("«signed|unsigned» char f(int x) { return x; }", "signatures"),
        (
            "void f(float x) { printf(\"%f\", «x - x|x != x ? x - x : x - x == 0 ? x - x : NAN»); }",
            "NaN",
        ),
    ] {
        let found = &report(program)["functions"][0];
        assert!(
            found["verdict"] != "correct" || found["assumptions"].to_string().contains(word),
            "{found}"
        );
    }
}

#[test]
fn what_c_leaves_open_is_no_fault() {
    for program in [
        "struct s { unsigned a : 1, b : 2; }; void f(struct s *p) { «*p = (struct s){1, 2};|p->a = 1; p->b = 2;» }",
        "struct s { char c; int i; }; void g(struct s *); void f(void) { struct s v «= {1, 2}|; v.c = 1; v.i = 2»; g(&v); }",
        "struct s { char c; int i; }; void g(struct s); void f(void) { struct s v «= {1, 2}|; v.c = 1; v.i = 2»; g(v); }",
        "void f(int x) { «if (x) printf(\"a\");|printf(\"%s\", x ? \"a\" : \"\");» }",
        "void f(FILE *o, char *s) { «if (*s)|» fputs(s, o); }",
        "struct s { unsigned a : 3, b : 2; }; int f(struct s *p) { «return p->a;|struct s v = *p; return v.a;» }",
        "static int c = 1; static int odd(void) { return c = 3; } int (*get(void))(void) { return odd; }
         int f(int (*h)(void)) { int r = «c & 1|1»; h(); return r; }",
        "void f(FILE *o, char *s) { «fputs(s, o);|while (*s) fputc(*s++, o);» }",
        "void f(FILE *o, char *s) { «fputs(s, o)|fwrite(s, 1, strlen(s), o)»; }",
        "union u { char c; int i; }; union u f(char x) { union u v «= {.c = x}|; v.c = x»; return v; }",
        "struct s { long a, b; union { char c; long l; }; };
         struct s f(long x) { struct s v «= {x, x, {.c = 1}}|; v.a = v.b = x; v.c = 1»; return v; }",
    ] {
        let verdict = &report(program)["verdict"];
        assert!(verdict == "correct" || verdict == "unknown", "{program}: {verdict}");
    }
}

#[test]
fn a_member_that_is_left_out_is_not_taken_for_padding() {
    let program = "struct s { char c; int i; }; void g(struct s *); void f(void) { struct s v «= {1, 2}|; v.c = 1»; g(&v); }";
    assert_eq!(report(program)["verdict"], "incorrect");
}

#[test]
fn the_order_of_variables_and_allocations_does_not_count() {
    for program in [
        "«int f(void) { static int a; return a++; }|» int g(void) { static int «b|y»; return «b|y»++; } «|int f(void) { static int x; return x++; }»",
        "static int «a, b|x, y»; int f(void) { return «a++, b += 2|y += 2, x++, y»; }",
        "void f(int **o) { int «*a = malloc(4), *b = malloc(8)|*b = malloc(8), *a = malloc(4)»; o[0] = a; o[1] = b; }",
    ] {
        assert_ne!(report(program)["verdict"], "incorrect", "{program}");
    }
}

#[test]
fn a_recursion_is_not_blamed_for_a_state_that_its_file_never_has() {
    let program = "static int on; void start(void) { on = 1; } int f(int n) { return n > 0 ? f(n - 1) : on «| != 0»; }";
    assert_ne!(report(program)["verdict"], "incorrect");
}
