int count_negative(const int *a, int n) {
  if (n <= 0)
    return 0;
  int count = a[0] < 0;
  for (int i = 1; i < n; i++)
    count += a[i] < 0;
  return count;
}
