// title: A total in a variable
// teaches: Keeping the total in a variable is wrong if it is one of the elements.
// expect: incorrect memory-mismatch

void add_up(int *total, const int *a, int n) {
  *total = 0;
  for (int i = 0; i < n; i++)
    *total += a[i];
}
