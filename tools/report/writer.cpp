#include "tools/report/writer.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace usvm {
namespace {

class PlainWriter : public Writer {
  void heading(int level, std::string_view title) override {
    const std::string rule(std::min<size_t>(title.size(), 100), level == 1 ? '=' : '-');
    add_block(one_line(title) + "\n" + (level <= 2 ? rule + "\n" : ""));
  }

  void paragraph(std::string_view words) override { add_block(wrapped(words)); }

  void list(const std::vector<std::string>& items) override {
    std::string block;
    for (const std::string& item : items) block += wrapped(item, "  - ");
    add_block(block);
  }

  void table(const Table& table) override { add_block(table.has_sentences ? stacked(table) : aligned(table)); }

  static std::string stacked(const Table& table) {
    std::string block;
    for (const auto& row : std::span(table.rows).subspan(1)) {
      block += wrapped(row[0], "  ");
      for (size_t column = 1; column < row.size(); ++column) {
        block += wrapped((row.size() > 2 ? table.rows[0][column] + ": " : "") + row[column], "      > ");
      }
    }
    return block;
  }

  static std::string aligned(const Table& table) {
    std::vector<size_t> widths(table.rows.front().size());
    for (const auto& row : table.rows) {
      for (size_t column = 0; column < row.size(); ++column)
        widths[column] = std::max(widths[column], row[column].size());
    }
    std::string block;
    for (const auto& row : table.rows) {
      std::string line;
      for (size_t column = 0; column < row.size(); ++column) {
        line.append("  ").append(one_line(row[column])).append(widths[column] - row[column].size(), ' ');
      }
      block.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
    }
    return block;
  }
};

class MarkdownWriter : public Writer {
  void heading(int level, std::string_view title) override {
    add_block(std::string(level, '#') + " " + escaped(title) + "\n");
  }

  void paragraph(std::string_view words) override { add_block(escaped(words) + "\n"); }

  void list(const std::vector<std::string>& items) override {
    std::string block;
    for (const std::string& item : items) block += "- " + escaped(item) + "\n";
    add_block(block);
  }

  void table(const Table& table) override {
    std::string block;
    for (const auto& row : table.rows) {
      for (const std::string& cell : row) block += "| " + escaped(cell) + " ";
      block += "|\n";
      if (&row != &table.rows.front()) continue;
      for (size_t column = 0; column < row.size(); ++column) block += "|---";
      block += "|\n";
    }
    add_block(block);
  }

  static std::string escaped(std::string_view foreign) {
    const std::string text = one_line(foreign);
    auto is_word = [&](size_t at) {
      return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
    };
    std::string safe;
    for (size_t at = 0; at < text.size(); ++at) {
      const char letter = text[at];
      if (letter == '<' || letter == '>' || letter == '&') {
        safe += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : "&gt;";
        continue;
      }
      // An underscore within a word is never emphasis.
      const bool is_markup = letter == '_' ? !is_word(at - 1) || !is_word(at + 1)
                                           : std::string_view("\\`*[]|#~$").find(letter) != std::string_view::npos;
      safe.append(is_markup ? "\\" : "").push_back(letter);
    }
    return safe;
  }
};

}  // namespace

std::unique_ptr<Writer> plain_writer() { return std::make_unique<PlainWriter>(); }
std::unique_ptr<Writer> markdown_writer() { return std::make_unique<MarkdownWriter>(); }

std::string wrapped(std::string_view words, std::string_view lead) {
  constexpr size_t kWidth = 110;
  std::string text(lead);
  size_t column = lead.size();
  for (const std::string& word : split(one_line(words), ' ')) {
    if (column > lead.size() && column + 1 + word.size() > kWidth) {
      text.append("\n").append(lead.size(), ' ');
      column = lead.size();
    } else if (column > lead.size()) {
      text += ' ';
      ++column;
    }
    text += word;
    column += word.size();
  }
  return text + "\n";
}

}  // namespace usvm
