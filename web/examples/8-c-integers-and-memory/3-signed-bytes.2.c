int compare(const signed char *a, const signed char *b, int n) {
  for (; n > 0; n--, a++, b++)
    if (*a != *b)
      return *a - *b;
  return 0;
}
