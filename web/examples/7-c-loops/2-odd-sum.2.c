int odd_sum(int n) {
  return n > 0 ? n * n : 0;
}
