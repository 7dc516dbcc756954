// title: Sum of odd numbers
// teaches: A loop against none: the sum of the first n odd numbers is a square.
// expect: correct
// run: printf("%d", odd_sum(-3));
// break: n > 0 => n != 0

int odd_sum(int n) {
  int sum = 0;
  for (int i = 0; i < n; i++)
    sum += 2 * i + 1;
  return sum;
}
