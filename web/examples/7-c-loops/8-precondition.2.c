int largest(const int *a, int n) {
  int best = *a, i = 0;
  do {
    best = a[i] < best ? best : a[i];
  } while (++i < n);
  return best;
}
