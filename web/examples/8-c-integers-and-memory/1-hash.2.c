#include <stdint.h>

uint32_t hash(const unsigned char *bytes, unsigned count) {
  uint32_t state = 17;
  while (count--)
    state = (state << 5) - state + *bytes++;
  return state;
}
