#include "tuner/results/table_entries.h"

#include <fmt/core.h>

#include "kernels/base/error.h"
#include "kernels/problem/to_c.h"

namespace pooltune {
namespace {

std::int32_t backend_code(const std::string& backend) {
  for (const int code : {POOLTUNE_CPU, POOLTUNE_CUDA, POOLTUNE_ROCM}) {
    if (backend == backend_name(code)) return code;
  }
  throw InputError("this version has no backend {}", backend);
}

void tell_namesakes_apart(TableEntries& table) {
  // The entries of one problem for several devices or thread limits rightly share a name.
  std::map<std::pair<std::string, std::string>, size_t> numbers;
  std::vector<Namesake> namesakes;
  std::vector<size_t> number_of_entry;
  for (const TableEntry& entry : table.entries) {
    const auto [known, is_new] =
        numbers.try_emplace({entry.name, entry.record->key}, namesakes.size());
    const ProblemText& problem = entry.record->subject.problem;
    if (is_new)
      namesakes.push_back(
          {entry.name, {problem.op, problem.shape, problem.short_layout, problem.dtype}});
    number_of_entry.push_back(known->second);
  }
  const std::vector<std::string> names = distinct_names(namesakes, '/');
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] != namesakes[i].name) table.renamed.push_back(names[i]);
  }
  for (size_t i = 0; i < table.entries.size(); ++i)
    table.entries[i].name = names[number_of_entry[i]];
}

}  // namespace

pooltune_entry TableEntry::to_c() const {
  const Scope& scope = record->subject.scope;
  return {name.c_str(),
          backend,
          scope.device.c_str(),
          static_cast<std::int32_t>(scope.threads),
          scope.cache == "cold" ? 1 : 0,
          record->schedule.c_str(),
          record->times.time_us,
          problem};
}

TableEntries table_entries(std::span<const Record> records) {
  TableEntries table;
  for (const Record& record : records) {
    try {
      TableEntry entry{record.subject.name, &record, backend_code(record.subject.scope.backend),
                       pooltune::to_c(problem_to_export(record))};
      table.entries.push_back(entry);
      for (const std::string& alias : record.subject.aliases) {
        entry.name = alias;
        table.entries.push_back(entry);
      }
    } catch (const InputError& error) {
      table.left_out.push_back(fmt::format("{}: {}", record.subject.name, error.what()));
    }
  }
  tell_namesakes_apart(table);
  return table;
}

Problem problem_to_export(const Record& record) {
  if (!record.subject.scope.plugin.empty())
    throw InputError("its kernel is in the plugin {}", record.subject.scope.plugin);
  return record.subject.problem.read();
}

std::vector<std::string> distinct_names(std::span<const Namesake> items, char separator,
                                        bool first_keeps_name) {
  std::map<std::pair<std::string, size_t>, std::set<std::string>> variety;
  for (const auto& [name, traits] : items) {
    for (size_t i = 0; i < traits.size(); ++i) variety[{name, i}].insert(traits[i]);
  }
  std::vector<std::string> names;
  std::map<std::string, int> uses;
  for (const auto& [name, traits] : items) {
    std::string& own = names.emplace_back(name);
    for (size_t i = 0; i < traits.size(); ++i) {
      if (variety[{name, i}].size() > 1 && !traits[i].empty()) own += separator + traits[i];
    }
    ++uses[own];
  }
  std::map<std::string, int> numbered;
  for (std::string& name : names) {
    if (uses[name] == 1 || (first_keeps_name && ++numbered[name] == 1)) continue;
    const std::string stem = name;
    do {
      name = fmt::format("{}{}{}", stem, separator, ++numbered[stem]);
    } while (uses.contains(name));
  }
  return names;
}

}  // namespace pooltune
