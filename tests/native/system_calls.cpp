// The native half of Undisturbed.java: system calls that a signal would end early, whatever
// SA_RESTART says.
#include <fcntl.h>
#include <jni.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <ctime>

namespace {

constexpr int timeout_seconds = 60;
constexpr long block_bytes = 12'000;  // More than the socket holds, so that each write sleeps.

std::atomic<long> calls, cut_short;
std::array<int, 2> ends;
int poller;

bool count(bool is_whole) {
  ++calls;
  cut_short += is_whole ? 0 : 1;
  return is_whole;
}

}  // namespace

extern "C" {

JNIEXPORT void JNICALL Java_Undisturbed_connect(JNIEnv*, jclass) {
  ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  const int least = 1;
  const timeval timeout{timeout_seconds, 0};
  ::setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &least, sizeof least);
  for (const int end : ends) ::setsockopt(end, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  poller = ::epoll_create1(0);
  epoll_event wanted{EPOLLIN, {}};
  ::epoll_ctl(poller, EPOLL_CTL_ADD, ends[1], &wanted);
}

JNIEXPORT void JNICALL Java_Undisturbed_ask(JNIEnv*, jclass, jint rounds) {
  static std::array<char, block_bytes> block;
  ::prctl(PR_SET_TIMERSLACK, 1);
  for (; rounds > 0; --rounds) {
    for (long left = block_bytes; left > 0;) {
      const long written = ::write(ends[0], block.data(), left);
      count(written == left);
      left -= written > 0 ? written : 0;
    }
    pollfd answer{ends[0], POLLIN, 0};
    while (!count(::poll(&answer, 1, 1000 * timeout_seconds) == 1)) {
    }
    while (!count(::read(ends[0], block.data(), 1) == 1)) {
    }
    const timespec nap{0, 2000};
    count(::nanosleep(&nap, nullptr) == 0);
  }
}

JNIEXPORT void JNICALL Java_Undisturbed_answer(JNIEnv*, jclass, jint rounds) {
  static std::array<char, 1000> part;
  for (epoll_event ready{}; rounds > 0; --rounds) {
    while (!count(::epoll_wait(poller, &ready, 1, 1000 * timeout_seconds) == 1)) {
    }
    for (long left = block_bytes; left > 0;) {
      const long taken = ::read(ends[1], part.data(), part.size());
      if (count(taken > 0)) left -= taken;
    }
    count(::write(ends[1], part.data(), 1) == 1);
  }
}

// Runs in the kernel for milliseconds, and looks for a signal after each page.
JNIEXPORT void JNICALL Java_Undisturbed_readZeros(JNIEnv*, jclass) {
  static std::array<char, 8 << 20> zeros;
  static const int file = ::open("/dev/zero", O_RDONLY);
  count(::read(file, zeros.data(), zeros.size()) == long(zeros.size()));
}

// It keeps a frame pointer, and libc's function does not save it.
JNIEXPORT void JNICALL Java_Undisturbed_nap(JNIEnv*, jclass, jint millis) {
  count(::poll(nullptr, 0, millis) == 0);
}

JNIEXPORT jlong JNICALL Java_Undisturbed_calls(JNIEnv*, jclass) { return calls; }
JNIEXPORT jlong JNICALL Java_Undisturbed_cutShort(JNIEnv*, jclass) { return cut_short; }
}
