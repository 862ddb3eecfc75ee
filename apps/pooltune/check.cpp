#include "apps/pooltune/shared.h"
namespace pooltune {
void add_check(Flags, Shared&) {}
}  // namespace pooltune
