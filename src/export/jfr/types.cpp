#include "export/jfr/types.h"

#include <vector>

#include "base/ids.h"
#include "export/interchange.h"

namespace jitsight::exports::jfr {
namespace {

using Attributes = std::vector<std::pair<std::string, std::string>>;

struct Element {
  std::string name;
  Attributes attributes{};
  std::vector<Element> children{};
};

std::string id_of(Type type) { return std::to_string(raw(type)); }

Element annotation(Type type, const std::string& value) {
  return {"annotation", {{"class", id_of(type)}, {"value", value}}};
}

// Structures other than a frame are referred to by their number in a pool.
Element field(const std::string& name, Type type, const std::string& label,
              std::vector<Element> annotations = {}) {
  Element element{"field", {{"name", name}, {"class", id_of(type)}}, std::move(annotations)};
  if (type == Type::stack_frame) {
    element.attributes.emplace_back("dimension", "1");
  } else if (type > Type::string) {
    element.attributes.emplace_back("constantPool", "true");
  }
  element.children.push_back(annotation(Type::label, label));
  return element;
}

Element type(Type id, const std::string& name, std::vector<Element> members = {},
             Attributes attributes = {}) {
  attributes.insert(attributes.begin(), {{"name", name}, {"id", id_of(id)}});
  return {"class", std::move(attributes), std::move(members)};
}

// Readers show one of these as its only field.
Element wrapper(Type id, const std::string& name, const std::string& field_name) {
  return type(id, name, {field(field_name, Type::string, "Name")}, {{"simpleType", "true"}});
}

Element event(Type id, const std::string& name, const std::string& label,
              const std::vector<std::string>& category, std::vector<Element> members) {
  members.insert(members.begin(), field("startTime", Type::long_integer, "Start Time",
                                        {annotation(Type::timestamp, "TICKS")}));
  members.push_back(annotation(Type::label, label));
  Element& path = members.emplace_back(Element{"annotation", {{"class", id_of(Type::category)}}});
  for (std::size_t i = 0; i < category.size(); ++i) {
    path.attributes.emplace_back("value-" + std::to_string(i), category[i]);
  }
  return type(id, name, std::move(members), {{"superType", "jdk.jfr.Event"}});
}

std::vector<Element> annotation_types() {
  const Attributes is_annotation{{"superType", "java.lang.annotation.Annotation"}};
  const Element value{"field", {{"name", "value"}, {"class", id_of(Type::string)}}};
  Element values = value;
  values.attributes.emplace_back("dimension", "1");
  const Element is_content_type{"annotation", {{"class", id_of(Type::content_type)}}};
  return {type(Type::label, "jdk.jfr.Label", {value}, is_annotation),
          type(Type::category, "jdk.jfr.Category", {values}, is_annotation),
          type(Type::content_type, "jdk.jfr.ContentType", {}, is_annotation),
          type(Type::timestamp, "jdk.jfr.Timestamp", {value, is_content_type}, is_annotation),
          type(Type::timespan, "jdk.jfr.Timespan", {value, is_content_type}, is_annotation),
          type(Type::data_amount, "jdk.jfr.DataAmount", {value, is_content_type}, is_annotation)};
}

// Fields keep the JDK's order, since some readers go by position.
std::vector<Element> value_types() {
  using enum Type;
  const Element modifiers = field("modifiers", integer, "Access Modifiers");
  return {type(boolean, "boolean"),
          type(integer, "int"),
          type(long_integer, "long"),
          type(string, "java.lang.String"),
          type(java_class, "java.lang.Class",
               {field("classLoader", class_loader, "Class Loader"), field("name", symbol, "Name"),
                field("package", package, "Package"), modifiers}),
          type(thread, "java.lang.Thread",
               {field("osName", string, "OS Thread Name"),
                field("osThreadId", long_integer, "OS Thread Id"),
                field("javaName", string, "Java Thread Name"),
                field("javaThreadId", long_integer, "Java Thread Id"),
                field("group", thread_group, "Java Thread Group")}),
          type(thread_group, "jdk.types.ThreadGroup",
               {field("parent", thread_group, "Parent"), field("name", string, "Name")}),
          type(class_loader, "jdk.types.ClassLoader",
               {field("type", java_class, "Type"), field("name", symbol, "Name")}),
          type(package, "jdk.types.Package", {field("name", symbol, "Name")}),
          type(method, "jdk.types.Method",
               {field("type", java_class, "Type"), field("name", symbol, "Name"),
                field("descriptor", symbol, "Descriptor"), modifiers,
                field("hidden", boolean, "Hidden")}),
          type(stack_frame, "jdk.types.StackFrame",
               {field("method", method, "Java Method"), field("lineNumber", integer, "Line Number"),
                field("bytecodeIndex", integer, "Bytecode Index"),
                field("type", frame_type, "Frame Type")}),
          type(stack_trace, "jdk.types.StackTrace",
               {field("truncated", boolean, "Truncated"),
                field("frames", stack_frame, "Stack Frames")}),
          wrapper(frame_type, "jdk.types.FrameType", "description"),
          wrapper(thread_state, "jdk.types.ThreadState", "name"),
          wrapper(symbol, "jdk.types.Symbol", "string")};
}

std::vector<Element> event_types() {
  using enum Type;
  const std::string jvm = "Java Virtual Machine", application = "Java Application";
  const Element duration =
      field("duration", long_integer, "Duration", {annotation(timespan, "TICKS")});
  const Element event_thread = field("eventThread", thread, "Event Thread");
  const Element stack = field("stackTrace", stack_trace, "Stack Trace");
  const Element address = field("address", long_integer, "Address");
  const Element since_1970 = annotation(timestamp, "MILLISECONDS_SINCE_EPOCH");
  return {
      event(execution_sample, "jdk.ExecutionSample", "Method Profiling Sample", {jvm, "Profiling"},
            {field("sampledThread", thread, "Thread"), stack,
             field("state", thread_state, "Thread State")}),
      event(allocation_sample, "jdk.ObjectAllocationSample", "Object Allocation Sample",
            {application},
            {event_thread, stack, field("objectClass", java_class, "Object Class"),
             field("weight", long_integer, "Sample Weight", {annotation(data_amount, "BYTES")})}),
      event(monitor_enter, "jdk.JavaMonitorEnter", "Java Monitor Blocked", {application},
            {duration, event_thread, stack, field("monitorClass", java_class, "Monitor Class"),
             field("previousOwner", thread, "Previous Monitor Owner"), address}),
      event(thread_park, "jdk.ThreadPark", "Java Thread Park", {application},
            {duration, event_thread, stack, field("parkedClass", java_class, "Class Parked On"),
             field("timeout", long_integer, "Park Timeout", {annotation(timespan, "NANOSECONDS")}),
             field("until", long_integer, "Park Until", {since_1970}), address}),
      event(gc_pause, "jdk.GCPhasePause", "GC Phase Pause", {jvm, "GC", "Phases"},
            {duration, event_thread, field("gcId", integer, "GC Identifier"),
             field("name", string, "Name")}),
      event(jvm_information, "jdk.JVMInformation", "JVM Information", {jvm},
            {field("jvmName", string, "JVM Name"), field("jvmVersion", string, "JVM Version"),
             field("jvmArguments", string, "JVM Command Line Arguments"),
             field("jvmFlags", string, "JVM Settings File Arguments"),
             field("javaArguments", string, "Java Application Arguments"),
             field("jvmStartTime", long_integer, "JVM Start Time", {since_1970}),
             field("pid", long_integer, "Process Identifier")}),
      event(active_setting, "jdk.ActiveSetting", "Recording Setting", {"Flight Recorder"},
            {duration, event_thread, stack, field("id", long_integer, "Event Id"),
             field("name", string, "Setting Name"), field("value", string, "Setting Value")})};
}

void add_element(Bytes& bytes, const Element& element, StringTable& strings) {
  bytes.add(strings(element.name), element.attributes.size());
  for (const auto& [key, value] : element.attributes) {
    bytes.add(strings(key));
    bytes.add(strings(value));
  }
  bytes.add(element.children.size());
  for (const Element& child : element.children) add_element(bytes, child, strings);
}

}  // namespace

void Bytes::put(std::string_view text) {
  constexpr std::uint64_t utf8 = 3;
  add(utf8, text.size()).append(text);
}

void Bytes::add_event(Bytes& body) {
  std::size_t size_bytes = 1;
  while ((body.data.size() + size_bytes) >> (7 * size_bytes) != 0) ++size_bytes;
  add(body.data.size() + size_bytes).append(body.data);
  body.data.clear();
}

std::string encode(const ChunkHeader& header) {
  constexpr std::uint64_t ticks_per_second = 1'000'000'000, compressed_integers = 1;
  std::string bytes("FLR\0\0\2\0\0", 8);  // Version 2.0, which JDK 11 reads too.
  const auto add_big_endian = [&](std::uint64_t number, int length) {
    while (length-- > 0) bytes += char(number >> (8 * length));
  };
  for (const std::uint64_t number :
       {header.size, header.last_checkpoint, header.metadata, header.start, header.duration,
        header.start_ticks, ticks_per_second}) {
    add_big_endian(number, 8);
  }
  add_big_endian(compressed_integers, 4);
  return bytes;
}

std::string metadata_event() {
  Element types{"metadata"};
  for (const auto& group : {value_types(), event_types(), annotation_types()}) {
    types.children.insert(types.children.end(), group.begin(), group.end());
  }
  const Element region{"region", {{"locale", "en_US"}, {"gmtOffset", "0"}}};
  StringTable strings;
  Bytes tree, body, whole;
  add_element(tree, {"root", {}, {types, region}}, strings);
  constexpr std::uint64_t start = 0, duration = 0, metadata_id = 1;
  body.add(Type::metadata, start, duration, metadata_id, strings.texts().size());
  for (const std::string_view text : strings.texts()) body.add(text);
  body.append(tree.data);
  whole.add_event(body);
  return whole.data;
}

}  // namespace jitsight::exports::jfr
