#include <stddef.h>

size_t length(const char *text) {
  const char *end = text;
  while (*end)
    end++;
  return end - text;
}
