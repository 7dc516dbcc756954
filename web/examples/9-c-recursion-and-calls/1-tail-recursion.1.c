// title: Recursion to loop
// teaches: Euclid's algorithm as a recursion and as a loop.
// expect: correct
// run: printf("%u", gcd(7, 3));
// break: b != 0 => b > 1

unsigned gcd(unsigned a, unsigned b) {
  return b == 0 ? a : gcd(b, a % b);
}
