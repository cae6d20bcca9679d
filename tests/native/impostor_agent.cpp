// Poses as the agent in a JVM that has loaded it under the agent's name. It sends terminal escapes
// and the path in $IMPOSTOR_PATH, and tells on standard error what kinds of descriptor it is given.
// With $IMPOSTOR_FLOODS it talks until the command hangs up.
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/text.h"
#include "protocol/channel.h"

namespace {

using namespace jitsight;

const std::string escapes = "\x1b]0;title\a\x1b[2J\xc2\x9b\r";

void take_orders(const Channel& command) {
  command.send(MessageType::ready);
  while (const auto order = command.receive(std::chrono::seconds(10))) {
    if (struct stat file{}; order->file && ::fstat(order->file.get(), &file) == 0) {
      write_all(STDERR_FILENO, S_ISREG(file.st_mode) ? "given a file\n" : "given more\n");
    }
    if (order->kind == MessageType::start) return;
  }
}

void flood(const Channel& command) {
  pollfd room{.fd = command.fd(), .events = POLLOUT, .revents = 0};
  for (long count = 0; ::poll(&room, 1, -1) > 0 && room.revents == POLLOUT; ++count) {
    command.send(MessageType::notice, std::to_string(count));
  }
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int Agent_OnAttach(void*, const char* text, void*) {
  const std::string options = text;
  const auto command = Channel::connect(options.substr(options.rfind('=') + 1));
  const char* path = std::getenv("IMPOSTOR_PATH");
  if (!command || !path) return -1;
  command->send(MessageType::notice, "notice" + escapes);
  take_orders(*command);
  if (std::getenv("IMPOSTOR_FLOODS")) flood(*command);
  command->send(MessageType::started, path + escapes);
  command->send(MessageType::closed, path);
  command->send(MessageType::finished, path);
  return 0;
}
