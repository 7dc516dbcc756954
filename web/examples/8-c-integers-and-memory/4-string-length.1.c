// title: String length
// teaches: An index becomes a moving pointer.
// expect: correct
// run: printf("%zu", length("caf\303\251"));
// break: while (*end) => while ((signed char)*end > 0)

#include <stddef.h>

size_t length(const char *text) {
  size_t count = 0;
  while (text[count] != '\0')
    count++;
  return count;
}
