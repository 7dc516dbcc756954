unsigned total_cost(unsigned days, unsigned base) {
  unsigned total = 0, price = base;
  for (unsigned left = days; left > 0; left--) {
    total += price;
    price += 7;
  }
  return total;
}
