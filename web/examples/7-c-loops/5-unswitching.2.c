void shift(int *a, int n, int up) {
  if (up)
    for (int i = 0; i < n; i++)
      a[i]++;
  else
    for (int i = 0; i < n; i++)
      a[i]--;
}
