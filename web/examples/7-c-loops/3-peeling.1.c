// title: Peel an iteration
// teaches: The first iteration is moved out of the loop.
// expect: correct
// run: int a[] = {-1, 2, -3}; printf("%d", count_negative(a, 3));
// break: i = 1 => i = 0

int count_negative(const int *a, int n) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (a[i] < 0)
      count++;
  return count;
}
