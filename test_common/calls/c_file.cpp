#include "test_common/calls/c_file.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "test_common/calls/c_parts.hpp"
#include "test_common/calls/diagnosis.hpp"

namespace usvm {
namespace {

constexpr double kHangSeconds = 20;

// Neither a star and a slash nor a backslash from a driver can end it.
std::string block_comment(std::string_view text) {
  return formatted("/*\n{} */\n", replaced(replaced(indented(text, " * "), "*/", "* /"), "/*", "/ *"));
}

bool has_word(const std::string& text, std::string_view word) {
  auto is_in_word = [&](size_t at) { return at < text.size() && (std::isalnum(text[at]) != 0 || text[at] == '_'); };
  for (size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    if (!is_in_word(at - 1) && !is_in_word(at + word.size())) return true;
  }
  return false;
}

// What changes nothing for the driver. The callbacks and threads of the C file make their own calls.
bool is_needless(const Line& line, const FailedCheck& check, const std::string& condition) {
  const LoggedCall& call = line.call;
  if (call.is_on_other_thread || call.function == Function::forget_memory) return true;
  auto is_checked = [&](const std::string& name) { return has_word(condition, name); };
  if (call.position >= check.begin || std::ranges::any_of(line.makes, is_checked)) return false;
  if (call.function == Function::load_bytes) return line.is_on_host_memory;
  return call.signature().name.starts_with("expect") ||
         (call.signature().is_query() && call.signature().group == Group::Core && call.blame.is_set_up());
}

std::string statement(const Line& line, const FailedCheck& check, const std::string& condition) {
  const LoggedCall& call = line.call;
  const bool is_checked = call.position >= check.begin && check.symptom < Symptom::Crash;
  const bool yields_code = is_checked && check.symptom == Symptom::WrongCode && call.has_status;
  if (!line.variable.empty()) {
    const std::string_view type = call.signature().result.type;
    const bool is_needed = call.result != 0 && !is_checked && !call.was_wrong && !has_word(condition, line.variable);
    return formatted("{}{} {} = {};\n{}({});", yields_code ? "error = UNWRITTEN;\n" : "",
                     type == "void*" ? "unsigned char*" : type, line.variable, line.expression,
                     is_needed ? "NEED" : "(void)", line.variable);
  }
  if (yields_code && !call.signature().counts_references())
    return formatted("if (error == CL_SUCCESS) error = {};", line.expression);
  const bool must_succeed = call.has_returned && !call.was_wrong && call.has_status && call.status == CL_SUCCESS;
  return must_succeed ? formatted("NEED_SUCCESS({});", line.expression) : line.expression + ";";
}

// All of cl_khr_unified_svm and cl_khr_command_buffer that the calls use, since <CL/cl.h> does not declare them.
std::string declarations(const std::string& body, const std::vector<Line>& lines, CFile& file) {
  std::set<std::string> all;
  for (const Constant& each : all_constants()) {
    if (each.name.ends_with("_KHR") && has_word(body, each.name))
      all.insert(formatted("#define {} ({})\n", each.name, static_cast<std::int64_t>(each.value)));
  }
  for (const Line& line : lines) {
    const Signature& signature = line.call.signature();
    if (signature.group != Group::Ext) continue;
    std::vector<std::string> types;
    for (const Parameter& each : signature.parameters) types.emplace_back(each.type);
    all.insert(formatted("#define {0} (({1} (*)({2}))extension(\"{0}\"))\n", signature.name, signature.result.type,
                         joined(types, ", ")));
  }
  file.uses_extension = !all.empty();
  return joined(std::vector(all.begin(), all.end()), "");
}

}  // namespace

CFile c_file(const Progress& last, const FailedCheck& check, const std::string& story, double timeout_scale,
             int tries) {
  if (last.log.has_lost_calls()) return {.why_not = "the case makes more calls than the log holds"};
  Transcript transcript(Style::C, last.type_labels.get());
  const auto [lines, culprit] = calls_up_to(last, check, transcript);
  const std::string condition = transcript.without_marks(check.condition.get());
  if (!transcript.unnamed().empty()) return {.why_not = "the log does not say how to make " + transcript.unnamed()};
  const bool is_comparison = !lines.empty() && lines.back().call.signature().name.starts_with("expect");
  if (condition.empty() && check.symptom < Symptom::Crash && !is_comparison)
    return {.why_not = "the suite finds this failure by a calculation of its own, not from one call's result"};

  std::string body = condition.empty() ? "" : formatted("EXPECT({});\n", condition);
  if (check.symptom == Symptom::Crash) body = "usleep(200000);  // the crash may come on a thread of the driver's\n";
  // It starts after the last build, which may be slow.
  std::string watch =
      check.symptom == Symptom::Hang ? formatted("watch_for_hang({});\n", std::ceil(kHangSeconds * timeout_scale)) : "";
  for (size_t index = lines.size(); index-- > 0;) {
    const Line& line = lines[index];
    const bool is_unused = line.call.signature().group == Group::Note && !line.variable.empty() &&
                           !has_word(body, line.variable) && line.call.function != Function::chosen_platform;
    const bool is_compared_next = is_comparison && index + 2 == lines.size();
    if (is_unused || is_compared_next || is_needless(line, check, condition)) continue;
    std::string text = line.declarations + statement(line, check, condition) + "\n";
    if (line.call.function == Function::clBuildProgram && index < culprit) text += std::exchange(watch, "");
    if (index == culprit) text.insert(0, formatted("// The failure was seen here: {}.\n", name_of(check.symptom)));
    if (line.call.position == check.begin && check.symptom == Symptom::WrongCode)
      text.insert(0, "error = CL_SUCCESS;\n");
    body.insert(0, text);
  }

  body.insert(0, watch);
  if (tries > 1) body.insert(0, formatted("try_in_new_processes({});\n", tries));

  CFile file;
  const std::string declared = declarations(body, lines, file);
  // A part may use those before it.
  std::string parts;
  for (const CPart& part : std::vector(std::rbegin(kCParts), std::rend(kCParts))) {
    auto is_used = [&](const std::string& word) {
      return has_word(body, word) || has_word(parts, word) || has_word(declared, word);
    };
    if (std::ranges::any_of(split(part.names, ' '), is_used)) parts.insert(0, part.code);
  }
  file.text = formatted(
      "{}{}{}\n{}\nint main(int count, char** words) {{\n  argument_count = count, arguments = words;\n{}"
      "  QUIT(0, \"The fault did not show.\\n\");\n}}\n",
      block_comment(story + std::string(kCUsage)), kCStart, parts, declared, indented(body, "  "));
  return file;
}

}  // namespace usvm
