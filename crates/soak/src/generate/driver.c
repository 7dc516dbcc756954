int printf(const char *, ...);
unsigned alarm(unsigned);

struct pair { unsigned first, second; unsigned *where; };
unsigned f(unsigned *, unsigned *, unsigned char *, unsigned, unsigned);

unsigned g, h, table[8];
volatile unsigned port;
static unsigned words[256], *kept, state = 1, hash;
static unsigned char bytes[128];

static unsigned next(void) {
  state = state * 1664525 + 1013904223;
  return state >> 30 ? state >> 8 & 3 : state ^ state >> 13;
}

static void observe(unsigned value) { hash = (hash ^ value) * 16777619 + (hash >> 15); }

unsigned ask(unsigned value) {
  observe(value);
  observe(g);
  h += next();
  return next();
}

void keep(unsigned *pointer) { observe(*(kept = pointer)); }
void release(void) { kept = 0; }

void poke(void) {
  observe(h);
  g ^= next();
  if (kept) {
    observe(*kept);
    *kept = next();
  }
}

unsigned weigh(struct pair pair) {
  observe(pair.first);
  observe(pair.second);
  observe((*pair.where)++);
  return next();
}

int main(void) {
  alarm(2);
  for (unsigned run = 0; run < 300; run++) {
    for (unsigned i = 0; i < 256; i++) words[i] = next(), bytes[i / 2] = next(), table[i % 8] = next();
    g = next(), h = next(), port = next();
    unsigned *other = run % 3 ? words + 128 : words + run / 3 % 4;
    observe(f(words + 1, other, bytes, run % 75, next()));
    for (unsigned i = 0; i < 256; i++) observe(words[i]), observe(bytes[i / 2]), observe(table[i % 8]);
    observe(g), observe(h), observe(port);
  }
  printf("%u\n", hash);
}
