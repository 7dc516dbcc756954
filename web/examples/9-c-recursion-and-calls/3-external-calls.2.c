#include <stdio.h>

static void show(int number) {
  printf("%d\n", number);
}

void countdown(int from) {
  while (from > 0)
    show(from--);
  puts("go");
}
