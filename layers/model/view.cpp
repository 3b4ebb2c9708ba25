#include "layers/model/view.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/os/memory.hpp"

namespace usvm::model {
namespace {

// How many windows with each protection lie on a page.
struct Tally {
  std::array<int, 3> counts{};

  int& operator[](Protection protection) { return counts[static_cast<size_t>(protection)]; }
  Protection most() const {
    return counts[2] > 0 ? Protection::ReadWrite : counts[1] > 0 ? Protection::Read : Protection::None;
  }
  Protection least() const {
    return counts[0] > 0 ? Protection::None : counts[1] > 0 ? Protection::Read : Protection::ReadWrite;
  }
};

}  // namespace

View::WindowId View::open(Window window) {
  const WindowId opened = windows_.insert(windows_.end(), window);
  const size_t most = std::bit_ceil(2 * windows_.size() + 1);
  edges_.reserve(most);
  wanted_.reserve(most);
  applied_.reserve(most);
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

// Each page allows the most that any window on it does, with the host's held under their ceilings.
void View::find_wanted_runs() {
  const size_t page = os::page_size();
  const size_t lead = base_ - pages_->begin();
  edges_.assign({{pages_->size(), 0, nullptr}});
  for (const Window& window : windows_) {
    if (window.is_for_host && host_is_hidden_) continue;
    edges_.push_back({(lead + window.offset) / page * page, 1, &window});
    edges_.push_back({(lead + window.offset + window.size + page - 1) / page * page, -1, &window});
  }
  std::sort(edges_.begin(), edges_.end(), [](const Edge& one, const Edge& other) { return one.place < other.place; });

  wanted_.clear();
  Tally of_devices;
  Tally of_host;
  Tally ceilings;
  for (const Edge& edge : edges_) {
    const Protection protection = std::max(of_devices.most(), std::min(of_host.most(), ceilings.least()));
    const size_t done = wanted_.empty() ? 0 : wanted_.back().end;
    if (!wanted_.empty() && wanted_.back().protection == protection) {
      wanted_.back().end = edge.place;
    } else if (edge.place > done) {
      wanted_.push_back({done, edge.place, protection});
    }
    if (const Window* window = edge.window) {
      (window->is_ceiling ? ceilings : window->is_for_host ? of_host : of_devices)[window->allows] += edge.step;
    }
  }
}

// Each page goes straight to its new protection, so an access that stays legal is never interrupted.
void View::refresh() {
  if (pages_ == nullptr || is_discarded_) return;
  find_wanted_runs();
  for (const Run& run : wanted_) {
    if (std::binary_search(applied_.begin(), applied_.end(), run)) continue;
    pages_->protect(run.begin, run.end - run.begin, run.protection);
    ++generation_;
  }
  applied_.swap(wanted_);
}

}  // namespace usvm::model
