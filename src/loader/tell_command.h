#pragma once

#include "loader/libc.h"

namespace jitsight::loader {

// Sends an `error` of protocol/channel.h to a listener at `prefix` and `name`.
inline bool send_error(const char* prefix, const char* name, const char* cause) {
  constexpr int unix_domain = 1, packets = 5, no_signal = 0x4000;
  struct {
    unsigned short family;
    char path[108];
  } address{unix_domain, {}};
  const int length = snprintf(address.path, sizeof address.path, "%s%.*s", prefix,
                              int(strcspn(name, " ,\"")), name);
  if (address.path[0] == '@') address.path[0] = '\0';
  char message[1024];
  snprintf(message, sizeof message, "e%s", cause);
  const int fd = socket(unix_domain, packets, 0);
  const bool sent = connect(fd, &address, sizeof address.family + length) == 0 &&
                    send(fd, message, strlen(message), no_signal) > 0;
  close(fd);
  return sent;
}

// Says why this JVM is not recorded: to the command that `options` name, or on standard error.
inline void tell_command(const char* options, const char* cause) {
  constexpr char key[] = "control=@";
  const char* found = options ? strstr(options, key) : nullptr;
  const char* name = found ? found + sizeof key - 1 : nullptr;
  if (name && (send_error("@", name, cause) || send_error("/tmp/.", name, cause))) return;
  dprintf(2, "jitsight: process %d runs on, unrecorded: %s\n", getpid(), cause);
}

}  // namespace jitsight::loader
