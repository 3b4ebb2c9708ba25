// Headings, lists and tables, as plain text or as Markdown. Whatever is passed in stays text.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace usvm {

struct Table {
  std::vector<std::vector<std::string>> rows;  // the first is the heading
  bool has_sentences = false;                  // too wide for a terminal, where each row becomes a short list
};

class Writer {
 public:
  virtual ~Writer() = default;
  virtual void heading(int level, std::string_view title) = 0;
  virtual void paragraph(std::string_view words) = 0;
  virtual void list(const std::vector<std::string>& items) = 0;
  virtual void table(const Table& table) = 0;

  const std::string& text() const { return text_; }

 protected:
  // Blocks are set apart by a blank line.
  void add_block(const std::string& block) { text_.append(text_.empty() ? "" : "\n").append(block); }

 private:
  std::string text_;
};

std::unique_ptr<Writer> plain_writer();
std::unique_ptr<Writer> markdown_writer();

// Lines of a terminal's width. The first begins with `lead`, and the others with as many spaces.
std::string wrapped(std::string_view words, std::string_view lead = {});

}  // namespace usvm
