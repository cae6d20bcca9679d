#include "agent/core/cgroups.h"

#include "base/file.h"
#include "base/text.h"

namespace jitsight::agent {

std::vector<std::string> cgroup_folders(std::string_view controller) {
  std::vector<std::string> folders;
  const std::string groups = read_file("/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(groups, '\n')) {
    const std::size_t names_at = line.find(':') + 1, path_at = line.find(':', names_at) + 1;
    if (path_at == 0) continue;
    const auto controllers = split(line.substr(names_at, path_at - names_at - 1), ',');
    if (!controllers.empty() && std::ranges::count(controllers, controller) == 0) continue;
    folders.push_back("/sys/fs/cgroup" +
                      (controllers.empty() ? "" : "/" + std::string(controller)));
    for (const std::string_view name : split(line.substr(path_at), '/'))
      folders.push_back(folders.back() + "/" + std::string(name));
  }
  return folders;
}

}  // namespace jitsight::agent
