#ifndef _STDIO_H
#define _STDIO_H
#include <stddef.h>

#define EOF (-1)
#define BUFSIZ 8192
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

typedef struct _IO_FILE FILE;
typedef long ssize_t;
extern FILE *stdin, *stdout, *stderr;

int printf(const char *__restrict, ...);
int fprintf(FILE *__restrict, const char *__restrict, ...);
int sprintf(char *__restrict, const char *__restrict, ...);
int snprintf(char *__restrict, size_t, const char *__restrict, ...);
int vprintf(const char *__restrict, __builtin_va_list);
int vfprintf(FILE *__restrict, const char *__restrict, __builtin_va_list);
int vsnprintf(char *__restrict, size_t, const char *__restrict, __builtin_va_list);
int scanf(const char *__restrict, ...);
int fscanf(FILE *__restrict, const char *__restrict, ...);
int sscanf(const char *__restrict, const char *__restrict, ...);
int puts(const char *);
int fputs(const char *__restrict, FILE *__restrict);
int putchar(int);
int putc(int, FILE *);
int fputc(int, FILE *);
int getchar(void);
int getc(FILE *);
int fgetc(FILE *);
int ungetc(int, FILE *);
char *fgets(char *__restrict, int, FILE *__restrict);
FILE *fopen(const char *__restrict, const char *__restrict);
int fclose(FILE *);
int fflush(FILE *);
size_t fread(void *__restrict, size_t, size_t, FILE *__restrict);
size_t fwrite(const void *__restrict, size_t, size_t, FILE *__restrict);
int fseek(FILE *, long, int);
long ftell(FILE *);
void rewind(FILE *);
int feof(FILE *);
int ferror(FILE *);
void perror(const char *);
int vsprintf(char *__restrict, const char *__restrict, __builtin_va_list);
ssize_t getline(char **__restrict, size_t *__restrict, FILE *__restrict);
int fileno(FILE *);
void clearerr(FILE *);
int remove(const char *);
int rename(const char *, const char *);

#endif
