int shares(int people, int amount) {
  int paid = 0, each = amount / people;
  for (int i = 0; i < people; i++)
    paid += each;
  return paid;
}
