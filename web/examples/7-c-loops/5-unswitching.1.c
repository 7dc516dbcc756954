// title: Unswitch
// teaches: A test that never changes is moved out of the loop.
// expect: correct
// run: int a[] = {5}; shift(a, 1, -1); printf("%d", a[0]);
// break: if (up) => if (up > 0)

void shift(int *a, int n, int up) {
  for (int i = 0; i < n; i++) {
    if (up)
      a[i] += 1;
    else
      a[i] -= 1;
  }
}
