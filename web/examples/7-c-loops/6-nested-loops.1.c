// title: Nested loops
// teaches: The address of a row is computed once for each row.
// expect: correct
// run: int a[200] = {[199] = 5}; scale(a, 2, 3); printf("%d", a[199]);
// break: column < 100 => column < 99

void scale(int *cells, int rows, int factor) {
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < 100; column++)
      cells[row * 100 + column] *= factor;
}
