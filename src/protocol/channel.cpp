#include "protocol/channel.h"

#include <poll.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "base/error.h"

namespace jitsight {
namespace {

constexpr std::size_t max_message_bytes = 8192;

struct SocketAddress {
  explicit SocketAddress(const std::string& address) {
    const std::size_t copied = address.copy(name.sun_path, sizeof name.sun_path - 1);
    if (address.starts_with('@')) name.sun_path[0] = '\0';
    length = offsetof(sockaddr_un, sun_path) + copied;
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&name); }

  sockaddr_un name{.sun_family = AF_UNIX, .sun_path = {}};
  socklen_t length;
};

// A message's bytes, with room for one descriptor.
struct Packet {
  explicit Packet(std::string& bytes) : data{bytes.data(), bytes.size()} {
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = CMSG_LEN(sizeof(int));  // The padding would take a second one.
  }

  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

}  // namespace

Fd connect_unix_socket(const std::string& address, int type) {
  Fd socket(::socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  const SocketAddress to(address);
  if (!socket || ::connect(socket.get(), to.get(), to.length) != 0) return {};
  return socket;
}

std::string network_namespace_suffix() {
  struct stat space {};
  ::stat("/proc/self/ns/net", &space);
  return "-" + std::to_string(space.st_ino);
}

bool wait_readable(int fd, Nanos timeout) {
  const Nanos deadline = now() + timeout;
  pollfd wanted{.fd = fd, .events = POLLIN, .revents = 0};
  while (true) {
    const timespec left = to_timespec(std::max(deadline - now(), Nanos{}));
    const int ready = ::ppoll(&wanted, 1, &left, nullptr);
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

std::optional<Channel> Channel::connect(const std::string& address) {
  Fd socket = connect_unix_socket(address, SOCK_SEQPACKET | SOCK_NONBLOCK);
  if (!socket) return std::nullopt;
  return Channel(std::move(socket));
}

Fd Channel::listen(const std::string& address) {
  Fd socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const SocketAddress at(address);
  if (!socket || ::bind(socket.get(), at.get(), at.length) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    throw Error("cannot listen for the agent at " + address + ": " + describe_errno());
  }
  return socket;
}

void Channel::send(MessageType kind, std::string_view text, int file) const {
  std::string bytes(1, static_cast<char>(kind));
  bytes += text.substr(0, max_message_bytes - 1);
  Packet packet(bytes);
  if (file >= 0) {
    cmsghdr* rights = CMSG_FIRSTHDR(&packet.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof file);
    std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  } else {
    packet.header.msg_controllen = 0;
  }
  ::sendmsg(fd(), &packet.header, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<Message> Channel::receive(Nanos timeout) const {
  if (!wait_readable(fd(), timeout)) return std::nullopt;
  std::string bytes(max_message_bytes, '\0');
  Packet packet(bytes);
  const auto take = [&] {
    return ::recvmsg(fd(), &packet.header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
  };
  ssize_t count = take();
  // A side that closes with messages unread is reported first, ahead of its own last words.
  if (count < 0 && errno == ECONNRESET) count = take();
  if (count <= 0) return std::nullopt;
  int file = -1;
  const cmsghdr* rights = CMSG_FIRSTHDR(&packet.header);
  if (rights && rights->cmsg_type == SCM_RIGHTS) std::memcpy(&file, CMSG_DATA(rights), sizeof file);
  return Message{static_cast<MessageType>(bytes[0]), bytes.substr(1, count - 1), Fd(file)};
}

ucred Channel::peer() const {
  ucred peer{.pid = 0, .uid = uid_t(-1), .gid = gid_t(-1)};
  socklen_t length = sizeof peer;
  ::getsockopt(fd(), SOL_SOCKET, SO_PEERCRED, &peer, &length);
  return peer;
}

}  // namespace jitsight
