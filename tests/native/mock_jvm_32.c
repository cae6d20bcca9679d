// Stands in for a 32-bit JDK's launcher, which ends if its options name a 64-bit agent. It needs no
// 32-bit headers or start-up files.
char* getenv(const char* name);
char* strstr(const char* text, const char* part);
int puts(const char* text);
void exit(int status);

void JLI_Launch(void) {
  const char* options = getenv("JAVA_TOOL_OPTIONS");
  if (options && strstr(options, "-agentpath:")) exit(1);
  puts("main ran");
  exit(0);
}

__attribute__((force_align_arg_pointer)) void _start(void) { JLI_Launch(); }
