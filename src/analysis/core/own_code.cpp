#include "analysis/core/own_code.h"

#include <fmt/format.h>

#include <set>

#include "analysis/core/blamed_stack.h"
#include "base/error.h"
#include "base/name_search.h"
#include "base/text.h"
#include "profile/names.h"

namespace jitsight::analysis {
namespace {

using Basis = OwnCode::Basis;
using profile::Method;
using Roots = std::set<std::string, std::less<>>;

// For jars and folders that hold libraries beside the user's code.
bool is_known_library(std::string_view name) {
  static const std::vector<std::string_view> prefixes = split(
      "org.apache. org.springframework. org.eclipse. org.hibernate. org.slf4j. org.jboss. "
      "org.glassfish. "
      "org.h2. org.postgresql. org.junit. org.openjdk. org.gradle. org.codehaus. org.yaml. "
      "org.json. "
      "org.bouncycastle. org.objectweb. org.antlr. org.aspectj. org.xnio. org.jetbrains. "
      "org.jctools. "
      "com.google. com.fasterxml. com.zaxxer. com.mysql. com.mongodb. com.squareup. com.amazonaws. "
      "com.lmax. com.esotericsoftware. com.github.benmanes. com.intellij. com.typesafe. "
      "tools.jackson. "
      "io.netty. io.grpc. io.micrometer. io.micronaut. io.opentelemetry. io.quarkus. io.undertow. "
      "io.vertx. "
      "io.ktor. io.lettuce. io.reactivex. ch.qos. net.bytebuddy. it.unimi. software.amazon. "
      "jakarta. "
      "kotlin. kotlinx. scala. clojure. groovy. akka. reactor. okhttp3. okio. retrofit2. redis. "
      "oracle. "
      "picocli. freemarker. javassist. jitsight.",
      ' ');
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

// Main classes that only start the user's code.
bool is_launcher(std::string_view name) {
  return starts_with_any(name, {"org.springframework.boot.loader.",
                                "org.apache.catalina.",
                                "org.eclipse.jetty.",
                                "org.eclipse.equinox.",
                                "org.jboss.modules.",
                                "io.quarkus.",
                                "io.vertx.",
                                "io.ktor.",
                                "org.codehaus.",
                                "org.apache.maven.",
                                "org.apache.tools.ant.",
                                "org.apache.spark.deploy.",
                                "org.apache.spark.executor.",
                                "worker.org.gradle.",
                                "org.gradle.",
                                "org.junit.",
                                "com.intellij.rt.",
                                "org.openjdk.jmh.",
                                "clojure.main",
                                "scala.",
                                "dotty.",
                                "org.jetbrains.kotlin.runner.",
                                "com.sun.tools.javac.launcher."});
}

// These have the origin of the class that they stand in for, and no source.
bool is_generated(std::string_view name) {
  return std::ranges::any_of(std::array{"$$Lambda", "CGLIB$$", "$HibernateProxy", "$ByteBuddy$",
                                        "$MockitoMock", "$Proxy", "_$$_"},
                             [&](const char* mark) { return contains(name, mark); });
}

// As com.acme is. Packages such as "model" or "util" name no owner.
bool starts_with_domain(std::string_view package) {
  const std::size_t dot = package.find('.');
  return dot != std::string_view::npos &&
         (dot == 2 || starts_with_any(package, {"com.", "org.", "net.", "edu.", "gov.", "dev."}));
}

// The part of a package that names its owner: "com.acme", "io.github.ada" or "shop".
std::string root_of(const std::string& package) {
  const std::string dotted = package + ".";
  std::size_t end = dotted.find('.');
  if (starts_with_domain(package)) end = dotted.find('.', end + 1);
  const std::string root = dotted.substr(0, end + 1);
  const bool is_shared =
      is_known_library(root) || root == "com.sun." || root == "net.sf." ||
      ends_with_any(root, {".github.", ".gitlab.", ".co.", ".com.", ".ac.", ".org."});
  if (is_shared && end < package.size()) end = dotted.find('.', end + 1);
  return package.substr(0, end);
}

// Another profiler's stacks may not say which frames are Java.
std::vector<Method*> java_methods(profile::Profile& profile) {
  std::vector<bool> is_in_java(profile.methods.size());
  for (const profile::Frame& frame : profile.frames)
    is_in_java[raw(frame.method)] = is_in_java[raw(frame.method)] || may_be_java(profile, frame);
  std::vector<Method*> methods;
  for (std::size_t i = 0; i < is_in_java.size(); ++i) {
    if (is_in_java[i] && !is_generated(profile.methods[i].name))
      methods.push_back(&profile.methods[i]);
  }
  return methods;
}

std::vector<std::string> outermost(const std::set<std::string>& packages) {
  std::vector<std::string> kept;
  for (const std::string& package : packages) {
    if (kept.empty() || !package.starts_with(kept.back() + ".")) kept.push_back(package);
  }
  return kept;
}

std::string listed(const std::vector<std::string>& packages, std::size_t most) {
  std::string list;
  for (std::size_t i = 0; i < std::min(packages.size(), most); ++i)
    list += (i == 0 ? "" : ", ") + (packages[i].empty() ? "the unnamed package" : packages[i]);
  return packages.size() > most ? fmt::format("{} and {} more", list, packages.size() - most)
                                : list;
}

// A glob names a method, or a class or package with all that is inside it.
bool mark_matching(const std::vector<Method*>& methods, std::string_view typed) {
  std::string glob(trim(typed));
  std::ranges::replace(glob, '/', '.');
  if (glob.ends_with('.')) glob.pop_back();
  const auto mark = [&](const std::string& start, bool ignores_case) {
    const std::array globs{start, start + ".*", start + "$*"};
    bool any = false;
    for (Method* method : methods) {
      const std::string name = ignores_case ? lower_case(method->name) : method->name;
      if (std::ranges::any_of(globs, [&](const auto& one) { return glob_matches(one, name); }))
        any = method->is_own = true;
    }
    return any;
  };
  return mark(glob, false) || mark(lower_case(glob), true) || mark("*." + lower_case(glob), true);
}

void mark_by_globs(profile::Profile& profile, const std::vector<Method*>& methods,
                   const std::vector<std::string>& globs) {
  std::vector<std::string> unmatched;
  for (const std::string& glob : globs) {
    if (!mark_matching(methods, glob))
      unmatched.push_back(in_quotes(profile::clean_text(trim(glob))));
  }
  if (unmatched.empty()) return;

  constexpr std::size_t most_listed = 40;
  std::set<std::string> roots;
  for (const Method* method : methods) {
    if (is_outside_jdk(method->name)) roots.insert(root_of(package_of(*method)));
  }
  const std::string message = fmt::format(
      "--own: no sampled class matches {}. {}", listed(unmatched, most_listed),
      roots.empty()
          ? "Only the JDK's were sampled."
          : "The packages outside the JDK are: " + listed(outermost(roots), most_listed) + ".");
  if (unmatched.size() == globs.size()) throw Error(message);
  profile.warnings.push_back({"own-unmatched", message});
}

// At a launch the agent starts before the main class is known, but then its `main` is sampled.
std::string sampled_main_class(const profile::Profile& profile) {
  for (const profile::Stack stack : std::span(profile.stacks).subspan(1)) {
    if (stack.parent != StackId{}) continue;
    const profile::Frame& frame = profile.frames_of(stack.place).front();
    const Method& method = profile.method_of(frame);
    if (is_java(frame) && method.name.ends_with(".main")) return class_of(method);
  }
  return "";
}

struct Main {
  std::string name;    // Of its class. Empty if that is unknown.
  std::string origin;  // Likewise.
};

Main find_main(const profile::Profile& profile, const std::vector<Method*>& methods) {
  const recording::Process& process = profile.sources.front().process;
  const bool is_archive = ends_with_any(process.main, {".jar", ".war"});
  Main main{process.main_class, ""};
  if (main.name.empty()) main.name = sampled_main_class(profile);
  // It may be "MODULE/CLASS".
  if (main.name.empty() && !is_archive) main.name = base_name(process.main);
  for (const Method* method : methods) {
    const bool is_main = is_archive && base_name(method->origin) == base_name(process.main);
    if (main.origin.empty() && (is_main || class_of(*method) == main.name))
      main.origin = method->origin;
  }
  return main;
}

bool is_in_web_classes(const Method& method) {
  return contains(method.origin, "BOOT-INF/classes") || contains(method.origin, "WEB-INF/classes");
}

// A folder, or the file that the source launcher runs.
bool is_unpacked(const Method& method) {
  return method.origin.starts_with("file:") && ends_with_any(method.origin, {"/", ".java"});
}

Basis mark_by_origins(const profile::Profile& profile, const std::vector<Method*>& methods) {
  const Main main = find_main(profile, methods);
  Roots roots;
  for (const Method* method : methods) {
    if (is_in_web_classes(*method)) roots.insert(root_of(package_of(*method)));
  }
  // In a Spring Boot jar and in a server, the main class is not the user's.
  const bool is_hosted = !roots.empty();
  if (!is_hosted && !main.name.empty() && !is_launcher(main.name))
    roots.insert(root_of(package_of({.name = main.name + ".main", .signature = ""})));
  const bool has_domain = std::ranges::any_of(roots, starts_with_domain);

  bool has_origins = false;
  for (Method* method : methods) {
    const std::string package = package_of(*method);
    has_origins |= !method->origin.empty();
    const bool is_in_main_jar = !is_hosted && !main.origin.empty() && method->origin == main.origin;
    const bool is_bundled =
        is_known_library(method->name) || !is_outside_jdk(method->name) ||
        (is_in_main_jar && !is_unpacked(*method) && has_domain && starts_with_domain(package));
    const bool is_relocated = contains(package, ".shaded.") || contains(package, ".shadow.") ||
                              contains(package, ".repackaged.");
    method->is_own = !is_relocated && (roots.contains(root_of(package)) ||
                                       ((is_in_main_jar || is_unpacked(*method)) && !is_bundled));
  }
  return has_origins ? Basis::origin : Basis::main_class;
}

}  // namespace

std::string_view name_of(OwnCode::Basis basis) {
  return std::array{"option", "origin", "main-class", "assumed"}[raw(basis)];
}

OwnCode mark_own_code(profile::Profile& profile, const std::vector<std::string>& globs) {
  const std::vector<Method*> methods = java_methods(profile);
  OwnCode own{Basis::option, {}};
  if (!globs.empty()) {
    mark_by_globs(profile, methods, globs);
  } else if (!profile.sources.empty()) {
    own.basis = mark_by_origins(profile, methods);
  }
  if (std::ranges::none_of(methods, &Method::is_own)) {
    own.basis = Basis::assumed;
    for (Method* method : methods)
      method->is_own = is_outside_jdk(method->name) && !is_known_library(method->name);
  }

  std::set<std::string> packages;
  for (const Method* method : methods) {
    if (method->is_own) packages.insert(package_of(*method));
  }
  own.packages = outermost(packages);
  // Many packages of one owner read best as one.
  if (own.basis != Basis::option && own.packages.size() > 3) {
    packages.clear();
    for (const std::string& package : own.packages) packages.insert(root_of(package));
    own.packages = outermost(packages);
  }
  return own;
}

std::string describe(const OwnCode& own) {
  constexpr std::size_t most_listed = 4;
  const std::string list = listed(own.packages, most_listed);
  if (own.packages.empty())
    return "Own code: none was sampled, only the JDK and well-known libraries. --own names it.";
  switch (own.basis) {
    case Basis::option: return "Own code, by --own: in " + list + ".";
    case Basis::origin:
      return "Own code, by where it was loaded from: " + list + ". --own changes that.";
    case Basis::main_class:
      return "Own code, assumed from the main class: " + list + ". --own changes that.";
    case Basis::assumed: break;
  }
  return "Own code, assumed to be all but the JDK and well-known libraries: " + list +
         ". --own changes that.";
}

}  // namespace jitsight::analysis
