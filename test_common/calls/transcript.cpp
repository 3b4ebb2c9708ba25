#include "test_common/calls/transcript.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"

namespace usvm {
namespace {

constexpr char kMarkStart = '\1';
constexpr char kMarkEnd = '\2';
constexpr std::uint64_t kLowestAddress = 1 << 16;

// Empty unless values of this set are handles.
std::string_view handle_stem(std::string_view set) {
  static const std::map<std::string_view, std::string_view> kStems = {
      {"cl_platform_id", "platform"}, {"cl_device_id", "device_id"}, {"cl_context", "context"},
      {"cl_command_queue", "queue"},  {"cl_program", "program"},     {"cl_kernel", "kernel"},
      {"cl_mem", "buffer"},           {"cl_event", "event"},         {"command_buffer", "command_buffer"},
      {"command", "command"}};
  return kStems.contains(set) ? kStems.at(set) : "";
}

std::vector<std::uint64_t> numbers_in(std::string_view data, size_t width) {
  std::vector<std::uint64_t> numbers;
  for (; data.size() >= width; data.remove_prefix(width)) numbers.push_back(number_at(data.data(), width));
  return numbers;
}

std::string_view set_of_answer(const LoggedCall& call) {
  const std::string query = constant_name("query", call.arguments[call.arguments.size() - 4]);
  if (query.find("CAPABILITIES") != query.npos) return "cl_bitfield";
  return query == "CL_EVENT_COMMAND_TYPE" ? "command_type" : query.ends_with("EXECUTION_STATUS") ? "status" : "";
}

bool is_text(std::string_view answer) {
  return answer.size() > 8 && answer.find('\0') == answer.size() - 1 && std::isalpha(answer[0]) != 0;
}

std::string string_literal(std::string_view text, Style style) {
  if (style == Style::Listing && text.find('\n') != text.npos) return "\"...\"";
  return formatted("\"{}\"", replaced(replaced(replaced(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n\"\n      \""));
}

}  // namespace

std::string mark_value(std::uint64_t number) { return formatted("{}v {}{}", kMarkStart, number, kMarkEnd); }
std::string mark_result(size_t position) { return formatted("{}r {}{}", kMarkStart, position, kMarkEnd); }
std::string mark_output(size_t position, const void* variable, size_t size) {
  return formatted("{}o {} {} {}{}", kMarkStart, position, reinterpret_cast<std::uintptr_t>(variable), size, kMarkEnd);
}

std::string Line::listed() const {
  const Function function = call.function;
  if (function == Function::forget_memory || function == Function::forget_callbacks ||
      function == Function::join_thread)
    return "";
  const std::string text = one_line(variable.empty() ? expression : variable + " = " + expression);
  const std::string remark = call.is_on_other_thread ? " (on another thread)" : "";
  return outcome.empty() && remark.empty() ? text + "\n" : formatted("{:<96}  {}{}\n", text, outcome, remark);
}

Transcript::Transcript(Style style, const std::string& type_labels)
    : style_(style), type_labels_(split(type_labels, ' ')) {}

std::string Transcript::handle(std::string_view stem, std::uint64_t number) {
  if (number == 0) return "NULL";
  const auto [found, is_new] = names_.handles.try_emplace(number);
  if (is_new) unnamed_ = found->second = names_.next(stem);  // an earlier case made it
  return used(found->second);
}

std::string Transcript::address(std::uint64_t number, size_t size) {
  if (number < kLowestAddress) return number == 0 ? "NULL" : formatted("(void*){:#x}", number);
  const MemoryName* memory = names_.live_memory(number);
  if (memory == nullptr && size == 0) memory = names_.any_memory(number);
  if (memory == nullptr) {
    names_.add_memory({names_.next("memory"), MemoryName::Unknown, number, std::max<size_t>(size, 1)});
    memory = names_.live_memory(number);
    line_.declarations +=
        formatted("unsigned char* {} = heap_memory({});\n", memory->name, std::max<size_t>(size, 1 << 16));
  }
  line_.is_on_host_memory = line_.call.signature().group == Group::Note && memory->kind >= MemoryName::Host;
  used(memory->name);
  return memory->expression_for(number);
}

// For a number that may be anything.
std::optional<std::string> Transcript::known(std::uint64_t number, size_t position) {
  if (number < kLowestAddress) return std::nullopt;
  const MemoryName* memory = names_.live_memory(number, position);
  if (memory == nullptr && names_.handles.contains(number)) return used(names_.handles[number]);
  if (memory == nullptr && (memory = names_.any_memory(number, position)) == nullptr) return std::nullopt;
  used(memory->name);
  return memory->expression_for(number);
}

std::string Transcript::value(const Parameter& parameter, std::uint64_t number) {
  if (const std::string_view stem = handle_stem(parameter.set); !stem.empty()) return handle(stem, number);
  if (parameter.set.ends_with("void*")) return address(number, 0);
  if (parameter.set.ends_with("Callback")) return number == 0 ? "NULL" : "callback";
  if (parameter.set == "sync_point" && names_.handles.contains(~number)) return used(names_.handles[~number]);
  return constant_name(parameter.set, number);
}

std::string Transcript::array(std::string_view element, std::vector<std::string> items) const {
  constexpr size_t kMostListed = 8;
  if (style_ == Style::C) return formatted("({}[]){{{}}}", element, items.empty() ? "0" : joined(items, ", "));
  if (items.size() > kMostListed) {
    items.erase(items.begin() + kMostListed - 2, items.end() - 2);
    items.end()[-2] = "...";
  }
  return formatted("{{{}}}", joined(items, ", "));
}

// Bytes that hold addresses or handles must hold their names instead.
std::string Transcript::untyped(std::string_view data, bool is_pattern) {
  std::vector<std::string> items;
  bool has_names = false;
  for (std::uint64_t word : numbers_in(data.size() % sizeof(void*) == 0 ? data : "", sizeof(void*))) {
    std::optional<std::string> name = known(word);
    const bool is_buffer =
        line_.call.function == Function::clSetKernelArg && data.size() == sizeof(cl_mem) && word >= kLowestAddress;
    if (!name && is_buffer) name = handle("buffer", word);
    has_names |= name.has_value();
    items.push_back(name.value_or(word == 0 ? "NULL" : formatted("(void*){:#x}", word)));
  }
  if (has_names) return array("void*", items);
  items.clear();
  const bool is_words = !is_pattern && data.size() % sizeof(cl_uint) == 0;
  for (std::uint64_t number : numbers_in(data, is_words ? sizeof(cl_uint) : 1))
    items.push_back(is_words ? std::to_string(number) : formatted("{:#04x}", number));
  return array(is_words ? "cl_uint" : "cl_uchar", items);
}

std::string Transcript::properties(const Parameter& parameter, std::string_view data) {
  const std::vector<std::uint64_t> numbers = numbers_in(data, parameter.width);
  std::vector<std::string> items;
  for (size_t at = 0; at + 1 < numbers.size(); at += 2) {
    const auto [name, number] = std::pair(numbers[at], numbers[at + 1]);
    items.push_back(constant_name("property", name));
    if (name == CL_CONTEXT_PLATFORM || name == CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR) {
      items.push_back((style_ == Style::C ? "(intptr_t)" : "") + handle("device_id", number));
    } else {
      items.push_back(constant_name(name == CL_SVM_ALLOC_ACCESS_FLAGS_KHR ? "access_flags" : "", number));
    }
  }
  items.emplace_back("0");
  return array(parameter.element, items);
}

std::string Transcript::input(const Parameter& parameter, std::string_view data) {
  if (parameter.role == Role::Bytes) return untyped(data, parameter.set != "value");
  if (parameter.element == "char") return string_literal(without_marks(data), style_);
  if (parameter.element == "const char*") return array(parameter.element, {string_literal(data, style_)});
  if (parameter.role == Role::List) return properties(parameter, data);
  if (parameter.element.starts_with("cl_image") && data.size() != parameter.width) return "?";
  if (parameter.element == "cl_image_format") {
    const auto& format = *reinterpret_cast<const cl_image_format*>(data.data());
    return formatted("&(cl_image_format){{{}, {}}}", constant_name("image", format.image_channel_order),
                     constant_name("image", format.image_channel_data_type));
  }
  if (parameter.element == "cl_image_desc") {
    const auto& shape = *reinterpret_cast<const cl_image_desc*>(data.data());
    return formatted("&(cl_image_desc){{{}, {}, {}, .image_row_pitch = {}, .buffer = {}}}",
                     constant_name("image", shape.image_type), shape.image_width, shape.image_height,
                     shape.image_row_pitch, handle("buffer", reinterpret_cast<std::uintptr_t>(shape.buffer)));
  }
  std::vector<std::string> items;
  for (std::uint64_t number : numbers_in(data, parameter.width)) items.push_back(value(parameter, number));
  return array(parameter.element, items);
}

std::string Transcript::output(const Parameter& parameter, size_t index) {
  if (parameter.element == "cl_int") return "&error";
  const LoggedCall& call = line_.call;
  const std::string_view before = call.data[index].substr(0, call.data[index].size() / 2);
  std::string_view after = call.has_returned && call.status == CL_SUCCESS ? call.data[index].substr(before.size()) : "";
  const size_t count = parameter.count(call.arguments);
  const std::string_view stem = handle_stem(parameter.set);
  const bool is_answer = parameter.element == "cl_uchar";
  const std::string name = names_.next(is_answer                   ? "answer"
                                       : !stem.empty()             ? stem
                                       : parameter.set == "size_t" ? "size"
                                                                   : parameter.set);
  outputs_.push_back(
      {name, MemoryName::Host, call.arguments[index], count * parameter.width + (is_answer ? 32 : 0), call.position});
  line_.makes.insert(name);

  if (is_answer) {
    line_.declarations += formatted("unsigned char* {} = blank_answer({});\n", name, count);
    if (!call.data.back().empty())
      after = after.substr(0, number_at(call.data.back().data() + sizeof(size_t), sizeof(size_t)));
    std::vector<std::string> items;
    for (std::uint64_t number : numbers_in(after, after.size() % 8 == 0 ? 8 : 4))
      items.push_back(known(number).value_or(constant_name(set_of_answer(call), number)));
    if (is_text(after)) items = {string_literal(after.data(), style_)};
    if (!items.empty()) line_.outcome += formatted(", {} = {}", name, items.size() == 1 ? items[0] : array("", items));
    return name;
  }
  const std::vector<std::uint64_t> written = numbers_in(after, parameter.width);
  if (parameter.counted_by >= 0) {
    line_.declarations += formatted("{} {}[{}];\n", parameter.element, name, count);
    for (size_t at = 0; at < written.size(); ++at)
      names_.handles.try_emplace(written[at], formatted("{}[{}]", name, at));
    return name;
  }
  const std::uint64_t first = before.empty() ? 0 : number_at(before.data(), before.size());
  if (style_ == Style::C)
    line_.declarations +=
        formatted("{0} {1} = ({0}){2};\n", parameter.element, name, known(first).value_or(constant_name("", first)));
  if (!written.empty() && (!stem.empty() || parameter.set == "sync_point")) {
    if (stem.empty() || written[0] != first) names_.handles[stem.empty() ? ~written[0] : written[0]] = name;
  } else if (!written.empty()) {
    line_.outcome += formatted(", {} = {}", name, constant_name("", written[0]));
  }
  return "&" + name;
}

std::string Transcript::argument(const Parameter& parameter, size_t index) {
  const LoggedCall& call = line_.call;
  const std::uint64_t number = call.arguments[index];
  if (parameter.role == Role::Memory) return address(number, parameter.count(call.arguments));
  if (parameter.role == Role::Value || parameter.role == Role::Freed) return value(parameter, number);
  if (number == 0) return "NULL";
  if (parameter.role == Role::Out) return output(parameter, index);
  if (call.data[index].empty() && parameter.role == Role::Bytes && parameter.count(call.arguments) != 0)
    return address(number, 0);
  // A test that places an array with care, or overwrites it afterwards, keeps it in memory that has a name.
  const MemoryName* memory = names_.live_memory(number);
  if (style_ == Style::C && memory != nullptr && memory->kind == MemoryName::Host)
    return formatted("(void*)({})", address(number, 0));
  return input(parameter, call.data[index]);
}

void Transcript::name_result() {
  const LoggedCall& call = line_.call;
  const Signature& signature = call.signature();
  std::string_view stem =
      handle_stem(signature.result.set).empty() ? signature.result.set : handle_stem(signature.result.set);
  const bool is_svm = stem == "svm";
  if (call.function == Function::clSVMAlloc) {
    stem = (call.arguments[1] & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0 ? "core_fine" : "core_coarse";
  } else if (is_svm && call.arguments[2] < type_labels_.size() && type_labels_[call.arguments[2]] != "-") {
    stem = type_labels_[call.arguments[2]];
  }
  results_[call.position] = line_.variable = names_.next(stem);
  line_.makes.insert(line_.variable);
  if (!call.has_returned) return;
  if (call.result == 0) {
    line_.outcome = line_.outcome.empty() ? "NULL" : "NULL, " + line_.outcome;
  } else if (signature.result.type != "void*" || stem == "command_buffer") {
    names_.handles[call.result] = line_.variable;
  } else if (stem != "mapping" || names_.live_memory(call.result) == nullptr) {  // a map may give back what has a name
    const MemoryName::Kind kind = is_svm ? MemoryName::Svm : stem == "mapping" ? MemoryName::Mapping : MemoryName::Host;
    const size_t size = signature.result.count(call.arguments);
    names_.add_memory({line_.variable, kind, call.result, size, call.position});
    line_.is_on_host_memory = kind == MemoryName::Host;
  }
}

Line Transcript::add(const LoggedCall& call) {
  const Signature& signature = call.signature();
  line_ = {.call = call,
           .outcome = !call.has_returned ? "did not return"
                      : call.has_status  ? error_name(call.status)
                                         : ""};
  std::vector<std::string> arguments;
  for (size_t index = 0; index < call.arguments.size(); ++index)
    arguments.push_back(argument(signature.parameters[index], index));
  line_.expression = formatted("{}({})", signature.name, joined(arguments, ", "));
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    if (signature.parameters[index].role == Role::Freed && (!call.has_status || call.status == CL_SUCCESS))
      names_.free_memory(call.arguments[index], call.function == Function::clEnqueueUnmapMemObject);
  }
  if (signature.result.type != "void" && signature.result.type != "cl_int") name_result();
  return line_;
}

std::string Transcript::without_marks(std::string_view text) {
  std::string plain;
  for (size_t start = text.find(kMarkStart); start != text.npos; start = text.find(kMarkStart)) {
    const size_t end = std::min(text.find(kMarkEnd, start), text.size() - 1);
    char kind = 0;
    unsigned long long first = 0, variable = 0, size = 0;
    std::sscanf(std::string(text.substr(start + 1, end - start)).c_str(), "%c %llu %llu %llu", &kind, &first, &variable,
                &size);
    std::optional<std::string> name = kind == 'v' ? known(first, line_.call.position) : std::nullopt;
    if (kind == 'v' && !name && style_ == Style::Listing) name = known(first);
    if (kind == 'r' && results_.lower_bound(first) != results_.begin()) name = (--results_.lower_bound(first))->second;
    // An answer's room may be followed by another variable, so the output that starts nearest wins.
    const MemoryName* holder = nullptr;
    for (const MemoryName& each : outputs_) {
      if (kind != 'o' || each.position >= first || !each.contains(variable)) continue;
      if (holder == nullptr || each.position > holder->position || each.begin > holder->begin) holder = &each;
    }
    if (holder != nullptr)
      name = !holder->name.starts_with("answer")
                 ? holder->name
                 : formatted("*(uint{}_t*)({})", 8 * size, holder->expression_for(variable));
    if (!name) unnamed_ = "a value that the check needs";
    plain.append(text.substr(0, start)).append(name.value_or("an address in no allocation"));
    text.remove_prefix(end + 1);
  }
  return plain.append(text);
}

}  // namespace usvm
