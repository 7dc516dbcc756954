void scale(int *cells, int rows, int factor) {
  for (int *row = cells; rows > 0; rows--, row += 100)
    for (int column = 0; column < 100; column++)
      row[column] *= factor;
}
