#include "recording/definitions.h"

#include "recording/reader.h"
#include "recording/writer.h"
#include "support/checks.h"
#include "support/memory_file.h"

namespace jitsight::tests {
namespace {

using namespace recording;
using testing::ElementsAre;
using testing::Field;
using testing::FieldsAre;
using testing::IsEmpty;

constexpr PlaceId in_run{1}, in_read{2}, in_unused{3};

class SecondFile : public testing::Test {
 protected:
  SecondFile() {
    writer.add(Thread{ThreadId{1}, 11, "main"});
    writer.add(Thread{ThreadId{2}, 12, "idle"});
    writer.add(Method{MethodId{1}, "App", "run", "()V", "", {}});
    writer.add(Method{MethodId{2}, "App", "unused", "()V", "", {}});
    writer.add(Library{LibraryId{1}, LibraryKind::native, "libc.so", ""});
    writer.add(Place{.id = in_run, .kind = PlaceKind::c2, .scopes = {{MethodId{1}, 0}}});
    writer.add(
        Place{.id = in_read, .kind = PlaceKind::library, .library = LibraryId{1}, .offset = 20});
    writer.add(Place{.id = in_unused, .kind = PlaceKind::c2, .scopes = {{MethodId{2}, 0}}});
    writer.add(Symbol{LibraryId{1}, 16, 16, "read"});
    writer.add(Symbol{LibraryId{1}, 32, 16, "write"});
    writer.add_stack({}, in_unused);
    stack = writer.add_stack(writer.add_stack({}, in_run), in_read);
    writer.flush();
    writer.begin_file(second.open());
  }

  Contents finish() {
    writer.flush();
    return parse(second.bytes(), "second");
  }

  MemoryFile first, second;
  Writer writer{first.open()};
  Definitions& definitions = writer.keep_definitions();
  StackId stack{};
};

TEST_F(SecondFile, HasWhatItsSamplesNeedOnceAndNothingElse) {
  StackCarrier carrier = definitions.take_stacks();
  definitions.age();
  StackId same = stack;
  carrier.carry(stack);
  carrier.carry(same);
  for (const StackId id : {stack, same})
    writer.add_sample("cpu", {.thread = ThreadId{1}, .stack = id, .state = {}});

  const Contents contents = finish();
  EXPECT_EQ(stack, StackId{2});
  EXPECT_THAT(contents.stacks, ElementsAre(FieldsAre(StackId{1}, StackId{}, in_run),
                                           FieldsAre(StackId{2}, StackId{1}, in_read)));
  EXPECT_THAT(contents.places, ElementsAre(Field(&Place::id, in_run), Field(&Place::id, in_read)));
  EXPECT_THAT(contents.methods, ElementsAre(Field(&Method::name, "run")));
  EXPECT_THAT(contents.libraries, ElementsAre(Field(&Library::path, "libc.so")));
  EXPECT_THAT(contents.symbols, ElementsAre(Field(&Symbol::name, "read")));
  EXPECT_THAT(contents.threads, ElementsAre(Field(&Thread::name, "main")));
}

TEST_F(SecondFile, WhatIsInUseOutlivesEveryGenerationAndTheRestGoes) {
  for (int generation = 0; generation < 5; ++generation) {
    StackCarrier carrier = definitions.take_stacks();
    definitions.age();
    carrier.carry(stack);
  }
  finish();
  const MemoryFile third;
  writer.begin_file(third.open());
  definitions.take_stacks().carry(stack);
  definitions.need(MethodId{2});
  definitions.need(ThreadId{2});
  writer.flush();

  const Contents contents = parse(third.bytes(), "third");
  EXPECT_THAT(contents.methods, ElementsAre(Field(&Method::name, "run")));
  EXPECT_THAT(contents.threads, IsEmpty());
}

}  // namespace
}  // namespace jitsight::tests
