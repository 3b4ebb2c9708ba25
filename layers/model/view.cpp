#include "layers/model/view.hpp"

#include <algorithm>

#include "test_common/os/memory.hpp"

namespace usvm::model {

View::WindowId View::open(Window window) {
  const WindowId opened = windows_.insert(windows_.end(), window);
  refresh();
  return opened;
}

void View::close(WindowId window) {
  windows_.erase(window);
  refresh();
}

void View::hide_host_windows(bool hidden) {
  host_is_hidden_ = hidden;
  refresh();
}

void View::discard() {
  if (pages_ != nullptr) pages_->discard();
  applied_.clear();
  is_discarded_ = true;
  ++generation_;
}

bool View::is_readable(const void* address) const {
  const size_t offset = static_cast<const std::uint8_t*>(address) - pages_->begin();
  return std::any_of(applied_.begin(), applied_.end(), [&](const Run& run) {
    return run.begin <= offset && offset < run.end && run.protection != Protection::None;
  });
}

// Each page allows the most that any window on it does.
std::vector<View::Run> View::wanted_runs() const {
  struct Edge {
    size_t place;
    int step;
    Protection allows;
  };
  const size_t page = os::page_size();
  const size_t lead = base_ - pages_->begin();
  std::vector<Edge> edges{{pages_->size(), 0, Protection::None}};
  for (const Window& window : windows_) {
    if (window.is_for_host && host_is_hidden_) continue;
    edges.push_back({(lead + window.offset) / page * page, 1, window.allows});
    edges.push_back({(lead + window.offset + window.size + page - 1) / page * page, -1, window.allows});
  }
  std::sort(edges.begin(), edges.end(), [](const Edge& one, const Edge& other) { return one.place < other.place; });

  std::vector<Run> runs;
  int readers = 0;
  int writers = 0;
  for (const Edge& edge : edges) {
    const Protection protection = writers > 0   ? Protection::ReadWrite
                                  : readers > 0 ? Protection::Read
                                                : Protection::None;
    const size_t done = runs.empty() ? 0 : runs.back().end;
    if (!runs.empty() && runs.back().protection == protection) {
      runs.back().end = edge.place;
    } else if (edge.place > done) {
      runs.push_back({done, edge.place, protection});
    }
    readers += edge.allows == Protection::Read ? edge.step : 0;
    writers += edge.allows == Protection::ReadWrite ? edge.step : 0;
  }
  return runs;
}

// Each page goes straight to its new protection, so an access that stays legal is never interrupted.
void View::refresh() {
  if (pages_ == nullptr || is_discarded_) return;
  std::vector<Run> runs = wanted_runs();
  for (const Run& run : runs) {
    if (std::binary_search(applied_.begin(), applied_.end(), run)) continue;
    pages_->protect(run.begin, run.end - run.begin, run.protection);
    ++generation_;
  }
  applied_ = std::move(runs);
}

}  // namespace usvm::model
