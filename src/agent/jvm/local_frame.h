#pragma once

#include <jni.h>

namespace jitsight::agent {

// Frees the local references that are made while it lives, and leaves no exception behind.
class LocalFrame {
 public:
  explicit LocalFrame(JNIEnv& jni, int references = 16)
      : jni_(jni), pushed_(jni.PushLocalFrame(references) == JNI_OK) {}
  LocalFrame(const LocalFrame&) = delete;
  ~LocalFrame() {
    jni_.ExceptionClear();
    if (pushed_) jni_.PopLocalFrame(nullptr);
  }

 private:
  JNIEnv& jni_;
  bool pushed_;
};

}  // namespace jitsight::agent
