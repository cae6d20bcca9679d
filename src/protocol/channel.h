// The conversation between the jitsight command and an agent, over a Unix socket.
//
//   agent: ready | error      command: start + the output file's descriptor
//   agent: notice*, started | error, then progress* and finished | error
//
// While a recording rotates:
//
//   agent: next_file      command: next_file + its descriptor | error
//
// For a perf map or a jitdump, the options are in the string that the agent is loaded with:
//
//   agent: notice*, then kept | ready | error      command: path*, start
//   agent: started | finished | error
//
// For `verify`, each order's text says how long the agent is to wait for the next:
//
//   agent: ready | error      command: methods | prepare | uninline      agent: notice*, and again
//   command: stop      agent: finished | error
//
// The command opens the file, so the JVM needs no rights to it. When the command says `stop` or
// goes away, the agent stops. A JVM keeps the agent that it loaded first, so a later release must
// still understand these messages: add kinds, and never change one.
#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/time.h"

namespace jitsight {

enum class MessageType : char {
  ready = 'r',
  start = 'g',  // The option string.
  started = 's',
  notice = 'n',
  progress = 'p',  // "SAMPLES LOST"
  stop = 'x',
  finished = 'f',
  error = 'e',
  next_file = 'o',  // From the agent, with the number of files that it has had.

  path = 'd',    // Each map, with its descriptor; or a dump's directory and then its source root.
  kept = 'k',    // The path of a map or dump that was running already, and is now up to date.
  closed = 'c',  // The path of a map or dump that `stop` has ended.
  caveat = 'w',  // What perf would get wrong by a map. It comes before `kept` or `closed`.

  methods = 'm',   // The agent fills the file: class, name and descriptor, each ended by a 0 byte.
  prepare = 'a',   // Have the code compiled again, if the experiment needs that.
  uninline = 'u',  // The file has classes and names of methods, each ended by a 0 byte.
};

struct Message {
  MessageType kind;
  std::string text;
  Fd file;
};

class Channel {
 public:
  explicit Channel(Fd socket) : socket_(std::move(socket)) {}

  // An address is a path, or "@name" in the abstract namespace.
  static std::optional<Channel> connect(const std::string& address);
  static Fd listen(const std::string& address);

  // Never blocks: a message that the other side has no room for is dropped.
  void send(MessageType kind, std::string_view text = {}, int file = -1) const;

  // Empty if the other side has gone, or said nothing in time.
  std::optional<Message> receive(Nanos timeout) const;

  ucred peer() const;
  int fd() const { return socket_.get(); }

 private:
  Fd socket_;
};

// The same listener's other address. src/loader/tell_command.h has this rule too.
inline std::string path_for_abstract(const std::string& address) {
  return "/tmp/." + address.substr(1);
}

// An abstract name ends in this, so a JVM can tell that it is out of reach and not merely gone.
std::string network_namespace_suffix();

// Empty, with errno set, on failure.
Fd connect_unix_socket(const std::string& address, int type);

bool wait_readable(int fd, Nanos timeout);

}  // namespace jitsight
