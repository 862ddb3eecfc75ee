#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "kernels/base/error.h"
#include "kernels/schedule/catalog.h"

namespace pooltune {
namespace {

TEST(Schedule, IsReadAsPeopleTypeIt) {
  EXPECT_EQ(Schedule::parse(" Rows : unroll = 4, Threads=2\r\n").text(), "rows:threads=2,unroll=4");
  EXPECT_EQ(Schedule::parse("tvm-pool").text(), "tvm-pool");
  for (const char* bad : {"", ":a=1", "rows:a", "rows:a=1.5", "rows:a=1,a=2",
                          "rows:a=99999999999999999999", "rows:=1"}) {
    EXPECT_THROW(Schedule::parse(bad), InputError) << bad;
  }
}

RC_GTEST_PROP(Schedule, AnyTextIsRefusedOrSurvivesARoundTrip, ()) {
  const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab1-:=, ")));
  try {
    const Schedule schedule = Schedule::parse("a:b=" + text.substr(0, 8));
    RC_ASSERT(Schedule::parse(schedule.text()) == schedule);
  } catch (const InputError& error) {
    RC_ASSERT(std::string(error.what()).starts_with("schedule \"a:b="));
  }
}

TEST(Catalog, CompletesAScheduleWithinItsConstraints) {
  Offer offer{{{{"a", {1, 2, 4}}, {"b", {1, 8}}},
               [](const Settings& s) { return s.at("a") * s.at("b") <= 16; }},
              {{"a", 5}, {"b", 1}}};
  const std::vector<Family> families{
      {.name = "f", .offer = [&](const Problem&, const Limits&) { return offer; }}};
  const Catalog catalog(families, WindowProblem{}, {});
  EXPECT_EQ(catalog.schedules(Purpose::candidate).size(), 5U);
  EXPECT_EQ(catalog.default_schedule().text(), "f:a=4,b=1");
  EXPECT_EQ(catalog.complete(Schedule::parse("f:b=8")).text(), "f:a=2,b=8");
  for (const char* bad : {"g", "f:a=3", "f:a=4,b=8", "f:c=1"})
    EXPECT_THROW(catalog.complete(Schedule::parse(bad)), InputError) << bad;
}

}  // namespace
}  // namespace pooltune
