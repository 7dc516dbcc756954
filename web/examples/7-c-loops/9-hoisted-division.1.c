// title: Hoist a division out of a loop
// teaches: The division is moved to where it happens even if the loop never runs.
// expect: incorrect source-more-defined

int shares(int people, int amount) {
  int paid = 0;
  for (int i = 0; i < people; i++)
    paid += amount / people;
  return paid;
}
