// title: Halve by shifting
// teaches: Division rounds towards zero, and a shift rounds down.
// expect: incorrect memory-mismatch

void halve(int *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] /= 2;
}
