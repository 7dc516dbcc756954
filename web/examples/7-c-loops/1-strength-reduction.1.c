// title: Strength reduction
// teaches: A multiplication in the loop becomes a running sum.
// expect: correct
// run: printf("%u", total_cost(700, 3));
// break: price += 7; => price += days - left == 600 ? 8 : 7;

unsigned total_cost(unsigned days, unsigned base) {
  unsigned total = 0;
  for (unsigned day = 0; day < days; day++)
    total += base + 7 * day;
  return total;
}
