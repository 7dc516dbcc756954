/* Everyday C: bit tricks, strings, containers, a tokenizer, a checksum. */

typedef __SIZE_TYPE__ size_t;
typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;

void *malloc(size_t size);
void free(void *block);
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int printf(const char *format, ...);

/* Arithmetic */

int clamp(int value, int low, int high) {
  if (value < low)
    return low;
  if (value > high)
    return high;
  return value;
}

int sign(long value) { return (value > 0) - (value < 0); }

u32 rotate_left(u32 value, unsigned amount) {
  amount &= 31;
  return amount ? value << amount | value >> (32 - amount) : value;
}

u32 next_power_of_two(u32 value) {
  value--;
  value |= value >> 1;
  value |= value >> 2;
  value |= value >> 4;
  value |= value >> 8;
  value |= value >> 16;
  return value + 1;
}

size_t align_up(size_t size, size_t alignment) { return (size + alignment - 1) & ~(alignment - 1); }

int is_leap_year(int year) { return (year % 4 == 0 && year % 100 != 0) || year % 400 == 0; }

int days_in_month(int year, int month) {
  static const int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  if (month < 1 || month > 12)
    return 0;
  return days[month - 1] + (month == 2 && is_leap_year(year));
}

unsigned gcd(unsigned a, unsigned b) {
  while (b != 0) {
    unsigned rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

int count_bits(u32 value) {
  int count = 0;
  for (; value; value &= value - 1)
    count++;
  return count;
}

u64 factorial(unsigned n) { return n < 2 ? 1 : n * factorial(n - 1); }

double interpolate(double from, double to, double share) { return from + (to - from) * share; }

/* Bytes and strings */

u32 read_big_endian(const u8 *bytes) {
  return (u32)bytes[0] << 24 | (u32)bytes[1] << 16 | (u32)bytes[2] << 8 | bytes[3];
}

void write_little_endian(u8 *bytes, u32 value) {
  bytes[0] = value & 0xff;
  bytes[1] = value >> 8 & 0xff;
  bytes[2] = value >> 16 & 0xff;
  bytes[3] = value >> 24;
}

int hex_digit(char c) {
  if (c >= '0' && c <= '9')
    return c - '0';
  if (c >= 'a' && c <= 'f')
    return c - 'a' + 10;
  if (c >= 'A' && c <= 'F')
    return c - 'A' + 10;
  return -1;
}

size_t text_length(const char *text) {
  const char *end = text;
  while (*end)
    end++;
  return end - text;
}

int text_compare(const char *a, const char *b) {
  while (*a && *a == *b) {
    a++;
    b++;
  }
  return (u8)*a - (u8)*b;
}

void text_to_upper(char *text) {
  for (size_t i = 0; text[i]; i++)
    if (text[i] >= 'a' && text[i] <= 'z')
      text[i] -= 'a' - 'A';
}

int parse_number(const char *text) {
  int negative = *text == '-', value = 0;
  if (negative)
    text++;
  while (*text >= '0' && *text <= '9')
    value = value * 10 + (*text++ - '0');
  return negative ? -value : value;
}

u32 hash(const u8 *bytes, size_t size) {
  u32 state = 2166136261u;
  for (size_t i = 0; i < size; i++)
    state = (state ^ bytes[i]) * 16777619u;
  return state;
}

enum token { END, NUMBER, OPERATOR, BRACKET, SPACE, OTHER };

enum token classify(char c) {
  switch (c) {
  case 0:
    return END;
  case '+':
  case '-':
  case '*':
  case '/':
    return OPERATOR;
  case '(':
  case ')':
    return BRACKET;
  case ' ':
  case '\t':
    return SPACE;
  default:
    return c >= '0' && c <= '9' ? NUMBER : OTHER;
  }
}

/* Arrays */

void swap(int *a, int *b) {
  int kept = *a;
  *a = *b;
  *b = kept;
}

long sum(const int *values, int count) {
  long total = 0;
  for (int i = 0; i < count; i++)
    total += values[i];
  return total;
}

int binary_search(const int *values, int count, int wanted) {
  int low = 0, high = count - 1;
  while (low <= high) {
    int middle = low + (high - low) / 2;
    if (values[middle] == wanted)
      return middle;
    if (values[middle] < wanted)
      low = middle + 1;
    else
      high = middle - 1;
  }
  return -1;
}

void reverse(int *values, int count) {
  for (int i = 0, j = count - 1; i < j; i++, j--)
    swap(&values[i], &values[j]);
}

/* Structures */

struct point {
  int x, y;
};

struct box {
  struct point low, high;
};

struct point point_add(struct point a, struct point b) {
  struct point total = {a.x + b.x, a.y + b.y};
  return total;
}

int box_contains(const struct box *box, struct point p) {
  return p.x >= box->low.x && p.x < box->high.x && p.y >= box->low.y && p.y < box->high.y;
}

struct ring {
  u8 bytes[64];
  unsigned head, tail;
};

void ring_clear(struct ring *ring) { memset(ring, 0, sizeof *ring); }

int ring_push(struct ring *ring, u8 byte) {
  if (ring->head - ring->tail == sizeof ring->bytes)
    return 0;
  ring->bytes[ring->head % sizeof ring->bytes] = byte;
  ring->head++;
  return 1;
}

int ring_pop(struct ring *ring) {
  if (ring->head == ring->tail)
    return -1;
  return ring->bytes[ring->tail++ % sizeof ring->bytes];
}

struct node {
  int value;
  struct node *next;
};

struct node *list_push(struct node *list, int value) {
  struct node *node = malloc(sizeof *node);
  if (!node)
    return list;
  node->value = value;
  node->next = list;
  return node;
}

struct node *list_find(struct node *list, int value) {
  while (list && list->value != value)
    list = list->next;
  return list;
}

void list_free(struct node *list) {
  while (list) {
    struct node *next = list->next;
    free(list);
    list = next;
  }
}

/* Globals and calls */

static u32 seed = 1;
int warnings;

u32 next_random(void) {
  seed ^= seed << 13;
  seed ^= seed >> 17;
  seed ^= seed << 5;
  return seed;
}

void warn(const char *message, int line) {
  if (warnings++ < 10)
    printf("line %d: %s\n", line, message);
}

u32 float_bits(float value) {
  u32 bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

int apply_twice(int (*step)(int), int value) { return step(step(value)); }
