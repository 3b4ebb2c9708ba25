// An allocation's bytes at one address, protected so that they allow no more than the open windows do.
#pragma once

#include <list>
#include <memory>
#include <tuple>
#include <vector>

#include "base/os/protection.hpp"

namespace usvm::model {

using os::Protection;

// Not thread-safe. Offsets count from `base`.
class View {
 public:
  struct Window {
    size_t offset;
    size_t size;
    Protection allows;
    bool is_for_host;
    bool is_ceiling = false;  // it opens nothing, and the host's windows allow no more than it does
  };
  using WindowId = std::list<Window>::iterator;

  // With null pages it protects nothing.
  View(std::unique_ptr<os::ProtectedPages> pages, std::uint8_t* base) : pages_(std::move(pages)), base_(base) {}

  std::uint8_t* base() const { return base_; }
  const os::ProtectedPages* pages() const { return pages_.get(); }

  WindowId open(Window window);
  void close(WindowId window);
  // While they are hidden, the host's windows allow nothing.
  void hide_host_windows(bool hidden);
  // From now on no window allows anything.
  void discard();

  bool is_readable(const void* address) const;
  // How often the protection has changed.
  std::uint64_t generation() const { return generation_; }

 private:
  // In bytes from the first page.
  struct Run {
    size_t begin;
    size_t end;
    Protection protection;
    bool operator<(const Run& other) const {
      return std::tie(begin, end, protection) < std::tie(other.begin, other.end, other.protection);
    }
  };

  struct Edge {
    size_t place;
    int step;
    const Window* window;
  };

  void find_wanted_runs();
  void refresh();

  std::unique_ptr<os::ProtectedPages> pages_;
  std::uint8_t* base_;
  std::list<Window> windows_;
  std::vector<Run> applied_;
  // Room to work in, which `open` reserves: the fault handler refreshes too, and should not allocate.
  std::vector<Run> wanted_;
  std::vector<Edge> edges_;
  std::uint64_t generation_ = 0;
  bool host_is_hidden_ = false;
  bool is_discarded_ = false;
};

}  // namespace usvm::model
