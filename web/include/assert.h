/* No guard: each inclusion looks at NDEBUG again. */
#undef assert

#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
__attribute__((noreturn)) void __assert_fail(const char *, const char *, unsigned, const char *);
#define assert(condition) ((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, __func__))
#endif

#if __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
