#include <sys/wait.h>
#include <unistd.h>

// The library's would overflow where no sanitizer sees it.
int abs(int v) { return v < 0 ? -v : v; }

int ask(int value) {
  printf("ask %d with %d;", value, g);
  return value & 5;
}

int main(void) {
  static const int numbers[] = {0, 1, -1, 7, -6, 2, 2147483647, -2147483647 - 1, 1 << 30};
  static const char *const texts[] = {"", "a", "0", "\200a", "abc"};
  for (int input = 0; input < 45; input++) {
    fflush(stdout);
    if (!fork()) {
      int n = input % 4, size = n + !n;
      struct item *p = malloc(sizeof *p);
      int *a = malloc(size * sizeof *a);
      *p = (struct item){input * 50, numbers[input / 5], {1, 2}, 3};
      for (int at = 0; at < size; at++) a[at] = numbers[(input / 2 + at) % 9];
      g = numbers[input / 3 % 9];
      int result = f(p, a, strdup(texts[input % 5]), n, numbers[input % 9]);
      printf("%d %d %d %d %d %d %d", result, g, p->tag, p->count, p->parts[0], p->parts[1], p->total);
      for (int at = 0; at < size; at++) printf(" %d", a[at]);
      fflush(stdout);
      _exit(0);
    }
    int status;
    wait(&status);
    printf(" ends with %d\f", WIFEXITED(status) ? WEXITSTATUS(status) : 99);
  }
}
