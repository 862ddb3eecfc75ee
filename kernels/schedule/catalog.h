#pragma once

#include <span>

#include "kernels/schedule/family.h"

namespace pooltune {

// Null if there is none of that name.
const Family* find_family(std::span<const Family> families, std::string_view name);

// Every way in which a set of families can run one problem. The families must outlive it.
class Catalog {
 public:
  struct Entry {
    const Family* family;
    Offer offer;

    Schedule preferred() const { return {family->name, offer.space.nearest(offer.preferred)}; }
  };

  Catalog(std::span<const Family> families, Problem problem, Limits limits);

  // Cheapest first.
  const std::vector<Entry>& entries() const { return entries_; }
  const Entry* find(std::string_view family) const;
  std::vector<Schedule> schedules(Purpose purpose) const;
  bool contains(const Schedule& schedule) const;

  // The untuned choice. Throws MachineError if no family takes the problem.
  const Entry& default_entry() const;
  Schedule default_schedule() const { return default_entry().preferred(); }
  // Fills in the parameters that a user left out. Throws InputError if it is outside the space.
  Schedule complete(const Schedule& partial) const;
  std::unique_ptr<Kernel> prepare(const Schedule& schedule) const;

 private:
  Problem problem_;
  Limits limits_;
  std::vector<Entry> entries_;
};

}  // namespace pooltune
