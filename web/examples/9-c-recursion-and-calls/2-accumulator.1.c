// title: Add an accumulator
// teaches: A recursion gains an accumulator.
// expect: correct
// run: struct node last = {0, 0}, first = {4, &last}; printf("%d", size(&first));
// break: if (!list) => if (!list || !list->value)

struct node { int value; struct node *next; };

int size(const struct node *list) {
  return list ? 1 + size(list->next) : 0;
}
