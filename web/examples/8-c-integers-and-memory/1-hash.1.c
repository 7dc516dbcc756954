// title: A hash that wraps
// teaches: Unsigned arithmetic wraps around, and does so alike on both sides.
// expect: correct
// run: unsigned char a[] = {200}; printf("%u", hash(a, 1));
// break: *bytes++ => (signed char)*bytes++

#include <stdint.h>

uint32_t hash(const unsigned char *bytes, unsigned count) {
  uint32_t state = 17;
  for (unsigned i = 0; i < count; i++)
    state = state * 31 + bytes[i];
  return state;
}
