// Prints each fault's name and setting, with a tab between them.
#include <cstdio>

#include "selftest/faults/fault.hpp"

int main() {
  for (const usvm::faults::Fault& fault : usvm::faults::all_faults())
    std::printf("%s\t%s\n", fault.name, fault.setting);
}
