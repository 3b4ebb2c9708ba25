#include "test_common/programs/notebook.hpp"

namespace usvm::programs {
namespace {

Notebook* shared_notebook = nullptr;

}  // namespace

Notebook& notebook() {
  if (shared_notebook == nullptr) shared_notebook = new Notebook;  // there is no supervisor
  return *shared_notebook;
}

void share_notebook(Notebook& shared) { shared_notebook = &shared; }

}  // namespace usvm::programs
