#include "agent/lifecycle/engine.h"

namespace jitsight::agent {

#define JITSIGHT_ENGINE(name) std::unique_ptr<Engine> make_##name##_engine(Recording&, JNIEnv&);
#include "engines.def"
#undef JITSIGHT_ENGINE

Engines make_engines(Recording& recording, JNIEnv& jni) {
  Engines engines;
#define JITSIGHT_ENGINE(name) engines.push_back(make_##name##_engine(recording, jni));
#include "engines.def"
#undef JITSIGHT_ENGINE
  std::erase(engines, nullptr);
  return engines;
}

}  // namespace jitsight::agent
