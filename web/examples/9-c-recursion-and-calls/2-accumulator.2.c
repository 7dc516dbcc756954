struct node { int value; struct node *next; };

static int size_plus(const struct node *list, int extra) {
  if (!list)
    return extra;
  return size_plus(list->next, extra + 1);
}

int size(const struct node *list) {
  return size_plus(list, 0);
}
