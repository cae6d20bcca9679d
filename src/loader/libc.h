// The libraries in this folder name no C library, so that they bind to whichever one the process
// has, and one of them is also built for 32 bits, where there may be no headers. So they declare
// what they use: only functions that glibc 2.17 and musl both have.
#pragma once

// NOLINTBEGIN(readability-*): these are libc's names.
extern "C" {
using Size = decltype(sizeof 0);

[[gnu::weak]] const char* gnu_get_libc_version();
char* getenv(const char* name);
int unsetenv(const char* name);
int getpid();
int open(const char* path, int flags, ...);
long read(int fd, void* to, Size size);
int close(int fd);
int socket(int domain, int type, int protocol);
int connect(int fd, const void* address, unsigned length);
long send(int fd, const void* bytes, Size size, int flags);
int dprintf(int fd, const char* format, ...);
int snprintf(char* to, Size size, const char* format, ...);
char* strstr(const char* text, const char* part);
Size strlen(const char* text);
Size strcspn(const char* text, const char* ends);
int strncmp(const char* a, const char* b, Size size);
void* memmove(void* to, const void* from, Size size);
void* dlopen(const char* path, int flags);
void* dlsym(void* library, const char* name);
char* dlerror();
}
// NOLINTEND(readability-*)
