// title: Unroll twice
// teaches: The loop is unrolled twice, with a last element left over.
// expect: correct
// run: int a[] = {1, 2, 3}; printf("%ld", sum(a, 3));
// break: if (i < n) => if (i + 1 < n)

long sum(const int *a, int n) {
  long total = 0;
  for (int i = 0; i < n; i++)
    total += a[i];
  return total;
}
