// title: Compare signed bytes
// teaches: Equal over mathematical integers, but a byte above 127 is negative as a signed char.
// expect: incorrect value-mismatch

int compare(const unsigned char *a, const unsigned char *b, int n) {
  for (int i = 0; i < n; i++)
    if (a[i] != b[i])
      return a[i] - b[i];
  return 0;
}
