int total_cost(int days, int base) {
  int total = 0, price = base;
  for (int left = days; left > 0; left--) {
    total += price;
    price += 7;
  }
  return total;
}
