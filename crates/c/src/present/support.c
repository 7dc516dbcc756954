/* What follows does not depend on the counterexample. It includes no header, which the program might clash with. */
#define TEST_TEXT(word) #word
#define TEST_PREFIX(prefix) TEST_TEXT(prefix)
#define TEST_SYMBOL(name) __asm__(TEST_PREFIX(__USER_LABEL_PREFIX__) name)
int test_print(int, const char *, ...) TEST_SYMBOL("dprintf");
int test_flush(void *) TEST_SYMBOL("fflush");
unsigned test_alarm(unsigned) TEST_SYMBOL("alarm");
void test_exit(int) TEST_SYMBOL("_exit");
#define SAY(...) (test_flush(0), test_print(1, __VA_ARGS__))

int main(void);
const char *__asan_default_options(void) {
  return "detect_leaks=0:detect_stack_use_after_return=1:allocator_may_return_null=1";
}

static struct test_block {
  const char *name;
  unsigned char *start;
  unsigned long size;
  int is_freed;
} test_blocks[4096];
static int test_count, test_allocations, test_calls;

static unsigned char *test_note(const char *name, void *start, unsigned long size) {
  if (name && start && test_count < 4096) test_blocks[test_count++] = (struct test_block){name, start, size, 0};
  return start;
}

static void test_fill(unsigned char *start, int byte, unsigned long size) {
  for (unsigned long at = 0; at < size && at < 1 << 24; at++) start[at] = byte;
}

/* The block ends where its allocation does, so that a sanitizer sees an access beyond it. */
static unsigned char *test_block(const char *name, unsigned long size, int misalignment, int byte) {
  unsigned char *start = (unsigned char *)__builtin_malloc(size + misalignment + !size) + misalignment + !size;
  test_fill(start, byte, size);
  return test_note(name, start, size);
}

static void test_put_pointer(unsigned char *place, void *pointer) {
  for (int at = 0; at < 8; at++) place[at] = (unsigned long)pointer >> 8 * at;
}

/* Addresses change from run to run, so they are shown by what they point to. */
static int test_show_address(unsigned long address) {
  for (int at = test_count - 1; at >= 0; at--) {
    unsigned long offset = address - (unsigned long)test_blocks[at].start;
    if (offset + 8 <= test_blocks[at].size + 16) return SAY(" %s%+ld", test_blocks[at].name, (long)offset);
  }
  if (address - (unsigned long)main + (1 << 28) < 1 << 29 && address >> 32) return SAY(" (static)");
  return 0;
}

static void test_show_pointer(const void *pointer) {
  if (!test_show_address((unsigned long)pointer)) SAY(pointer ? " (pointer)" : " NULL");
}

static void test_show_memory(void) {
  for (struct test_block *block = test_blocks; block < test_blocks + test_count; block++) {
    SAY("  %s:%s", block->name, block->is_freed ? " freed" : "");
    for (unsigned long at = 0; !block->is_freed && at < block->size && at < 1 << 14; at++) {
      unsigned long word = 0;
      for (int byte = 7; byte >= 0 && at + 8 <= block->size; byte--) word = word << 8 | block->start[at + byte];
      if (word >> 32 && (unsigned long)(block->start + at) % 8 == 0 && test_show_address(word)) at += 7;
      else SAY(" %02x", block->start[at]);
    }
    SAY("\n");
  }
}

static int test_allocation_fails(int number);

void *test_own_malloc(unsigned long) TEST_SYMBOL("test_malloc");
void *test_own_malloc(unsigned long size) {
  void *start = test_allocation_fails(test_allocations++) ? 0 : __builtin_malloc(size);
#if !defined(UNINITIALISED)
  if (start) test_fill(start, 0xaa, size);
#endif
  return test_note("allocation", start, size);
}

void *test_own_calloc(unsigned long, unsigned long) TEST_SYMBOL("test_calloc");
void *test_own_calloc(unsigned long count, unsigned long size) {
  return test_note("allocation", test_allocation_fails(test_allocations++) ? 0 : __builtin_calloc(count, size), count * size);
}

static void test_forget(void *start) {
  for (int at = 0; at < test_count; at++) test_blocks[at].is_freed |= test_blocks[at].start == start;
}

void test_own_free(void *) TEST_SYMBOL("test_free");
void test_own_free(void *start) {
  test_forget(start);
  __builtin_free(start);
}

void *test_own_realloc(void *, unsigned long) TEST_SYMBOL("test_realloc");
void *test_own_realloc(void *old, unsigned long size) {
  if (test_allocation_fails(test_allocations++)) return 0;
  test_forget(old);
  return test_note("allocation", __builtin_realloc(old, size), size);
}

char *test_own_strdup(const char *) TEST_SYMBOL("test_strdup");
char *test_own_strdup(const char *text) {
  char *copy = test_own_malloc(__builtin_strlen(text) + 1);
  return copy ? __builtin_strcpy(copy, text) : 0;
}

#define TEST_FLOAT(bits) ((union { unsigned whole; float number; }){bits}.number)
#define TEST_DOUBLE(bits) ((union { unsigned long whole; double number; }){bits}.number)
