#include "test_common/calls/diagnosis.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "kernels/kernel_files.hpp"

namespace usvm {
namespace {

bool is_note(const Line& line) { return line.call.signature().group == Group::Note; }
bool is_store(const Line& line) { return line.call.signature().name.starts_with("store"); }
bool was_refused(const Line& line) { return line.call.has_status && line.call.status != CL_SUCCESS; }
bool is_lasting(const std::string& name) {
  return std::ranges::any_of(std::array{"platform", "device_id", "context", "queue", "program"},
                             [&](const char* stem) { return name.starts_with(stem); });
}

// A reader takes any other queue for an in-order one on the device under test.
bool makes_unusual_queue(const Line& line) {
  return line.variable.starts_with("queue") && line.expression.find("(context0, device_id0, 0") == std::string::npos;
}

using NameSet = std::set<std::string>;

// Heap memory needs no introduction.
bool makes_any_of(const Line& line, const NameSet& wanted) {
  return !line.variable.starts_with("heap") && std::ranges::any_of(line.makes, [&](const std::string& name) {
    return wanted.contains(name) && !is_lasting(name);
  });
}

bool sets_kernel_in(const Line& line, const NameSet& wanted) {
  auto is_wanted_kernel = [&](const std::string& name) { return name.starts_with("kernel") && wanted.contains(name); };
  return line.call.signature().name.starts_with("clSetKernel") && !was_refused(line) &&
         std::ranges::any_of(line.uses, is_wanted_kernel);
}

bool stores_addresses_in(const Line& line, const NameSet& wanted) {
  auto is_wanted_heap = [&](const std::string& name) { return name.starts_with("heap") && wanted.contains(name); };
  return is_store(line) && line.uses.size() > 1 && std::ranges::any_of(line.uses, is_wanted_heap);
}

// The higher, the likelier that a failure is about this call.
int suspicion(const Line& line, const FailedCheck& check) {
  const LoggedCall& call = line.call;
  const Signature& signature = call.signature();
  if (check.symptom >= Symptom::Crash) return call.has_returned ? 1 : call.is_on_other_thread ? 2 : 3;
  if (call.is_on_other_thread) return check.end == call.position + 1 && !is_note(line) ? 8 : 0;
  if (signature.counts_references()) return 0;
  if (is_note(line)) return is_store(line) && !line.is_on_host_memory ? (call.blame.is_set_up() ? 2 : 4) : 0;
  if (check.symptom == Symptom::WrongCode && call.position >= check.begin)
    return was_refused(line) ? 7 : signature.is_wait() ? 5 : 6;
  if (signature.is_wait() || (signature.is_query() && check.symptom != Symptom::WrongAnswer)) return 1;
  if (call.position < check.subcase_begin) return call.blame.is_set_up() ? 1 : 2;
  return call.blame.is_set_up() ? 3 : 4;
}

// Whether a reader can do without a call that the failure is not about.
bool is_routine(const Line& line, const FailedCheck& check) {
  const LoggedCall& call = line.call;
  const Signature& signature = call.signature();
  if (signature.counts_references() || call.function == Function::clFlush || line.listed().empty()) return true;
  if (call.function == Function::clBuildProgram || std::ranges::any_of(line.makes, is_lasting)) return true;
  if (call.position >= check.begin && !(is_note(line) && !line.variable.empty())) return false;
  if (signature.is_query() || was_refused(line) || call.function == Function::load_bytes) return true;
  return line.is_on_host_memory && call.blame.is_set_up();
}

}  // namespace

FailedCheck ended_by(Symptom symptom, const Progress& last) {
  FailedCheck check{symptom, last.subcase_begin, 0, last.log.end()};
  last.log.for_each(0, check.end, [&](const LoggedCall& call) { check.begin = call.position; });
  return check;
}

std::pair<std::vector<Line>, size_t> calls_up_to(const Progress& last, const FailedCheck& check,
                                                 Transcript& transcript) {
  std::vector<Line> lines;
  size_t culprit = 0;
  last.log.for_each(0, check.end, [&](const LoggedCall& call) {
    lines.push_back(transcript.add(call));
    if (suspicion(lines.back(), check) >= suspicion(lines[culprit], check)) culprit = lines.size() - 1;
  });
  return {std::move(lines), culprit};
}

Diagnosis diagnose(const Progress& last, const FailedCheck& check, std::string& message, bool whole_program) {
  Transcript transcript(Style::Listing, last.type_labels.get());
  const auto [lines, culprit] = calls_up_to(last, check, transcript);
  message = transcript.without_marks(message);
  Diagnosis diagnosis{.symptom = std::string(name_of(check.symptom)), .reproducer = last.why_no_reproducer.get()};
  if (lines.empty() || check.symptom == Symptom::None) return diagnosis;
  diagnosis.function = lines[culprit].call.signature().name;

  // Backwards: the latest calls of the subcase, and before those only what made and prepared the objects that they use.
  NameSet wanted;
  size_t room = whole_program ? 60 : 12;
  size_t room_for_origins = 10;
  size_t left_out = 0;
  for (size_t index = lines.size(); index-- > 0;) {
    const Line& line = lines[index];
    const bool data_was_right = line.call.function == Function::load_bytes && index < culprit;
    if (!whole_program && (data_was_right || line.call.position < check.subcase_begin)) room = 0;
    const bool must_show = index == culprit || (makes_unusual_queue(line) && wanted.contains(line.variable));
    const bool is_origin = makes_any_of(line, wanted) || (room > 0 && stores_addresses_in(line, wanted));
    const bool is_set_up_wait =
        line.call.signature().is_wait() && line.call.blame.is_set_up() && line.call.has_returned;
    if (!must_show) {
      if (!is_origin && (is_routine(line, check) || (is_set_up_wait && !whole_program))) continue;
      if (room == 0 && (room_for_origins == 0 || !(is_origin || sets_kernel_in(line, wanted)))) {
        ++left_out;
        continue;
      }
      --(room > 0 ? room : room_for_origins);
    }
    if (std::exchange(left_out, 0) != 0) diagnosis.calls.insert(0, "  ...\n");
    diagnosis.calls.insert(0, (index == culprit ? "> " : "  ") + line.listed());
    wanted.insert(line.uses.begin(), line.uses.end());
  }
  for (std::string_view summary : kernel::kSummaries) {
    if (diagnosis.calls.find(formatted("\"{}\"", summary.substr(0, summary.find('(')))) != std::string::npos)
      diagnosis.calls.insert(0, formatted("kernel {}\n", summary));
  }
  return diagnosis;
}

}  // namespace usvm
