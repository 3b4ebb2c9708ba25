// All that a test file needs.
#pragma once

#include <algorithm>

#include "test_common/check/checks.hpp"
#include "test_common/check/settings.hpp"
#include "test_common/check/subcases.hpp"
#include "test_common/registry/registry.hpp"
#include "test_common/svm/access.hpp"
#include "test_common/svm/kernel.hpp"
#include "test_common/svm/region.hpp"
