// title: Strength reduction
// teaches: A multiplication in the loop becomes a running sum.
// expect: correct
// run: printf("%d", total_cost(700, 3));
// break: price += 7; => price += days - left == 600 ? 8 : 7;

int total_cost(int days, int base) {
  int total = 0;
  for (int day = 0; day < days; day++)
    total += base + 7 * day;
  return total;
}
