// title: With a precondition
// teaches: A do-while loop is right only if there is at least one element, which the annotation promises.
// expect: correct
// run: int a[] = {1, 2}; printf("%d", largest(a, 2));
// break: ++i < n => ++i < n - 1

/*@ pre (> n$1 0) @*/
int largest(const int *a, int n) {
  int best = a[0];
  for (int i = 0; i < n; i++)
    if (a[i] > best)
      best = a[i];
  return best;
}
