// title: Print the same
// teaches: The same things are printed in the same order.
// expect: correct
// run: countdown(2);
// break: from-- => --from

#include <stdio.h>

void countdown(int from) {
  for (int i = 0; i < from; i++)
    printf("%d\n", from - i);
  puts("go");
}
