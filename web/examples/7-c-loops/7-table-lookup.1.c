// title: A table for a loop
// teaches: A loop with a fixed number of iterations is proved by looking at all of them.
// expect: correct
// run: printf("%d", bits(14));
// break: 3, 3, 4} => 3, 2, 4}

int bits(unsigned char byte) {
  int count = 0;
  for (int i = 0; i < 8; i++)
    count += (byte >> i) & 1;
  return count;
}
