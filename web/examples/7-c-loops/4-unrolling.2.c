long sum(const int *a, int n) {
  long total = 0;
  int i = 0;
  for (; i + 1 < n; i += 2) {
    total += a[i];
    total += a[i + 1];
  }
  if (i < n)
    total += a[i];
  return total;
}
