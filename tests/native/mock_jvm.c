// Stands in for a JVM on musl. Like HotSpot, it ends if the agent in JAVA_TOOL_OPTIONS fails.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  const char* variable = getenv("JAVA_TOOL_OPTIONS");
  if (variable) {
    char* options = strdup(strchr(variable, ':') + 1);
    void* agent = dlopen(strsep(&options, "="), RTLD_LAZY);
    int (*on_load)(void*, char*, void*) = agent ? dlsym(agent, "Agent_OnLoad") : NULL;
    if (!on_load || on_load(NULL, options, NULL) != 0) return 1;
  }
  puts("main ran");
  return 0;
}
